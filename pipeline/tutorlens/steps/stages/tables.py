"""Assembling a draft's tables from its parts and from the roster, tests and surveys."""

import json
from datetime import UTC, datetime
from functools import partial

import msgspec
import polars as pl
import pyarrow as pa

from tutorlens.clean.problems import all_problems, with_files
from tutorlens.quality.turns import TurnsProfile
from tutorlens.schema.columns import Table
from tutorlens.settings import Settings
from tutorlens.settings.readings import READINGS_PER_DELIVERY, Origin
from tutorlens.steps.stages import account
from tutorlens.steps.stages.composition import Summary, tabulate
from tutorlens.steps.stages.draft import Draft, Verdict
from tutorlens.steps.stages.parts import load_parts, part_files, turns_file
from tutorlens.steps.stages.validation import validate_tables, write_checked
from tutorlens.store import fingerprints
from tutorlens.store.archive import PROBLEMS, Archive
from tutorlens.store.commits import ASSIGNMENT, BUILD_RECORD, PROVENANCE, SETTINGS
from tutorlens.store.ledger import Ledger
from tutorlens.version import VERSION

_ROWS_LOST = (
    "rows of this file were damaged in the archive, and are missing. Deliver it again, or drop it "
    "with `tutorlens forget --file`"
)


def tables_unchanged(draft: Draft) -> bool:
    """Whether the base's tables are still right, as when files were only touched or removed."""
    unchanged = draft.plan.ledger.content == draft.base_ledger.content
    return unchanged and not (draft.plan.batches or draft.order.damaged or draft.plan.notes)


def write_tables(draft: Draft) -> Verdict:
    """Assemble, write and validate the tables, and give all of the new commit's built files."""
    ledger, settings, archive = draft.plan.ledger, draft.settings, draft.archive
    origins, files = ledger.origins(), part_files(draft)
    profile, raw = load_parts(draft, files, TurnsProfile), partial(archive.read_kind, ledger)
    result = tabulate(load_parts(draft, files, Summary), raw, origins, settings)
    tables = result.tables
    tables["problems"] = _problems(result.problems, ledger, archive, origins)
    folder = draft.objects.new_path("")
    provenance = {
        "version": VERSION,
        "settings": ledger.fingerprint,
        "inputs": fingerprints.digest(ledger.inputs()),
    }
    built = settings.catalogue.built
    for name in tables:
        tables[name] = _as_declared(tables[name], built[name])
        path = folder / f"tables/{name}/{name}.parquet"
        write_checked(path, built[name], tables[name], provenance)
    if not ledger.parts:
        write_checked(folder / turns_file(1), built["turns"], profile.deciding, provenance)
    spelled_out = {
        "provenance": provenance,
        "built_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": _without_ids(settings).model_dump(mode="json", exclude_defaults=True),
        "inputs": ledger.inputs(),
    }
    pa.default_memory_pool().release_unused()  # what writing took, which Polars cannot reuse
    record = account.build_record(draft, tables, result)
    record.validated = validate_tables(draft, tables, profile)
    (folder / PROVENANCE).write_text(json.dumps(spelled_out, indent=1))
    (folder / BUILD_RECORD).write_bytes(msgspec.json.encode(record))
    (folder / SETTINGS).write_bytes(draft.order.settings_text)
    files |= draft.objects.add_folder(folder)
    return Verdict({**files, ASSIGNMENT: draft.plan.assignment}, record)


def _as_declared(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """The rows in the declared types. Empty columns, which are often most, share their memory."""
    types = pl.Schema(table.arrow_schema())
    empty = {kind: pl.Series(dtype=kind).clear(rows.height) for kind in set(types.values())}
    return pl.DataFrame(
        {c.name: c.cast(types[c.name]) if c.count() else empty[types[c.name]] for c in rows}
    )


def _without_ids(settings: Settings) -> Settings:
    """A map of ids may be the key from students' names to their codes."""
    sources = tuple(source.without_id_maps() for source in settings.sources)
    return settings.model_copy(update={"sources": sources})


def _problems(
    found: pl.DataFrame, ledger: Ledger, archive: Archive, origins: dict[int, Origin]
) -> pl.DataFrame:
    """Those of rows, those met in reading each path's newest version, and unreadable files."""
    listed = [found]
    if not (archived := archive.read_kind(ledger, PROBLEMS)).is_empty():
        newest = [file.versions[-1].delivery for file in ledger.files.values() if file.versions]
        listed.append(archived.filter((pl.col("origin") // READINGS_PER_DELIVERY).is_in(newest)))
    of_rows = with_files(all_problems(listed), origins)
    unreadable = [
        (path, file.fault.line, None, f"the file is skipped: {file.fault.reason}")
        for path, file in ledger.files.items()
        if file.fault
    ]
    unreadable += [
        (path, None, None, _ROWS_LOST)
        for path, file in ledger.files.items()
        if any(version.lost for version in file.versions)
    ]
    return (
        pl.concat([of_rows, pl.DataFrame(unreadable, of_rows.schema, orient="row")])
        .unique()
        .sort(of_rows.columns)
    )
