"""`warehouse/` and `models/`: one commit's tables and models, under names that stay the same."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import msgspec

from tutorlens.errors import TutorlensError
from tutorlens.store import files
from tutorlens.store.bucket import Bucket
from tutorlens.store.commits import Commit
from tutorlens.store.objects import Objects, find_damaged, read_sealed, seal
from tutorlens.store.storage import Disk

PUBLISHED = "published"
# Each folder of the study, and the folder of a commit's files that it shows.
_SHOWS = {"warehouse": "tables", "models": "models"}
_RECORD_NAME = ".commit"
_VIEW = re.compile(r"(\d+)-([0-9a-f]+)-[0-9a-f]{16}")
_NO_ARCHIVE = (
    "This study had tables, but its hidden .tutorlens folder is gone, as after `cp -r STUDY/*`. "
    "Restore that folder. Or delete `warehouse` and `models` to start again from the "
    "inbox, which loses the rows of files that have left it, and brings back forgotten students."
)


class Shown(NamedTuple):
    """The newest commit that was published. `has_tables` is false if only a broken link says so."""

    number: int = 0
    source: str = ""
    has_tables: bool = False


def _public(commit: Commit) -> dict[str, str]:
    """The objects to show, by their keys in the study."""
    return {
        f"{folder}/{name.removeprefix(f'{inner}/')}": key
        for name, key in (commit.built | commit.trained).items()
        for folder, inner in _SHOWS.items()
        if name.startswith(f"{inner}/")
    }


def _foreign(address: object) -> TutorlensError:
    return TutorlensError(f"tutorlens publishes to {address}, which it did not make: move it.")


class LinkedWarehouse:
    """On a disk, the two are links into a *view*: a folder of one commit's files, swapped whole."""

    def __init__(self, study: Disk) -> None:
        self._study, self._views = study, study.under(f".tutorlens/{PUBLISHED}")

    def _linked_view(self, folder: str) -> str:
        link = self._study.root / folder
        return link.readlink().parent.name if link.is_symlink() else ""

    def shown(self) -> Shown:
        views = self._views.names("")
        found = filter(None, map(_VIEW.fullmatch, {*views, self._linked_view("warehouse")}))
        return max((Shown(int(view[1]), view[2], bool(views)) for view in found), default=Shown())

    def check_free(self, head: Commit) -> None:
        """Refuse to replace a user's files. A copy of a study often has folders for the links."""
        for folder in (self._study.root / name for name in _SHOWS):
            if folder.is_symlink() and not head.is_blank:
                continue
            is_broken = folder.is_symlink() and not folder.exists()
            if is_broken or (head.is_blank and (folder / "provenance.json").exists()):
                raise TutorlensError(_NO_ARCHIVE)
            if folder.is_file() or (head.is_blank and any(folder.glob("*"))):
                raise _foreign(folder)
            for path in folder.rglob("*"):
                is_table = path.suffix == ".parquet" and path.parent != folder
                is_record = path.suffix == ".json" and b'"provenance"' in path.read_bytes()
                if path.is_file() and not (is_table or is_record or path.name == _RECORD_NAME):
                    raise TutorlensError(
                        f"tutorlens replaces {folder} as a whole: move {path.name} out of it."
                    )

    def faults(self, commit: Commit, thorough: bool) -> list[str]:
        """The files that are not as the commit has them."""
        views = {folder: self._linked_view(folder) for folder in _SHOWS}
        if old := [f for f, view in views.items() if not view.startswith(f"{commit.number:08}-")]:
            return old
        listed = self._study.list("warehouse") | self._study.list("models")
        linked_at = (self._study.root / "warehouse").lstat().st_mtime_ns
        doubted = {key for key, entry in listed.items() if thorough or entry.modified >= linked_at}
        return find_damaged(self._study, _public(commit), listed, doubted)

    def show(self, commit: Commit, objects: Objects, thorough: bool) -> None:
        if not self.faults(commit, thorough):
            return
        self.check_free(commit)
        view = self._views.root / f"{commit.number:08}-{commit.source}-{files.unique_name()}"
        _assemble(commit, objects, objects.scratch / "view")
        if self.shown().number > commit.number:
            return
        view.parent.mkdir(exist_ok=True)
        (objects.scratch / "view").rename(view)
        for name in _SHOWS:
            link, temporary = self._study.root / name, objects.scratch / name
            if link.is_dir() and not link.is_symlink():
                shutil.rmtree(link)
            temporary.symlink_to((view / name).relative_to(self._study.root))
            temporary.replace(link)
        files.sync(self._study.root)


def _assemble(commit: Commit, objects: Objects, view: Path) -> None:
    for name in _SHOWS:
        (view / name).mkdir(parents=True)
    for name, key in _public(commit).items():
        (view / name).parent.mkdir(exist_ok=True)
        try:
            (view / name).hardlink_to(objects.storage.local(key, objects.scratch))
        except OSError:
            # A link only saves space, and not every file system has them.
            files.sync(shutil.copyfile(objects.path(key), view / name))
    for folder in (*view.glob("warehouse/*/"), *view.iterdir(), view):
        files.sync(folder)


class _Written(msgspec.Struct):
    """What a bucket's warehouse holds: for each file, its object and the version that it got."""

    number: int = 0
    source: str = ""
    files: dict[str, tuple[str, str]] = {}


class BucketWarehouse:
    """In a bucket, files are replaced one by one.

    Versions are recorded, so a file that a slower or killed run wrote is noticed and put right.
    """

    _RECORD = f"warehouse/{_RECORD_NAME}"
    _OURS = re.compile(r"warehouse/[^/]+/[^/]+\.parquet|models/[^/]+\.json")

    def __init__(self, study: Bucket) -> None:
        self._study = study

    def _written(self) -> _Written:
        return read_sealed(self._study, self._RECORD, _Written) or _Written()

    def shown(self) -> Shown:
        written = self._written()
        return Shown(written.number, written.source, bool(written.number))

    def check_free(self, head: Commit) -> None:
        for folder in _SHOWS if head.is_blank else ():
            listed = self._study.list(folder)
            if f"{folder}/provenance.json" in listed:
                raise TutorlensError(_NO_ARCHIVE)
            if any(entry.size for entry in listed.values()):
                raise _foreign(self._study.address(folder))

    def faults(self, commit: Commit, thorough: bool) -> list[str]:
        written, wanted = self._written(), _public(commit)
        listed = self._study.list("warehouse") | self._study.list("models")
        wrong = {name for name in listed if name not in wanted and self._OURS.fullmatch(name)}
        for name, key in wanted.items():
            if name not in listed or written.files.get(name) != (key, listed[name].version):
                wrong.add(name)
        if thorough:
            wrong.update(find_damaged(self._study, wanted, listed, wanted))
        return sorted(wrong) + [self._RECORD] * (written.number != commit.number)

    def show(self, commit: Commit, objects: Objects, thorough: bool) -> None:
        written, wanted = self._written().files, _public(commit)
        wrong = set(self.faults(commit, thorough))
        if not wrong or self.shown().number > commit.number:
            return
        present = self._study.list("warehouse")

        def write(name: str) -> None:
            written[name] = wanted[name], self._study.write(name, objects.path(wanted[name]))

        # A dialogue only ever moves to a new file. Those come last, so no row is ever there twice.
        self._study.delete(wrong - wanted.keys() - {self._RECORD})
        self._study.each(write, wrong & wanted.keys() & present.keys())
        self._study.each(write, wrong & wanted.keys() - present.keys())
        shown = {name: written[name] for name in wanted if name in written}
        self._study.write(self._RECORD, seal(_Written(commit.number, commit.source, shown)))
