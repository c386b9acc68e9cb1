"""Which rows and candidates a model is trained on, and an account of the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from tutorlens.analysis.design import Covariate
from tutorlens.analysis.paradise.features import Feature
from tutorlens.analysis.paradise.model import Accounts
from tutorlens.errors import TutorlensError
from tutorlens.schema.model_tables import Method
from tutorlens.settings.models import RegressionSettings
from tutorlens.stats.cross_products import Design
from tutorlens.stats.distributions import Codes, Flags, Floats, varies
from tutorlens.stats.linear import Errors
from tutorlens.stats.stepwise import Rules, forced_only
from tutorlens.wording import tally

FEWEST_STUDENTS = 10
MOST_PREDICTORS = 200
_MOST_INDICATORS = 100
_MOST_MISSING = 0.10
NOT_IN_TEST = "missing in over 10% of the rows to be scored"


@dataclass(frozen=True)
class Observations:
    """A table as numbers. The codes are equal for rows of one cluster, student or stratum.

    `barred` holds the rows that no model may use, by reason. The values of a column in
    `categories` are places in its list of labels.
    """

    values: dict[str, Floats]
    features: dict[str, Feature]
    clusters: Codes
    students: Codes
    strata: Codes
    barred: Mapping[str, Flags] = field(default_factory=dict)
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def allowed(self) -> Flags:
        return np.asarray(~np.any([np.zeros(len(self.clusters)), *self.barred.values()], axis=0))

    def matrix(self, names: tuple[str, ...], rows: Codes) -> Floats:
        matrix = np.empty((len(rows), len(names)), order="F")
        for place, name in enumerate(names):
            matrix[:, place] = self.values[name][rows]
        return matrix

    def admitting(self, *reasons: str) -> Observations:
        """The same, with the rows that were barred for these reasons let in."""
        return replace(self, barred={k: v for k, v in self.barred.items() if k not in reasons})

    def count_students(self, rows: Codes) -> int:
        return len(pd.unique(self.students[rows]))

    def complete(self, rows: Codes, needed: tuple[str, ...]) -> tuple[Codes, dict[str, Codes]]:
        """The rows that are not barred and have every needed column, and the others by reason."""
        lacking = {self.features[name].gap: np.isnan(self.values[name]) for name in needed}
        left_out = {}
        for reason, flags in {**self.barred, **lacking}.items():
            if (out := flags[rows]).any():
                left_out[reason], rows = rows[out], rows[~out]
        return rows, left_out


@dataclass(frozen=True)
class Question:
    """What to predict from what. `withheld` says why other columns are no candidates.

    Those in `adjust` are no predictors, but part of the design that a model must improve on.
    """

    target: str
    forced: tuple[str, ...]
    candidates: tuple[str, ...]
    settings: RegressionSettings
    withheld: Mapping[str, str] = field(default_factory=dict)
    adjust: tuple[Covariate, ...] = ()

    @property
    def needed(self) -> tuple[str, ...]:
        return (self.target, *self.forced)

    def by(self, method: Method) -> Question:
        return replace(self, settings=self.settings.model_copy(update={"method": method}))


@dataclass(frozen=True)
class Sample:
    """Training rows without gaps. `names` are the `forced` predictors and then the candidates.

    A forced category is there as a column of 0 and 1 for each label but the first.
    """

    observations: Observations
    question: Question
    rows: Codes
    forced: tuple[str, ...]
    names: tuple[str, ...]
    x: Floats
    left_out: dict[str, Codes]
    accounts: Accounts

    @cached_property
    def y(self) -> Floats:
        return self.observations.values[self.question.target][self.rows]

    @cached_property
    def clusters(self) -> Codes:
        return renumber(self.observations.clusters[self.rows])

    @property
    def is_clustered(self) -> bool:
        return bool(self.clusters.max() + 1 < len(self.rows))

    @property
    def errors(self) -> Errors:
        """Classical for independent rows, as in SPSS."""
        return "CR2" if self.is_clustered else "classical"

    @cached_property
    def strata(self) -> Codes:
        return renumber(self.observations.strata[self.rows])

    @cached_property
    def covariates(self) -> Floats:
        """The columns of `question.adjust` that vary, standardised."""
        columns = [
            column
            for one in self.question.adjust
            for column in (
                _indicators(one.values[self.rows]) if one.levels else one.columns(self.rows)
            ).T
        ]
        scores = [(column - column.mean()) / column.std() for column in columns if varies(column)]
        return np.reshape(scores, (len(scores), len(self.rows))).T

    @cached_property
    def study_design(self) -> Floats | None:
        """The forced predictors, covariates and strata, if they are more than the first alone."""
        if not self.covariates.size and not self.strata.any():
            return None
        return np.hstack([self.x[:, : len(self.forced)], self.covariates, _indicators(self.strata)])

    @cached_property
    def design(self) -> Design:
        return Design(self.x, self.y)

    @cached_property
    def rules(self) -> Rules:
        how = self.question.settings
        return Rules(
            forced=len(self.forced),
            **how.model_dump(include={"method", "p_enter", "p_remove", "tolerance"}),
        )

    def places(self, names: tuple[str, ...]) -> list[int]:
        """Where these predictors are in `x`."""
        return [self.names.index(name) for name in names]

    def unscored_rows(self, predictors: tuple[str, ...]) -> Codes:
        """Rows without the target that lack one of the predictors, and so need a smaller model."""
        data = self.observations
        unmeasured = np.flatnonzero(np.isnan(data.values[self.question.target]))
        rows = data.complete(unmeasured, self.question.forced)[0]
        return rows[np.isnan(data.matrix(predictors, rows)).any(axis=1)]


def renumber(codes: Codes) -> Codes:
    """The same groups, numbered from 0 as they appear."""
    return pd.factorize(codes)[0]


def _indicators(codes: Floats | Codes) -> Floats:
    """A column of 0 and 1 for each of the commonest codes."""
    commonest = pd.Series(codes).value_counts().index[:_MOST_INDICATORS]
    return np.asarray(codes[:, None] == commonest.to_numpy(), dtype=float)


def sizes(groups: Mapping[str, Codes]) -> dict[str, int]:
    return {name: len(rows) for name, rows in groups.items()}


def draw_sample(
    observations: Observations,
    question: Question,
    train: Codes,
    scored: Codes | None,
    fewest_students: int,
) -> Sample:
    """Apply the rule for missing values. `scored` are the rows that the model must apply to.

    Raises TutorlensError if no model can be fitted.
    """
    listwise = question.settings.missing == "listwise"
    needed = question.needed
    if listwise:
        needed += tuple(
            c for c in question.candidates if not np.isnan(observations.values[c][train]).all()
        )
    rows, left_out = observations.complete(train, needed)
    why = f" Rows left out: {tally(sizes(left_out))}." if left_out else ""
    if (students := observations.count_students(rows)) < fewest_students:
        raise TutorlensError(
            f"Too few students: {students} can be used, and a model needs {fewest_students}.{why}"
        )
    observations, forced = _with_indicators(observations, question.forced, rows)
    if len(rows) < len(forced) + 3:
        raise TutorlensError(
            f"Too few rows: {len(rows)} can be used, and this model needs {len(forced) + 3}.{why}"
        )
    forced = _independent(observations, question, forced, rows, why)
    set_aside = dict(question.withheld)
    for name in question.candidates:
        if reason := _unusable(observations.values[name], rows, None if listwise else scored):
            set_aside[name] = reason
    names = (*forced, *(name for name in question.candidates if name not in set_aside))
    x = observations.matrix(names, rows)
    accounts = Accounts(sizes(left_out), set_aside, fill_gaps(x, names, np.nanmean(x, axis=0)))
    return Sample(observations, question, rows, forced, names, x, left_out, accounts)


def _with_indicators(
    data: Observations, forced: tuple[str, ...], rows: Codes
) -> tuple[Observations, tuple[str, ...]]:
    """The forced numbers, and then indicators for the labels that the forced categories have."""
    values, features = dict(data.values), dict(data.features)
    names = [name for name in forced if name not in data.categories]
    for column in (name for name in forced if name in data.categories):
        codes = data.values[column]
        present = np.unique(codes[rows]).astype(int)
        if len(present) > min(MOST_PREDICTORS, len(rows) / 2):
            raise TutorlensError(
                f"`{column}` has {len(present):,} categories in {len(rows):,} rows, which is too "
                f"many to force: at most {MOST_PREDICTORS}, with two rows each on average."
            )
        known = tuple(data.categories[column][code] for code in present)
        for code, label in zip(present[1:], known[1:], strict=True):
            names.append(name := f"{column}={label}")
            values[name] = np.where(np.isin(codes, present), codes == code, np.nan)
            features[name] = Feature(name, numerator=column, category=label, categories=known)
    return replace(data, values=values, features=features), tuple(names)


def _independent(
    data: Observations, question: Question, forced: tuple[str, ...], rows: Codes, why: str
) -> tuple[str, ...]:
    """The forced columns, less indicators that add nothing, as a school's do to its teachers'."""
    y = data.values[question.target][rows]
    if not varies(y):
        raise TutorlensError(
            f"`{question.target}` is the same in all training rows, so there is nothing to predict."
        )
    rules = Rules(forced=len(forced), tolerance=question.settings.tolerance)
    entered = forced_only(Design(data.matrix(forced, rows), y).whole(), rules).inside[0]
    for name in compress(forced, ~entered):
        if name in question.forced:
            raise TutorlensError(
                f"The forced predictor `{name}` is constant in the training rows, or follows from "
                f"the other forced predictors. Do not force it.{why}"
            )
    return tuple(compress(forced, entered))


def fill_gaps(x: Floats, names: tuple[str, ...], means: Floats) -> dict[str, int]:
    """Put the means into the gaps of `x`, and count them by column."""
    gaps = np.isnan(x)
    np.copyto(x, means, where=gaps)
    return {name: int(count) for name, count in zip(names, gaps.sum(axis=0), strict=True) if count}


def _unusable(values: Floats, rows: Codes, scored: Codes | None) -> str | None:
    training = values[rows]
    known = training[~np.isnan(training)]
    gaps = len(training) - len(known)
    if not len(known):
        return "not collected"
    if gaps / len(training) > _MOST_MISSING:
        return f"missing in {gaps} of {len(training)} training rows"
    if not varies(known):
        return "constant"
    if scored is not None and len(scored) and np.isnan(values[scored]).mean() > _MOST_MISSING:
        return NOT_IN_TEST
    return None
