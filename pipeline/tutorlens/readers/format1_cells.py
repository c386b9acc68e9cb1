"""Text cells that format 1 archived as JSON, brought to their words as a fresh read would.

Their files may have left the inbox, so the archive is all that there is to read.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from tutorlens.clean.as_text import text_of
from tutorlens.clean.unread import STRUCTURE
from tutorlens.readers.blocks import Block, ending
from tutorlens.readers.fields import Fields, decoded
from tutorlens.readers.formats import FORMATS
from tutorlens.readers.layouts import content
from tutorlens.readers.mapping import Mapped
from tutorlens.schema.tables import Catalogue
from tutorlens.settings.readings import SHEET_STEP, Origin
from tutorlens.settings.sources import Source

_CAN_NEST = (*FORMATS["json_records"], *FORMATS["parquet"])


def may_hold_json(rows: pl.DataFrame) -> pl.Series:
    """The origins whose rows are worth a closer look."""
    opens = (pl.col(n).str.contains(r'^\s*["\[{]') for n in ("text", "asr") if n in rows.columns)
    return rows.filter(pl.any_horizontal(False, *opens))["origin"].unique()


def with_words(
    rows: pl.DataFrame, kind: str, origin: Origin, catalogue: Catalogue, memory: dict[str, bool]
) -> pl.DataFrame:
    """One origin's archived rows. A cell of no known shape is marked, and kept in `*_json`."""
    names = [n for n in ("speaker", "text", "asr") if n in rows.columns and rows[n].count()]
    cells = [rows[name].fill_null("").to_arrow().cast(pa.string()) for name in names]
    block = Block("archive", names, cells.__getitem__, rows["line"].to_numpy())
    # A chat's messages were archived by their words, and a student's are what they typed.
    in_chat = rows["copy"] % SHEET_STEP > 0
    if ending(Path(origin.file)) in _CAN_NEST and not in_chat.any():
        block = replace(block, values=lambda at: list(map(_as_stored, cells[at].to_pylist())))
    speakers = {"speaker": origin.source.values_for("speaker")} if kind == "turns" else {}
    source = Source.model_validate({"files": "*", "kind": kind, "values": speakers})
    read = Mapped(Fields(block), source, catalogue, memory)
    typed = in_chat
    if "speaker" in read.columns:
        typed &= pl.Series(read.sides(read.columns["speaker"]) == "student")
    content.apply(read)
    for name in read.columns.keys() & names:
        old, new = rows[name], pl.Series(read.columns[name])
        changed = (new != old) & (~typed | (name == "asr"))
        rows = rows.with_columns(pl.when(changed).then(new).otherwise(old).alias(name))
        if (unknown := (rows[name] == STRUCTURE) & (old != STRUCTURE)).any():
            rows = rows.with_columns(pl.when(unknown).then(old).alias(f"{name}_json"))
    return rows


def _as_stored(cell: str) -> Any:
    """The list or object that a file nested, which was archived as JSON with no spaces."""
    value = decoded(cell)
    return value if isinstance(value, list | dict) and text_of(value) == cell else cell
