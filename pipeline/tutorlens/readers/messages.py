"""Messages as LLM libraries log them, brought to a role and the words that were said.

The shapes are those of OpenAI (Chat and Responses), Anthropic, Gemini and LangChain.
"""

import re
from typing import Any

import msgspec
from msgspec import Raw

from tutorlens.clean.as_text import text_of
from tutorlens.clean.raw_json import outer_level
from tutorlens.clean.unread import STRUCTURE
from tutorlens.schema.names import fold

# Matches the `type` of a part or item that nobody heard or saw.
UNSAID = re.compile(
    "tool|function|reasoning|thinking|thought|_call|mcp_|execut|compaction|item_reference",
    re.IGNORECASE,
)
_MEDIA = re.compile("image|audio|video|file|document|inline_?data|search_result", re.IGNORECASE)
_WORDS_OF_PART = ("text", "transcript", "refusal", "value", "parts", "content")
# The folded keys under which a message has its role, and its words.
_ROLE_KEYS = ("speaker", "role", "author", "from", "sender")
WORDS_KEYS = ("text", "content", "parts", "refusal", "audio", "value")
_CONTENT_KEYS = {*WORDS_KEYS, "toolcalls"}
_LANGCHAIN_TYPE = re.compile(r"(human|ai|system|tool|function|chat)(message(chunk)?)?")
# Where a request keeps its messages, and a response its reply.
_WRAPPERS = {
    "user": ("messages", "contents", "input", "request", "body", "kwargs"),
    "assistant": ("output", "response", "body", "message", "messages"),
}
# Lists of alternative replies, of which the first is the one shown.
_ALTERNATIVES = ("choices", "candidates", "generations")
# A response as its server streamed it.
STREAM = re.compile(r'\s*(event: *\S+\s+)?data: *\{"')
_ENDS_OF_REPLY = {"error", "finishreason", "promptfeedback"}


class Message(msgspec.Struct, gc=False):
    """`words` is None for a tool's call or result, or reasoning. `fields` are the message's own.

    Only `plain_messages` leaves words `Raw`.
    """

    role: str
    words: str | Raw | None
    fields: dict[str, Any]


def messages_in(value: Any, role: str) -> list[Message]:
    """The messages of a request, response, list or message. Bare content is said by `role`.

    Content in no known shape has the words `STRUCTURE`.

    >>> reply = {"choices": [{"message": {"role": "assistant", "content": "Gravity."}}]}
    >>> [(message.role, message.words) for message in messages_in(reply, "assistant")]
    [('assistant', 'Gravity.')]
    """
    if value in (None, "", [], {}):
        return []
    if isinstance(value, list) and any(map(_is_message, value)):
        return [message_of(entry) for entry in value]
    if isinstance(value, dict):
        if _is_message(value):
            return [message_of(value)]
        if wrapped := _wrapped(value, role):
            return messages_in(wrapped[0], role)
    words = STRUCTURE if isinstance(value, str) and STREAM.match(value) else said(value)
    has_failed = isinstance(value, dict) and _ENDS_OF_REPLY & {fold(key) for key in value}
    return [] if words == STRUCTURE and has_failed else [Message(role, words, {})]


def list_in(request: Any) -> Any:
    """The part of a request in which `messages_in` finds its messages, decoded no further."""
    while isinstance(value := outer_level(request), dict) and not _is_message(value):
        if not (wrapped := _wrapped(value, "user")):
            break
        (request,) = wrapped
    return request


def spoken(*parts: list[Message]) -> list[Message]:
    """The messages that have words, of one list or several."""
    return [message for part in parts for message in part if message.words is not None]


def _wrapped(value: dict[str, Any], role: str) -> list[Any]:
    """The likeliest place where a request or response holds its messages, if it has one."""
    for key in _ALTERNATIVES:
        if isinstance(value.get(key), list):
            return [_first(value[key])]
    for key in _WRAPPERS[role]:
        if value.get(key):
            return [value[key]]
    # Langfuse records a call's arguments. A lone one is the message.
    return given if isinstance(given := value.get("args"), list) and len(given) == 1 else []


