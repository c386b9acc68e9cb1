"""Typed values as text, written as they would be in a CSV file."""

import json
import math
from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from tutorlens.clean.raw_json import opened

_JSON = msgspec.json.Encoder(decimal_format="number", enc_hook=str)


def text_array(values: Sequence[Any]) -> pa.Array:
    try:
        if set(map(type, values)) <= {str, type(None)}:
            return pa.array(values, pa.string()).fill_null("")
        return pa.array([text_of(value) for value in values], pa.string())
    except UnicodeEncodeError:
        # JSON can spell half of a character, as when a logger cuts an emoji in two.
        return pa.array([text_of(v).encode(errors="replace") for v in values], pa.string())


def array_of_texts(texts: Sequence[str | msgspec.Raw | None]) -> pa.Array:
    """`text_array` for texts of which some are still JSON. Polars decodes those all at once."""
    try:
        listed = msgspec.json.encode({"texts": texts})
    except UnicodeEncodeError:
        return text_array(texts)
    (cells,) = pl.read_json(listed, schema={"texts": pl.List(pl.String)})["texts"]
    return cells.to_arrow().cast(pa.string()).fill_null("")


def text_of(value: Any) -> str:
    """A typed cell as it would be written in CSV. The number 12.0 is `12`."""
    match value := opened(value):
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case int() | UUID():
            return str(value)
        case float() | Decimal():
            if math.isnan(value):
                return ""
            return str(int(value)) if -1e18 < value < 1e18 and value % 1 == 0 else str(value)
        case date() | time():
            return value.isoformat()
        case timedelta():
            # As ISO 8601 writes it, so that no unit is applied to it again.
            return f"PT{text_of(value.total_seconds())}S"
    try:
        return _JSON.encode(value).decode()
    except UnicodeEncodeError:
        return json.dumps(value, default=str, separators=(",", ":"))


def text_of_arrow(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_float32(kind):
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_timestamp(kind):
        zone = "UTC" if kind.tz else None
        column = column.cast(pa.timestamp("us", zone), safe=False)
    elif pa.types.is_floating(kind):
        return _text_of_floats(pl.Series(column.cast(pa.float64())))
    elif _needs_python(kind):
        return text_array(column.to_pylist(maps_as_pydicts="lossy"))
    return pc.fill_null(column.cast(pa.string()), "")


def _text_of_floats(numbers: pl.Series) -> pa.Array:
    """Polars writes numbers of ordinary size as Python does, and far sooner."""
    written = numbers.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    is_ordinary = numbers.abs().is_between(1e-4, 1e15) | (written == "0")
    others = (~is_ordinary).arg_true()
    written.scatter(others, pl.Series(map(text_of, numbers.gather(others)), dtype=pl.String))
    return written.to_arrow().cast(pa.string()).fill_null("")


def _needs_python(kind: pa.DataType) -> bool:
    """Arrow cannot cast these to text, or writes them in another way than `text_of`."""
    tests = (pa.types.is_nested, pa.types.is_duration, pa.types.is_decimal)
    return kind == pa.uuid() or any(test(kind) for test in tests)
