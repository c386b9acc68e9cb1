"""Questionnaires: their items, answer words and scales."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Scale:
    """A score: the mean or sum of some items after reverse coding, published as `column`.

    It is null with more than `blanks` items unanswered. Otherwise a sum is prorated.
    """

    column: str
    items: tuple[str, ...]
    description: str
    score: Literal["mean", "sum"] = "mean"
    blanks: int = 0


@dataclass(frozen=True)
class Instrument:
    """`items` maps each item's id, which no other instrument has, to a short label."""

    name: str
    items: Mapping[str, str]
    low: int
    high: int
    answers: Mapping[str, int]
    scales: tuple[Scale, ...]
    reversed: frozenset[str] = frozenset()
    citation: str = ""


_ITSPOKE_ITEMS = {
    "task_ease": "Ease of learning",
    "tts_performance": "Tutor easy to follow",
    "user_expertise": "Knew the options",
    "expected_behavior": "Behaved as expected",
    "future_use": "Would keep using it",
}
ITSPOKE = Instrument(
    "itspoke",
    _ITSPOKE_ITEMS,
    low=1,
    high=5,
    answers={"almost never": 1, "rarely": 2, "sometimes": 3, "often": 4, "almost always": 5},
    scales=(Scale("satisfaction", tuple(_ITSPOKE_ITEMS), "Sum of the five ITSPOKE items", "sum"),),
    citation="Forbes-Riley and Litman, HLT-NAACL 2006",
)
DSTC2 = Instrument(
    "dstc2",
    {"understood": "Felt understood"},
    low=1,
    high=5,
    answers={
        "strongly disagree": 1,
        "slightly disagree": 2,
        "slightly agree": 3,
        "agree": 4,
        "strongly agree": 5,
    },
    scales=(Scale("dstc2_understood", ("understood",), "The DSTC2 caller's rating"),),
    citation="Henderson, Thomson and Williams, SIGDIAL 2014",
)
BUILT_IN_INSTRUMENTS: tuple[Instrument, ...] = (ITSPOKE, DSTC2)
