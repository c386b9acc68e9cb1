"""Questionnaires: their items, answer words and scales."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

import msgspec

from tutorlens.schema.names import fold


@dataclass(frozen=True)
class Scale:
    """A score: the mean or sum of some items after reverse coding, published as `column`.

    It is null with more than `blanks` items unanswered. Otherwise a sum is prorated.
    The column holds `score * multiplier + offset`.
    """

    column: str
    items: tuple[str, ...]
    description: str
    score: Literal["mean", "sum"] = "mean"
    blanks: int = 0
    multiplier: float = 1.0
    offset: float = 0.0

    @property
    def stretch(self) -> float:
        """What the mean answer is multiplied by, before the offset is added."""
        return self.multiplier * (len(self.items) if self.score == "sum" else 1)


@dataclass(frozen=True)
class Instrument:
    """A questionnaire. `items` maps each item's id, which no other has, to a short label.

    `blank_answers` are words or codes that mean no answer. `factor_items` are the items that
    factor analysis looks at, if not all.
    """

    name: str
    items: Mapping[str, str]
    low: int
    high: int
    answers: Mapping[str, int]
    scales: tuple[Scale, ...]
    reversed: frozenset[str] = frozenset()
    citation: str = ""
    blank_answers: frozenset[str] = frozenset()
    factor_items: tuple[str, ...] = ()

    def squashes(self, cells: Iterable[str]) -> bool:
        """Whether the cells come from a longer scale, as with `agree` beside `somewhat agree`."""
        if not AGREEMENT.items() <= self.answers.items():
            return False
        used = set(map(fold, cells))
        numbers = [number for word, number in AGREEMENT.items() if fold(word) in used]
        return len(numbers) > len(set(numbers))


BUILT_IN_INSTRUMENTS = msgspec.yaml.decode(
    files("tutorlens.schema").joinpath("instruments.yaml").read_bytes(), type=tuple[Instrument, ...]
)
ITSPOKE, REVU, SUS, DSTC2 = BUILT_IN_INSTRUMENTS
FREQUENCY, AGREEMENT = dict(ITSPOKE.answers), dict(REVU.answers)


def distinct_scales(instrument: Instrument) -> list[Scale]:
    """One of each set of scales that differ only in their unit, as the two of SUS do."""
    return list({(frozenset(s.items), s.blanks): s for s in instrument.scales}.values())
