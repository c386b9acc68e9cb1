"""The few operations that the store needs of a disk or a bucket, and those of a disk.

A disk is not reached through obstore, whose local store neither forces files to disk nor works
without hard links.
"""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from tutorlens.store import files

CHUNK_BYTES = 1 << 20


class Entry(NamedTuple):
    """A listed file. `modified` is in nanoseconds, and `version` changes when it is rewritten."""

    size: int
    modified: int
    version: str


class Storage(Protocol):
    """Files by key, such as `objects/a.json`. Reading a missing one raises FileNotFoundError."""

    def under(self, folder: str) -> Self: ...

    def address(self, key: str) -> Path | str:
        """What to call the file when speaking to the user."""

    def list(self, folder: str) -> dict[str, Entry]:
        """Every file at any depth below the folder."""

    def names(self, folder: str) -> set[str]:
        """The files and folders directly in it."""

    def read(self, key: str) -> bytes: ...

    def chunks(self, key: str) -> Iterator[bytes]: ...

    def local(self, key: str, scratch: Path) -> Path:
        """The file on this machine, downloaded into `scratch` if need be."""

    def write(self, key: str, content: bytes) -> object:
        """Replace the file in one step."""

    def create(self, key: str, content: bytes) -> None:
        """Write the first file of a new folder in one step, or raise FileExistsError."""

    def check_create(self) -> None:
        """Refuse a place where two writers could both succeed in `create`."""

    def take(self, key: str, path: Path, scratch: Path) -> None:
        """Move a local file in."""

    def flush(self, keys: Iterable[str]) -> None:
        """Make files that were moved in survive a loss of power."""

    def delete(self, keys: Iterable[str]) -> None: ...

    def delete_folder(self, folder: str) -> None: ...

    def each[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterable[Result]:
        """Do some work on files for each item: several at once, where that helps."""

    def scratch(self) -> tuple[Path, str]:
        """The local folder in which temporary folders go, and how their names must begin."""


class Disk:
    """A `Storage` in a folder."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def under(self, folder: str) -> Disk:
        return Disk(self.root / folder)

    def address(self, key: str) -> Path:
        return self.root / key

    def list(self, folder: str) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for name in self.names(folder):
            key = f"{folder}/{name}"
            # Another run may be cleaning up.
            with suppress(FileNotFoundError):
                about = os.stat(f"{self.root}/{key}")  # noqa: PTH116
                if stat.S_ISDIR(about.st_mode):
                    found |= self.list(key)
                else:
                    found[key] = Entry(about.st_size, about.st_mtime_ns, str(about.st_ctime_ns))
        return found

    def names(self, folder: str) -> set[str]:
        try:
            return {path.name for path in (self.root / folder).iterdir()}
        except FileNotFoundError:
            return set()

    def read(self, key: str) -> bytes:
        return (self.root / key).read_bytes()

    def chunks(self, key: str) -> Iterator[bytes]:
        return chunks_of(self.root / key)

    def local(self, key: str, scratch: Path) -> Path:
        return self.root / key

    def write(self, key: str, content: bytes) -> None:
        (self.root / key).parent.mkdir(parents=True, exist_ok=True)
        files.write_bytes(self.root / key, content)

    def create(self, key: str, content: bytes) -> None:
        """A folder cannot be renamed onto one that holds a file, so only one writer succeeds."""
        folder = (self.root / key).parent
        temporary = folder.with_name(f".{folder.name}-{files.unique_name()}")
        try:
            temporary.mkdir(parents=True)
            files.write_bytes(temporary / Path(key).name, content)
            files.sync(temporary)
            temporary.rename(folder)
        except OSError as error:
            shutil.rmtree(temporary, ignore_errors=True)
            raise FileExistsError(key) if error.errno == errno.ENOTEMPTY else error from None
        files.sync(folder.parent)

    def check_create(self) -> None:
        pass

    def take(self, key: str, path: Path, scratch: Path) -> None:
        (self.root / key).parent.mkdir(parents=True, exist_ok=True)
        files.begin_sync(path)
        path.replace(self.root / key)

    def flush(self, keys: Iterable[str]) -> None:
        paths = [self.root / key for key in keys]
        for path in (*paths, *{path.parent for path in paths}):
            files.sync(path)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self.root / key).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        # A run that has lost may still be writing there. The next clean-up gets the rest.
        shutil.rmtree(self.root / folder, ignore_errors=True)

    def each[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterable[Result]:
        return [work(item) for item in items]

    def scratch(self) -> tuple[Path, str]:
        return self.root / "scratch", ""


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
