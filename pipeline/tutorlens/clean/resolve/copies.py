"""Bringing copies of one dialogue into line, where some lack the turn numbers of the others.

A copy is what one version of one file, or one sheet or chat record in it, holds of a dialogue.
"""

import polars as pl

from tutorlens.clean.problems import all_problems, problems_at
from tutorlens.clean.resolve.records import COPY, IS_RECORD, timed_by_first_record
from tutorlens.clean.resolve.rounded_times import with_finest_times

_HAS_SEVERAL_COPIES = pl.any_horizontal(
    (pl.min(name) != pl.max(name)).over("dialogue") for name in ("delivery", "copy")
)
_CONFLICT = (
    "another copy of this dialogue differs from this one, and is used. Give the rows a `turn` or "
    "`start` so that they can be matched, or drop the wrong file with `tutorlens forget --file`"
)
_TURN, _START = pl.col("turn"), pl.col("start")


def align_copies(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Takes rows with their `place` in their copy. One that does not fit is left out and listed.

    The rows gain `tie`, which is null but in chat records.
    """
    rows = rows.with_columns(tie=pl.lit(None, pl.UInt32))
    several = rows.select(_HAS_SEVERAL_COPIES).to_series()
    if not (several & rows["turn"].is_null()).any():
        return rows, all_problems([])
    copied = _keyed_by_later_record(with_finest_times(rows.filter(several)))
    copied = timed_by_first_record(copied).with_columns(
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
    for name in ("turn", "start"):
        key = pl.col(name)
        lacks = IS_RECORD & key.is_null() & key.is_not_null().any().over(COPY)
        if 0 < rows[name].count() < rows.height and rows.select(lacks.any()).item():
            marked = rows.with_columns(before=key.shift().over(COPY))
            given = key.min().over("dialogue", "speaker", "before")
            filled = pl.when(lacks, pl.col("before").is_not_null()).then(given).otherwise(key)
            rows = marked.with_columns(filled.alias(name)).drop("before")
    return rows


def _follow(
    rows: pl.DataFrame, among: list[str], order: list[pl.Expr]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Compare each copy that has no keys, place by place, with the first in `order`."""
    heads = rows.filter(pl.col("place") == 0).sort(*order, "copy").unique(among, keep="first")
    compared = [
        "speaker",
        "aside",
        "text",
        "asr",
        "turn",
        "start",
        "tie",
        "keyed",
        "delivery",
        "path",
    ]
    leading = rows.join(heads.select(COPY), COPY, "semi").select(
        *among, "place", pl.col(compared).name.prefix("lead_")
    )
    both = rows.join(leading, [*among, "place"], "left", maintain_order="left")
    differs = {name: pl.col(name) != pl.col(f"lead_{name}") for name in compared}
    reworded = (differs["text"] | differs["asr"]).fill_null(False)
    # A newer version of the same file may correct some words and still be the same dialogue.
    edited = ~differs["path"].first() & differs["delivery"].first() & (reworded.mean() < 0.5)
    # A chat's record that lacks its time may well go on from the last that has one.
    overruns = (pl.col("lead_keyed") & ~IS_RECORD).first() & pl.col("lead_speaker").is_null().any()
    clash = (differs["speaker"] | differs["aside"]).any() | (reworded.any() & ~edited) | overruns
    both = both.with_columns(conflict=~pl.col("keyed") & clash.over(COPY))
    follows = ~pl.col("keyed")
    kept = both.filter(~pl.col("conflict")).with_columns(
        turn=pl.when(follows).then("lead_turn").otherwise(_TURN),
        start=pl.when(follows).then(pl.coalesce(_START, "lead_start")).otherwise(_START),
        tie=pl.when(follows).then(pl.col("lead_tie").forward_fill().over(COPY)).otherwise("tie"),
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
