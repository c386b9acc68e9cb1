"""The text of a run's note: a first line, and the others as a list."""

import re
import shlex
from collections.abc import Sequence

# Airflow refuses a longer note.
MOST_CHARACTERS = 1000
_TYPED = "\n\nKept from your edit:\n\n"
_BULLET = "\n- "
_CUT = "The tasks' logs have the rest."
# A full stop and a space, unless they are between backticks.
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[^`]*(?:`[^`]*`[^`]*)*$)")


def as_note(lines: Sequence[str], room: int = MOST_CHARACTERS) -> str:
    """The last sentences are left out if they do not fit."""
    kept = [_on_one_line(line) for line in dict.fromkeys(lines)]
    note = _BULLET.join(kept)
    while len(note) > room and kept:
        if start := " ".join(_SENTENCE_END.split(kept.pop())[:-1]):
            kept.append(start)
        note = _BULLET.join([*kept, _CUT])
    return note


def above_typed(new: str, old: str, is_typed: bool) -> str:
    """A task's `new` note, followed by all that a person wrote in the `old` one.

    If the old one `is_typed`, a person saved it last, and any line of it may be theirs.
    """
    theirs = old.replace(_TYPED, "\n") if is_typed else old.partition(_TYPED)[2]
    said = {line.removeprefix("- ") for line in new.splitlines()}
    kept = (line for line in theirs.splitlines() if line.removeprefix("- ") not in said)
    typed = "\n".join(kept).strip()
    if not typed:
        return new
    note = as_note(new.split(_BULLET), MOST_CHARACTERS - len(_TYPED + typed))
    # Their words are never cut, while the tasks' are in the logs too.
    return next(
        (n for n in (note + _TYPED + typed, _TYPED + typed) if len(n) <= MOST_CHARACTERS), old
    )


def with_path(text: str, study: str) -> str:
    """The text with the study's path in each command, so that the command can be pasted."""
    return re.sub(r"(`tutorlens \w+)(?: STUDY)?", lambda m: f"{m[1]} {shlex.quote(study)}", text)


def _on_one_line(text: str) -> str:
    parts = (part.strip() for part in text.splitlines())
    return " ".join(part if part.endswith((".", "?")) else f"{part}." for part in parts if part)
