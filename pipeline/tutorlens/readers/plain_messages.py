"""The commonest JSON of a chat, read without decoding its words, most of which are repeats.

These give what `messages_in` would, but the words stay `Raw`. For any other JSON they give nothing.
"""

from typing import Any

import msgspec
from msgspec import Raw

from tutorlens.readers.messages import Message

_QUOTE = ord('"')


class _Plain(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    role: str
    content: Raw
    # OpenAI adds these to every reply.
    refusal: None = None
    annotations: tuple[()] = ()


class _Choice(msgspec.Struct, gc=False):
    message: _Plain


class _Completion(msgspec.Struct, gc=False):
    choices: list[_Choice]


_HISTORY, _COMPLETION = msgspec.json.Decoder(list[_Plain]), msgspec.json.Decoder(_Completion)


def plain_history(history: Any) -> list[Message]:
    """The messages of a `Raw` list, if each has only a role and some text.

    >>> [message.role for message in plain_history(Raw(b'[{"role": "user", "content": "Why?"}]'))]
    ['user']
    """
    try:
        return _messages(_HISTORY.decode(history)) if type(history) is Raw else []
    except msgspec.DecodeError:
        return []


def plain_reply(response: Any) -> list[Message]:
    """The first choice of a `Raw` chat completion, if it is only some text."""
    try:
        choices = _COMPLETION.decode(response).choices if type(response) is Raw else []
    except msgspec.DecodeError:
        return []
    return _messages([choices[0].message]) if choices else []


def _messages(listed: list[_Plain]) -> list[Message]:
    messages = []
    for plain in listed:
        # A view would keep all the lines around it in memory for as long as its chat is open.
        role, words = plain.role, plain.content.copy()
        if not role or len(words) <= len('""') or memoryview(words)[0] != _QUOTE:
            return []
        messages.append(Message(role, words, {"role": role, "content": words}))
    return messages
