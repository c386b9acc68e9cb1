"""Bringing copies of one dialogue into line, where some lack the turn numbers of the others.

A copy is what one version of one file, or one sheet or chat record in it, holds of a dialogue.
"""

import polars as pl

from tutorlens.clean.problems import all_problems, problems_at
from tutorlens.clean.resolve.overlaps import overlapping_rows
from tutorlens.clean.resolve.rounded_times import with_finest_times
from tutorlens.settings.readings import SHEET_STEP

COPY = ["dialogue", "delivery", "copy"]
HAS_SEVERAL_COPIES = pl.any_horizontal(
    (pl.min(name) != pl.max(name)).over("dialogue") for name in ("delivery", "copy")
)
_CONFLICT = (
    "another copy of this dialogue differs from this one, and is used. Give the rows a `turn` or "
    "`start` so that they can be matched, or drop the wrong file with `tutorlens forget --file`"
)
_TURN, _START = pl.col("turn"), pl.col("start")
_BY_TUTOR = pl.col("speaker") == "tutor"


def align_copies(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Takes rows with their `place` in their copy. One that does not fit is left out and listed."""
    several = rows.select(HAS_SEVERAL_COPIES).to_series()
    if not (several & rows["turn"].is_null()).any():
        return rows, all_problems([])
    copied = _keyed_by_later_record(with_finest_times(rows.filter(several)))
    copied = _timed_by_first_record(copied).with_columns(
        size=pl.len().over(COPY),
        numbered=_TURN.is_not_null().any().over(COPY),
        timed=_START.is_not_null().any().over(COPY),
    )
    only_numbers = (pl.col("numbered") & ~pl.col("timed")).any().over("dialogue")
    copied = copied.with_columns(keyed=pl.col("numbered") | (pl.col("timed") & ~only_numbers))
    best_first = [
        ~pl.col("keyed"),
        -pl.col("size").cast(pl.Int64),
        pl.col("path"),
        -pl.col("delivery"),
    ]
    newest_first = [-pl.col("delivery"), *best_first]
    copied, outdated = _follow(copied, ["dialogue", "path"], newest_first)
    copied, conflicting = _follow(copied, ["dialogue"], best_first)
    aligned = pl.concat([rows.filter(~several), _numbered_by_start(copied).select(rows.columns)])
    return aligned, all_problems([outdated, conflicting])


def _keyed_by_later_record(rows: pl.DataFrame) -> pl.DataFrame:
    """A reply that was logged without a time or number has the one that another record gives it."""
    is_record = pl.col("copy") % SHEET_STEP > 0
    for name in ("turn", "start"):
        key = pl.col(name)
        lacks = is_record & key.is_null() & key.is_not_null().any().over(COPY)
        if 0 < rows[name].count() < rows.height and rows.select(lacks.any()).item():
            marked = rows.with_columns(before=key.shift().over(COPY))
            given = key.min().over("dialogue", "speaker", "before")
            filled = pl.when(lacks, pl.col("before").is_not_null()).then(given).otherwise(key)
            rows = marked.with_columns(filled.alias(name)).drop("before")
    return rows


def _timed_by_first_record(rows: pl.DataFrame) -> pl.DataFrame:
    """A chat record has one time for all its messages. Those that it repeats keep their first."""
    is_record = (pl.col("copy") % SHEET_STEP > 0) & (_START.min() == _START.max()).over(COPY)
    if not rows.select(is_record.any()).item():
        return rows
    message = pl.struct("place", "speaker", "text").hash() % 2**40
    marked = rows.with_columns(
        so_far=pl.when(is_record).then(message.cum_sum().over(COPY)),
        last=pl.col("place") == pl.col("place").max().over(COPY),
    )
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
    kept = marked.join(dropped, same, "anti", maintain_order="left")
    return kept.select(rows.columns)


def _with_resends(records: pl.DataFrame) -> pl.DataFrame:
    """Adds whether some request of the dialogue quotes an earlier one before its question."""
    place, sent, is_history = pl.col("place"), pl.col("sent"), pl.col("is_history")
    marked = records.with_columns(is_history=place < place.filter(~_BY_TUTOR).max().over(COPY))
    times = marked.group_by("dialogue", "speaker", "text").agg(
        said=sent.filter(~is_history).min(), quoted=sent.filter(is_history).max()
    )
    resending = times.filter(pl.col("said") < pl.col("quoted"))["dialogue"]
    return records.with_columns(resends=pl.col("dialogue").is_in(resending.implode()))


def _follow(
    rows: pl.DataFrame, among: list[str], order: list[pl.Expr]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Compare each copy that has no keys, place by place, with the first in `order`."""
    heads = rows.filter(pl.col("place") == 0).sort(*order, "copy").unique(among, keep="first")
    compared = ["speaker", "aside", "text", "asr", "turn", "start", "keyed", "delivery", "path"]
    leading = rows.join(heads.select(COPY), COPY, "semi").select(
        *among, "place", pl.col(compared).name.prefix("lead_")
    )
    both = rows.join(leading, [*among, "place"], "left", maintain_order="left")
    differs = {name: pl.col(name) != pl.col(f"lead_{name}") for name in compared}
    reworded = (differs["text"] | differs["asr"]).fill_null(False)
    # A newer version of the same file may correct some words and still be the same dialogue.
    edited = ~differs["path"].first() & differs["delivery"].first() & (reworded.mean() < 0.5)
    overruns = pl.col("lead_keyed").first() & pl.col("lead_speaker").is_null().any()
    clash = (differs["speaker"] | differs["aside"]).any() | (reworded.any() & ~edited) | overruns
    both = both.with_columns(conflict=~pl.col("keyed") & clash.over(COPY))
    follows = ~pl.col("keyed")
    kept = both.filter(~pl.col("conflict")).with_columns(
        turn=pl.when(follows).then("lead_turn").otherwise(_TURN),
        start=pl.when(follows).then(pl.coalesce(_START, "lead_start")).otherwise(_START),
    )
    lost = both.filter("conflict", pl.col("place") == 0)
    return kept.select(rows.columns), problems_at(lost, None, _CONFLICT)


def _numbered_by_start(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows that have only a `start` take the number that another copy gives to that moment."""
    moment = ["dialogue", "speaker", "aside", "start"]
    if not rows["turn"].count():
        return rows
    rows = rows.with_columns(nth=pl.int_range(pl.len()).over(*moment, "delivery", "copy"))
    known = rows.drop_nulls(["turn", "start"]).group_by(*moment, "nth").agg(known=_TURN.min())
    joined = rows.join(known, [*moment, "nth"], "left", maintain_order="left")
    return joined.with_columns(
        turn=pl.when("numbered").then(_TURN).otherwise(pl.coalesce(_TURN, "known"))
    )
