"""Records that repeat their chat so far, cut down to the messages that they add.

Records that each extend the one before make a *thread*. Its rows are one copy of the dialogue, and
keep their own records' lines, from which `clean.resolve.threads` can make the records whole again.
Repeats are found in the bytes of the JSON, so they need not be decoded.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import Raw
from xxhash import xxh3_128_digest

from tutorlens.clean.resolve.threads import THREAD_CELLS
from tutorlens.readers.fields import path_steps
from tutorlens.readers.mapping import Mapped
from tutorlens.readers.messages import Message, list_in, spoken
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DIALOGUE_KEY

# A record's messages, and those of the reply that it keeps apart.
type Chat = tuple[list[Message], list[Message]]
type _Key = tuple[str, ...]
_PLAIN = {"role", "content"}
_ELEMENTS = msgspec.json.Decoder(list[Raw])
# Threads are remembered up to this many characters. A chat that was forgotten starts a new one.
_REMEMBERED, _PER_MESSAGE = 20_000_000, 300


class _Thread(msgspec.Struct, gc=False):
    """What the next record must repeat: the last one's list of messages, and its reply.

    `length` and `digest` are of the list's JSON before its last element. `ending` is the messages
    from there on, of which the last may come back with fewer fields.
    """

    first_line: int
    length: int
    digest: bytes
    ending: list[Message]
    size: int

    def rest_of(self, listed: memoryview) -> Raw | None:
        """A list from where the `ending` should be, if it opens as this thread's did."""
        if xxh3_128_digest(listed[: self.length]) != self.digest:
            return None
        return Raw(b"[" + listed[self.length :])

    def new_in(self, rest: list[Message]) -> list[Message]:
        """The messages after the `ending`. There are none unless they follow it."""
        last = len(self.ending) - 1
        if len(rest) <= last + 1 or rest[:last] != self.ending[:last]:
            return []
        old, new = self.ending[last], rest[last]
        same_fields = new.fields.keys() <= _PLAIN or new.fields == old.fields
        return rest[last + 1 :] * (new.words == old.words and new.role == old.role and same_fields)


class _Recent(OrderedDict[_Key, _Thread]):
    """The threads of a file that were last added to."""

    size = 0

    def take(self, key: _Key) -> _Thread | None:
        if thread := self.pop(key, None):
            self.size -= thread.size
        return thread

    def put(self, key: _Key, thread: _Thread) -> None:
        self[key] = thread
        self.size += thread.size
        while self.size > _REMEMBERED:
            self.take(next(iter(self)))


class Threads:
    """Cuts the records of one block. `first_lines` has the first line of each one's thread."""

    def __init__(self, rows: Mapped, is_whole: Sequence[bool]) -> None:
        columns = rows.columns
        self.first_lines: list[int] = rows.block.lines.tolist()
        self._recent: _Recent = rows.memory.setdefault(f"threads of {rows.block.sheet}", _Recent())
        self._side, self._is_whole = rows.side, is_whole
        self._cells, self._sides = _names_of_cells(rows), _sides_with_cells(rows)
        self._keys: list[_Key] = []
        if columns.keys() >= set(DIALOGUE_KEY) and not ("turn" in columns or rows.filters):
            blank = [""] * len(is_whole)
            cells = (columns[n].to_pylist() if n in columns else blank for n in THREAD_CELLS)
            self._keys = list(zip(*cells, strict=True))

    def added(self, at: int, history: Any, read: Callable[[Any], Chat]) -> list[Message]:
        """The messages with words that record `at` adds. `read` takes its history, or a part."""
        key = self._keys[at] if self._keys else ("", "")
        thread = self._recent.take(key)
        may_join = self._is_whole[at] and key[0].strip() and key[1].strip()
        if not (may_join and (listed := _json_of_list(history))):
            return spoken(*read(history))
        if thread and (rest := thread.rest_of(listed)):
            chat = read(rest)
            new = thread.new_in(spoken(*chat))
            if self._sides <= {self._side(message.role) for message in new} and self._is_plain(new):
                self.first_lines[at] = thread.first_line
                self._remember(at, listed, rest, chat)
                return new
        new = spoken(*(chat := read(history)))
        if self._is_plain(new):
            self._remember(at, listed, listed, chat)
        return new

    def _is_plain(self, messages: list[Message]) -> bool:
        """Whether none has a cell of its own, which a repeat of it would have too."""
        for message in messages:
            fields = message.fields
            if not (fields.keys() <= _PLAIN or self._cells.isdisjoint(map(fold, fields))):
                return False
        return True

    def _remember(self, at: int, listed: memoryview, rest: Raw | memoryview, chat: Chat) -> None:
        history, reply = chat
        if ending := spoken(history[-1:], reply):
            length = len(listed) - len(_ELEMENTS.decode(rest)[-1]) - len("]")
            size = sum([len(message.words or "") + _PER_MESSAGE for message in ending])
            digest = xxh3_128_digest(listed[:length])
            thread = _Thread(self.first_lines[at], length, digest, ending, size)
            self._recent.put(self._keys[at], thread)


def _json_of_list(history: Any) -> memoryview | None:
    """The JSON of a history's list of messages, if it has one whose last is an object."""
    listed = list_in(history)
    try:
        written = memoryview(listed if type(listed) is Raw else msgspec.json.encode(listed))
    except UnicodeEncodeError:
        return None
    return written if bytes(written[-2:]) == b"}]" else None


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
