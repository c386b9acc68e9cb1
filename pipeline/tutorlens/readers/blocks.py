"""What every format is read into: runs of rows whose cells are text, under the file's headers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from tutorlens.clean.as_text import text_array
from tutorlens.errors import TutorlensError
from tutorlens.schema.names import fold
from tutorlens.settings.readings import Transcript

BLOCK_ROWS = 50_000


class UnreadableError(TutorlensError):
    """A whole file cannot be read. The message never quotes its content."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


class InaccessibleError(UnreadableError):
    """The system would not give a file's bytes, which may pass."""

    def __init__(self, error: OSError) -> None:
        super().__init__(f"it cannot be opened: {error.strerror or 'it is damaged'}")


@dataclass(frozen=True)
class ReadOptions:
    """How to parse a file. `name` is its path under the inbox.

    `expected` holds the folded names by which a header is told from a title above it.
    """

    expected: frozenset[str] = frozenset()
    encoding: str = "utf-8"
    quotes: bool = True
    records: str = ""
    name: str = ""
    format: str = ""


@dataclass(frozen=True)
class Block:
    """`cells(i)` gives the column under `headers[i]`, in which a blank is "" and never null.

    `faults` are the line and reason of rows that could not be read. In `named_cells` formats
    each row names its own fields, so two spellings of a header are one column. `kind` and
    `time_format` are for formats that fix them; otherwise the entry of `sources` gives them.
    `values(i)` gives a column as JSON stored it, `questions` are second names for the columns,
    and `left_out` counts the rows that were dropped as no data.
    """

    form: str
    headers: Sequence[str]
    cells: Callable[[int], pa.Array]
    lines: NDArray[np.int64]
    faults: Sequence[tuple[int, str]] = ()
    sheet: str = ""
    named_cells: bool = False
    decimal_comma: bool = False
    kind: str = ""
    time_format: str = ""
    transcript: Transcript = ""
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    values: Callable[[int], list[Any]] | None = None
    questions: Sequence[str] = ()
    left_out: int = 0

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _folded(self) -> set[str]:
        return set(map(fold, self.headers))

    def has(self, *names: str) -> bool:
        return self._folded.issuperset(map(fold, names))

    def take(self, rows: NDArray[np.intp]) -> Block:
        stored = self.values
        return replace(
            self,
            cells=lambda at: self.cells(at).take(rows),
            values=stored and (lambda at: list(map(stored(at).__getitem__, rows))),
            lines=self.lines[rows],
        )

    def without(self, unwanted: ArrayLike) -> Block:
        """Drop rows that are no data, and count them."""
        kept = self.filter(~np.asarray(unwanted, bool))
        return replace(kept, left_out=self.left_out + len(self) - len(kept))

    def with_columns(self, added: Mapping[str, list[Any] | pa.Array]) -> Block:
        """A list has values as JSON stored them, and an array has cells."""
        own, columns = len(self.headers), list(added.values())

        def values(at: int) -> list[Any]:
            if at >= own and isinstance(columns[at - own], list):
                return columns[at - own]
            return self.values(at) if at < own and self.values else list(cells(at).to_pylist())

        def cells(at: int) -> pa.Array:
            column = self.cells(at) if at < own else columns[at - own]
            return text_array(column) if isinstance(column, list) else column

        return replace(self, headers=[*self.headers, *added], cells=cells, values=values)

    def filter(self, kept: NDArray[np.bool_]) -> Block:
        return self if kept.all() else self.take(np.flatnonzero(kept))


def ending(path: Path) -> str:
    """The ending that names a file's format, such as `.csv` for `a.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def block_of_rows(
    form: str, headers: Sequence[str], rows: Sequence[Sequence[Any]], lines: Sequence[int]
) -> Block:
    numbers = np.array(lines, np.int64)
    return Block(form, headers, lambda at: text_array([row[at] for row in rows]), numbers)


def block_of_records(
    form: str,
    records: Sequence[dict[str, Any]],
    lines: ArrayLike,
    seen: Sequence[str] = (),
    decode: Callable[[list[Any]], list[Any]] | None = None,
) -> Block:
    """`seen` are the fields of the file's earlier records, which these may lack.

    `decode` is applied to a field's values when they are first read.
    """
    later = sorted(set().union(*records))
    headers = list(dict.fromkeys([*seen, *(records[0] if records else ()), *later]))

    @cache
    def values(at: int) -> list[Any]:
        name = headers[at]
        stored = [record.get(name) for record in records]
        return decode(stored) if decode else stored

    block = Block(form, headers, lambda at: text_array(values(at)), np.array(lines, np.int64))
    return replace(block, values=values, named_cells=True)


def is_blank(cells: pa.Array) -> NDArray[np.bool_]:
    return np.array(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True), bool)


def first_filled(cells: pa.Array, others: pa.Array) -> pa.Array:
    """Each of `cells`, or where it is blank, the one of `others`."""
    return pc.if_else(is_blank(cells), others, cells)


def seen_before(ids: Sequence[str], seen: set[str]) -> NDArray[np.bool_]:
    """Marks the repeated ids, and adds the others to `seen`. A blank is never a repeat."""
    repeats = np.zeros(len(ids), bool)
    for at, one in enumerate(ids):
        repeats[at] = bool(one) and one in seen
        seen.add(one)
    return repeats


def replaced(cells: pa.Array, replacements: Mapping[str, str]) -> pa.Array:
    found = pc.index_in(cells, pa.array(list(replacements), pa.string()))
    return pc.coalesce(pa.array(list(replacements.values()), pa.string()).take(found), cells)


def translated(cells: pa.Array, meaning: Callable[[str], Any]) -> pa.Array:
    """`meaning` of each cell, computed once for each distinct one."""
    encoded = cells.dictionary_encode()
    meanings = [*map(meaning, encoded.dictionary.to_pylist()), meaning("")]
    return pa.array(meanings).take(encoded.indices)
