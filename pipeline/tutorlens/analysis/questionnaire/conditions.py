"""Conditions compared: Table 2 of the 2011 paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import copysign, isnan, nan, sqrt
from typing import TypeVar

import numpy as np

from tutorlens.analysis.questionnaire.results import ConditionResults, Note
from tutorlens.analysis.questionnaire.samples import (
    Groups,
    Sample,
    count_paired,
    dependence,
    difference,
    sample_mean,
)
from tutorlens.analysis.questionnaire.scales import listed
from tutorlens.schema.questionnaire_tables import (
    Comparison,
    ConditionMean,
    Correlation,
    Learning,
    OmnibusTest,
)
from tutorlens.stats import comparisons as stats
from tutorlens.stats.distributions import Estimate, FTest, holm

# Beyond this, every pair is too many to read, and each condition meets the reference alone.
MOST_CONDITIONS_PAIRED_OFF = 6
MOST_CONDITIONS = 500
_MOST_IN_A_CLUSTER = 2 / 3

_Tested = TypeVar("_Tested", Learning, Comparison, OmnibusTest, Correlation)


def with_holm(rows: Sequence[_Tested]) -> tuple[_Tested, ...]:
    adjusted = holm(np.array([row.p for row in rows], dtype=float))
    return tuple(replace(row, p_holm=float(p)) for row, p in zip(rows, adjusted, strict=True))


def compare_conditions(
    groups: Groups,
    outcomes: Sequence[tuple[str, str | None]],
    order: Sequence[str],
    reference: str | None = None,
) -> ConditionResults:
    """Each outcome comes with the column that it is adjusted for, or None.

    A difference is the earlier condition in `order` less the later, or either less the reference.
    A group that is not in `order` is only described.
    """
    means: list[ConditionMean] = []
    comparisons: list[Comparison] = []
    omnibus: list[OmnibusTest] = []
    alone: dict[str, None] = {}
    for outcome, covariate in outcomes:
        samples = groups.samples(outcome, covariate)
        if covariate is None:
            means.extend(_means(outcome, samples, groups))
        samples = {name: samples[name] for name in order if name in samples}
        testable = {name: sample for name, sample in samples.items() if len(sample) > 1}
        if len(samples) > 1:
            alone |= dict.fromkeys(sorted(samples.keys() - testable.keys()))
        rows = [
            _compare(outcome, covariate, first, second, testable)
            for first, second in _pairs(testable, reference)
        ]
        comparisons.extend(rows)
        if len(testable) > 2:
            omnibus.append(_omnibus(list(testable.values()), rows))
    notes = [*_untested(comparisons), *_lopsided(groups)]
    if alone:
        text = f"Not compared where only one student has a value: {listed(list(alone))}."
        notes.append(Note("declined", text))
    return ConditionResults(
        means=tuple(means),
        comparisons=with_holm(comparisons),
        omnibus=with_holm(omnibus),
        notes=tuple(notes),
    )


def _means(outcome: str, samples: Mapping[str, Sample], groups: Groups) -> Iterator[ConditionMean]:
    for name, sample in samples.items():
        mean = sample_mean(sample)[0]
        missing = len(groups.rows[name]) - len(sample)
        sd = stats.standard_deviation(sample.y)
        yield ConditionMean(outcome, name, len(sample), missing, mean.value, sd, *mean.interval)


def _pairs(samples: Mapping[str, Sample], reference: str | None) -> list[tuple[str, str]]:
    names = sorted(samples, key=lambda name: name == reference)
    if len(names) <= MOST_CONDITIONS_PAIRED_OFF:
        return list(combinations(names, 2))
    against = max(names, key=lambda name: (name == reference, len(samples[name])))
    return [(name, against) for name in names if name != against]


def _compare(
    outcome: str, covariate: str | None, name: str, against: str, samples: Mapping[str, Sample]
) -> Comparison:
    first, second = samples[name], samples[against]
    estimate, test = difference(first, second)
    deviation = stats.pooled_deviation(first.y, second.y)
    d = stats.effect_size(estimate, deviation, len(first) + len(second) - 2)
    if covariate is None:
        student, welch = stats.student_t(first.y, second.y), stats.welch_t(first.y, second.y)
    else:
        ancova = _anova([first, second])
        student = Estimate(copysign(sqrt(ancova.f), estimate.value), 1, ancova.df_within)
        welch = Estimate()
    return Comparison(
        outcome, covariate, name, against,
        len(first), len(second), count_paired(first, second),
        "none" if isnan(estimate.p) else test,
        estimate.value, *estimate.interval, estimate.t, estimate.df, estimate.p,
        d.value, *d.interval,
        student.t, student.df, student.p,
        welch.t, welch.df, welch.p,
    )  # fmt: skip


def _anova(samples: Sequence[Sample]) -> FTest:
    covariates = [sample.x for sample in samples if sample.x is not None]
    return stats.anova([sample.y for sample in samples], covariates or None)


def _omnibus(samples: Sequence[Sample], pairs: Sequence[Comparison]) -> OmnibusTest:
    classic = _anova(samples)
    adjusted_for = pairs[0].adjusted_for
    welch = FTest() if adjusted_for else stats.welch_anova([sample.y for sample in samples])
    tested = [pair.p or 0 for pair in pairs if pair.test != "none"]
    use_welch = not isnan(welch.f) and dependence(*samples) is None
    by_pairs = min(min(tested) * len(tested), 1) if tested else nan
    explained = classic.f * classic.df_between
    return OmnibusTest(
        outcome=pairs[0].outcome,
        adjusted_for=adjusted_for,
        conditions=len(samples),
        n=sum(map(len, samples)),
        test="welch" if use_welch else "pairs" if tested else "none",
        p=welch.p if use_welch else by_pairs,
        f=classic.f,
        df_between=classic.df_between,
        df_within=classic.df_within,
        f_p=classic.p,
        eta_squared=explained / (explained + classic.df_within),
        welch_f=welch.f,
        welch_df_within=welch.df_within,
    )


def _lopsided(groups: Groups) -> Iterator[Note]:
    sizes = {name: np.bincount(groups.clusters[rows]) for name, rows in groups.rows.items()}
    if names := [
        n for n, size in sizes.items() if _MOST_IN_A_CLUSTER < size.max() / size.sum() < 1
    ]:
        text = f"One cluster holds most of {listed(names)}, so p values there may be too small."
        yield Note("warning", text)


def _untested(comparisons: Sequence[Comparison]) -> Iterator[Note]:
    clustered: dict[str, None] = {}
    constant: dict[str, None] = {}
    for row in comparisons:
        if row.test == "none" and (isnan(row.student_t or 0) or row.n_paired == row.n):
            constant[row.outcome] = None
        elif row.test == "none":
            clustered[f"{row.condition} against {row.against}"] = None
    if clustered:
        yield Note(
            "declined",
            f"No test of {listed(list(clustered), 3)}: a condition that is a single cluster "
            "cannot be told from that cluster. Each needs at least two.",
        )
    if constant:
        text = (
            f"Some tests of {listed(list(constant))} are declined: there is too little variation."
        )
        yield Note("declined", text)
