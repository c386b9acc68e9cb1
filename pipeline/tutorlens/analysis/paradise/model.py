"""A fitted model, as saved in `models/NAME.json`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tutorlens.analysis.paradise.features import Feature, has_column, numbers
from tutorlens.errors import TutorlensError
from tutorlens.schema.model_tables import Grade, Unit
from tutorlens.stats.chance import Chance
from tutorlens.stats.distributions import ALPHA, Flags, Floats
from tutorlens.stats.estimate import Estimate
from tutorlens.stats.stepwise import Rules

_NOTICEABLE_R = 0.1


@dataclass(frozen=True)
class Term:
    """A predictor's weights, and its mean, SD, range and `r` with the target in training."""

    feature: Feature
    forced: bool
    b: Estimate
    beta: Estimate
    tolerance: float
    r: float
    mean: float
    sd: float
    minimum: float
    maximum: float

    @property
    def name(self) -> str:
        return self.feature.name

    @property
    def is_reversed(self) -> bool:
        """Whether, taken alone, it goes with the target in the other direction."""
        return self.r * self.beta.value < 0 and abs(self.r) >= _NOTICEABLE_R


@dataclass(frozen=True)
class Step:
    action: Literal["enter", "remove"]
    variable: str
    f: float
    p: float
    r2: float
    adj_r2: float


@dataclass(frozen=True)
class Excluded:
    """What a candidate would do if it entered next; null if it is not eligible."""

    variable: str
    tolerance: float
    beta_in: float | None = None
    t: float | None = None
    p: float | None = None
    partial_r: float | None = None


@dataclass(frozen=True, kw_only=True)
class Checks:
    """Whether to believe a model. `stability` is the share of resamples that select a candidate."""

    grade: Grade = "untested"
    verdict: str = ""
    chance: Chance | None
    r2_cross_validated: float | None = None
    rmse_cross_validated: float | None = None
    r2_baseline_cross_validated: float | None = None
    r2_design_cross_validated: float | None = None
    stability: dict[str, float]
    seed: int


