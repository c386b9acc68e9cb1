"""Answers to each item, each scale's reliability, and items that seem to point the wrong way."""

from collections.abc import Iterator, Sequence
from math import nan

import numpy as np

from tutorlens.analysis.questionnaire.forms import Forms, count_distinct
from tutorlens.analysis.questionnaire.results import ItemAnswers, Note, ScaleResult
from tutorlens.schema.instruments import Instrument, Scale
from tutorlens.stats.comparisons import standard_deviation
from tutorlens.stats.reliability import contrary_items, cronbach

_MOST_ANSWERS_COUNTED = 101


def distinct_scales(instrument: Instrument) -> list[Scale]:
    """One of each set of scales that differ only in their unit, as the two of SUS do."""
    return list({(frozenset(s.items), s.blanks): s for s in instrument.scales}.values())


def count_answers(forms: Forms) -> Iterator[ItemAnswers]:
    """An answer between two points counts for the nearer, and a wider range than 0-100 for none."""
    instrument = forms.instrument
    points = range(instrument.low, instrument.high + 1)
    for (item, label), column in zip(instrument.items.items(), forms.given.T, strict=True):
        given = column[~np.isnan(column)]
        if not len(given):
            continue
        counts = {}
        if len(points) <= _MOST_ANSWERS_COUNTED:
            tally = np.bincount(np.rint(given).astype(int) - points[0], minlength=len(points))
            counts = dict(zip(map(str, points), tally.tolist(), strict=True))
        blank = len(column) - len(given)
        yield ItemAnswers(item, label, item in instrument.reversed, counts, blank, given.mean())


def describe_scale(
    forms: Forms,
    name: str,
    items: Sequence[str],
    factor: int | None = None,
    flipped: Sequence[str] = (),
) -> ScaleResult:
    answers = forms.scored(items, flipped)
    complete = ~np.isnan(answers).any(axis=1)
    answers = answers[complete]
    scores = answers.mean(axis=1)
    found = cronbach(answers, count_distinct(forms.respondents[complete]))
    return ScaleResult(
        name=name,
        factor=factor,
        items=tuple(items),
        flipped=tuple(flipped),
        n=len(scores),
        mean=scores.mean() if len(scores) else nan,
        sd=standard_deviation(scores),
        alpha=found.alpha,
        alpha_low=found.low,
        alpha_high=found.high,
        item_total=dict(zip(items, found.item_total.tolist(), strict=True)),
        alpha_without=dict(zip(items, found.alpha_without.tolist(), strict=True)),
    )


def missing_alphas(forms: Forms, scales: Sequence[ScaleResult]) -> Iterator[Note]:
    for scale in scales:
        if len(scale.items) == 1 or not np.isnan(scale.alpha or 0):
            continue
        if unanswered := [item for item in scale.items if not forms.is_answered(item)]:
            reason = f"nobody answered {listed(unanswered)}"
        elif scale.n < 3:
            reason = f"it needs 3 complete forms and there are {scale.n}"
        else:
            reason = "every form has the same total"
        yield Note("declined", f"{scale.name} has no alpha: {reason}.")


def polarity_warnings(
    forms: Forms, declared: Sequence[ScaleResult], found: Sequence[ScaleResult]
) -> Iterator[Note]:
    """One warning for each item that runs against a declared scale or against its own factor."""
    negative = forms.instrument.reversed
    evidence: dict[str, str] = {}
    for scale in sorted(declared, key=lambda scale: len(scale.items)):
        if len(scale.items) > 1:
            anchor = next((at for at, item in enumerate(scale.items) if item not in negative), 0)
            for at, r in contrary_items(forms.scored(scale.items), anchor).items():
                evidence.setdefault(scale.items[at], f"the rest of {scale.name} (r = {r:.2f})")
    # A found scale can split evenly too, and must not then blame the other half.
    for scale in found:
        if not evidence.keys() & set(scale.items):
            evidence |= dict.fromkeys(scale.flipped, f"the rest of {scale.name}")
    for item, against in evidence.items():
        advice = (
            "It is declared reversed: undo that if it is worded positively or came reverse-coded"
            if item in negative
            else "If it is worded negatively, declare it reversed"
        )
        text = f"Item {item} runs against {against}. {advice}. No declared scale flips it unasked."
        yield Note("warning", text, (item,))


def listed(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
