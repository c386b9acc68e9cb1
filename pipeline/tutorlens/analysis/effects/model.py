"""The linear model in which a condition's effect is a coefficient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from tutorlens.analysis.design import Covariate, matrix
from tutorlens.analysis.samples import Sample
from tutorlens.schema.effect_tables import Family
from tutorlens.stats.distributions import Floats
from tutorlens.stats.estimate import Estimate
from tutorlens.stats.linear import LinearFit, LinearModel
from tutorlens.stats.mixed import MixedModel

# Beyond this, every pair is too many to read, and each condition meets the reference alone.
MOST_PAIRED_OFF = 6
# Beyond this, each pair has a model of its own, which keeps the time in step with the conditions.
MOST_IN_ONE_MODEL = 20

Pair = tuple[str, str]


@dataclass(frozen=True)
class Question:
    """An outcome to compare conditions on, and how."""

    outcome: str
    family: Family
    covariates: tuple[Covariate, ...] = ()
    mixed: bool = False
    occasion: str | None = None

    def holds(self, name: str) -> bool:
        """Whether a covariate of this name is held constant."""
        return any(found.name == name for found in self.covariates)


class ConditionModel:
    """The outcome on condition and covariates, for a sample from each condition.

    With a `moderator`, each condition has its own weights for that covariate's columns.
    """

    def __init__(
        self, samples: Mapping[str, Sample], question: Question, moderator: Covariate | None = None
    ) -> None:
        self.samples, self.question = samples, question
        self.sample = Sample.of(*samples.values())
        rows = self.sample.rows
        arms = np.repeat(np.eye(len(samples)), [len(one) for one in samples.values()], axis=0)
        moderating = moderator.columns(rows) if moderator else np.empty((len(rows), 0))
        others = matrix(question.covariates, rows)
        self.is_adjusted = bool(others.shape[1] or moderator)
        x = np.hstack([arms, *(arms * column[:, None] for column in moderating.T), others])
        self.fit = LinearModel(x, self.sample.dependence).fit(self.sample.y)

    @property
    def adjusted_for(self) -> str | None:
        """The covariates' names. The occasion is always held constant, and is not listed."""
        names = [found.name for found in self.question.covariates if found.name != "occasion"]
        return ", ".join(names) or None

    def multiples(self, pair: Pair, at: Sequence[float] = (1,)) -> Floats:
        """The contrast of two conditions. `at` is 1 and then the moderator's columns."""
        names, multiples = list(self.samples), np.zeros(len(self.fit.weights))
        arms = np.array([(name == pair[0]) - (name == pair[1]) for name in names])
        multiples[1 : 1 + len(names) * len(at)] = np.outer(at, arms).ravel()
        return multiples

    def can_estimate(self, pair: Pair) -> bool:
        model = self.fit.model
        return model.residual_df > 0 and model.direction(self.multiples(pair)) is not None

    def estimate(self, multiples: Floats) -> Estimate:
        """By CR2, or by the mixed model if one is asked for."""
        robust = self.fit.contrast(multiples)
        if self.mixed is None or not robust.se:
            return robust
        return self.mixed.contrast(multiples)

    @cached_property
    def mixed(self) -> MixedModel | None:
        sample = self.sample
        if not self.question.mixed or sample.dependence is None or not self.fit.residuals.any():
            return None
        try:
            return MixedModel(self.fit, sample.students, sample.clusters)
        except np.linalg.LinAlgError:
            return None  # Students' intercepts leave no residual, so there is nothing to weigh.

    @cached_property
    def on_ranks(self) -> LinearFit:
        from scipy.stats import rankdata

        return self.fit.model.fit(rankdata(self.sample.y))


def pairs_of(samples: Mapping[str, Sample], reference: str | None) -> list[Pair]:
    """Each condition less each later one, with the reference last. Of many, each less one."""
    names = sorted(samples, key=lambda name: name == reference)
    if len(names) <= MOST_PAIRED_OFF:
        return list(combinations(names, 2))
    against = max(names, key=lambda name: (name == reference, len(samples[name])))
    return [(name, against) for name in names if name != against]


def fit_pairs(
    samples: Mapping[str, Sample], question: Question, reference: str | None
) -> dict[Pair, ConditionModel]:
    """The model for each pair: that of all the conditions, wherever it can tell the two apart."""
    pairs = pairs_of(samples, reference)
    joint = _fit(samples, question, pairs) if 1 < len(samples) <= MOST_IN_ONE_MODEL else None
    return {
        pair: joint
        if joint and joint.can_estimate(pair)
        else _fit({name: samples[name] for name in pair}, question, [pair])
        for pair in pairs
    }


def _fit(
    samples: Mapping[str, Sample], question: Question, pairs: Sequence[Pair]
) -> ConditionModel:
    """The model, without any covariate that would leave every pair's difference unknown."""
    model = ConditionModel(samples, question)
    if any(map(model.can_estimate, pairs)):
        return model
    model = ConditionModel(samples, replace(question, covariates=()))
    for found in question.covariates:
        covariates = (*model.question.covariates, found)
        larger = ConditionModel(samples, replace(question, covariates=covariates))
        if any(map(larger.can_estimate, pairs)):
            model = larger
    return model
