"""Excel and OpenDocument workbooks: every sheet, each with a header of its own."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    SheetTypeEnum,
)

from tutorlens.clean.as_text import text_of
from tutorlens.readers.blocks import BLOCK_ROWS, Block, ReadOptions, block_of_rows
from tutorlens.readers.formats import header, ods_mending, xlsx_mending
from tutorlens.readers.formats.binary import unpacked

_DAMAGED = (CalamineError, BadZipFile, zlib.error, EOFError, RuntimeError)
_Line = tuple[int, list[Any]]


def read(path: Path, options: ReadOptions) -> Iterator[Block]:
    with (
        unpacked(path, "workbook", *_DAMAGED) as plain,
        CalamineWorkbook.from_object(
            xlsx_mending.mended(plain) or ods_mending.mended(plain) or plain
        ) as book,
    ):
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                try:
                    sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                except MergedCellsNotSupported:
                    sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                yield from _sheet(sheet, options)


def _sheet(sheet: CalamineSheet, options: ReadOptions) -> Iterator[Block]:
    if sheet.start is None:
        return
    rows = _filled_rows(sheet)
    head = list(islice(rows, header.SEARCHED_ROWS))
    texts = [[text_of(cell) for cell in row] for _, row in head]
    at = header.find_header(texts, options.expected)
    if at is None:
        return
    names = header.header_names(texts[at])
    remaining = _filled_down(chain(head[at + 1 :], rows), sheet)
    while some := list(islice(remaining, BLOCK_ROWS)):
        block = block_of_rows("workbook", names, [row for _, row in some], [n for n, _ in some])
        yield replace(block, sheet=sheet.name)


def _filled_rows(sheet: CalamineSheet) -> Iterator[_Line]:
    """An error is written as the spreadsheet shows it, such as #REF!."""
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for line, row in enumerate(rows, 1):
        if CellError in map(type, row):
            yield line, [cell.value if isinstance(cell, CellError) else cell for cell in row]
        elif any(cell != "" for cell in row):
            yield line, row


def _filled_down(rows: Iterator[_Line], sheet: CalamineSheet) -> Iterator[_Line]:
    """A cell that is merged over several rows is stored in the first, and holds for all."""
    starting: dict[int, list[tuple[int, int]]] = defaultdict(list)
    first_column = sheet.start[1] if sheet.start else 0
    with suppress(MergedCellsNotSupported, MergedCellsNotLoaded):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            starting[top + 1].append((left - first_column, bottom + 1))
    merged: dict[int, tuple[int, Any]] = {}
    for line, row in rows:
        for column, (last, cell) in merged.items():
            if line <= last:
                row[column] = cell
        merged |= {at: (last, row[at]) for at, last in starting.get(line, ()) if 0 <= at < len(row)}
        yield line, row
