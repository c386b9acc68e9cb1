"""Chat records, which have one time for all their messages. A repeated message keeps its first.

Records of the same moment are told apart by `tie`, their order within it. A message keeps that too.
"""

import polars as pl

from tutorlens.clean.resolve.overlaps import overlapping_rows
from tutorlens.settings.readings import SHEET_STEP

COPY = ["dialogue", "delivery", "copy"]
IS_RECORD = pl.col("copy") % SHEET_STEP > 0
_START, _LINE = pl.col("start"), pl.col("line")
_BY_TUTOR = pl.col("speaker") == "tutor"


def timed_by_first_record(rows: pl.DataFrame) -> pl.DataFrame:
    """Takes copies with each row's `place`. What a record repeats in other words is left out."""
    has_one_time = IS_RECORD & (_START.min() == _START.max()).over(COPY)
    if not rows.select(has_one_time.any()).item():
        return rows
    message = pl.struct("place", "speaker", "text").hash() % 2**40
    marked = _with_ties(
        rows.with_columns(
            so_far=pl.when(has_one_time).then(message.cum_sum().over(COPY)),
            last=pl.col("place") == pl.col("place").max().over(COPY),
        )
    )
    moments = marked.select("start", "tie")
    ranks = moments.select(pl.when(_START.is_not_null()).then(pl.struct(pl.all()).rank("dense")))
    kept = _first_sent(marked.with_columns(start=ranks.to_series()))
    by_rank = moments.with_columns(rank=ranks.to_series()).unique("rank")
    kept = kept.drop("tie").rename({"start": "rank"})
    return kept.join(by_rank, "rank", "left", maintain_order="left").select(rows.columns)


def _with_ties(rows: pl.DataFrame) -> pl.DataFrame:
    records = (
        rows.drop_nulls("so_far")
        .group_by(COPY)
        .agg(pl.min("start", "line"), size=pl.len(), content=pl.last("so_far"))
    )
    moment = ["dialogue", "start"]
    is_tied = records.n_unique([*moment, "content"]) > records.n_unique(moment)
    ties = _ties(records, moment) if is_tied else records.select(*COPY, tie=pl.lit(1, pl.UInt32))
    return rows.drop("tie").join(ties, COPY, "left", maintain_order="left")


def _ties(records: pl.DataFrame, moment: list[str]) -> pl.DataFrame:
    """A longer record is the later, and otherwise the file decides. Equal records are one."""
    age = pl.struct("start", "size").rank("dense")
    first_line, last_line = (_LINE.filter(age == end).min() for end in (1, age.max()))
    newest_first = (last_line < first_line).over("dialogue", "delivery")
    records = records.with_columns(order=pl.when(newest_first).then(-_LINE).otherwise(_LINE))
    records = records.with_columns(pl.min("order").over(*moment, "delivery", "content"))
    records = records.with_columns(
        nth=pl.col("order").rank("dense").over(*moment, "delivery", "size")
    )
    # Another file may hold only some of a moment's records.
    records = records.with_columns(pl.max("nth").over(*moment, "content"))
    return records.select(*COPY, tie=pl.struct("size", "nth").rank("dense").over(moment))


def _first_sent(marked: pl.DataFrame) -> pl.DataFrame:
    """Takes rows whose `start` is a rank, and whose `so_far` hashes their record up to them."""
    # A request that is sent again, or with its question edited, repeats only a record's opening.
    asks_more = ~_BY_TUTOR & (pl.col("place") > 1)
    ends_opening = pl.col("last") | asks_more | asks_more.shift(-1).over(COPY)
    openings = marked.filter(ends_opening).drop_nulls("so_far")
    sent = openings.group_by("dialogue", "so_far").agg(first_sent=_START.min())
    marked = marked.join(sent, ["dialogue", "so_far"], "left", maintain_order="left")
    # A record of one exchange may well say just what an earlier one did.
    repeats = (~pl.col("last") | (pl.col("place") > 1)) & (pl.col("first_sent") < _START)
    earlier = pl.when(repeats).then("first_sent").backward_fill().over(COPY)
    marked = marked.with_columns(start=pl.coalesce(earlier, _START), sent=_START, earlier=earlier)
    is_later = pl.col("sent") > pl.col("sent").min().over("dialogue")
    unmatched = pl.col("earlier").is_null()
    has_history = (unmatched.sum() > 2) | (unmatched & _BY_TUTOR & ~pl.col("last")).any()
    records = _with_resends(marked.drop_nulls("so_far"))
    starts_again = pl.col("resends") & unmatched & (pl.col("place") == 0)
    doubtful = records.filter(is_later, has_history.over(COPY) | starts_again)
    repeated = overlapping_rows(records.join(doubtful, "dialogue", "semi"), COPY)
    # A record as old as the one that it repeats has the very same rows, which are merged later.
    same, is_repeat = ["dialogue", "start", "so_far"], pl.col("row").is_in(repeated)
    originals = marked.filter(unmatched & ~is_repeat)
    dropped = marked.filter(unmatched & is_repeat).join(originals, same, "anti")
    # What one record repeats in other words stays out of every record that repeats that one.
    return marked.join(dropped, same, "anti", maintain_order="left")


def _with_resends(records: pl.DataFrame) -> pl.DataFrame:
    """Adds whether some request of the dialogue quotes an earlier one before its question."""
    place, sent, is_history = pl.col("place"), pl.col("sent"), pl.col("is_history")
    marked = records.with_columns(is_history=place < place.filter(~_BY_TUTOR).max().over(COPY))
    times = marked.group_by("dialogue", "speaker", "text").agg(
        said=sent.filter(~is_history).min(), quoted=sent.filter(is_history).max()
    )
    resending = times.filter(pl.col("said") < pl.col("quoted"))["dialogue"]
    return records.with_columns(resends=pl.col("dialogue").is_in(resending.implode()))
