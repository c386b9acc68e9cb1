"""Chat logs: a record with a list of messages, or with a request and its response."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Raw
from numpy.typing import NDArray

from tutorlens.clean.as_text import array_of_texts, text_array
from tutorlens.clean.raw_json import opened, outer_level, same_value, unopened
from tutorlens.clean.unread import STRUCTURE
from tutorlens.readers.blocks import block_of_records, first_filled, is_blank
from tutorlens.readers.fields import decoded
from tutorlens.readers.layouts.content import new_reply
from tutorlens.readers.layouts.threads import Chat, Threads
from tutorlens.readers.mapping import Columns, Mapped
from tutorlens.readers.messages import WORDS_KEYS, Message, message_of, messages_in, said
from tutorlens.readers.plain_messages import plain_history, plain_reply
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DIALOGUE_KEY

# Where a record has the chat so far, and the reply to it, unless the entry says.
HISTORIES = ("messages", "contents", "request", "body.messages")
_REPLIES = ("response", "output", "choices", "candidates", "completion", "reply")
# With one of these the server keeps the chat so far, and a request holds only what is new.
_CONTINUES = ("previous_response_id", "conversation")
# A record's own fields name its dialogue, even where its messages have fields of the same name.
_OF_THE_RECORD = {*DIALOGUE_KEY, "corpus", "occasion"}
_OF_EVERY_MESSAGE = {*_OF_THE_RECORD, "turn", "modality", "start", "dialogue_start"}
_OF_NO_MESSAGE = {"speaker", "text", "student_text", "tutor_text", "line", "copy"}
_NOT_A_LIST = "`messages` is not a JSON list of objects with a role and content"
_NO_MESSAGES = "the chat has no student or tutor message"


def apply(rows: Mapped) -> None:
    if rows.kind != "turns" or not (headers := _history_headers(rows)):
        return
    records, is_whole = rows.block, _is_whole(rows)
    threads = Threads(rows, is_whole, partial(_chat, rows, _replies(rows)))
    chats = threads.added(_histories(rows, headers))
    of_records, taken, absent = rows.columns, rows.taken, rows.absent
    parents = np.repeat(np.arange(len(chats)), list(map(len, chats)))
    messages = list(chain.from_iterable(chats))
    fields = [message.fields for message in messages]
    block = block_of_records(f"{records.form}, as chats", fields, records.lines[parents])
    understood = {
        "(role)": text_array([message.role for message in messages]),
        "(words)": array_of_texts([message.words for message in messages]),
        "(record)": pa.array(parents),
    }
    rows.read_from(block.with_columns(understood))
    columns = _turns(rows)
    # Each thread is a copy of its dialogue so far. Parts that have no time follow the file's order.
    copies = np.where(is_whole | ("start" in of_records), threads.first_lines, 0).astype(np.int64)
    columns["copy"] = pa.array(copies).take(columns["(record)"])
    _inherit(rows, columns, {n: c for n, c in of_records.items() if n not in _OF_NO_MESSAGE})
    rows.columns = columns
    rows.taken = {n: h for n, h in (taken | rows.taken).items() if n in columns}
    rows.taken |= dict.fromkeys(["speaker", "text"], "its messages")
    rows.absent = {n: h for n, h in rows.absent.items() if n in absent and n not in rows.taken}


def _history_headers(rows: Mapped) -> Sequence[str]:
    source, fields = rows.source, rows.fields
    if declared := source.headers_for("messages"):
        if len(rows.block) and fields.stored(declared[0]) is None:
            raise rows.lacks(f"the column `{declared[0]}`")
        return declared[:1]
    if fields.has("speaker") or source.headers_for("student_text") or fields.has("student_text"):
        return ()
    is_by_row = source.headers_for("speaker") or source.constant_for("speaker")
    others = [name for name in HISTORIES[1:] if not is_by_row and any(_requests(rows, name))]
    return ["messages", *others] if fields.has("messages") else others


def _requests(rows: Mapped, header: str) -> Iterator[Any]:
    """The outer level of the JSON in each cell, or None where there is none."""
    for value in rows.fields.stored(header) or ():
        request = outer_level(decoded(unopened(value)))
        yield None if isinstance(request, str) else request


def _histories(rows: Mapped, headers: Sequence[str]) -> Iterator[Any]:
    """Each record's chat so far, from the first of these columns that it fills."""
    for given in zip(*(rows.fields.stored(name) or () for name in headers), strict=True):
        history = given[0] or next(filter(None, given), given[0])
        yield decoded(unopened(history)) if type(history) is str else history


def _replies(rows: Mapped) -> list[tuple[str, Any]]:
    """The header and value of each record's reply, if the record keeps it apart."""
    fields, declared = rows.fields, rows.source.headers_for("messages")
    named = [*declared[1:], *rows.source.headers_for("tutor_text")] or [
        name for name in _REPLIES if fields.has(name) and not rows.source.claims(name)
    ]
    replies: list[tuple[str, Any]] = [("", None)] * len(rows.block)
    for name in reversed(named):
        for at, reply in enumerate(fields.stored(name) or ()):
            if reply:
                replies[at] = name, reply
    return replies


