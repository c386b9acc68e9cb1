"""Chat logs: a record with a list of messages, or with a request and its response."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tutorlens.clean.as_text import text_array
from tutorlens.clean.raw_json import opened, outer_level, unopened
from tutorlens.clean.unread import STRUCTURE
from tutorlens.readers.blocks import block_of_records, first_filled, is_blank
from tutorlens.readers.fields import decoded
from tutorlens.readers.layouts.content import new_reply
from tutorlens.readers.layouts.threads import Chat, Threads
from tutorlens.readers.mapping import Columns, Mapped
from tutorlens.readers.messages import WORDS_KEYS, Message, message_of, messages_in, said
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
    threads = Threads(rows, is_whole.tolist())
    chats = _chats(rows, headers, threads)
    of_records, taken, absent = rows.columns, rows.taken, rows.absent
    parents = np.repeat(np.arange(len(chats)), [len(chat) for chat in chats])
    messages = [message for chat in chats for message in chat]
    fields = [message.fields for message in messages]
    block = block_of_records(f"{records.form}, as chats", fields, records.lines[parents].tolist())
    understood: dict[str, list[Any]] = {
        "(role)": [message.role for message in messages],
        "(words)": [message.words for message in messages],
        "(record)": parents.tolist(),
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


def _chats(rows: Mapped, headers: Sequence[str], threads: Threads) -> list[list[Message]]:
    """Each record's new messages that have words, with the reply if the record keeps it apart."""
    fields, declared = rows.fields, rows.source.headers_for("messages")
    named = [*declared[1:], *rows.source.headers_for("tutor_text")] or [
        name for name in _REPLIES if fields.has(name) and not rows.source.claims(name)
    ]
    replies: list[tuple[str, Any]] = [("", None)] * len(rows.block)
    for name in reversed(named):
        for at, reply in enumerate(fields.stored(name) or ()):
            if reply:
                replies[at] = name, reply
    chats = []
    for at, given in enumerate(zip(*(fields.stored(name) or () for name in headers), strict=True)):
        history = decoded(unopened(next(filter(None, given), given[0])))
        chats.append(threads.added(at, history, partial(_chat, rows, at, *replies[at])))
    return chats


def _chat(rows: Mapped, at: int, header: str, reply: Any, history: Any) -> Chat:
    history, reply = opened(history), opened(reply)
    # Beside a reply, a bare text is the student's question.
    is_question = reply and isinstance(history, str) and history[:1] not in "[{"
    chat = [Message("user", history, {})] if is_question else _history(history)
    if not chat:
        rows.faults.append((int(rows.block.lines[at]), _NO_MESSAGES if chat == [] else _NOT_A_LIST))
        return [], []
    if not (reply and isinstance(reply, str | list | dict)):
        return chat, []
    if "turn" in rows.columns:
        chat = _last_exchange(rows, chat)
    return chat, _reply(rows, chat[-1], header, decoded(reply))


def _history(value: Any) -> list[Message] | None:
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
    wrapped = {fold(header): value} if fold(header) in {"choices", "candidates"} else value
    reply = new_reply(rows, messages_in(wrapped, "assistant"))
    if rows.side(last.role) != "tutor" or not last.words:
        return reply
    # Beside a finished chat, a bare text may be anything, such as the student's comment on it.
    return reply if reply and reply[-1].fields and reply[-1].words != last.words else []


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
    records = pa.array(fields.values("(record)"), pa.int64())
    declared = columns.get("speaker", roles)
    # Replies in OpenAI's and Anthropic's shapes all have the `type` message.
    speakers = first_filled(pc.if_else(pc.equal(declared, "message"), "", declared), roles)
    if "text" in columns and fold(rows.taken["text"]) not in WORDS_KEYS:
        given = fields.values(rows.taken["text"])
        words = first_filled(text_array([*map(said, given)]) if given else columns["text"], words)
    columns |= {"speaker": speakers, "text": words, "(record)": records}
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
