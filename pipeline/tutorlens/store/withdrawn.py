"""Withdrawn students, of whom only a keyed hash is kept, so that their rows can be refused."""

import hmac
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from tutorlens.settings import Settings

_MASK = "(withdrawn) "


@dataclass(frozen=True)
class Withdrawn:
    secret: bytes
    hashes: Collection[str]

    def hash_of(self, text: str) -> str:
        return hmac.digest(self.secret, text.encode(errors="backslashreplace"), "sha256")[:16].hex()

    def among(self, student_ids: Iterable[str]) -> dict[str, str]:
        """The hash of each of these who has withdrawn."""
        hashed = {student: self.hash_of(student) for student in student_ids} if self.hashes else {}
        return {student: known for student, known in hashed.items() if known in self.hashes}

    def named_by(self, path: str, settings: Settings) -> bool:
        """Whether a folder or the file is called after one of them."""
        matches = (source.match(path) or {} for source in settings.sources)
        captured = (
            cell for match in matches for name, cell in match.items() if name == "student_id"
        )
        return bool(self.among([*(step.partition(".")[0] for step in path.split("/")), *captured]))

    def masked(self, path: str) -> str:
        """The ledger's name for a file of theirs alone, whose path may name them."""
        return path if path.startswith(_MASK) else _MASK + self.hash_of(path)
