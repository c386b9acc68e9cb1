"""Commits: numbered records of a study's whole state, of which the newest is the state.

Work is done in a draft, whose name holds the number of the commit that it began from. A commit
*closes* the drafts that it makes out of date. A closed draft can never be committed, which is
the proof on which its files are deleted.
"""

import os
import re
from typing import Any, Literal

import msgspec

from tutorlens.store import files
from tutorlens.store.ledger import Ledger
from tutorlens.store.objects import read_sealed, seal
from tutorlens.store.storage import Entry, Storage

FORMAT = 2
KEY_BYTES = 32
# Three nights of a build and a training, for readers under way and copies taken meanwhile.
KEPT_COMMITS = 6
COMMITS = "commits"
SETTINGS, ASSIGNMENT, BUILD_RECORD = "study.yaml", "assignment.arrow", "build.json"
PROVENANCE = "tables/provenance.json"
_COPIES = ("commit.json", "copy.json")
_DRAFT = re.compile(r"(build|train|read)_(\d+)_[0-9a-f]{16}")


class Forgetting(msgspec.Struct, frozen=True):
    """The last `forget`: its commit, a hash of what was asked, and what it must make again."""

    number: int = 0
    request: str = ""
    models: bool = False
    report: bool = False


class Commit(msgspec.Struct, frozen=True):
    """One state of a study. It names every object that the state is made of."""

    number: int = 0
    format: int = FORMAT
    # The key of the hashes by which withdrawn students are recognised.
    key: bytes = msgspec.field(default_factory=lambda: os.urandom(KEY_BYTES))
    # Objects: the archive's, and by their names those that a build and a training made.
    archive: list[str] = []
    built: dict[str, str] = {}
    trained: dict[str, str] = {}
    # The format in which each of those was made. Format 1's tables have other columns.
    built_in: int = FORMAT
    trained_in: int = FORMAT
    # A hash of all that the analyses depend on.
    content: str = ""
    # A hash of what the last build began from: the content before it, and the inbox's listing.
    source: str = msgspec.field(default_factory=files.unique_name)
    # Drafts that began before these commits are closed.
    builds_from: int = 0
    trainings_from: int = 0
    # Commits before this one hold what must not be kept.
    history_from: int = 0
    forgetting: Forgetting = Forgetting()
    # Tells one writer's commit from another's that is otherwise equal.
    draft: str = ""
    encoded_ledger: msgspec.Raw = msgspec.field(default_factory=lambda: msgspec.Raw(b"{}"))

    def ledger(self) -> Ledger:
        """A copy that the caller may change."""
        return msgspec.json.decode(self.encoded_ledger, type=Ledger)

    @property
    def is_blank(self) -> bool:
        """Whether this only stands for a study that has no state yet."""
        return not (self.draft or self.built)

    def changed(self, **fields: Any) -> Commit:
        return msgspec.structs.replace(self, **fields)

    def with_ledger(self, ledger: Ledger) -> Commit:
        return self.changed(
            encoded_ledger=msgspec.Raw(msgspec.json.encode(ledger)),
            archive=[key for n, s in ledger.segments.items() for key in (n, s.index) if key],
            content=ledger.analysed_content(),
        )

    def objects(self) -> set[str]:
        return {*self.archive, *self.built.values(), *self.trained.values()}

    @property
    def oldest_kept(self) -> int:
        return max(self.history_from, self.number - KEPT_COMMITS + 1)

    def new_draft(self, kind: Literal["build", "train", "read"]) -> str:
        return f"{kind}_{self.number}_{files.unique_name()}"

    def closes(self, name: str) -> bool:
        """Whether this is the name of a closed draft, or of one of its files."""
        if not (draft := _DRAFT.match(name)):
            return False
        kind, began = draft[1], int(draft[2])
        first = {"build": self.builds_from, "train": self.trainings_from, "read": self.oldest_kept}
        # A later draft is in a copy taken during a run. A build's may hold the only copy of rows.
        return began < first[kind] or (began > self.number and kind != "build")


def draft_of(name: str) -> str | None:
    """The draft's own name, from one that begins with it."""
    return draft[0] if (draft := _DRAFT.match(name)) else None


class Commits:
    """The commits in a store. Each is a folder with two copies, as it holds the only ledger."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._last_read: tuple[dict[str, Entry], Commit] | None = None

    def listed(self) -> dict[int, dict[str, Entry]]:
        """The files of each commit, by its number."""
        found: dict[int, dict[str, Entry]] = {}
        for key, entry in self._storage.list(COMMITS).items():
            if numbered := re.match(rf"{COMMITS}/(\d+)/", key):
                found.setdefault(int(numbered[1]), {})[key] = entry
        return found

    def read(self, number: int) -> Commit | None:
        """None if neither copy is whole."""
        return next(filter(None, (self._copy(key, number) for key in _keys(number))), None)

    def read_newest(self, listed: dict[int, dict[str, Entry]]) -> Commit | None:
        """Like `read`, but the same files are not read twice in a row."""
        entries = listed[max(listed)]
        if self._last_read and self._last_read[0] == entries:
            return self._last_read[1]
        if commit := self.read(max(listed)):
            self._last_read = entries, commit
        return commit

    def _copy(self, key: str, number: int) -> Commit | None:
        commit = read_sealed(self._storage, key, Commit)
        return commit if commit and commit.number == number else None

    def damaged_copies(self, number: int) -> list[str]:
        return [key for key in _keys(number) if self._copy(key, number) is None]

    def mend(self, commit: Commit) -> None:
        """Write whichever copy is missing or damaged."""
        for key in self.damaged_copies(commit.number):
            self._storage.write(key, seal(commit))

    def create(self, commit: Commit) -> bool:
        """Write the commit unless its number is taken. Gives whether this one was written."""
        try:
            self._storage.create(_keys(commit.number)[0], seal(commit))
        except OSError as error:
            # A loser may get any error, and so may a winner whose answer was lost.
            winner = self.read(commit.number)
            if winner is None and not isinstance(error, FileExistsError):
                raise
            return winner is not None and winner.draft == commit.draft
        return True


def _keys(number: int) -> list[str]:
    return [f"{COMMITS}/{number:08}/{copy}" for copy in _COPIES]
