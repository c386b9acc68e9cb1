"""An Excel workbook with a sheet for each table, in which text is never a formula or a number."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from tqdm import tqdm
from xlsxwriter import Workbook

from tutorlens.present.export.limits import count_rows
from tutorlens.schema.columns import Table

SHEET_ROWS = 1_048_575
MOST_ROWS = 3_000_000
_TEXT = pl.col(pl.String).str
# Excel counts in UTF-16, where an emoji is two characters.
_LENGTH = _TEXT.len_chars() + _TEXT.count_matches(r"[\x{10000}-\x{10FFFF}]")


def write(tables: Mapping[Table, pl.LazyFrame], label: str, path: Path) -> None:
    sizes = {
        table: count_rows(table, rows, "Excel", _LENGTH, MOST_ROWS)
        for table, rows in tables.items()
    }
    with (
        TemporaryDirectory(prefix=".", dir=path.parent) as scratch,
        tqdm(total=sum(sizes.values()), unit=" rows", leave=False, disable=None) as progress,
    ):
        options = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True}
        book = Workbook(path, {**options, "use_zip64": True})
        book.set_properties({"title": label})
        for table, rows in tables.items():
            remaining = _rows(rows, progress)
            for number, start in enumerate(range(0, max(sizes[table], 1), SHEET_ROWS), 1):
                sheet = book.add_worksheet(f"{table.name} {number}" if start else table.name)
                _fill(book, sheet, table, islice(remaining, SHEET_ROWS))
        book.add_worksheet("source").write_string(0, 0, label)
        book.close()


def _rows(rows: pl.LazyFrame, progress: tqdm[Any]) -> Iterator[tuple[Any, ...]]:
    for batch in rows.collect_batches():
        for row in batch.iter_rows():
            yield row
            progress.update()


def _fill(book: Any, sheet: Any, table: Table, rows: Iterator[tuple[Any, ...]]) -> None:
    kinds = {
        "text": (sheet.write_string, "@"),
        "integer": (sheet.write_number, "0"),
        "number": (sheet.write_number, "General"),
        "boolean": (sheet.write_boolean, "General"),
        "date": (sheet.write_datetime, "yyyy-mm-dd"),
        "timestamp": (sheet.write_datetime, "yyyy-mm-dd hh:mm:ss.000"),
    }
    bold, writers = book.add_format({"bold": True}), []
    for at, column in enumerate(table.columns):
        write_cell, style = kinds[column.type]
        writers.append((at, write_cell, book.add_format({"num_format": style})))
        sheet.set_column(at, at, min(max(len(column.name), len(style), 10) + 2, 40))
        sheet.write_string(0, at, column.name, bold)
    sheet.freeze_panes(1, 0)
    for line, row in enumerate(rows, 1):
        for (at, write_cell, style), cell in zip(writers, row, strict=True):
            if cell is not None:
                write_cell(line, at, cell, style)
