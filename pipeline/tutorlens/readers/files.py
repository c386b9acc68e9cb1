"""One file to rows of raw cells under our names, for each kind that it feeds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tutorlens.clean.times import date_orders
from tutorlens.readers.blocks import Block, InaccessibleError, ReadOptions, UnreadableError
from tutorlens.readers.fields import Fields
from tutorlens.readers.formats import read_blocks
from tutorlens.readers.layouts import apply_layouts, prepared
from tutorlens.readers.mapping import Mapped, MissingColumnsError
from tutorlens.schema.labels import ASSISTANTS
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DIALOGUE_KEY
from tutorlens.settings import Settings
from tutorlens.settings.readings import SHEET_STEP, Conventions, Reading
from tutorlens.settings.sources import Source

_NOTHING_READS = (
    "nothing reads this file. Move it into turns/, annotations/, dialogues/, students/, tests/ or "
    "surveys/, or declare it under `sources` in study.yaml, with `kind: ignore` to leave it out"
)


@dataclass(frozen=True)
class Piece:
    """Some rows of `readings[reading]`, and the line and reason of each fault among them."""

    reading: int
    faults: Sequence[tuple[int | None, str]]
    mapped: Mapped | None = None

    def rows(self, origin: int) -> pa.Table | None:
        """The rows as they are archived, or None if there are none."""
        columns = self.mapped.columns if self.mapped else {}
        size = len(columns.get("line", ()))
        return pa.table({**columns, "origin": np.full(size, origin)}) if size else None


@dataclass
class _Progress:
    """One entry's way through a file: the sheets that it read or refused, and the fields found."""

    source: Source
    read: set[str] = field(default_factory=set)
    refused: dict[str, MissingColumnsError] = field(default_factory=dict)
    found: set[str] = field(default_factory=set)
    absent: dict[str, str] = field(default_factory=dict)
    memory: dict[str, Any] = field(default_factory=dict)
    unfiltered: MissingColumnsError | None = None
    filters_met: set[str] = field(default_factory=set)


class FileReader:
    """Streams the pieces of the file at `path`, whose path under the inbox is `name`.

    Afterwards `readings` says how it was read.
    """

    def __init__(self, path: Path, name: str, settings: Settings) -> None:
        self.path, self.name, self.settings = path, name, settings
        self.readings: list[Reading] = []
        self.skipped_sheets: list[str] = []
        self._places: dict[tuple[str, str, str], int] = {}

    def pieces(self) -> Iterator[Piece]:
        """Raises UnreadableError, perhaps after some pieces."""
        try:
            if not self.path.is_file():
                raise UnreadableError("this is a broken link, a closed folder, or no ordinary file")
            for options, sources in self._passes():
                yield from self.pieces_of(read_blocks(self.path, options), sources)
        except OSError as error:
            raise InaccessibleError(error) from None

    def _passes(self) -> Iterator[tuple[ReadOptions, list[Source]]]:
        """Entries that parse the file alike share one pass over it."""
        if not (sources := self.settings.sources_for(self.name)):
            raise UnreadableError(_NOTHING_READS)
        alike: dict[ReadOptions, list[Source]] = defaultdict(list)
        for source in sources:
            if source.kind != "ignore":
                encoding = source.encoding or self.settings.encoding
                options = ReadOptions(encoding=encoding, name=self.name, format=source.format)
                alike[replace(options, quotes=source.quotes, records=source.records)].append(source)
        tables = self.settings.catalogue.readable
        for options, group in alike.items():
            expected = (name for s in group for name in (*tables[s.kind].names, *s.headers))
            yield replace(options, expected=frozenset(map(fold, expected))), group

    def pieces_of(self, blocks: Iterable[Block], sources: list[Source]) -> Iterator[Piece]:
        """Blocks from anywhere, read as this file's own would be."""
        entries = [_Progress(source) for source in sources]
        sheets: dict[str, int] = {}
        for block in prepared(blocks):
            sheet_number = sheets.setdefault(block.sheet, len(sheets))
            faults = block.faults
            for entry in entries:
                if rows := self._map(block, entry):
                    # Each sheet is a copy of its own, as each file is.
                    rows.columns["copy"] = pc.add(rows.columns["copy"], sheet_number * SHEET_STEP)
                    at = self._place(rows.kind, entry.source, block.sheet)
                    self.readings[at].conventions = _observed(self.readings[at].conventions, rows)
                    yield Piece(at, [*faults, *rows.faults], rows)
                    faults = ()
        self.skipped_sheets = [s for s in sheets if not any(s in entry.read for entry in entries)]
        for entry in entries if sheets else ():
            for sheet, reason in self._remarks(entry):
                yield Piece(self._place(entry.source.kind, entry.source, sheet), [(None, reason)])

    def _map(self, block: Block, entry: _Progress) -> Mapped | None:
        """The block as an entry reads it, or None for a sheet that is not for that entry."""
        source, sheet = entry.source, block.sheet
        if sheet in entry.refused or (sheet and fold(source.sheet or sheet) != fold(sheet)):
            return None
        from_path = _partitions(self.name, block) | (source.match(self.name) or {})
        rows = Mapped(Fields(block, from_path), source, self.settings.catalogue, entry.memory)
        try:
            apply_layouts(rows)
            # A run of nothing but bad lines has no fields by which to judge the file.
            rows.finish()
            can_judge = not block.kind and (len(rows.block) > 0 or not rows.block.named_cells)
            rows.require_columns(is_first=can_judge and sheet not in entry.read)
        except MissingColumnsError as error:
            if not sheet:
                raise
            entry.refused[sheet] = error
            return None
        entry.read.add(sheet)
        if can_judge:
            entry.found.update(rows.taken)
            entry.absent |= rows.absent
        if len(block):
            entry.filters_met |= {*source.where, *source.skip}.difference(rows.filters)
            unmet = [
                f"the column `{n}`, to filter by"
                for n in rows.filters
                if n not in entry.filters_met
            ]
            entry.unfiltered = rows.lacks(unmet[0]) if unmet else None
        return rows

    def _remarks(self, entry: _Progress) -> Iterator[tuple[str, str]]:
        """By sheet, the faults that show only once the whole file is read."""
        if not entry.read:
            absent = UnreadableError(f"there is no sheet `{entry.source.sheet}` with rows")
            raise max(entry.refused.values(), key=lambda error: error.related, default=absent)
        if entry.unfiltered:
            raise entry.unfiltered
        # A record may lack a declared field, but if all do, it is likely to be misspelt.
        for ours, theirs in entry.absent.items():
            if ours not in entry.found:
                yield "", f"no record has `{theirs}`, which `sources` gives for {ours}"
        # Notes beside the data are left out, but a sheet with some of our columns is reported.
        for sheet, error in entry.refused.items():
            if error.related and sheet in self.skipped_sheets:
                yield sheet, str(error)

    def _place(self, kind: str, source: Source, sheet: str) -> int:
        at = self._places.setdefault((kind, source.key, sheet), len(self.readings))
        if at == len(self.readings):
            self.readings.append(Reading(kind, source.key, sheet))
        return at


