"""Taking a path's rows, or a student's, out of a draft's archive and ledger."""

import polars as pl

from tutorlens.ingest.readings import READINGS_PER_DELIVERY
from tutorlens.schema.inputs import TURN_LEVEL_KINDS
from tutorlens.store.archive import Archive
from tutorlens.store.ledger import Ledger
from tutorlens.store.withdrawn import Withdrawn


def erase_paths(ledger: Ledger, archive: Archive, paths: tuple[str, ...]) -> None:
    versions = [version for path in paths for version in ledger.files.pop(path).versions]
    archive.drop_deliveries(ledger, {version.delivery for version in versions})


def erase_student(ledger: Ledger, archive: Archive, student: Withdrawn) -> None:
    index = archive.index(ledger)
    logged = list(student.among(index["student_id"].unique()))
    holding = set(index.filter(pl.col("student_id").is_in(logged))["segment"])
    deliveries: set[int] = set()
    for name, segment in list(ledger.segments.items()):
        if name not in holding and segment.kind in {*TURN_LEVEL_KINDS, "problems"}:
            continue
        rows = archive.read(name)
        theirs = pl.col("student_id").is_in(list(student.among(rows["student_id"].unique())))
        if origins := rows.filter(theirs)["origin"].unique().to_list():
            deliveries.update(origin // READINGS_PER_DELIVERY for origin in origins)
            archive.replace(ledger, name, rows.filter(~theirs))
    ledger.withdrawn = sorted({*ledger.withdrawn, *student.hashes})
    for file in ledger.files.values():
        for version in file.versions:
            if version.delivery in deliveries:
                version.withdrawn = sorted({*version.withdrawn, *student.hashes})


def mask_paths(ledger: Ledger, archive: Archive, withdrawn: Withdrawn) -> None:
    """A file of withdrawn students alone is often named after them, so its name goes too."""
    kept = {d for s in ledger.segments.values() if s.kind != "problems" for d in s.rows}
    emptied: set[int] = set()
    for path, file in list(ledger.files.items()):
        deliveries = {version.delivery for version in file.versions}
        if any(version.withdrawn for version in file.versions) and kept.isdisjoint(deliveries):
            ledger.files[withdrawn.masked(path)] = ledger.files.pop(path)
            emptied |= deliveries
    archive.drop_deliveries(ledger, emptied)
