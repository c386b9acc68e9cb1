"""How numbers, dates, lists and places are written for people, in messages and in results."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from difflib import get_close_matches
from zoneinfo import ZoneInfo

UNKNOWN = "-"
_MOST_PLACES = 4
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decimal(value: float | None, places: int = 3) -> str:
    """As the papers print a value that is rarely above 1: without the leading zero."""
    if value is None:
        return UNKNOWN
    text = f"{value:z.{places}f}"
    return text.replace("0.", ".", 1) if text.startswith(("0.", "-0.")) else text


def p_value(p: float | None) -> str:
    return "<.001" if p is not None and p < 0.001 else decimal(p)


def number(value: float | None, places: int = 2) -> str:
    return UNKNOWN if value is None else f"{value:z,.{places}f}"


def whole(value: float | None) -> str:
    return number(value, 0)


def significant(value: float | None) -> str:
    """To four significant digits, for values in any unit."""
    return UNKNOWN if value is None else f"{value:z,.4g}"


def written_like(
    value: float | None, error: float | None, fewest: int = 2
) -> Callable[[float | None], str]:
    """How to write an estimate and its kin: to two digits of its error, or else of itself."""
    size = abs(error or value or 1)
    places = min(max(1 - math.floor(math.log10(size)), fewest), _MOST_PLACES)
    return lambda other: number(other, places)


def coefficient(value: float | None) -> str:
    """A correlation, beta or the like, to two places."""
    return decimal(value, 2)


def percent(value: float | None, places: int = 1) -> str:
    """Of a value from 0 to 100. Rounding never turns some into none, or most into all."""
    if value is None:
        return UNKNOWN
    text, unit = number(value, places), 10.0**-places
    if 0 < value < unit / 2:
        text = f"<{number(unit, places)}"
    elif 100 - unit / 2 <= value < 100:
        text = f">{number(100 - unit, places)}"
    return f"{text}%"


def share(value: float | None) -> str:
    """A value from 0 to 1, in whole percent."""
    return percent(None if value is None else 100 * value, 0)


def day(value: date | None) -> str:
    return UNKNOWN if value is None else f"{value:%-d %b %Y}"


def moment(value: datetime, zone: str) -> str:
    return f"{value.astimezone(ZoneInfo(zone)):%-d %b %Y, %H:%M %Z}"


def joined(names: Sequence[str], most: int = 4) -> str:
    """As "a, b and c". Names beyond `most` are counted."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else [*names]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A question to follow a sentence, if `name` is not known but is close to one that is.

    >>> did_you_mean("Pretst", ["posttest", "pretest"])
    ' Did you mean `pretest`?'
    """
    spelt = {other.casefold(): other for other in known}
    close = get_close_matches(name.casefold(), spelt, n=1, cutoff=0.75)
    return f" Did you mean `{spelt[close[0]]}`?" if close and name.casefold() not in spelt else ""


def in_words(name: str) -> str:
    """A parameter's name as a phrase."""
    if name.startswith("estimated_"):
        return f"estimated {in_words(name.removeprefix('estimated_'))}"
    if name.endswith("_reply_seconds"):
        return f"{name.removesuffix('_reply_seconds')} reply time"
    if name.endswith("_question_percent"):
        return f"share of questions in {name.removesuffix('_question_percent')} turns"
    if name.endswith("_percent"):
        name = f"share of {name.removesuffix('_percent')} turns"
    elif "_to_" in name:
        name = f"ratio of {name}"
    return name.removesuffix("_minutes").replace("_", " ")


def sentence_case(text: str) -> str:
    """With a capital first letter, and the other letters as they are."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def where_in(file: str | None, line: int | None, count: int, column: str | None) -> str:
    """The place of `count` like problems, of which the first is on `line`."""
    lines = f"line {line}{f' and {count - 1:,} more' * (count > 1)}" if line else ""
    return ", ".join(filter(None, [file, lines, column and f"column {column}"]))


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.items())


def printable(text: str) -> str:
    """Text from a user's data, with control characters spelled out so that they stay text."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def listed(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