def _chat(rows: Mapped, replies: list[tuple[str, Any]], at: int, history: Any) -> Chat:
    header, reply = replies[at]
    chat = plain_history(history) or _history(opened(history), reply)
    if not chat:
        rows.faults.append((int(rows.block.lines[at]), _NO_MESSAGES if chat == [] else _NOT_A_LIST))
        return [], []
    if not (reply and isinstance(reply, Raw | str | list | dict)):
        return chat, []
    if "turn" in rows.columns:
        chat = _last_exchange(rows, chat)
    return chat, _reply(rows, chat[-1], header, reply)


def _history(value: Any, reply: Any) -> list[Message] | None:
    # Beside a reply, a bare text is the student's question.
    if reply and isinstance(value, str) and value[:1] not in "[{":
        return [Message("user", value, {})]
    if isinstance(value, list) and set(map(type, value)) <= {dict}:
        return list(map(message_of, value))
    found = messages_in(value, "user") if isinstance(value, list | dict) else []
    return found if any(message.words != STRUCTURE for message in found) else None


def _last_exchange(rows: Mapped, chat: list[Message]) -> list[Message]:
    """A request with a turn number stands for that turn. The earlier ones have their own."""
    asked = [at for at, m in enumerate(chat) if m.words and rows.side(m.role) == "student"]
    return chat[asked[-1] :] if len(asked) > 1 else chat


def _reply(rows: Mapped, last: Message, header: str, value: Any) -> list[Message]:
    """The reply's messages, unless the history already ends with the tutor's answer."""
    reply = new_reply(rows, plain_reply(value) or _response(header, decoded(opened(value))))
    if rows.side(last.role) != "tutor" or not last.words:
        return reply
    # Beside a finished chat, a bare text may be anything, such as the student's comment on it.
    is_new = reply and reply[-1].fields and not same_value(reply[-1].words, last.words)
    return reply if is_new else []


def _response(header: str, value: Any) -> list[Message]:
    wrapped = {fold(header): value} if fold(header) in {"choices", "candidates"} else value
    return messages_in(wrapped, "assistant")


def _is_whole(rows: Mapped) -> NDArray[np.bool_]:
    """False for a request to OpenAI's Responses that opens a chat, or adds to a stored one."""
    is_whole = np.ones(len(rows.block), bool)
    for at, request in enumerate(_requests(rows, "request")):
        if isinstance(request, dict) and "input" in request:
            sides = (rows.side(m.role) for m in messages_in(opened(request["input"]), "user"))
            opens = all(side in {"student", "prompt"} for side in sides)
            is_whole[at] = not (opens or any(map(request.get, _CONTINUES)))
    return is_whole


def _turns(rows: Mapped) -> Columns:
    """The messages' own columns, without the prompts and the tools' messages."""
    columns, fields = rows.columns, rows.fields
    roles, words = fields.get("(role)"), fields.get("(words)")
    declared = columns.get("speaker", roles)
    # Replies in OpenAI's and Anthropic's shapes all have the `type` message.
    speakers = first_filled(pc.if_else(pc.equal(declared, "message"), "", declared), roles)
    if "text" in columns and fold(rows.taken["text"]) not in WORDS_KEYS:
        given = fields.values(rows.taken["text"])
        words = first_filled(text_array([*map(said, given)]) if given else columns["text"], words)
    columns |= {"speaker": speakers, "text": words, "(record)": fields.get("(record)")}
    if "start" not in columns and (times := fields.get("timestamp")) is not None:
        columns["start"], rows.taken["start"] = times, "timestamp"
    fields.used.update(h for h in rows.block.headers if fold(h) in {"role", *WORDS_KEYS})
    is_turn = ~np.isin(rows.sides(speakers), ["prompt", "tool"])
    return {name: cells.filter(is_turn) for name, cells in columns.items()}


def _inherit(rows: Mapped, columns: Columns, of_records: Columns) -> None:
    """Give the messages their record's cells. One about a single turn goes to a single message."""
    parents = columns.pop("(record)")
    sides = rows.sides(columns["speaker"])
    tutors = {labels.column for labels in rows.catalogue.label_sets if labels.speaker == "tutor"}
    for name, cells in of_records.items():
        inherited = cells.take(parents)
        if name not in _OF_EVERY_MESSAGE:
            is_theirs = sides == ("tutor" if name in tutors else "student")
            # Null, unlike a blank, leaves what an earlier version of the record said of the others.
            inherited = pc.if_else(_last_of_record(parents.to_numpy(), is_theirs), inherited, None)
        own = columns.get(name, inherited)
        if name in {"start", "turn"} and name in columns:
            # A reply without the others' key gets it from the next request, which repeats it.
            has_own = np.isin(parents, parents.filter(~is_blank(own)))
            inherited = pc.if_else(has_own, "", inherited)
        first, second = (inherited, own) if name in _OF_THE_RECORD else (own, inherited)
        columns[name] = first_filled(first, second)


def _last_of_record(records: NDArray[np.intp], preferred: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Marks each record's last preferred message, or failing that its last message."""
    order = np.lexsort((preferred, records))
    chosen = np.zeros(len(records), bool)
    chosen[order[np.diff(records[order], append=-1) != 0]] = True
    return chosen
