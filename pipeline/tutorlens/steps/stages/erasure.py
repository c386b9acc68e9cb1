"""Taking a path's rows, a student's or a column out of a draft's archive and ledger."""

from collections.abc import Mapping

import polars as pl

from tutorlens.schema.inputs import TURN_LEVEL_KINDS
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DIALOGUE_KEY
from tutorlens.settings import Settings
from tutorlens.settings.readings import READINGS_PER_DELIVERY
from tutorlens.store.archive import PROBLEMS, Archive
from tutorlens.store.ledger import Fault, Ledger
from tutorlens.store.withdrawn import MASK, Withdrawn

_REASON_WITHHELD = "it may be a withdrawn student's. `tutorlens check` names it and says why"


def dialogues_of(ledger: Ledger, archive: Archive, deliveries: set[int]) -> pl.DataFrame:
    delivery = pl.col("origin") // READINGS_PER_DELIVERY
    found = [
        archive.read(name).filter(delivery.is_in(deliveries)).select(DIALOGUE_KEY).unique()
        for name, segment in ledger.segments.items()
        if segment.kind == "turns" and not deliveries.isdisjoint(segment.rows)
    ]
    return pl.concat([pl.DataFrame(schema=dict.fromkeys(DIALOGUE_KEY, pl.String)), *found])


def erase_paths(ledger: Ledger, archive: Archive, paths: tuple[str, ...]) -> pl.DataFrame:
    """Gives the dialogues that lost rows."""
    deliveries = {v.delivery for path in paths for v in ledger.files.pop(path).versions}
    touched = dialogues_of(ledger, archive, deliveries)
    archive.drop_deliveries(ledger, deliveries)
    return touched


def erase_student(ledger: Ledger, archive: Archive, student: Withdrawn) -> pl.DataFrame:
    """Gives the student's dialogues."""
    index = archive.index(ledger)
    index = index.filter(
        pl.col("student_id").is_in(list(student.among(index["student_id"].unique())))
    )
    holding = set(index["segment"])
    deliveries: set[int] = set()
    for name, segment in list(ledger.segments.items()):
        if name not in holding and segment.kind in {*TURN_LEVEL_KINDS, PROBLEMS}:
            continue
        rows = archive.read(name)
        theirs = pl.col("student_id").is_in(list(student.among(rows["student_id"].unique())))
        if origins := rows.filter(theirs)["origin"].unique().to_list():
            deliveries.update(origin // READINGS_PER_DELIVERY for origin in origins)
            archive.replace(ledger, name, rows.filter(~theirs))
    ledger.withdrawn = sorted({*ledger.withdrawn, *student.hashes})
    ledger.withdrawn_names = sorted({*ledger.withdrawn_names, *student.names})
    for file in ledger.files.values():
        for version in file.versions:
            if version.delivery in deliveries:
                version.withdrawn = sorted({*version.withdrawn, *student.hashes})
    return index.select(DIALOGUE_KEY)


def erase_columns(ledger: Ledger, archive: Archive, columns: tuple[str, ...]) -> list[str]:
    """Delete these columns of the roster, in any case or spacing. Gives a note for each."""
    wanted, found = set(map(fold, columns)), set[str]()
    for name, segment in list(ledger.segments.items()):
        if segment.kind == "students":
            rows = archive.read(name)
            if present := [column for column in rows.columns if fold(column) in wanted]:
                archive.replace(ledger, name, rows.drop(present))
                found.update(map(fold, present))
    return [
        f"`{name}` has left the archive."
        if fold(name) in found
        else f"Nothing is deleted for `{name}`: the archived roster has no such column."
        for name in columns
    ]


def mask_names(
    ledger: Ledger,
    archive: Archive,
    withdrawn: Withdrawn,
    settings: Settings,
    paths: Mapping[str, str],
) -> None:
    """Take withdrawn students out of the names of files and sheets.

    `paths` has the files to look at: each one's name in the ledger, and its real path if known.
    A file with no other student's rows may be called after them in any way, so its whole name goes.
    """
    with_rows = {d for s in ledger.segments.values() if s.kind != PROBLEMS for d in s.rows}
    emptied: set[int] = set()
    for name in paths.keys() & ledger.files.keys():
        file, path = ledger.files[name], paths[name]
        deliveries, tag = {v.delivery for v in file.versions}, withdrawn.tag_of(path)
        had_theirs = any(version.withdrawn for version in file.versions)
        if with_rows.isdisjoint(deliveries) and (had_theirs or withdrawn.named_by(path, settings)):
            masked = f"{MASK} {tag}"
            emptied |= deliveries
            file.fault = file.fault and Fault(_REASON_WITHHELD)
            for version in file.versions:
                version.readings = []
        else:
            steps = (step.partition(".")[0] for step in path.split("/"))
            is_whole_name = had_theirs and bool(withdrawn.among(steps))
            masked = withdrawn.without_ids(path, f"(withdrawn {tag})", is_whole_name)
        if file.fault:
            file.fault.reason = withdrawn.without_ids(file.fault.reason, MASK, short_numbers=False)
        for reading in (r for version in file.versions for r in version.readings):
            is_theirs = withdrawn.among([reading.sheet, *reading.sheet.split()])
            sheet = withdrawn.without_ids(reading.sheet, MASK, short_numbers=False)
            reading.sheet = MASK if is_theirs else sheet
        if masked != name:
            ledger.files[masked] = ledger.files.pop(name)
    archive.drop_deliveries(ledger, emptied)
