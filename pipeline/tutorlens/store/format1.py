"""Studies in format 1, which kept *generations*: folders that each held a whole state.

Such a study is read where it lies, and the first run that writes to it migrates it.
"""

import json
import re
import shutil
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from tutorlens.errors import TutorlensError
from tutorlens.schema.tables import BUILT_TABLES
from tutorlens.store.commits import BUILD_RECORD, FORMAT, KEY_BYTES, PROVENANCE, SETTINGS, Commit
from tutorlens.store.ledger import Ledger
from tutorlens.store.objects import OBJECTS, DamagedError, Objects
from tutorlens.store.storage import Storage

FOLDERS, FILES = ("drafts", "generations"), ("current", "key", "lock", "link", "reported")
# Arrow raises either of the last two for a file that is cut short.
_UNREADABLE = (DamagedError, ValueError, OSError)

if TYPE_CHECKING:
    from tutorlens.store.archive import Archive


def read(storage: Storage) -> Commit | None:
    """The study's state as commit 0, whose objects are the generation's own files."""
    ledgers = {
        name: _ledger(storage, name) for name in storage.names("generations") if name.isalnum()
    }
    if not ledgers:
        return None
    named = _small_file(storage, "current").decode(errors="replace").strip()
    # `current` may be lost or out of date, so it only breaks a tie.
    name = max(
        ledgers, key=lambda n: (ledgers[n].next_delivery, len(ledgers[n].withdrawn), n == named)
    )
    ledger, folder = ledgers[name], f"generations/{name}"
    commit = Commit(format=1, built_in=1, trained_in=1).with_ledger(ledger)
    if len(key := _small_file(storage, "key")) == KEY_BYTES:
        commit = commit.changed(key=key)
    elif ledger.withdrawn:
        raise TutorlensError(
            f"{storage.address('key')} is missing or damaged, and without it forgotten students "
            "would return. Restore it from a backup. Nothing was changed."
        )
    built = {name: f"{folder}/{name}" for name in (SETTINGS, BUILD_RECORD, PROVENANCE)}
    trained = {}
    for inner in ("tables", "models", "results"):
        for path in storage.list(f"{folder}/{inner}"):
            name = path.removeprefix(f"{folder}/")
            if inner == "tables" and name.split("/")[1] in BUILT_TABLES:
                built[re.sub(r"-[0-9a-f]{16}(?=\.parquet$)", "", name)] = path
            elif name not in built:
                trained[name] = path
    return commit.changed(built=built, trained=trained)


def _ledger(storage: Storage, generation: str) -> Ledger:
    key = f"generations/{generation}/ledger.json"
    try:
        return msgspec.json.decode(storage.read(key), type=Ledger)
    except FileNotFoundError, msgspec.DecodeError:
        raise TutorlensError(
            f"{storage.address(key)}, the record of all that was delivered, is damaged or missing. "
            "Restore it from a backup. Nothing was changed."
        ) from None


def _small_file(storage: Storage, key: str) -> bytes:
    with suppress(FileNotFoundError):
        return storage.read(key)
    return b""


def holds(key: str) -> bool:
    """Whether this is the key of a file in format 1."""
    return key.startswith("generations/")


def convert_segments(archive: Archive, ledger: Ledger) -> None:
    """Write as objects those of the ledger's segments that are in format 1 and can be read."""
    for name in list(filter(holds, ledger.segments)):
        try:
            rows = archive.read(name)
        except _UNREADABLE:
            continue
        archive.replace(ledger, name, rows)


def migrated(old: Commit, objects: Objects) -> Commit:
    """The same state in new objects. The old files are only read, and go once this is committed.

    A table that cannot be read is left out, and a segment stays where it is, for a build to repair.
    """
    import pyarrow.parquet as pq

    from tutorlens.store.archive import Archive

    archive, ledger = Archive(objects), old.ledger()
    folder = old.built[SETTINGS].removesuffix(SETTINGS)
    ledger.segments = {f"{folder}archive/{n}/rows.arrow": s for n, s in ledger.segments.items()}
    convert_segments(archive, ledger)
    # The parts are left behind, so the next build measures everything.
    ledger.parts, ledger.fingerprint = [], ""

    def copied(named: dict[str, str]) -> dict[str, str]:
        found = {}
        for name, key in named.items():
            try:
                path = objects.path(key)
                if path.suffix == ".parquet":
                    pq.read_metadata(path)
                elif path.suffix == ".json":
                    json.loads(path.read_bytes())
            except _UNREADABLE:
                continue
            found[name] = objects.add(shutil.copyfile(path, objects.new_path(path.suffix)))
        return found

    built, trained = copied(old.built), copied(old.trained)
    return old.with_ledger(ledger).changed(
        format=FORMAT,
        built={SETTINGS: f"{OBJECTS}/lost-settings"} | built,
        trained=trained if trained.keys() == old.trained.keys() else {},
    )
