"""The ingest stage: a batch of the inbox's files into new segments of the archive."""

from collections import defaultdict
from pathlib import Path

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from tutorlens.clean.identity import identified
from tutorlens.clean.problems import PROBLEM_TYPES
from tutorlens.readers.blocks import InaccessibleError, UnreadableError, ending
from tutorlens.readers.files import FileReader, Piece
from tutorlens.schema.inputs import TURN_LEVEL_KINDS
from tutorlens.settings import Settings
from tutorlens.settings.readings import READINGS_PER_DELIVERY
from tutorlens.steps.stages.arrivals import BYTES_PER_FILE
from tutorlens.steps.stages.draft import Arrival, Draft
from tutorlens.steps.stages.rotation import CutVersions, opening_if_cut
from tutorlens.store import fingerprints
from tutorlens.store.archive import PROBLEMS, Archive, fullness
from tutorlens.store.ledger import Delivered, Fault, Segment, Version
from tutorlens.store.study import inbox_of
from tutorlens.store.withdrawn import Withdrawn

_READ_BY_ARROW = {".csv", ".tsv", ".parquet"}
# Python takes about this many times as long over a byte.
_SLOWER = 4


class Intake(msgspec.Struct):
    """A batch's changes to the ledger. The rows of `dropped` deliveries leave the archive.

    Among those, the `outgrown` were the start of a file that is still read in the same way.
    """

    files: dict[str, Delivered] = {}
    segments: dict[str, Segment] = {}
    dropped: list[int] = []
    outgrown: list[int] = []


def load_intake(draft: Draft, batch: int) -> Intake:
    return draft.load(f"intake-{batch}", Intake)


def is_mostly_python(arrivals: list[Arrival]) -> bool:
    """Whether Python does more of the reading than Arrow, so that threads would only queue."""
    sizes = [a.stat[0] for a in arrivals if ending(Path(a.path)) in _READ_BY_ARROW]
    others = sum(arrival.stat[0] for arrival in arrivals) - sum(sizes)
    return _SLOWER * (others + len(arrivals) * BYTES_PER_FILE) > sum(sizes)


def ingest_batch(draft: Draft, batch: int) -> None:
    ledger, order, arrivals = draft.base_ledger, draft.order, draft.order.batches[batch]
    packer = _Packer(draft.archive, Withdrawn(order.key, set(ledger.withdrawn)))
    intake, cut = Intake(), CutVersions(draft)
    erased = set(order.erased_paths)
    broken = {
        d for key in order.damaged if key in ledger.segments for d in ledger.segments[key].rows
    }
    inbox = inbox_of(draft.store.study, draft.settings.inbox)
    with inbox.local([arrival.path for arrival in arrivals], draft.objects.scratch) as folder:
        for arrival in arrivals:
            before = None if arrival.name in erased else ledger.files.get(arrival.name)
            before, path = before or Delivered(), folder / arrival.path
            if before.versions and before.versions[-1].delivery in broken:
                before = msgspec.structs.replace(before, digest="")
            after = intake.files[arrival.name] = _take(
                path, arrival, before, draft.settings, packer
            )
            kept = {version.delivery for version in after.versions}
            intake.dropped += {arrival.delivery, *(v.delivery for v in before.versions)} - kept
            if after.recipe == before.recipe:
                intake.outgrown += {version.delivery for version in before.versions} - kept
            if arrival.delivery in kept and after.digest != before.digest:
                finished = cut.finished_by(path, arrival.path, after.versions[-1])
                intake.dropped += finished
                intake.outgrown += finished
    intake.segments = packer.finish()
    for file in intake.files.values():
        for version in file.versions:
            version.withdrawn = sorted({*version.withdrawn, *packer.refused[version.delivery]})
    draft.save(f"intake-{batch}", intake)


