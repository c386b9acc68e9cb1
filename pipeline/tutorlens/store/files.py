"""Writing local files so that a crash leaves either the old one or the whole new one."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def unique_name() -> str:
    return uuid.uuid4().hex[:16]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name that then replaces `path`."""
    temporary = path.with_name(f".{unique_name()}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
        sync(temporary)


def sync(path: Path) -> None:
    """Force a file, or a folder's list of names, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def begin_sync(path: Path) -> None:
    """Have the system start to write a new file out, so that `sync` need hardly wait."""
    if sys.platform == "linux":
        with path.open("rb") as file:
            # Pages that are not yet on the disk stay in memory, in spite of this advice.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def private_files() -> Iterator[None]:
    """What is made meanwhile is for the owner and group only."""
    before = os.umask(0o077)
    os.umask(before | 0o007)
    try:
        yield
    finally:
        os.umask(before)
