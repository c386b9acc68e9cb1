"""Excel and OpenDocument workbooks: every sheet, each with a header of its own."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from tutorlens.ingest.blocks import BLOCK_ROWS, Block, ReadOptions, block_of_rows, text_of
from tutorlens.ingest.formats import header
from tutorlens.ingest.formats.binary import unpacked


def read(path: Path, options: ReadOptions) -> Iterator[Block]:
    with unpacked(path, "Excel", CalamineError) as plain, CalamineWorkbook.from_path(plain) as book:
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                yield from _sheet(
                    book.get_sheet_by_name(sheet.name, load_merged_cells=False), options
                )


def _sheet(sheet: CalamineSheet, options: ReadOptions) -> Iterator[Block]:
    if sheet.start is None:
        return
    rows = (
        (line, row) for line, row in enumerate(sheet.iter_rows(), 1) if any(c != "" for c in row)
    )
    head = list(islice(rows, header.SEARCHED_ROWS))
    texts = [[text_of(cell) for cell in row] for _, row in head]
    at = header.find_header(texts, options.expected)
    if at is None:
        return
    names = header.header_names(texts[at])
    remaining = chain(head[at + 1 :], rows)
    while some := list(islice(remaining, BLOCK_ROWS)):
        block = block_of_rows("workbook", names, [row for _, row in some], [n for n, _ in some])
        yield replace(block, sheet=sheet.name)
