"""Numbers in words brought to digits, so that `nine point eight` equals `9.8`.

text2num reads the number words. Where words can be read in two ways, as `nineteen eighty` can,
the reading that the other text has is taken. Punctuation ends a number.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from text_to_num import Token, alpha2digit, find_numbers

from tutorlens.measure.words import Words

_STOP = ","
_ENDS_WITH_STOP = r"[.,;:!?…][^\p{L}\p{N}]*$"
_MINUS = "minus|negative|moins|menos|meno|min"
_SYMBOLS = {"plus": "+", "times": "×", "equals": "=", **dict.fromkeys(_MINUS.split("|"), "-")}
_PARTS = {"half": 2, "halves": 2, "quarter": 4, "quarters": 4}
# Symbols that are no words, and what is said for each after a number.
SPOKEN_SYMBOLS = {
    "%": {"percent"},
    r"\$": {"dollar", "dollars"},
    "€": {"euro", "euros"},
    "°": {"degree", "degrees"},
    "[0-9][-–][0-9]": {"minus", "to"},
}
_NOT_DIGITS = {*_SYMBOLS, *_PARTS, "point"}.union(*SPOKEN_SYMBOLS.values()) - {"to"}
_SCALES = {"hundred", "thousand", "million", "billion"}
_NUMBER = r"\d{1,15}(?:\.\d{1,15})?"
_LONGEST_PHRASE = 6
_PHRASES: dict[str, Callable[[re.Match[str]], str]] = {
    r"(?:(\d+) |oh )?point((?: oh| \d+)+)": lambda found: _without_last_zeros(
        f"{found[1] or 0}.{found[2].replace('oh', '0').replace(' ', '')}"
    ),
    rf"({_NUMBER}) (100|1000|1000000|1000000000)": lambda found: (
        f"{(Decimal(found[1]) * int(found[2])).normalize():f}"
    ),
    r"(1[1-9]|20) (?:(\d\d)|oh (\d))": lambda year: f"{year[1]}{year[2] or '0' + year[3]}",
    rf"(?:(\d+)|an?) (?:(\d+)(?:rd|th)s?|({'|'.join(_PARTS)}))": lambda found: (
        f"{found[1] or 1}/{found[2] or _PARTS[found[3]]}"
    ),
    r"(\d+) and an? half": lambda found: f"{found[1]}.5",
    r"(\d+) over (\d+)": lambda found: f"{found[1]}/{found[2]}",
}
_COMPILED = {re.compile(pattern): read for pattern, read in _PHRASES.items()}
_IN_PHRASE = re.compile(rf"\d.*|point|oh|an?|and|over|{'|'.join(_PARTS)}")


class Placed(NamedTuple):
    """A word or number, and the place of its first word in the text that it came from."""

    word: str
    place: int


@dataclass
class _Word(Token):  # type: ignore[misc]
    word: str

    def text(self) -> str:
        return self.word


def is_number_word(word: str, language: str) -> bool:
    """Whether a word may be part of a number or stand for a sign.

    >>> [is_number_word(word, "en") for word in ("twelve", "minus", "ball", "12")]
    [True, True, False, False]
    """
    if word in _NOT_DIGITS:
        return True
    return word.isalpha() and alpha2digit(word, language, 0) != word


def with_stops(words: Words) -> list[list[str]]:
    """Each text's words, with a comma after those that punctuation follows, for `in_digits`.

    >>> from tutorlens.measure.words import split_words
    >>> with_stops(split_words(pl.Series(["Twenty-one. Two"])))
    [['twenty', 'one,', 'two']]
    """
    sentences, starts = words.sentences(), words.starts
    ends = np.cumsum(pl.Series(words.words).list.len().to_numpy()[words.pieces], dtype=np.int64)
    is_stop = words.written.str.contains(_ENDS_WITH_STOP).to_numpy()[words.pieces]
    lasts = np.unique(ends[is_stop & (ends > 0)]) - 1
    texts = np.searchsorted(starts, lasts, "right") - 1
    for text, place in zip(texts.tolist(), (lasts - starts[texts]).tolist(), strict=True):
        sentences[text][place] += _STOP
    return sentences


def in_digits(
    texts: Sequence[Sequence[str]], language: str, silent: Set[str] = frozenset()
) -> list[list[Placed]]:
    """The words of texts that will be compared with each other, with their numbers in digits.

    If none of the texts has a digit, the words stay as they are. The `silent` words are left out
    after a number, because one of the texts has a symbol for them.

    >>> said, heard = in_digits([["minus", "nine", "point", "eight", "m"], ["-9.8", "m"]], "en")
    >>> said
    [Placed(word='-9.8', place=0), Placed(word='m', place=4)]
    >>> said, heard = in_digits([["zero", "point", "five,", "one"], ["0.5"]], "en")
    >>> [word for word, _ in said]
    ['0.5', '1']
    """
    bare = [[word.removesuffix(_STOP) for word in words] for words in texts]
    written = {word for words in bare for word in words}
    if not re.search("[0-9]", "".join(written)):
        return [list(map(Placed, words, range(len(words)), strict=True)) for words in bare]
    read = [
        [
            [Placed(word, start + at) for word, at in _numbers(words[start:end], written, language)]
            for start, end in pairwise([0, *_breaks(stopped, words, written, language), len(words)])
        ]
        for stopped, words in zip(texts, bare, strict=True)
    ]
    known = {word.lstrip("+-") for clauses in read for word, _ in chain(*clauses)}
    return [
        list(_signed(chain(*(_phrases(clause, known) for clause in clauses)), written, silent))
        for clauses in read
    ]


def _breaks(
    stopped: Sequence[str], words: Sequence[str], written: Set[str], language: str
) -> list[int]:
    """The places after punctuation, but for that in `one thousand, two hundred` beside 1200."""
    breaks = {at for at, word in enumerate(stopped[:-1], 1) if word.endswith(_STOP)}
    if grouping := {at for at in breaks if words[at - 1] in _SCALES}:
        for (word, start), (_, end) in pairwise(
            [*_numbers(words, written, language), Placed("", len(words))]
        ):
            if word in written:
                breaks -= grouping.intersection(range(start + 1, end))
    return sorted(breaks)


def _numbers(words: Sequence[str], written: Set[str], language: str) -> Iterator[Placed]:
    following = [*words[1:], ""]
    words = [
        "one" if word == "a" and after in _SCALES else word
        for word, after in zip(words, following, strict=False)
    ]
    done = 0
    for number in find_numbers([_Word(word) for word in words], language, 0):
        yield from map(Placed, words[done : number.start], range(done, number.start), strict=True)
        done, whole = number.end, _without_last_zeros(number.text.replace(",", "."))
        parts = [alpha2digit(word, language, 0) for word in words[number.start : done]]
        # "A twenty second pause" holds no 22nd if the other text has 20.
        cardinals = [part for part in parts if part.isdecimal()]
        if whole not in written and cardinals and set(cardinals) <= written:
            yield from map(Placed, parts, range(number.start, done), strict=True)
        else:
            yield Placed(whole, number.start)
    yield from map(Placed, words[done:], range(done, len(words)), strict=True)


def _without_last_zeros(number: str) -> str:
    return number.rstrip("0").rstrip(".") if "." in number else number


def _phrases(words: list[Placed], known: Set[str]) -> Iterator[Placed]:
    """Joins the longest runs of words that are another way to say one of the `known` numbers."""
    at = 0
    while at < len(words):
        run: list[str] = []
        size, joined = 1, words[at].word
        for word, _ in words[at : at + _LONGEST_PHRASE]:
            if not _IN_PHRASE.fullmatch(word):
                break
            run.append(word)
            for pattern, read in _COMPILED.items() if len(run) > 1 else ():
                if (found := pattern.fullmatch(" ".join(run))) and read(found) in known:
                    size, joined = len(run), read(found)
        yield Placed(joined, words[at].place)
        at += size


def _signed(words: Iterable[Placed], written: Set[str], silent: Set[str]) -> Iterator[Placed]:
    """A word for a sign becomes the symbol that the texts use, or else joins its number."""
    rest = list(words)[::-1]
    follows_number = False
    while rest:
        word, place = rest.pop()
        if follows_number and word in silent:
            continue
        sign, after = _SYMBOLS.get(word), rest[-1].word if rest else ""
        is_negative = sign == "-" and after[:1].isdecimal() and not follows_number
        if sign and after and (sign + after in written or (is_negative and sign not in written)):
            word = sign + rest.pop().word
        elif sign and sign in written:
            word = sign
        elif word == "2nd" and word not in written:
            # It is more often the unit, and `show` prints these words.
            word = "second"
        follows_number = word[-1].isdecimal()
        yield Placed(word, place)