def _first(listed: Any) -> Any:
    return _first(next(iter(listed), None)) if isinstance(listed, list) else listed


def message_of(entry: Any) -> Message:
    """One entry of a list of messages."""
    if not isinstance(entry, dict):
        return Message(entry[0], entry[1], {}) if _is_pair(entry) else Message("", STRUCTURE, {})
    role, content = entry.get("role"), entry.get("content")
    if len(entry) == 2 and type(role) is str and type(content) is str:
        return Message(role, content, entry)
    fields = _unwrapped(entry)
    folded = {fold(key): value for key, value in fields.items()}
    role = _role(folded)
    if not role and UNSAID.search(text_of(folded.get("type"))):
        return Message("tool", None, fields)
    contents = [said(folded[key]) for key in WORDS_KEYS if folded.get(key) not in (None, "")]
    words = next((words for words in contents if words and words != STRUCTURE), "")
    if words.strip():
        return Message(role, words, fields)
    calls_tool = folded.get("toolcalls") or folded.get("functioncall") or None in contents
    is_item = not role and not contents and folded.get("type") not in (None, "message")
    if STRUCTURE in contents and folded.get("content"):
        return Message(role, STRUCTURE, fields)
    return Message(role, None if calls_tool or is_item else "", fields)


def said(content: Any) -> str | None:
    """The words of a content or its parts. None if it is only a tool's work, or reasoning."""
    if not isinstance(content, list):
        return _part(content)
    parts = [_part(part) for part in content]
    if words := "\n".join(part for part in parts if part and part != STRUCTURE):
        return words
    return None if None in parts else STRUCTURE if STRUCTURE in parts else ""


def _part(part: Any) -> str | None:
    if not isinstance(part, dict):
        return said(part) if isinstance(part, list) else text_of(part)
    # Some libraries name a part by its one filled key, and mark reasoning as `thought`.
    kind = text_of(part.get("type") or part.get("content_type"))
    names = kind or ("" if part.get("text") else " ".join(key for key in part if part[key]))
    if UNSAID.search(names) or part.get("thought") is True:
        return None
    keys = ("text", "transcript") if _MEDIA.search(kind) else _WORDS_OF_PART
    if given := [part[key] for key in keys if part.get(key) is not None]:
        return said(next(filter(None, given), given[0]))
    return "" if _MEDIA.search(names) or not names else STRUCTURE


def _unwrapped(entry: dict[str, Any]) -> dict[str, Any]:
    """LangChain stores a message's fields under `data`, or under `kwargs` beside its class."""
    if isinstance(entry.get("kwargs"), dict) and isinstance(entry.get("id"), list):
        return {"type": next(reversed(entry["id"]), ""), **entry["kwargs"]}
    if isinstance(entry.get("data"), dict) and "content" in entry["data"]:
        return {**entry, **entry["data"]}
    return entry


def _role(folded: dict[str, Any]) -> str:
    role = next((folded[key] for key in _ROLE_KEYS if folded.get(key) not in (None, "")), "")
    if isinstance(role, dict):
        role = role.get("role")
    kind = _LANGCHAIN_TYPE.fullmatch(fold(text_of(folded.get("type"))))
    return text_of(role) or (kind[1] if kind else "")


def _is_message(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return _is_pair(entry)
    fields = _unwrapped(entry)
    if _CONTENT_KEYS.isdisjoint(map(fold, fields)):
        return False
    return bool(fields.get("role") == "assistant" or _role({fold(k): fields[k] for k in fields}))


def _is_pair(entry: Any) -> bool:
    """LangChain's short form of a message, such as ["human", "Why?"]."""
    is_texts = isinstance(entry, list) and list(map(type, entry)) == [str, str]
    return is_texts and entry[0] in {"human", "user", "ai", "assistant", "system"}
