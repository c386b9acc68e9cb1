"""Records that repeat their chat so far, cut down to the messages that they add.

Records that each extend the one before make a *thread*. Its rows are one copy of the dialogue, and
keep their own records' lines, from which `clean.resolve.threads` can make the records whole again.
Repeats are found in the bytes of the JSON, so they need not be decoded.
"""

from collections.abc import Callable, Iterable
from itertools import chain, starmap
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from tutorlens.clean.raw_json import same_value
from tutorlens.clean.resolve.threads import THREAD_CELLS
from tutorlens.readers.blocks import is_blank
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
# A thread is remembered until at least this many characters of messages have followed it.
_REMEMBERED, _PER_MESSAGE = 20_000_000, 300
_LIST_OPENS, _OBJECT_CLOSES = b"[}"


class _Thread(msgspec.Struct, gc=False):
    """What the next record must repeat: `length` bytes of a list, and the messages of `ending`."""

    first_line: int
    length: int
    digest: bytes
    ending: list[Message]

    def rest_of(self, listed: memoryview) -> Raw | None:
        """A list from where the `ending` should be, if it opens as this thread's did."""
        if len(listed) <= self.length + 1 or xxh3_128_digest(listed[: self.length]) != self.digest:
            return None
        return Raw(b"[" + bytes(listed[self.length :]).lstrip(b", \t\r\n"))

    def new_in(self, rest: list[Message]) -> list[Message]:
        """The messages after the `ending`. There are none unless they follow it."""
        for old, new in zip(self.ending, rest, strict=False):
            same_fields = new.fields.keys() <= _PLAIN or new.fields == old.fields
            if not (same_fields and new.role == old.role and same_value(new.words, old.words)):
                return []
        return rest[len(self.ending) :]


class _Recent:
    """A file's open threads. When the `newer` have grown too large, the `older` are forgotten."""

    def __init__(self) -> None:
        self.newer: dict[_Key, _Thread] = {}
        self.older: dict[_Key, _Thread] = {}
        self._size = 0

    def count(self, messages: list[Message]) -> None:
        self._size += sum([len(message.words or "") + _PER_MESSAGE for message in messages])
        if self._size > _REMEMBERED:
            self.newer, self.older, self._size = {}, self.newer, 0


class Threads:
    """Cuts the records of one block. `first_lines` has the first line of each one's thread.

    `read` takes a record's place and its history, or the end of its history.
    """

    def __init__(
        self, rows: Mapped, is_whole: NDArray[np.bool_], read: Callable[[int, Any], Chat]
    ) -> None:
        columns = rows.columns
        self.first_lines: list[int] = rows.block.lines.tolist()
        self._recent: _Recent = rows.memory.setdefault(f"threads of {rows.block.sheet}", _Recent())
        self._side, self._read = rows.side, read
        self._cells, self._sides = _names_of_cells(rows), _sides_with_cells(rows)
        self._keys: list[_Key] = [()] * len(is_whole)
        self._may_join = [False] * len(is_whole)
        if columns.keys() >= set(DIALOGUE_KEY) and not ("turn" in columns or rows.filters):
            blank = [""] * len(is_whole)
            cells = (columns[n].to_pylist() if n in columns else blank for n in THREAD_CELLS)
            self._keys = list(zip(*cells, strict=True))
            nameless = np.any([is_blank(columns[name]) for name in DIALOGUE_KEY], axis=0)
            self._may_join = (is_whole & ~nameless).tolist()

    def added(self, histories: Iterable[Any]) -> list[list[Message]]:
        """The messages with words that each record adds."""
        chats = list(starmap(self._added, enumerate(histories)))
        self._recent.count(list(chain.from_iterable(chats)))
        return chats

    def _added(self, at: int, history: Any) -> list[Message]:
        key, recent = self._keys[at], self._recent
        thread = recent.newer.pop(key, None) or recent.older.pop(key, None)
        if not (self._may_join[at] and (listed := _json_of_list(history))):
            return spoken(*self._read(at, history))
        if thread and (rest := thread.rest_of(listed)):
            new = thread.new_in(spoken(*(chat := self._read(at, rest))))
            if self._sides <= {self._side(message.role) for message in new} and self._is_plain(new):
                self.first_lines[at] = thread.first_line
                self._remember(at, listed, rest, chat)
                return new
        new = spoken(*(chat := self._read(at, history)))
        if chat[0] and self._is_plain(new):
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
        (*_, last), ending = chat
        length = len(listed) - len("]")
        # A last message that is more than plain text may come back in a shorter form.
        if type(last.words) is not Raw:
            length -= len(_ELEMENTS.decode(rest)[-1])
            ending = spoken([last], ending)
        digest = xxh3_128_digest(listed[:length])
        self._recent.newer[self._keys[at]] = _Thread(self.first_lines[at], length, digest, ending)


def _json_of_list(history: Any) -> memoryview | None:
    """The JSON of a history's list of messages, if it has one whose last is an object."""
    if not (type(history) is Raw and (written := memoryview(history))[0] == _LIST_OPENS):
        try:
            written = memoryview(msgspec.json.encode(list_in(history)))
        except UnicodeEncodeError:
            return None
    return written if written[0] == _LIST_OPENS and written[-2] == _OBJECT_CLOSES else None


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
