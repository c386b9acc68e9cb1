"""Questionnaires: their items, answer words and scales."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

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
    multiplier: float = 1
    offset: float = 0


@dataclass(frozen=True)
class Instrument:
    """`items` maps each item's id, which no other instrument has, to a short label.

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
        """Both `agree` and `somewhat agree` show a longer scale than the usual words stand for."""
        if not AGREEMENT.items() <= self.answers.items():
            return False
        used = set(map(fold, cells))
        numbers = [number for word, number in AGREEMENT.items() if fold(word) in used]
        return len(numbers) > len(set(numbers))


FREQUENCY = {"almost never": 1, "rarely": 2, "sometimes": 3, "often": 4, "almost always": 5}
AGREEMENT = {
    "strongly disagree": 1, "completely disagree": 1, "fully disagree": 1, "totally disagree": 1,
    "disagree": 2, "somewhat disagree": 2,
    "neutral": 3, "neither agree nor disagree": 3, "neither disagree nor agree": 3, "undecided": 3,
    "agree": 4, "somewhat agree": 4,
    "strongly agree": 5, "completely agree": 5, "fully agree": 5, "totally agree": 5,
}  # fmt: skip


def _ids(prefix: str, *numbers: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in numbers)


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
    answers=FREQUENCY,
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

_REVU_ITEMS = {
    # The dialogue with the tutor
    "t1": "Steered the talk", "t2": "Slow replies", "t3": "Felt understood",
    "t4": "Surprising behaviour", "t5": "Gaps in explanations", "t6": "Got muddled",
    "t7": "Liked the exchange", "t8": "Hindered learning", "t9": "Unclear demands",
    "t10": "Entertaining", "t11": "Comprehensible speech", "t12": "Went in circles",
    "t13": "Mental effort", "t14": "Rigid", "t15": "On a par with a person",
    "t16": "Ignored wishes", "t17": "Self-assured", "t18": "Never lost for words",
    "t19": "Slips were fixable", "t20": "Exasperating", "t21": "Lucid explanations",
    "t22": "Effortless interaction", "t23": "Stilted language", "t24": "Phrasing soon learned",
    "t25": "At ease", "t26": "Obscure meaning", "t27": "Of no use", "t28": "Grating",
    "t29": "Aware of the options", "t30": "Dull", "t31": "Time well spent",
    "t32": "Made learning simple", "t33": "Prompt replies", "t34": "Worth having",
    "t35": "Fast insight",
    # The system as a whole
    "o1": "Content on the whole", "o2": "Like personal tuition", "o3": "Favours another method",
    "o4": "Would return for this subject", "o5": "Would use for other subjects",
    # The slides
    "sl1": "Simple paging", "sl2": "Slow pages", "sl3": "Comprehensible text",
    "sl4": "Badly worded text", "sl5": "Wanted paging help", "sl6": "Engaging text",
    "sl7": "Erratic buttons", "sl8": "Irksome pages", "sl9": "Text too elementary",
    "sl10": "Favours a book",
    # The exercises
    "e1": "Workspace hard to pick up", "e2": "Entertaining tasks", "e3": "Enough briefing",
    "e4": "Tasks fit the ideas", "e5": "Unclear tasks", "e6": "Awkward wiring",
    "e7": "Irksome building", "e8": "Sure of each step", "e9": "Prompt workspace",
    "e10": "Grasped each task's purpose", "e11": "Simple meter", "e12": "Too many tasks",
    "e13": "Favours real equipment",
}  # fmt: skip
_REVU_NL = _ids("t", *range(1, 36))
REVU = Instrument(
    "revu",
    _REVU_ITEMS,
    low=1,
    high=5,
    answers=AGREEMENT,
    scales=(
        Scale(
            "revu_transparency",
            _ids("t", 3, 9, 13, 14, 15, 16, 18, 19, 22, 24, 29),
            "REVU Transparency: ease of talking with the tutor",
        ),
        Scale("revu_acceptability", _ids("t", 31, 32, 34), "REVU Acceptability: use for learning"),
        Scale("revu_affect", _ids("t", 7, 10, 28, 30), "REVU Affect: liking for the tutor"),
        Scale("revu_overall", _ids("o", 1, 2, 3, 4, 5), "REVU Overall: the system as a whole"),
        Scale("revu_nl", _REVU_NL, "Mean of all 35 REVU items about the dialogue"),
    ),
    # The paper gives no polarity key. This one is model-labelled, from the items' wording.
    reversed=frozenset(
        _ids("t", 2, 4, 5, 6, 8, 9, 12, 13, 14, 16, 20, 23, 26, 27, 28, 30)
        + _ids("o", 3)
        + _ids("sl", 2, 4, 5, 7, 8, 9, 10)
        + _ids("e", 1, 5, 6, 7, 12, 13)
    ),
    citation="Dzikovska, Moore, Steinhauser and Campbell, SIGDIAL 2011",
    factor_items=_REVU_NL,
)

_SUS_ITEMS = {
    "sus1": "Would use often", "sus2": "Overcomplicated", "sus3": "Simple to operate",
    "sus4": "Needs an expert", "sus5": "Parts fit together", "sus6": "Inconsistent",
    "sus7": "Quick to pick up", "sus8": "Unwieldy", "sus9": "Self-assured in use",
    "sus10": "Much to learn first",
}  # fmt: skip
SUS = Instrument(
    "sus",
    _SUS_ITEMS,
    low=1,
    high=5,
    answers=AGREEMENT,
    scales=(
        Scale("sus_mean", tuple(_SUS_ITEMS), "Mean of the ten System Usability Scale items"),
        Scale(
            "sus_score",
            tuple(_SUS_ITEMS),
            "System Usability Scale score, from 0 to 100",
            multiplier=25,
            offset=-25,
        ),
    ),
    reversed=frozenset(_ids("sus", 2, 4, 6, 8, 10)),
    citation="Brooke, Usability Evaluation in Industry, 1996",
)
BUILT_IN_INSTRUMENTS: tuple[Instrument, ...] = (ITSPOKE, REVU, SUS, DSTC2)
