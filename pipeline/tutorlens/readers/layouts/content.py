"""Cells that hold a message, a list of them or a list of parts, where words are expected.

Such a structure gives its new message's words, or is a problem. It is never counted as words.
"""

import re
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tutorlens.clean.as_text import text_array, text_of
from tutorlens.clean.unread import STRUCTURE
from tutorlens.readers.blocks import first_filled, is_blank, translated
from tutorlens.readers.fields import decoded
from tutorlens.readers.mapping import Mapped
from tutorlens.readers.messages import STREAM, UNSAID, Message, messages_in, spoken
from tutorlens.schema.names import fold

# An object, a list of objects or texts, or a text in quotation marks, as JSON or Python writes it.
_LOOKS_ENCODED = r"""^\s*((\[\s*)*\{\s*["'}]|\[\]\s*$|(\[\s*)+["']|"(?s:.*)"\s*$)"""
_LOOKS_ENCODED += f"|^{STREAM.pattern}"
_OBJECT = re.compile(r"""["\[\s]*\{\s*\\?["']""")
_MAY_OPEN = np.isin(np.arange(256), list(b'[{" \nde'))
_ROWS_TO_JUDGE = 20
_ESCAPED_TEXT = re.compile(r'\s*".*\\u[0-9a-fA-F]{4}')


def apply(rows: Mapped) -> None:
    if rows.kind not in {"turns", "annotations"}:
        return
    columns = rows.columns
    if "asr" in columns:
        _unpack(rows, "asr", "student")
    if "speaker" in columns or rows.kind == "annotations":
        unsaid = _unpack(rows, "text", None) if "text" in columns else False
        if rows.kind == "turns" and (unsaid := unsaid | _is_item(rows)).any():
            columns["speaker"] = pc.if_else(unsaid, "tool", columns["speaker"])
        return
    sides = {f"{who}_text": who for who in ("student", "tutor") if f"{who}_text" in columns}
    if sides and (unsaid := np.any([_unpack(rows, *side) for side in sides.items()], 0)).any():
        # A step of an agent's work, in which nobody said anything, is no exchange.
        kept = ~(unsaid & np.all([is_blank(columns[name]) for name in sides], 0))
        rows.columns = {name: cells.filter(kept) for name, cells in columns.items()}


def new_reply(rows: Mapped, messages: list[Message]) -> list[Message]:
    """The tutor's messages with words that follow the student's last."""
    reply: list[Message] = []
    for message in spoken(messages):
        if (side := rows.side(message.role)) == "student":
            reply = []
        elif side not in {"prompt", "tool"}:
            reply.append(message)
    return reply


def _new_words(rows: Mapped, value: Any, side: str) -> str | None:
    """What `side` newly said in a structure, or None if nothing."""
    messages = messages_in(value, "assistant" if side == "tutor" else "user")
    if side == "tutor":
        new = new_reply(rows, messages)
    else:
        messages = [message for message in messages if rows.side(message.role) != "prompt"]
        # A request that ends with a tool's result goes on with a question that was logged before.
        if not messages or messages[-1].words is None or rows.side(messages[-1].role) == "tool":
            return None
        others = {"tutor", "tool"} if side == "student" else set()
        new = [m for m in spoken(messages) if rows.side(m.role) not in others][-1:]
    if any(message.words == STRUCTURE or not rows.side(message.role) for message in new):
        return STRUCTURE
    return "\n".join(text_of(m.words) for m in new if m.words) if new else None


