"""A draft's notes in the store, through which its stages work together from any machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tutorlens.errors import TutorlensError
from tutorlens.store.commits import Commit, draft_of
from tutorlens.store.files import private_files
from tutorlens.store.objects import OBJECTS, DamagedError, Objects, read_sealed, seal
from tutorlens.store.repository import WORK, Store

# The note that opens a draft. Without it there is nothing to do.
ORDER = "order"


@dataclass(frozen=True)
class Workspace:
    """One draft, as one process sees it."""

    store: Store
    objects: Objects

    @property
    def name(self) -> str:
        return self.objects.draft

    @cached_property
    def base(self) -> Commit:
        """The newest commit. While the draft is open, it has all that the draft began from."""
        return self.store.head()

    def save(self, note: str, content: Any) -> None:
        """Leave a note for the draft's other stages."""
        # Forcing it to disk would stall every worker, and a torn one fails its seal anyway.
        (path := self.objects.new_path(".note")).write_bytes(seal(content))
        self.store.storage.take(f"{WORK}/{self.name}/{note}", path, self.objects.scratch)

    def load[Record](self, note: str, kind: type[Record]) -> Record:
        key = f"{WORK}/{self.name}/{note}"
        if (content := read_sealed(self.store.storage, key, kind)) is None:
            raise DamagedError(key)
        return content

    def notes(self) -> list[str]:
        return sorted(self.store.storage.names(f"{WORK}/{self.name}"))

    def is_open(self) -> bool:
        return ORDER in self.notes() and not self.store.head().closes(self.name)

    def abandon(self) -> None:
        """End the draft, so that its remaining stages do nothing."""
        self.store.storage.delete_folder(f"{WORK}/{self.name}")

    def discard(self) -> None:
        """Delete all that it wrote. Only for a draft that nobody has tried to commit."""
        self.abandon()
        storage = self.store.storage
        storage.delete(k for k in storage.list(OBJECTS) if k.startswith(f"{OBJECTS}/{self.name}"))


@contextmanager
def workspace[Kind: "Workspace"](store: Store, name: str, kind: type[Kind]) -> Iterator[Kind]:
    """The draft of this name, as a `Workspace` or a subclass, with a scratch folder."""
    if (draft := draft_of(name)) is None:
        raise TutorlensError("That is not the name of a draft.")
    with private_files(), store.objects(draft) as objects:
        yield kind(store, objects)