def _partitions(name: str, block: Block) -> dict[str, str]:
    """The columns that pandas and Spark leave out of a file, and put in folders like `corpus=A`."""
    return {
        column: unquote(cell).replace("__HIVE_DEFAULT_PARTITION__", "")
        for column, cell in re.findall(r"([^/=]+)=([^/]*)/", name)
        if fold(column) not in map(fold, block.headers)
    }


def _system_replies(rows: Mapped) -> bool:
    """Whether `system` answers a student, in other words than those that open a dialogue."""
    columns, sides = rows.columns, rows.sides(rows.columns["speaker"])
    follows = np.append(False, sides[:-1] == "student")
    for ids in (columns[name] for name in DIALOGUE_KEY if name in columns):
        follows[1:] &= np.asarray(pc.equal(ids[1:], ids[:-1]), bool)
    if "text" not in columns:
        return bool((follows & (sides == "prompt")).any())
    replies, others = (columns["text"].filter((sides == "prompt") & f) for f in (follows, ~follows))
    return not pc.all(pc.is_in(replies, others), min_count=0).as_py()


def _observed(known: Conventions, rows: Mapped) -> Conventions:
    """What is known of the file's conventions, with what these rows add."""
    columns = rows.columns
    speakers = columns.get("speaker", pa.array([], pa.string()))
    written = pc.unique(speakers)
    names = {*map(fold, written.to_pylist())}
    meant = {*rows.meanings("speaker", written).to_pylist()}
    system_replies = known.system_replies or ("system" in meant and _system_replies(rows))
    names_tutor = "tutor" in meant - names and not system_replies
    orders = [date_orders(columns[n]) for n in ("start", "end", "dialogue_start") if n in columns]
    return Conventions(
        decimal_comma=known.decimal_comma or rows.block.decimal_comma,
        has_assistant=known.has_assistant or names_tutor or bool(ASSISTANTS & (names | meant)),
        system_replies=system_replies,
        days_first=known.days_first or any(days for days, _ in orders),
        months_first=known.months_first or any(months for _, months in orders),
        items_in_columns="item" in columns and "item" not in rows.taken,
        time_format=rows.block.time_format,
        transcript=rows.block.transcript,
    )
