"""A look through an .ods file's XML, for what its reader would miss or run out of memory on."""

import io
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from tutorlens.clean.unread import UNCALCULATED
from tutorlens.readers.blocks import UnreadableError
from tutorlens.readers.formats.xlsx_mending import (
    TOO_SPARSE,
    is_too_sparse,
    rewritten,
    runs_of,
    words_in,
)

_SHEETS = "content.xml"
_CELL = re.compile(
    rb"""<table:table-cell((?:\s+[\w:.-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'))++)\s*"""
    rb"(?:/>|>((?:[^<]|<(?!/?table:table-cell))*+)</table:table-cell>)"
)
_ATTRIBUTE = re.compile(rb"""([\w:.-]+)\s*=\s*("[^"]*"|'[^']*')""")
_OPENING = re.compile(rb"(?=<table:table(?:-row)?[\s>])")
_ROWS, _COLUMNS = (
    re.compile(rb"""number-%s-repeated\s*=\s*["'](\d{1,18})""" % name)
    for name in (b"rows", b"columns")
)
_COMMENT = re.compile(rb"<office:annotation.*</office:annotation>", re.DOTALL)
_VALUES = [b"office:%svalue" % kind for kind in (b"", b"string-", b"date-", b"time-", b"boolean-")]


def mended(path: Path) -> io.BytesIO | None:
    """A copy with uncalculated and failed formulas marked, if the file has any."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as book:
        if _SHEETS not in book.namelist():
            return None
        if is_too_sparse(*_extent(runs_of(book, _SHEETS, b"row>"))):
            raise UnreadableError(TOO_SPARSE)
        if all(_mended_rows(run) == run for run in runs_of(book, _SHEETS, b"row>")):
            return None
        return rewritten(book, [_SHEETS], _mended_rows)


def _extent(runs: Iterable[bytes]) -> tuple[int, int]:
    """The places in the rectangles around all sheets' filled cells, and the cells written out.

    One element may stand for a million like rows, as it does for the empty ones below a table.
    """
    places = cells = row = height = width = 0
    for part in (part for run in runs for part in _OPENING.split(run)):
        if part.startswith(b"<table:table-row"):
            row += _count(_ROWS, part, 1)
        elif _OPENING.match(part):
            places, row, height, width = places + height * width, 0, 0, 0
        if (last := max(part.rfind(b"office:value"), part.rfind(b"table:formula"))) >= 0:
            filled = part[: part.find(b">", last)]
            written = filled.count(b"table-cell") - filled.count(b"table-cell>")
            cells += written
            height, width = row, max(width, _count(_COLUMNS, filled, written))
    return places + height * width, cells


def _count(repeats: re.Pattern[bytes], xml: bytes, elements: int) -> int:
    return elements + sum(int(times) - 1 for times in repeats.findall(xml))


def _mended_rows(run: bytes) -> bytes:
    return _CELL.sub(_mended_cell, run) if b"table:formula" in run else run


def _mended_cell(cell: re.Match[bytes]) -> bytes:
    if b"table:formula" not in cell[1]:
        return cell[0]
    attributes = {name: quoted[1:-1] for name, quoted in _ATTRIBUTE.findall(cell[1])}
    content = _COMMENT.sub(b"", cell[2] or b"")
    shown = words_in(content)
    # A formula whose result is an empty text has a paragraph, and perhaps no type.
    is_text = b"<text:p" in content and (
        not shown or attributes.get(b"office:value-type") == b"string"
    )
    if attributes.get(b"calcext:value-type") == b"error":
        mark = shown if shown.startswith(b"#") else b"#VALUE!"
    elif is_text or any(name in attributes for name in _VALUES):
        return cell[0]
    else:
        mark = UNCALCULATED.encode()
    # These say how many places the cell fills.
    kept = (found[0] for found in _ATTRIBUTE.finditer(cell[1]) if b":number-" in found[1])
    opening = b" ".join([b'<table:table-cell office:value-type="string"', *kept])
    return b"%s><text:p>%s</text:p></table:table-cell>" % (opening, mark)
