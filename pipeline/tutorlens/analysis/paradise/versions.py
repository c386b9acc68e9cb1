"""PARADISE's purpose: system versions compared by a model's estimates."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from tutorlens.analysis.paradise.model import Model
from tutorlens.analysis.paradise.results import Comparison, Difference, Grouping, Version
from tutorlens.analysis.paradise.study_rows import StudyRows
from tutorlens.analysis.unassigned import NO_CONDITION
from tutorlens.stats.estimate import Estimate, estimate
from tutorlens.stats.stepwise import Floats, Integers

# With more versions than this, each is compared with the largest and not with every other.
_MOST_PAIRED = 8


@dataclass(frozen=True)
class _Mean:
    """A mean estimate, the multiples of the model's weights that give it, and each cluster's share
    in its sampling error."""

    value: float
    multiples: Floats
    errors: "pd.Series[float]"
    clusters: int

    def less(self, other: "_Mean") -> "_Mean":
        errors = self.errors.sub(other.errors, fill_value=0)
        clusters = min(self.clusters, other.clusters)
        return _Mean(self.value - other.value, self.multiples - other.multiples, errors, clusters)

    def estimate(self, model: Model) -> Estimate:
        """The variance adds the sampling of the version's clusters to that of the weights."""
        if model.covariance is None:
            return Estimate(self.value)
        of_weights = self.multiples @ np.array(model.covariance) @ self.multiples
        variance = float(of_weights + (self.errors**2).sum())
        return estimate(self.value, variance, min(model.df, self.clusters - 1))


def compare_versions(data: StudyRows, model: Model) -> Iterator[Comparison]:
    """By corpus, and by condition where that is something else. It takes a selected predictor."""
    if all(term.forced for term in model.terms):
        return
    table = data.assigned
    groupings: list[Grouping] = ["corpus"]
    if (table["condition"] != table["corpus"]).any():
        groupings.append("condition")
    for grouping in groupings:
        groups = {str(k): np.asarray(v) for k, v in table.groupby(grouping).indices.items()}
        groups.pop(NO_CONDITION, None)
        if len(groups) > 1:
            yield _comparison(data, model, grouping, groups)


def _comparison(
    data: StudyRows, model: Model, grouping: Grouping, groups: dict[str, Integers]
) -> Comparison:
    observations = data.observations
    x = model.matrix(observations.values, len(data.table))
    # A version should not win because its students knew more to begin with.
    for column, term in enumerate(model.terms):
        if term.forced:
            x[:, column] = term.mean
    known = observations.allowed & ~np.isnan(x).any(axis=1)
    versions, means = [], {}
    for name, everyone in groups.items():
        rows = everyone[known[everyone]]
        measured = observations.values[model.target][everyone[observations.allowed[everyone]]]
        observed = None if np.isnan(measured).all() else float(np.nanmean(measured))
        mean = performance = None
        if len(rows):
            means[name] = _mean(model, x[rows], observations.clusters[rows])
            mean = means[name].estimate(model)
            performance = (mean.value - model.target_mean) / model.target_sd
        outside, lacking = int(model.outside_range(x[rows]).sum()), len(everyone) - len(rows)
        versions.append(Version(name, len(rows), outside, lacking, mean, performance, observed))
    versions.sort(key=lambda v: (-v.estimate.value if v.estimate else np.inf, v.name))
    differences = (
        Difference(first, second, means[first].less(means[second]).estimate(model))
        for first, second in _pairs([version for version in versions if version.n])
    )
    return Comparison(grouping, tuple(versions), tuple(differences))


def _mean(model: Model, x: Floats, clusters: Integers) -> _Mean:
    estimates = model.apply(x)
    errors = pd.Series((estimates - estimates.mean()) / len(x)).groupby(clusters).sum()
    count = len(errors)
    multiples = np.concatenate([[1], model.from_means(x).mean(axis=0)])
    unbiased = errors * np.sqrt(count / max(count - 1, 1))
    return _Mean(float(estimates.mean()), multiples, unbiased, count)


def _pairs(versions: list[Version]) -> list[tuple[str, str]]:
    if len(versions) <= _MOST_PAIRED:
        return list(combinations([version.name for version in versions], 2))
    largest = max(versions, key=lambda version: version.n).name
    return [(version.name, largest) for version in versions if version.name != largest]
