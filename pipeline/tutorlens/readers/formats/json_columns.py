"""Runs of JSON Lines that Arrow can read, as their fields keep the types that earlier lines had."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from tutorlens.clean.as_text import text_of_arrow
from tutorlens.readers.blocks import Block

type Records = list[dict[str, Any]]
_ARROW_TYPES: dict[frozenset[type], pa.DataType] = {
    frozenset(): pa.null(),
    frozenset([str]): pa.string(),
    frozenset([bool]): pa.bool_(),
    frozenset([int]): pa.int64(),
    frozenset([float]): pa.float64(),
    frozenset([float, int]): pa.float64(),
}
# A larger whole number would lose digits in a column of fractions.
_EXACT = 2.0**53


class FlatRuns:
    """Reads one file's runs, as tables where it can, and otherwise by `decode`."""

    def __init__(self, decode: Callable[[bytes], Records]) -> None:
        self._decode = decode
        self._types: dict[str, frozenset[type]] = defaultdict(frozenset)
        self._last: Records = []

    def read(self, run: bytes) -> pa.Table | Records:
        if self._is_flat() and self._last:
            for name in set[str]().union(*self._last):
                self._types[name] |= {type(record.get(name)) for record in self._last} - {NoneType}
        self._last = []
        if self._types and self._is_flat():
            with suppress(pa.ArrowInvalid):
                if _is_exact(table := self._table(run)):
                    return table
        self._last = self._decode(run)
        return self._last

    def _is_flat(self) -> bool:
        return all(types in _ARROW_TYPES for types in self._types.values())

    def _table(self, run: bytes) -> pa.Table:
        schema = pa.schema({name: _ARROW_TYPES[types] for name, types in self._types.items()})
        return pyarrow.json.read_json(
            pa.py_buffer(run),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(run)),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )


def _is_exact(table: pa.Table) -> bool:
    fractions = (column for column in table.columns if pa.types.is_floating(column.type))
    return not any(pc.any(pc.greater_equal(pc.abs(c), _EXACT)).as_py() for c in fractions)


def block_of_table(form: str, table: pa.Table, lines: Sequence[int], seen: Sequence[str]) -> Block:
    """`seen` are the fields of the file's earlier records, which include the table's."""

    def column(at: int) -> pa.Array:
        is_given = seen[at] in table.column_names
        return table[seen[at]].combine_chunks() if is_given else pa.nulls(len(table))

    return Block(
        form,
        seen,
        lambda at: text_of_arrow(column(at)),
        np.array(lines, np.int64),
        named_cells=True,
        values=lambda at: list(column(at).to_pylist()),
    )
