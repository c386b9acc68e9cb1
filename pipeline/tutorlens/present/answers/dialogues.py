"""The answer on what each condition changed in the dialogues."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from tutorlens.analysis.questionnaire.left_out import is_clear
from tutorlens.analysis.questionnaire.results import ConditionResults
from tutorlens.present.answers.effects import confounding
from tutorlens.present.answers.lists import MOST_FACTS
from tutorlens.present.blocks import Answer, Name, Row, Value
from tutorlens.present.facts import Facts
from tutorlens.present.parts.effects import in_families
from tutorlens.schema.effect_tables import Comparison
from tutorlens.wording import counted, in_words, percent, sentence_case

_QUESTION = "What changed in the dialogues?"


class _Change(NamedTuple):
    """A clear difference, with its two means as they are shown."""

    title: str
    against: str
    condition: str
    before: str
    after: str


def answers(facts: Facts, results: ConditionResults) -> Iterator[Answer]:
    """An answer if at least two conditions have dialogues."""
    tested = [row for row in in_families(results, "parameter") if row.p_holm is not None]
    clear = _largest_of_each(tested)
    measured, estimated = [_measured(facts, row) for row in clear], list(_estimated(facts))
    if not (changes := [*measured[:1], *estimated, *measured[1:]]):
        if tested and facts.has_conditions:
            details = [f"From {counted(len(tested), 'comparison')} of dialogue parameters."]
            yield Answer(_QUESTION, "No clear difference between conditions", details, "dialogues")
        return
    first, one_pair = changes[0], len({(c.condition, c.against) for c in changes}) == 1
    figures: list[Row] = [
        {
            "name": Name(c.title, "" if one_pair else f"{c.against} → {c.condition}"),
            "change": Value(f"{c.before} → {c.after}"),
        }
        for c in changes[:MOST_FACTS]
    ]
    headline = sentence_case(
        f"{first.title}: {first.before} in {first.against}, {first.after} in {first.condition}"
    )
    shown = f"; these are {MOST_FACTS} of the largest" * (len(changes) > MOST_FACTS)
    details = [f"Clear differences in {counted(len(changes), 'parameter')}{shown}."]
    # What confounds a pair's parameters confounds its estimated labels too.
    pairs = {(c.condition, c.against) for c in estimated}
    alike = [row for row in tested if (row.condition, row.against) in pairs]
    details += confounding(results, clear + alike)
    legend = f"Means, {first.against} → {first.condition}" if one_pair else "Means"
    anchor = "dialogues" if measured else "labels"
    yield Answer(_QUESTION, headline, details, anchor, None, figures, legend)


def _largest_of_each(tested: Sequence[Comparison]) -> list[Comparison]:
    """Each parameter's largest clear difference, from the largest down."""
    largest: dict[str, Comparison] = {}
    for row in sorted(tested, key=lambda row: -abs(row.cohen_d or 0)):
        if is_clear(row.p_holm):
            largest.setdefault(row.outcome, row)
    return list(largest.values())


def _measured(facts: Facts, row: Comparison) -> _Change:
    before, after = (facts.names.value(row.outcome, m) for m in (row.against_mean, row.mean))
    return _Change(facts.names.title(row.outcome), row.against, row.condition, before, after)


def _estimated(facts: Facts) -> Iterator[_Change]:
    """Each label set's largest clear difference in corrected rates."""
    if not facts.snapshot.has_table("label_differences"):
        return
    rates = facts.snapshot.scan("label_rates").select("label_set", "label", "condition", "percent")
    shares = {row[:3]: percent(row[3]) for row in rates.collect().iter_rows()}
    # Two labels' differences mirror each other, but for rounding error.
    by_size = facts.snapshot.scan("label_differences").sort(
        -pl.col("difference").abs().round(6), maintain_order=True, nulls_last=True
    )
    shown = set()
    for row in by_size.collect().iter_rows(named=True):
        label_set, label, pair = row["label_set"], row["label"], (row["against"], row["condition"])
        if is_clear(row["p_holm"]) and label_set not in shown:
            shown.add(label_set)
            before, after = (shares[label_set, label, condition] for condition in pair)
            yield _Change(f"estimated {in_words(label)} turns", *pair, before, after)
