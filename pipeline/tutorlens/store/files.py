"""Writing files so that a crash leaves either the old one or the whole new one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def unique_name() -> str:
    return uuid.uuid4().hex[:16]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name that then replaces `path`, and so never writes through a hard link."""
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


def link(source: Path, target: Path) -> None:
    """Share a file or a whole folder, if it exists, without copying it."""
    if source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        for entry in source.iterdir():
            if not entry.name.startswith("."):
                link(entry, target / entry.name)
    elif source.exists():
        target.hardlink_to(source)


def discard(folder: Path) -> None:
    """Delete a folder, so that to others it is either whole or gone."""
    doomed = folder if folder.name.startswith(".") else folder.with_name(f".{unique_name()}")
    if folder.exists():
        shutil.rmtree(folder.rename(doomed), ignore_errors=True)


@contextmanager
def private_files() -> Iterator[None]:
    """What is made meanwhile is for the owner and group only."""
    before = os.umask(0o077)
    os.umask(before | 0o007)
    try:
        yield
    finally:
        os.umask(before)
