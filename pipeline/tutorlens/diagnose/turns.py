"""Warnings about log rows that the delivery rules decide, but perhaps not as their sender meant."""

from datetime import timedelta

import polars as pl

from tutorlens.clean.problems import problems_at
from tutorlens.clean.resolve.turns import TURN_KEY, ResolvedLog

_MOVED = (
    "this turn started at another time in an earlier version of the file. The new time is used. "
    "If they are two turns, give each dialogue an id of its own"
)
_DISPLACED = (
    "this row replaces one with other words and the same `start`, from a version of the file that "
    "was then rotated. If they are two turns, deliver them with turn numbers or finer times"
)
_ROUNDED = (
    "this row looks like a copy of another with its `start` rounded, and both are counted. "
    "If it is one, drop the file that has lost precision with `tutorlens forget --file`"
)
_RUNS_BACK = (
    "this time is well before the one that precedes it, so time on task may be wrong. Check the "
    "dates, the order of the turns, and AM and PM"
)
_START = pl.col("start")


def turn_warnings(log: ResolvedLog) -> list[pl.DataFrame]:
    """Every guess about these rows, as problems."""
    found = _times_that_run_back(log.rows)
    # Rows that left nothing to decide were not matched by time, and have no such key.
    if "key_start" in log.rows.columns:
        found += [*_changed_rows(log), problems_at(_rounded(log.rows), "start", _ROUNDED)]
    return found


def _changed_rows(log: ResolvedLog) -> list[pl.DataFrame]:
    key = [*TURN_KEY, "path"]
    older = log.repeated.join(log.newest, "row", "anti").select(*key, "start", "text", "delivery")
    both = log.newest.join(older, key, nulls_equal=True, suffix="_before")
    moved = both.filter(_START.ne(pl.col("start_before")))
    reworded = both.filter(
        pl.col("key_start").is_not_null(), pl.col("text") != pl.col("text_before")
    )
    # An edit replaces all of a dialogue's rows, and a rotation leaves some behind.
    left_behind = log.rows.select("dialogue", delivery_before="delivery")
    displaced = reworded.join(left_behind, left_behind.columns, "semi")
    return [
        problems_at(moved.unique("row"), "start", _MOVED),
        problems_at(displaced.unique("row"), "start", _DISPLACED),
    ]


def _times_that_run_back(rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Takes each dialogue's rows in order. Overlaps and unsynchronised clocks are not listed."""
    goes_on = pl.col("dialogue") == pl.col("dialogue").shift()
    early = {
        "start": goes_on & (_START.diff() < -timedelta(hours=1)),
        "end": pl.col("end") - _START < -timedelta(minutes=1),
    }
    times = rows.select("dialogue", "origin", "line", *early)
    return [problems_at(times.filter(back), name, _RUNS_BACK) for name, back in early.items()]


def _rounded(rows: pl.DataFrame) -> pl.DataFrame:
    """Spreadsheets drop fractions of seconds, or the seconds too, when they save a log."""
    said = ["dialogue", "speaker", "said"]
    timed = rows.with_columns(said=pl.coalesce("text", "asr"))
    timed = timed.select(*said, "start", "turn", "delivery", "origin", "line")
    timed = timed.filter(pl.col("turn").is_null().any().over("dialogue"))
    timed = timed.filter((pl.min("delivery") != pl.max("delivery")).over("dialogue"))
    coarser = pl.concat(
        timed.filter(_START.ne(moment)).select(*said, start=moment, finer="delivery")
        for moment in (_START.dt.truncate("1s"), _START.dt.round("1s"), _START.dt.truncate("1m"))
    )
    coarser = coarser.unique()
    copies = timed.join(coarser, [*said, "start"]).filter(pl.col("delivery") != pl.col("finer"))
    return copies.unique(["origin", "line"])
