"""A look through an .xlsx file's XML, for what its reader would miss or run out of memory on."""

import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

from tutorlens.clean.unread import UNCALCULATED
from tutorlens.readers.blocks import UnreadableError
from tutorlens.readers.formats.text import CHUNK_BYTES, TOO_LONG
from tutorlens.schema.limits import ROW_BYTES

# The reader keeps room for every place in the rectangle around a sheet's cells.
_EMPTY_PLACES = 10_000_000
TOO_SPARSE = (
    f"a sheet has a cell so far from the others that it spans over {_EMPTY_PLACES:,} empty ones. "
    "Delete the rows and columns beyond the table"
)
_TAG = rb"<(?:\w+:)?"
_END = rb"</(?:\w+:)?"
_PLACE = re.compile(rb'[<:]c\s[^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')
_CELL = re.compile(_TAG + rb"c\s([^>]*)(?<!/)>((?:[^<]|<(?!/?(?:\w+:)?c[\s>]))*+)" + _END + b"c>")
_FORMULA = re.compile(rb"[<:]f[\s>/]")
# A formula that is followed by no value, or by an empty one.
_MAY_LACK_VALUE = re.compile(rb"(?:[/:]f>|[<:]f\s[^>]*/>)\s*(?:</|" + _TAG + rb"v\s*(?:/>|></))")
_STRING = re.compile(_TAG + rb"si\b(?:/>|.*?" + _END + b"si>)", re.DOTALL)
_MARKUP = re.compile(rb"<[^<>]*>")


def mended(path: Path) -> io.BytesIO | None:
    """A copy with uncalculated formulas marked and stray spaces removed, if the file needs one."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as book:
        sheets = [name for name in book.namelist() if re.search(r"worksheets/[^/]*\.xml$", name)]
        for part in book.infolist():
            if part.file_size > ROW_BYTES and part.filename.endswith(".xml"):
                all(runs_of(book, part.filename, b"<"))
        if not any(any(_survey(runs_of(book, name, b"row>"))) for name in sheets):
            return None
        mend = partial(_mended_cell, _blank_strings(book))
        copy = rewritten(book, sheets, partial(_CELL.sub, mend))
    with zipfile.ZipFile(copy) as new:
        if any(_survey(runs_of(new, name, b"row>"))[0] for name in sheets):
            raise UnreadableError(TOO_SPARSE)
    copy.seek(0)
    return copy


def rewritten(
    book: zipfile.ZipFile, sheets: Collection[str], mend: Callable[[bytes], bytes]
) -> io.BytesIO:
    """A copy of a workbook without its pictures, with `mend` applied to each run of rows."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in book.namelist():
            with new.open(name, "w", force_zip64=True) as file:
                if name in sheets:
                    file.writelines(map(mend, runs_of(book, name, b"row>")))
                elif name.endswith((".xml", ".rels", "mimetype")):
                    file.writelines(runs_of(book, name, b"<"))
    copy.seek(0)
    return copy


def runs_of(book: zipfile.ZipFile, name: str, mark: bytes) -> Iterator[bytes]:
    """A part's bytes, cut after a mark."""
    rest = b""
    with book.open(name) as file:
        while chunk := file.read(max(CHUNK_BYTES, len(rest) // 2)):
            whole, found, rest = (rest + chunk).rpartition(mark)
            if len(rest) > ROW_BYTES:
                raise UnreadableError(TOO_LONG)
            if found:
                yield whole + found
    yield rest


def _survey(runs: Iterator[bytes]) -> tuple[bool, bool]:
    """Whether a sheet is too sparse, and whether a formula in it may lack its value."""
    cells = height = width = 0
    lacks_value = False
    for run in runs:
        if places := _PLACE.findall(run):
            cells += len(places)
            height = max(height, int(places[-1][1]))
            width = max(width, *map(_column_number, {letters for letters, _ in places}))
        lacks_value = lacks_value or bool(_FORMULA.search(run) and _MAY_LACK_VALUE.search(run))
    return is_too_sparse(height * width, cells), lacks_value


def is_too_sparse(places: int, cells: int) -> bool:
    return places - cells > max(_EMPTY_PLACES, 10 * cells)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _blank_strings(book: zipfile.ZipFile) -> set[bytes]:
    """The numbers of the shared strings that hold only spaces."""
    names = [name for name in book.namelist() if name.lower().endswith("sharedstrings.xml")]
    whole = b"".join(run for name in names for run in runs_of(book, name, b"<"))
    return {
        b"%d" % at for at, found in enumerate(_STRING.finditer(whole)) if not words_in(found[0])
    }


def _mended_cell(blank_strings: set[bytes], cell: re.Match[bytes]) -> bytes:
    attributes, content = cell.groups()
    place = re.search(rb'\br="\w+"', attributes)
    if not place:
        return cell[0]
    if _FORMULA.search(content):
        # A formula whose result is a text may well be an empty one.
        if b't="str"' in attributes or not _MAY_LACK_VALUE.search(content + b"</"):
            return cell[0]
        return b'<c %s t="str"><v>%s</v></c>' % (place[0], UNCALCULATED.encode())
    words = words_in(content)
    return b"" if not words or (b't="s"' in attributes and words in blank_strings) else cell[0]


def words_in(xml: bytes) -> bytes:
    return _MARKUP.sub(b"", xml).replace("\u00a0".encode(), b"").strip()
