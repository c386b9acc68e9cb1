"""One condition's values, and the tests that suit how its students are related."""

from dataclasses import dataclass
from functools import cached_property
from math import isnan

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tutorlens.schema.questionnaire_tables import Test
from tutorlens.stats.clustered import clustered_coefficient
from tutorlens.stats.comparisons import mean_of, pearson, welch_t
from tutorlens.stats.distributions import Codes, Estimate, Floats


@dataclass(frozen=True)
class Sample:
    """The rows that have an outcome `y` and, if one is in play, a second measure `x`."""

    y: Floats
    x: Floats | None
    students: Codes
    clusters: Codes

    def __len__(self) -> int:
        return len(self.y)


@dataclass(frozen=True)
class Groups:
    """Rows to analyse, by condition. A student has several rows if they were in several corpora."""

    frame: pd.DataFrame
    rows: dict[str, NDArray[np.intp]]
    students: Codes
    clusters: Codes

    @cached_property
    def everyone(self) -> "Groups":
        return Groups(self.frame, {"": np.arange(len(self.frame))}, self.students, self.clusters)

    def samples(self, outcome: str, measure: str | None = None) -> dict[str, Sample]:
        """A sample for each condition that has any such rows."""
        y = self.frame[outcome].to_numpy(float, na_value=np.nan)
        x = None if measure is None else self.frame[measure].to_numpy(float, na_value=np.nan)
        known = ~np.isnan(y if x is None else x + y)
        chosen = {name: rows[known[rows]] for name, rows in self.rows.items()}
        return {
            name: Sample(y[at], None if x is None else x[at], self.students[at], self.clusters[at])
            for name, at in chosen.items()
            if len(at)
        }


def dependence(*samples: Sample) -> Codes | None:
    """What the rows are clustered by, or None if they are independent.

    A cluster that holds every row tells none apart, which leaves only repeated students.
    """
    clusters = np.concatenate([sample.clusters for sample in samples])
    if 1 < np.count_nonzero(np.bincount(clusters)) < len(clusters):
        return clusters
    students = np.concatenate([sample.students for sample in samples])
    return students if np.bincount(students).max() > 1 else None


def sample_mean(sample: Sample) -> tuple[Estimate, bool]:
    """The mean, and whether its error is cluster-robust."""
    clusters = dependence(sample)
    if clusters is None:
        return mean_of(sample.y), False
    robust = clustered_coefficient(sample.y, np.empty((len(sample), 0)), clusters)
    return Estimate(float(sample.y.mean()), robust.se, robust.df), True


def count_paired(first: Sample, second: Sample) -> int:
    return len(_in_both(first, second))


def difference(first: Sample, second: Sample) -> tuple[Estimate, Test]:
    """First less second, holding `x` constant if there is one."""
    clusters = dependence(first, second)
    if first.x is None and clusters is None:
        return welch_t(first.y, second.y), "welch"
    both = _in_both(first, second)
    if first.x is None and 2 * len(both) >= len(np.union1d(first.students, second.students)):
        estimate, clustered = sample_mean(_differences(first, second, both))
        return estimate, "paired_clustered" if clustered else "paired"
    y = np.concatenate([first.y, second.y])
    predictors = np.repeat([1.0, 0], [len(first), len(second)])
    if first.x is not None and second.x is not None:
        predictors = np.column_stack([np.concatenate([first.x, second.x]), predictors])
    if clusters is None:
        return clustered_coefficient(y, predictors, np.arange(len(y))), "robust"
    return clustered_coefficient(y, predictors, clusters), "clustered"


def correlation(sample: Sample, x: Floats) -> tuple[Estimate, Estimate | None]:
    """Pearson's test, and if the rows are clustered the robust test of the standardised slope."""
    plain, clusters = pearson(x, sample.y), dependence(sample)
    if clusters is None or isnan(plain.value):
        return plain, None
    robust = clustered_coefficient(sample.y / sample.y.std(), x / x.std(), clusters)
    return plain, Estimate(plain.value, robust.se, robust.df)


def _in_both(first: Sample, second: Sample) -> Codes:
    return np.unique(first.students[np.isin(first.students, second.students)])


def _differences(first: Sample, second: Sample, students: Codes) -> Sample:
    """One row for each student: their mean in the first condition less that in the second."""

    def means(sample: Sample) -> Floats:
        sums, counts = np.bincount(sample.students, sample.y), np.bincount(sample.students)
        return np.asarray(sums[students] / counts[students], dtype=float)

    clusters = np.zeros(first.students.max() + 1, dtype=np.intp)
    clusters[first.students] = first.clusters
    return Sample(means(first) - means(second), None, students, clusters[students])