@dataclass(frozen=True)
class Accounts:
    """Rows left out, by reason; candidates set aside, with the reason; gaps filled, by column."""

    left_out: dict[str, int]
    set_aside: dict[str, str]
    filled: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Model:
    """A linear model. `terms` are in order of entry.

    `covariance` is that of the prediction at the terms' means and then their weights, on `df`
    degrees of freedom. It is cluster-robust if there are fewer `clusters` than rows (`n`), and `f`
    is then on `f_df`. A shrunk model has no steps, `f`, `p` or `adj_r2`.
    `likely_leaks` are correlations with the target; partial ones for those in `leaks_given`.
    """

    format: Literal[1] = 1
    name: str = ""
    target: str
    target_feature: Feature | None = None
    unit: Unit | None = None
    train: str = "all"
    simulated: bool = False
    n: int
    students: int
    clusters: int
    r2: float
    adj_r2: float | None
    r2_baseline: float
    se_estimate: float
    f: float | None
    f_df: float | None = None
    p: float | None
    target_mean: float
    target_sd: float
    intercept: Estimate
    terms: tuple[Term, ...]
    covariance: tuple[tuple[float, ...], ...] | None
    df: int
    rules: Rules
    steps: tuple[Step, ...]
    excluded: tuple[Excluded, ...]
    correlated: tuple[tuple[str, str, float], ...]
    likely_leaks: dict[str, float]
    leaks_given: dict[str, tuple[str, ...]] = field(default_factory=dict)
    accounts: Accounts
    checks: Checks | None = None

    @classmethod
    def load(cls, path: str | Path) -> Model:
        """The model in a file of a study's `models/` folder."""
        try:
            return msgspec.json.decode(Path(path).read_bytes(), type=cls)
        except (msgspec.DecodeError, OSError) as error:
            raise TutorlensError(
                f"{path} is not a model that this tutorlens can read ({error}). "
                "Name a file in a study's models/ folder, which `tutorlens train` writes."
            ) from None

    def to_json(self) -> dict[str, Any]:
        """What the model's file holds."""
        return {**msgspec.to_builtins(self), "equation": self.equation}

    @property
    def names(self) -> tuple[str, ...]:
        """The predictors, in the order of `terms`."""
        return tuple(term.name for term in self.terms)

    @property
    def by_beta(self) -> list[Term]:
        return sorted(self.terms, key=lambda term: -abs(term.beta.value))

    @property
    def predictors(self) -> list[str]:
        """By falling size of beta, as the 2006 paper lists them."""
        return [term.name for term in self.by_beta]

    @property
    def checked(self) -> Checks:
        """The checks, which every published model has."""
        if self.checks is None:
            raise TutorlensError(f"The model {self.name} is not evaluated: run `tutorlens train`.")
        return self.checks

    @property
    def p_chance(self) -> float | None:
        return self.checks.chance.p if self.checks and self.checks.chance else None

    @property
    def beats_chance(self) -> bool:
        return self.p_chance is not None and self.p_chance < ALPHA

    @property
    def equation(self) -> str:
        """The model in the data's own units."""
        terms = "".join(_signed(t.b.value, ".4g", t.feature.formula) for t in self.by_beta)
        target = self.target_feature.formula if self.target_feature else self.target
        return f"{target} = {self.intercept.value:.4g}{terms}"

    @property
    def in_percent(self) -> list[str]:
        """The tests, as target or predictor, that are in percent of their highest score."""
        features = [self.target_feature, *(term.feature for term in self.terms)]
        return [feature.name for feature in features if feature and feature.percent]

    @property
    def performance_function(self) -> str:
        """PARADISE's form: betas times standard scores."""
        terms = "".join(_signed(t.beta.value, ".2f", f"z({t.name})") for t in self.by_beta)
        sign = "-" if terms.startswith(" - ") else ""
        return f"performance = {sign}{terms[3:] or 0}"

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """Estimates for rows like those of `students`, or of `dialogues` for that unit.

        The columns are `estimate`, its 95% prediction interval (`estimate_low`, `estimate_high`),
        `beats_chance`, `outside_range`, and `not_estimated`, which says why an estimate is null.
        A row that lacks a predictor gets no estimate, nor does one whose score is from a test with
        another `max_score`. Totals are rescaled to the number of dialogues in training.

        >>> from tutorlens import regress
        >>> table = pd.DataFrame({"turns": [10, 20, 30, 40, 50], "score": [3, 4, 6, 8, 9]})
        >>> model = regress(table, "score").model
        >>> model.predict(pd.DataFrame({"turns": [25, 90]}))[["estimate", "outside_range"]]
           estimate  outside_range
        0       5.2          False
        1      15.6           True
        """
        if not isinstance(table, pd.DataFrame):
            raise TutorlensError("Give a pandas DataFrame; for one row, `table.iloc[[0]]`.")
        table = table.rename(columns=str)
        self._require_columns(table)
        values = [term.feature.values(table) for term in self.terms]
        x = np.reshape(values, (len(values), len(table))).T
        other_test = np.zeros(len(table), dtype=bool)
        highest = next((t.feature.max_score for t in self.terms if t.feature.max_score), None)
        if highest and has_column(table, "max_score"):
            other_test = np.abs(numbers(table, "max_score") - highest) > 0
        found = self.estimates(np.where(other_test[:, None], np.nan, x))
        if highest:
            found.loc[other_test, "not_estimated"] = f"max_score is not the model's {highest:g}"
        return found.set_axis(table.index)

    def _require_columns(self, table: pd.DataFrame) -> None:
        needs = [
            f"the predictor `{term.name}` needs {' and '.join(lacking)}"
            for term in self.terms
            if (lacking := [f"`{c}`" for c in term.feature.columns if not has_column(table, c)])
        ]
        if needs:
            rows = "whole rows of `students`"
            if self.unit == "dialogue":
                rows = "whole rows of `dialogues`, with what else they need from `students`"
            advice = f"Give {rows}." if self.unit else "Give those that it was fitted on."
            if any(name.startswith("estimated_") for name in self.names):
                advice += " Add each estimated percent from the table `estimated_labels`."
            raise TutorlensError(f"The table lacks columns: {'; '.join(needs)}. {advice}")

    def from_means(self, x: Floats) -> Floats:
        """Each predictor less its mean. A shrunk model holds candidates to their training range."""
        if self.rules.method == "shrunk":
            held = np.clip(x, [t.minimum for t in self.terms], [t.maximum for t in self.terms])
            x = np.where([term.forced for term in self.terms], x, held)
        return np.asarray(x - [term.mean for term in self.terms])

    def apply(self, x: Floats) -> Floats:
        """The estimates, for `x` with a column for each of `names`."""
        return np.asarray(self.target_mean + self.from_means(x) @ [t.b.value for t in self.terms])

    def outside_range(self, x: Floats) -> Flags:
        slack = np.array([term.sd for term in self.terms]) * 1e-9
        below = x + slack < [term.minimum for term in self.terms]
        return np.asarray((below | (x - slack > [t.maximum for t in self.terms])).any(axis=1))

    def estimates(self, x: Floats) -> pd.DataFrame:
        estimate, margin = self.apply(x), self._margin(x)
        lacking = np.full(len(x), None, dtype=object)
        for term, gaps in reversed(list(zip(self.terms, np.isnan(x).T, strict=True))):
            lacking[gaps] = term.feature.gap
        return pd.DataFrame(
            {
                "estimate": estimate,
                "estimate_low": estimate - margin,
                "estimate_high": estimate + margin,
                "beats_chance": self.beats_chance,
                "outside_range": self.outside_range(x) & ~np.isnan(estimate),
                "not_estimated": pd.array(lacking, dtype="str"),
            }
        )

    def _margin(self, x: Floats) -> Floats:
        if self.covariance is None:
            return np.full(len(x), np.nan)
        place = np.column_stack([np.ones(len(x)), self.from_means(x)])
        of_weights = np.maximum(np.einsum("np,np->n", place @ np.array(self.covariance), place), 0)
        # Selection makes the training residuals too small; cross-validation shows by how much.
        held_out = self.checks.rmse_cross_validated if self.checks else None
        error = max(self.se_estimate, held_out or 0)
        return np.asarray(stdtrit(self.df, 0.975) * np.sqrt(error**2 + of_weights))


def _signed(weight: float, style: str, what: str) -> str:
    return f" {'-' if weight < 0 else '+'} {abs(weight):{style}} * {what}"
