"""CSV and TSV. Arrow reads runs in which each line is one full row, and `csv` reads the rest."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tutorlens.readers.blocks import Block, ReadOptions, UnreadableError, block_of_rows
from tutorlens.readers.formats import header, text
from tutorlens.readers.formats.quotes import swallowed_line
from tutorlens.schema.limits import ROW_BYTES

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_HEAD_BYTES = 1_000_000
_CHUNKS_AT_ONCE = 3
# Follows each run. If it does not come back as a row of its own, a quotation mark is still open.
_END = "\0"
_STRAY_QUOTE = (
    "a quotation mark opens on this line and swallows the rows after it. Remove it, or if "
    "quotation marks are plain text in this file, set `quotes: false` under `sources`"
)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool
    padded: bool = False

    def rows(self, lines: Iterator[str]) -> Any:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
        )

    @property
    def form(self) -> str:
        return f"text separated by {_SEPARATORS[self.separator]}"


def read(path: Path, options: ReadOptions) -> Iterator[Block]:
    csv.field_size_limit(2 * ROW_BYTES)
    runs = text.whole_lines(text.utf8_chunks(path, options.encoding, _CHUNKS_AT_ONCE))
    first = next(runs, b"")
    found = _find_header(first, options)
    if found is None:
        return
    dialect, names, line, offset = found
    unfinished = b""
    for run in chain([first[offset:]], runs):
        run = unfinished + run
        block, unfinished = _regular(run, dialect, names, line), b""
        if block is None:
            block, unfinished, line = _irregular(run, dialect, names, line)
        else:
            line += len(block)
        if len(unfinished) > ROW_BYTES:
            raise UnreadableError(f"{text.TOO_LONG}: is a quotation mark left open?", line)
        yield replace(block, decimal_comma=dialect.separator == ";")
    if unfinished:
        yield replace(block_of_rows(dialect.form, names, [], []), faults=[(line, text.CUT_OFF)])


def _find_header(run: bytes, options: ReadOptions) -> tuple[_Dialect, list[str], int, int] | None:
    """The dialect, the names, and the line and byte at which the rows begin."""
    # Nearly every file starts with its header, and then no more need be parsed twice.
    for searched in (1, header.SEARCHED_ROWS):
        head = run[: min(_HEAD_BYTES, run.find(b"\n") + 1 or len(run))] if searched == 1 else run
        stream = io.StringIO(text.decode(head[:_HEAD_BYTES], 1)[0], newline="")
        lines = list(islice(stream, 20 * searched))
        choices = [
            choice
            for separator in _SEPARATORS
            if (
                choice := _header_under(
                    _Dialect(separator, options.quotes), lines, searched, options
                )
            )
        ]
        if not choices:
            continue
        score, dialect, names, used = max(choices, key=lambda choice: choice[0])
        if score[0] >= 3 or searched > 1:
            return dialect, names, used + 1, len("".join(lines[:used]).encode())
    return None


def _header_under(
    dialect: _Dialect, lines: list[str], searched: int, options: ReadOptions
) -> tuple[tuple[int, int, int], _Dialect, list[str], int] | None:
    reader = replace(dialect, padded=True).rows(iter(lines))
    parsed = [(row, reader.line_num) for row in islice(reader, searched)]
    rows = [row for row, _ in parsed]
    at = header.find_header(rows, options.expected)
    if at is None:
        return None
    row, used = parsed[at]
    alike = sum(len(other) == len(row) for other in rows[at:]) if len(row) > 1 else 0
    score = (header.expected_cells(row, options.expected), alike, header.filled_cells(row))
    padded = f"{dialect.separator} " in lines[used - 1]
    return score, replace(dialect, padded=padded), header.header_names(row), used


def _regular(run: bytes, dialect: _Dialect, names: list[str], line: int) -> Block | None:
    if not run.endswith(b"\n") or (dialect.padded and f'{dialect.separator} "'.encode() in run):
        return None
    numbered = [str(at) for at in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(run),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(run), column_names=numbered),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, quote_char=dialect.quotes and '"'
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbered, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    breaks = np.count_nonzero(np.frombuffer(run, np.uint8) == ord("\n"))
    if table.num_rows != breaks or table.column(-1)[-1].as_py().endswith("\n"):
        return None
    (batch,) = table.combine_chunks().to_batches()
    return Block(dialect.form, names, batch.column, np.arange(line, line + len(batch)))


def _irregular(
    run: bytes, dialect: _Dialect, names: list[str], line: int
) -> tuple[Block, bytes, int]:
    """The whole rows, the bytes of an unfinished last one, and the line after the whole rows."""
    decoded, mid_character = text.decode(run, line)
    lines = list(io.StringIO(decoded, newline=""))
    reader = dialect.rows(chain(lines, [_END]))
    rows, starts = [], [0]
    for row in reader:
        rows.append(row)
        starts.append(reader.line_num)
    if swallowed := swallowed_line(rows, starts, dialect.separator, len(names)):
        raise UnreadableError(_STRAY_QUOTE, line + swallowed - 1)
    closed = rows.pop() == [_END]
    open_ended = closed and rows and not decoded.endswith(("\n", "\r"))
    if open_ended and (mid_character or (len(rows[-1]) < len(names) and "".join(rows[-1]).strip())):
        rows.pop()
    whole = starts[len(rows)]
    unfinished = run[len("".join(lines[:whole]).encode()) :]
    return _fitted(rows, [line + at for at in starts], dialect, names), unfinished, line + whole


def _fitted(rows: list[list[str]], lines: list[int], dialect: _Dialect, names: list[str]) -> Block:
    """Short rows are padded, as people leave out trailing separators. Long ones are faults."""
    width = len(names)
    kept, kept_lines, faults = [], [], []
    for row, line in zip(rows, lines, strict=False):
        if len(row) > width and "".join(row[width:]).strip():
            reason = (
                f"the row has {len(row)} cells and the header {width}. "
                "Put quotation marks around a cell that holds the separator"
            )
            faults.append((line, reason))
        elif len(row) == 1 < width and " " in row[0].strip():
            faults.append((line, "the line has no separator: remove it if it is a note"))
        elif row:
            kept.append(row if len(row) >= width else row + [""] * (width - len(row)))
            kept_lines.append(line)
    return replace(block_of_rows(dialect.form, names, kept, kept_lines), faults=faults)