def _take(
    path: Path, arrival: Arrival, before: Delivered, settings: Settings, packer: _Packer
) -> Delivered:
    """Read a file unless it is as it was. If it cannot be read, its earlier versions stand."""
    size, recipe = arrival.stat[0], fingerprints.of_reading(arrival.path, settings)
    after = Delivered(arrival.stat, "", recipe, before.versions)
    reader = FileReader(path, arrival.path, settings)
    try:
        after.digest = _digest(path, size)
        if (after.digest, recipe) == (before.digest, before.recipe):
            return msgspec.structs.replace(before, stat=arrival.stat)
        for piece in reader.pieces():
            packer.add(reader.readings[piece.reading].kind, arrival.delivery, piece)
        if reader.readings:
            version = Version(arrival.delivery, after.digest, size, reader.readings)
            version.opening = opening_if_cut(path, size)
            after.versions = [*_not_contained_in(path, before.versions), version]
    except UnreadableError as error:
        after.fault = Fault(str(error), error.line)
        # With no digest, the next run tries again.
        after.digest = "" if isinstance(error, InaccessibleError) else after.digest
    return after


def _not_contained_in(path: Path, versions: list[Version]) -> list[Version]:
    """A file that has only grown, or is read in another way, replaces its last version.

    This is asked after reading it, in case it was rotated meanwhile.
    """
    contained = versions and _digest(path, versions[-1].size) == versions[-1].digest
    return versions[:-1] if contained else versions


def _digest(path: Path, size: int) -> str:
    try:
        return fingerprints.file_digest(path, size) if path.is_file() else ""
    except OSError as error:
        raise InaccessibleError(error) from None


class _Packer:
    """Splits large files and packs small ones into segments, leaving out what may not be kept."""

    def __init__(self, archive: Archive, withdrawn: Withdrawn) -> None:
        self._archive, self._withdrawn = archive, withdrawn
        self._waiting: dict[str, list[pa.Table]] = defaultdict(list)
        self._fullness: dict[str, float] = defaultdict(float)
        self._segments: dict[str, Segment] = {}
        self.refused: dict[int, set[str]] = defaultdict(set)

    def add(self, kind: str, delivery: int, piece: Piece) -> None:
        origin = delivery * READINGS_PER_DELIVERY + piece.reading
        if piece.faults:
            listed = [(origin, line, None, reason) for line, reason in piece.faults]
            self._hold(PROBLEMS, pl.DataFrame(listed, PROBLEM_TYPES, orient="row").to_arrow())
        if (rows := piece.rows(origin)) is not None:
            self._hold(kind, rows)

    def finish(self) -> dict[str, Segment]:
        while self._waiting:
            self._flush(next(iter(self._waiting)))
        return self._segments

    def _hold(self, kind: str, rows: pa.Table) -> None:
        self._waiting[kind].append(rows)
        self._fullness[kind] += fullness(len(rows), rows.get_total_buffer_size())
        if self._fullness[kind] >= 1:
            self._flush(kind)

    def _flush(self, kind: str) -> None:
        rows = pa.concat_tables(self._waiting.pop(kind), promote_options="default")
        self._fullness[kind] = 0
        if kind != PROBLEMS:
            rows, problems = identified(rows, kind)
            rows = self._without_withdrawn(rows)
            if not problems.is_empty():
                self._hold(PROBLEMS, problems.to_arrow())
        if kind not in {*TURN_LEVEL_KINDS, PROBLEMS}:
            # A roster taken from a turn log repeats each student many times.
            frame = pl.DataFrame(rows)
            rows = frame.unique(
                frame.drop("line").columns, keep="first", maintain_order=True
            ).to_arrow()
        self._segments |= self._archive.write(kind, rows)

    def _without_withdrawn(self, rows: pa.Table) -> pa.Table:
        if not self._withdrawn.hashes:
            return rows
        theirs = self._withdrawn.among(pc.unique(rows["student_id"]).to_pylist())
        refused = pc.is_in(rows["student_id"], pa.array(list(theirs), pa.string()))
        named = pl.DataFrame(rows.select(["origin", "student_id"]).filter(refused)).unique()
        for origin, student in named.iter_rows():
            self.refused[origin // READINGS_PER_DELIVERY].add(theirs[student])
        return rows.filter(pc.invert(refused))
