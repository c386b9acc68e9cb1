"""What `tutorlens check` prints."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from textwrap import indent

from tabulate import tabulate

from tutorlens.diagnose.entries import as_yaml
from tutorlens.diagnose.inspection import Flaw, Inspection, ReadAs
from tutorlens.schema.tables import Catalogue
from tutorlens.wording import counted, did_you_mean, where_in

_SHOWN_NAMES, _SHOWN_CELLS, _SHOWN_HEADERS, _CELL_WIDTH = 3, 8, 100, 32


def paragraphs(files: list[Inspection], catalogue: Catalogue) -> Iterator[str]:
    """Files that are read alike are described together, and each problem is given once."""
    alike: dict[str, list[Inspection]] = defaultdict(list)
    for file in files:
        alike[
            str((file.fault, [(r.kind, r.form, r.sheet, r.taken) for r in file.readings]))
        ].append(file)
    yield from ("\n".join(_described(group)) for group in alike.values())
    if problems := "\n".join(_problems(files)):
        yield problems
    yield from _misspelt(files, catalogue)
    if entries := as_yaml({file.name: file.proposed for file in files}, catalogue):
        yield "Guessed from the first rows. Check it, and paste it into study.yaml:"
        yield f"sources:\n{entries}"
    flawed = f"{sum(not file.is_sound for file in files):,} with problems"
    yield f"{counted(len(files), 'file')}, {flawed}. Conflicts between files show only in a build."


def _misspelt(files: list[Inspection], catalogue: Catalogue) -> Iterator[str]:
    """The roster columns that the settings name, where a file has only a similar header."""
    taken = {name for file in files for reading in file.readings for name in reading.taken}
    headers = {*taken, *(_short(header) for file in files for header in file.unused)}
    for name in catalogue.carried:
        if guess := did_you_mean(name, headers):
            yield f"study.yaml names `{name}`, which none of these files has.{guess}"


def _described(group: list[Inspection]) -> Iterator[str]:
    first = group[0]
    yield _some([file.name for file in group], _SHOWN_NAMES, "more files")
    if first.fault:
        line = first.fault.line if len(group) == 1 else None
        yield f"  {where_in('SKIPPED', line, 1, None)}: {first.fault}."
    elif not first.readings:
        yield "  Nothing to read: empty or ignored."
    for readings in zip(*(file.readings for file in group), strict=True):
        yield from _reading(readings)
    if first.fault:
        owners = {tuple(file.unused): file.name for file in reversed(group) if file.unused}
        for own, name in list(reversed(owners.items()))[:_SHOWN_CELLS]:
            whose = f" of {name}" if len(group) > 1 else ""
            yield f"  Headers{whose}: {_some(list(map(_short, own)), _SHOWN_HEADERS)}"
    elif headers := list({_short(header): None for file in group for header in file.unused}):
        yield f"  Ignored: {_some(headers, _SHOWN_HEADERS)}"
    if sheets := list({sheet: None for file in group for sheet in file.skipped_sheets}):
        yield f"  Ignored sheets: {_some(sheets, _SHOWN_HEADERS)}"


def _reading(readings: tuple[ReadAs, ...]) -> Iterator[str]:
    first = readings[0]
    form = f"sheet {first.sheet}" if first.sheet else first.form
    total, filtered = sum(r.rows for r in readings), sum(r.filtered for r in readings)
    left_out = f", and {filtered:,} filtered out" if filtered else ""
    yield f"  Read as {first.kind} from {form}: {counted(total, 'row')}{left_out}"
    if renamed := [
        f"{ours} from {theirs}" for ours, theirs in first.taken.items() if ours != theirs
    ]:
        yield f"  Taking {'; '.join(renamed)}"
    if rows := next((r.first_rows for r in readings if r.first_rows), None):
        cells = [[name, *(_short(row[name]) for row in rows)] for name in rows[0]]
        filled = [row for row in cells if any(row[1:]) or row[0] in first.taken]
        yield indent(tabulate(filled, tablefmt="plain", disable_numparse=True), "    ")


def _problems(files: list[Inspection]) -> Iterator[str]:
    alike: dict[tuple[str | None, str], list[tuple[str, Flaw]]] = defaultdict(list)
    for file in files:
        for key, flaw in (item for reading in file.readings for item in reading.flaws.items()):
            alike[key].append((file.name, flaw))
    for (column, reason), found in alike.items():
        (name, first), others = found[0], len({name for name, _ in found}) - 1
        place = where_in(name, first.line, sum(flaw.count for _, flaw in found), column)
        elsewhere = f", and in {counted(others, 'other file')}" if others else ""
        yield f"PROBLEM {place}{elsewhere}: {reason}."
        cells: Counter[str] = Counter()
        for _, flaw in found:
            cells.update(flaw.cells)
        ranked = sorted(cells.items(), key=lambda cell: (-cell[1], cell[0]))
        if shown := [f"{_short(cell)} ({count:,})" for cell, count in ranked]:
            yield f"  Found: {', '.join(shown[:_SHOWN_CELLS])}" + ", and others" * (
                len(shown) > _SHOWN_CELLS
            )


def _some(names: list[str], most: int, more: str = "more") -> str:
    rest = f" and {len(names) - most:,} {more}" if len(names) > most + 1 else ""
    return ", ".join(names[:most] if rest else names) + rest


def _short(cell: object) -> str:
    text = "" if cell is None else " ".join(str(cell)[: 4 * _CELL_WIDTH].split())
    return text if len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 1]}…"
