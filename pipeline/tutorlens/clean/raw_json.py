"""JSON that stays undecoded until it is read, since most of a long record never is.

Of a record's members, only a list or an object of at least `_LONG` bytes is kept as `Raw`.
"""

import json
from contextlib import suppress
from functools import reduce
from typing import Any

import msgspec
from msgspec import Raw

from tutorlens.clean.unread import STRUCTURE
from tutorlens.schema.limits import too_deep

# Less than any list of messages, so that a chat is in one form from its first record.
_LONG = 20
_SCALAR: Any = str | int | float | bool | None
# It refuses what is nested deeper than most JSON is, so what it takes needs no check of depth.
_SHALLOW = msgspec.json.Decoder(
    reduce(lambda t, _: _SCALAR | list[t] | dict[str, t], range(7), _SCALAR)  # type: ignore[valid-type]
)
_SCALARS = msgspec.json.Decoder(_SCALAR)
_CHECKED = msgspec.json.Decoder(Raw)
MEMBERS = msgspec.json.Decoder(dict[str, Raw])


def opened(value: Any) -> Any:
    """What a `Raw` holds, or `STRUCTURE` if that is past the limits. Any other value as it is."""
    if type(value) is not Raw:
        return value
    try:
        return _SHALLOW.decode(value)
    except msgspec.DecodeError:
        pass
    try:
        inner = json.loads(bytes(value))  # which also takes half a character
    except ValueError, RecursionError:
        return STRUCTURE
    return STRUCTURE if too_deep(inner) else inner


def same_value(one: Any, other: Any) -> bool:
    """Whether two values are equal, if either may be `Raw`."""
    return bool(one == other or opened(one) == opened(other))


def unopened(value: Any) -> Any:
    """A text that spells a long list or object as `Raw`. Any other value as it is."""
    if type(value) is str and len(value) >= _LONG and value[0] in "[{":
        with suppress(ValueError, RecursionError, msgspec.DecodeError):
            return _CHECKED.decode(value)
    return value


def short_opened(values: list[Any]) -> list[Any]:
    """Values of which some may be `Raw`, decoded but for the long lists and objects."""
    if set(map(type, values)) == {Raw} and not _is_long(values[0]):
        with suppress(msgspec.DecodeError):
            return _SCALARS.decode_lines(b"\n".join(values))
    return [
        value if type(value) is not Raw or _is_long(value) else opened(value) for value in values
    ]


def _is_long(raw: Raw) -> bool:
    return len(raw) >= _LONG and memoryview(raw)[0] in b"[{"


def outer_level(value: Any) -> Any:
    """A `Raw` object with its long members still `Raw`. Any other value as it is."""
    if type(value) is not Raw or memoryview(value)[0] != ord("{"):
        return value
    try:
        members = MEMBERS.decode(value)
    except msgspec.DecodeError:
        return opened(value)
    return {key: raw if _is_long(raw) else opened(raw) for key, raw in members.items()}
