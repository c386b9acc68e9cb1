"""Objects: files that never change, and whose checksum is tested whenever they are read.

An object's key is `objects/DRAFT_SIZE_CHECKSUM.SUFFIX`, so whatever names it can also test it.
"""

import random
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import xxhash

from tutorlens.errors import TutorlensError
from tutorlens.store import files
from tutorlens.store.storage import Entry, Storage, chunks_of

OBJECTS, SUSPECTS = "objects", "suspects"
_KEY = re.compile(r"_(?P<size>\d+)_(?P<checksum>[0-9a-f]{32})\.\w+$")
# How much of what looks sound each run reads anyway, so that decay is found in time.
SAMPLE_BYTES, _BYTES_PER_FILE = 32_000_000, 100_000


class DamagedError(TutorlensError):
    """An object is missing, or fails its checksum."""

    def __str__(self) -> str:
        return (
            f"The stored file .tutorlens/{self.args[0]} is damaged or missing, and was not used. "
            "Run `tutorlens build`, which repairs what it can."
        )


@dataclass(frozen=True)
class Objects:
    """Reads any object, and adds those of one draft. `scratch` is a local, temporary folder."""

    storage: Storage
    draft: str
    scratch: Path

    def new_path(self, suffix: str) -> Path:
        """Where to write a file that is then to be added."""
        return self.scratch / f"{files.unique_name()}{suffix}"

    def add(self, path: Path) -> str:
        """Move a file in from `scratch`, and give its key."""
        size, digest = path.stat().st_size, checksum(chunks_of(path))
        key = f"{OBJECTS}/{self.draft}_{size}_{digest}{path.suffix or '.bin'}"
        self.storage.take(key, path, self.scratch)
        return key

    def add_bytes(self, content: bytes, suffix: str) -> str:
        (path := self.new_path(suffix)).write_bytes(content)
        return self.add(path)

    def add_folder(self, folder: Path) -> dict[str, str]:
        """Move in every file below a folder, and give each one's key by its name there."""
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        names = (path.relative_to(folder).as_posix() for path in paths)
        return dict(zip(names, self.storage.each(self.add, paths), strict=True))

    def path(self, key: str) -> Path:
        """The object as a local file. If it is damaged, the next build is told to look at it."""
        with suppress(FileNotFoundError):
            path = self.storage.local(key, self.scratch)
            if _is_sound(path, path.stat().st_ctime_ns, key):
                return path
        # A reader may have no right to write.
        with suppress(OSError), files.private_files():
            self.storage.write(f"{SUSPECTS}/{Path(key).name}", b"")
        raise DamagedError(key)

    def paths(self, keys: Iterable[str]) -> list[Path]:
        return list(self.storage.each(self.path, keys))

    def read(self, key: str) -> bytes:
        return self.path(key).read_bytes()


def checksum(chunks: Iterable[bytes]) -> str:
    hasher = xxhash.xxh3_128()
    for chunk in chunks:
        hasher.update(chunk)
    return hasher.hexdigest()


def _matches(chunks: Iterable[bytes], key: str) -> bool:
    """The files of a study that is still in format 1 have no checksum."""
    return not (named := _KEY.search(key)) or checksum(chunks) == named["checksum"]


@lru_cache(maxsize=4096)
def _is_sound(path: Path, changed_at: int, key: str) -> bool:
    """Remembered, since many parts may each read a little of one segment."""
    return _matches(chunks_of(path), key)


def find_damaged(
    storage: Storage,
    expected: Mapping[str, str],
    listed: Mapping[str, Entry],
    doubted: Collection[str],
) -> list[str]:
    """Which files are not the objects that they should be, as `expected` gives those.

    Every size is compared. The `doubted` files are read, and so is a sample of the rest.
    """
    sizes = {name: found["size"] for name, key in expected.items() if (found := _KEY.search(key))}
    wrong = {n for n in expected if n not in listed or str(listed[n].size) != sizes.get(n)}
    rest = [name for name in expected if name not in wrong]
    chosen, sampled = [], 0
    for name in random.Random().sample(rest, len(rest)):
        if name in doubted or sampled < SAMPLE_BYTES:
            chosen.append(name)
            sampled += listed[name].size + _BYTES_PER_FILE

    def damaged(name: str) -> str | None:
        with suppress(FileNotFoundError):
            if _matches(storage.chunks(name), expected[name]):
                return None
        return name

    return sorted({*wrong, *filter(None, storage.each(damaged, chosen))})


class _Sealed(msgspec.Struct):
    checksum: str
    content: msgspec.Raw


def seal(record: Any) -> bytes:
    """JSON that carries its own checksum, for a file that is found by a fixed name."""
    content = msgspec.json.encode(record)
    return msgspec.json.encode(_Sealed(checksum([content]), msgspec.Raw(content)))


def read_sealed[Record](storage: Storage, key: str, kind: type[Record]) -> Record | None:
    """None if the file is missing or damaged."""
    with suppress(FileNotFoundError, ValueError, msgspec.DecodeError):
        sealed = msgspec.json.decode(storage.read(key), type=_Sealed)
        if sealed.checksum == checksum([bytes(sealed.content)]):
            return msgspec.json.decode(sealed.content, type=kind)
    return None