def _unpack(rows: Mapped, name: str, side: str | None) -> NDArray[np.bool_]:
    """Replace a column's structures by their words, and mark those in which nothing was said.

    `side` is whose words they are, or None if the row's speaker's. No structure is a hypothesis.
    """
    unsaid = _fill_from_message(rows, name)
    cells = rows.columns[name]
    opens = _MAY_OPEN[_first_bytes(cells)]
    if opens.any():
        matches = pc.match_substring_regex(cells.filter(opens), _LOOKS_ENCODED)
        opens[opens] = np.asarray(matches.fill_null(False))
    is_first = name not in rows.memory
    rows.memory[name] = True
    if not opens.any():
        return unsaid
    speakers = rows.columns.get("speaker", pa.repeat("student", len(cells)))
    sides = rows.sides(speakers) if side is None else np.full(len(cells), side)
    stored = rows.fields.values(rows.taken[name]) if len(cells) == len(rows.block) else None
    is_structure = np.array([isinstance(value, list | dict) for value in stored or [""]])
    # A student's message in a chat is what they typed.
    for who in set(sides[opens]) - {"tool", *(() if stored else ["student"])}:
        theirs = (sides == who) & ~is_blank(cells)
        places = opens & theirs
        written = cells.filter(places).to_pylist()
        found = [_words(rows, cell, who if name != "asr" else None) for cell in written]
        nested, encoded = (f"{who} {name} {how}" for how in ("nested", "encoded"))
        # The file's last few rows may be a block of their own, and too few to judge by.
        filled = int(theirs.sum()) if is_first else max(int(theirs.sum()), _ROWS_TO_JUDGE)
        if rows.memory.get(nested) or (theirs & is_structure).any():
            rows.memory[nested] = True
            is_encoded = (places & is_structure)[places]
        elif rows.memory.get(encoded) or _holds_json(written, found, filled):
            rows.memory[encoded] = True
            is_encoded = np.ones(len(written), bool)
        else:
            is_encoded = np.array([bool(_ESCAPED_TEXT.match(cell)) for cell in written], bool)
        if who == "tutor":
            is_encoded |= np.array([bool(STREAM.match(cell)) for cell in written], bool)
        places[places] = is_encoded
        words = list(compress(found, is_encoded))
        unsaid[places] = [said is None for said in words]
        cells = rows.columns[name] = pc.replace_with_mask(cells, places, text_array(words))
    return unsaid


def _first_bytes(cells: pa.Array) -> NDArray[np.uint8]:
    """For a blank, the next cell's. Most columns hold no JSON, and this rules it out at no cost."""
    _, offsets, data = cells.cast(pa.string()).buffers()
    if not data:
        return np.zeros(len(cells), np.uint8)
    starts = np.frombuffer(offsets, np.int32)[cells.offset :][: len(cells)]
    return np.frombuffer(data, np.uint8).take(starts, mode="clip")


def _words(rows: Mapped, cell: str, side: str | None) -> str | None:
    if isinstance(value := decoded(cell), str):
        is_cut_off = value == cell and _OBJECT.match(cell)
        return STRUCTURE if is_cut_off or (side == "tutor" and STREAM.match(value)) else value
    return STRUCTURE if side is None else _new_words(rows, value, side)


def _holds_json(written: list[str], found: list[str | None], filled: int) -> bool:
    """Whether a program wrote a speaker's `filled` cells, since a student may well type JSON.

    It did if one is a message, or if most are JSON and some are more than a quotation.
    """
    objects = [words for cell, words in zip(written, found, strict=True) if _OBJECT.match(cell)]
    if any(words not in (STRUCTURE, "") for words in objects):
        return True
    return len(written) > filled / 2 and (bool(objects) or any("\\" in cell for cell in written))


def _fill_from_message(rows: Mapped, name: str) -> NDArray[np.bool_]:
    """Where `content` is blank, the words may lie beside it. Marks the calls of a tool."""
    cells, fields = rows.columns[name], rows.fields
    calls = np.zeros(len(cells), bool)
    message, dot, key = rows.taken[name].rpartition(".")
    if name == "asr" or len(cells) != len(rows.block):
        return calls
    for other in ("refusal", "audio.transcript") if fold(key) == "content" else ():
        if (words := fields.get(f"{message}{dot}{other}")) is not None:
            cells = rows.columns[name] = first_filled(cells, words)
    for other in ("tool_calls", "function_call"):
        if called := fields.parsed(f"{message}{dot}{other}"):
            calls |= np.array(list(map(bool, called))) & is_blank(cells)
    return calls


def _is_item(rows: Mapped) -> NDArray[np.bool_]:
    """Rows with no role whose `type` is reasoning or a tool's work, as in OpenAI's Responses."""
    speakers = rows.columns["speaker"]
    if not rows.fields.has("type") or len(speakers) != len(rows.block):
        return np.zeros(len(speakers), bool)
    kinds = rows.fields.get("type")
    is_unsaid = np.asarray(translated(kinds, lambda kind: bool(UNSAID.search(kind))), bool)
    return np.asarray(is_unsaid & (rows.sides(speakers) == ""), bool)
