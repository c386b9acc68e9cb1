"""Records that repeat their chat so far, cut down to the messages that they add.

Records that each extend the one before make a *thread*. Its rows are one copy of the dialogue, and
keep their own records' lines, from which `clean.resolve.threads` can make the records whole again.
"""

from dataclasses import dataclass, field

from tutorlens.clean.resolve.threads import THREAD_CELLS
from tutorlens.readers.fields import path_steps
from tutorlens.readers.mapping import Mapped
from tutorlens.readers.messages import Message
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DIALOGUE_KEY

_PLAIN = {"role", "content"}
# Chats are remembered up to twice this many characters. One that was forgotten starts a new thread.
_REMEMBERED, _PER_MESSAGE = 20_000_000, 300


@dataclass(slots=True)
class _Thread:
    """`chat` is its last record's messages. The last may have been a response, with more fields."""

    first_line: int
    chat: list[Message]
    size: int = 0

    def is_extended_by(self, chat: list[Message]) -> bool:
        last = len(self.chat) - 1
        if len(chat) <= last + 1 or chat[:last] != self.chat[:last]:
            return False
        old, new = self.chat[last], chat[last]
        same_words = (new.role, new.words) == (old.role, old.words)
        return same_words and (new.fields.keys() <= _PLAIN or new.fields == old.fields)


@dataclass
class _Recent:
    """The threads of a file that were last added to."""

    newer: dict[tuple[str, ...], _Thread] = field(default_factory=dict)
    older: dict[tuple[str, ...], _Thread] = field(default_factory=dict)
    size: int = 0

    def pop(self, key: tuple[str, ...]) -> _Thread | None:
        if thread := self.newer.pop(key, None):
            self.size -= thread.size
        return thread or self.older.pop(key, None)

    def put(self, key: tuple[str, ...], thread: _Thread) -> None:
        if self.size > _REMEMBERED:
            self.newer, self.older, self.size = {}, self.newer, 0
        self.newer[key] = thread
        self.size += thread.size


def cut_repeats(rows: Mapped, chats: list[list[Message]], is_whole: list[bool]) -> list[int]:
    """Cut each chat that extends a thread, in place. Gives the first line of each one's thread."""
    columns = rows.columns
    lines: list[int] = rows.block.lines.tolist()
    if "turn" in columns or rows.filters or not columns.keys() >= set(DIALOGUE_KEY):
        return lines
    recent: _Recent = rows.memory.setdefault(f"threads of {rows.block.sheet}", _Recent())
    blank = [""] * len(chats)
    keys = zip(
        *(columns[n].to_pylist() if n in columns else blank for n in THREAD_CELLS), strict=True
    )
    cells, sides = _names_of_cells(rows), _sides_with_cells(rows)
    for at, (key, chat) in enumerate(zip(keys, chats, strict=True)):
        thread = recent.pop(key)
        if not (chat and is_whole[at] and key[0].strip() and key[1].strip()):
            continue
        new = chat[len(thread.chat) :] if thread and thread.is_extended_by(chat) else []
        if not (thread and sides <= {rows.side(message.role) for message in new}):
            thread, new = _Thread(lines[at], chat), chat
        if all(m.fields.keys() <= _PLAIN or cells.isdisjoint(map(fold, m.fields)) for m in new):
            thread.chat, chats[at], lines[at] = chat, new, thread.first_line
            thread.size += sum([len(m.words or "") + _PER_MESSAGE for m in new])
            recent.put(key, thread)
    return lines


def _names_of_cells(rows: Mapped) -> set[str]:
    """The fields in which a message may have more than a speaker and words, such as a time."""
    ours = [n for n in rows.catalogue.readable["turns"].names if n not in {"speaker", "text"}]
    declared = [header for name in ours for header in rows.source.headers_for(name)]
    roots = [step for header in declared for step in path_steps(header)[:1]]
    return set(map(fold, ["timestamp", *ours, *declared, *roots]))


def _sides_with_cells(rows: Mapped) -> set[str]:
    """Whose last message takes cells from the record, and so must be among the new ones."""
    labelled = (s.speaker for s in rows.catalogue.label_sets if s.column in rows.columns)
    return {"student", *labelled}
