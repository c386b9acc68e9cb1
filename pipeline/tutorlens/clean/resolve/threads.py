"""Threads of chat records, which are archived without their repeats, made whole where it matters.

A thread's rows share a `copy`, and have their own records' lines. One that is its dialogue's only
copy, and whose times run forwards, already is what the delivery rules would make of its records.
"""

import polars as pl

from tutorlens.clean.resolve.records import COPY
from tutorlens.clean.typed import Typed
from tutorlens.schema.tables import DIALOGUE_KEY
from tutorlens.settings.readings import SHEET_STEP

# A thread's records agree in these. Besides them, a repeated message has only a speaker and words.
THREAD_CELLS = (*DIALOGUE_KEY, "corpus", "occasion", "modality", "dialogue_start")
_THREAD = ["dialogue", "origin", "copy"]
_DIALOGUE, _LINE, _START = pl.col("dialogue"), pl.col("line"), pl.col("start")


def with_whole_records(typed: Typed) -> pl.DataFrame | None:
    """The raw rows, with each record's repeats put back in the other threads. None if none is."""
    first_line = pl.col("copy") % SHEET_STEP
    adds = (first_line > 0) & (first_line < _LINE)
    if not typed.rows.select(adds.any()).item():
        return None
    rows = typed.rows.select("row", *COPY, "line", "start").sort("dialogue", "line")
    goes_on = _DIALOGUE.shift() == _DIALOGUE
    odd_time = (_START.diff() < 0).fill_null(_START.is_null() != _START.shift().is_null())
    other_copy = pl.any_horizontal(pl.col(name) != pl.col(name).shift() for name in COPY)
    doubtful = rows.filter(goes_on & (odd_time | other_copy))["dialogue"]
    added = rows.filter(adds & _DIALOGUE.is_in(doubtful.implode()))["row"]
    if added.is_empty():
        return None
    is_added = pl.col("row").is_in(added.implode())
    raw = typed.raw
    records = raw.filter(is_added).unique([*_THREAD, "line"], keep="first", maintain_order=True)
    records = records.select(*_THREAD, own_line="line", own_start="start")
    repeats = records.join(raw, _THREAD).filter(pl.col("own_line") >= _LINE)
    own = set(raw.columns) - {*THREAD_CELLS, *_THREAD, "row", "line", "start", "speaker", "text"}
    whole = repeats.with_columns(
        pl.when(pl.col("own_line") == _LINE).then(pl.col(own)).name.keep(),
        copy=pl.col("copy") - first_line + pl.col("own_line"),
        line="own_line",
        start="own_start",
    )
    rows = pl.concat([raw.filter(~is_added), whole.select(raw.columns)])
    return rows.sort("origin", "line", "row").drop("row")
