"""Correlations within each condition: Tables 3 and 4 of the 2011 paper."""

from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np

from tutorlens.analysis.questionnaire.conditions import with_holm
from tutorlens.analysis.questionnaire.results import Note
from tutorlens.analysis.questionnaire.samples import Groups, correlation, dependence
from tutorlens.analysis.questionnaire.scales import listed
from tutorlens.analysis.unassigned import NO_CONDITION
from tutorlens.schema.questionnaire_tables import Correlation
from tutorlens.stats.comparisons import fisher_interval, p_correlations_differ


def correlate(groups: Groups, measure: str, outcomes: Sequence[str]) -> tuple[Correlation, ...]:
    return with_holm([row for outcome in outcomes for row in _rows(groups, measure, outcome)])


def untested(correlations: Sequence[Correlation]) -> Iterator[Note]:
    if places := list(dict.fromkeys(row.condition for row in correlations if row.test == "none")):
        reason = "they need 3 students, and values that vary in more than one cluster"
        yield Note("declined", f"Some correlations in {listed(places)} are not tested: {reason}.")


def _rows(groups: Groups, measure: str, outcome: str) -> Iterator[Correlation]:
    samples = groups.samples(outcome, measure)
    tests = {name: correlation(s, s.x) for name, s in samples.items() if s.x is not None}
    differ = None
    compared = {name: sample for name, sample in samples.items() if name != NO_CONDITION}
    if compared and dependence(*compared.values()) is None:
        differ = p_correlations_differ([(tests[n][0].value, len(s)) for n, s in compared.items()])
    for name, (plain, robust) in tests.items():
        n, chosen = len(samples[name]), robust or plain
        low, high = np.clip(robust.interval, -1, 1) if robust else fisher_interval(plain.value, n)
        yield Correlation(
            measure=measure,
            outcome=outcome,
            condition=name,
            n=n,
            r=plain.value,
            low=low,
            high=high,
            test="none" if isnan(chosen.p) else "clustered" if robust else "pearson",
            p=chosen.p,
            pearson_p=plain.p,
            p_conditions_differ=differ if name in compared else None,
        )
