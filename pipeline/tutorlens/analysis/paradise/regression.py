"""What a regression on any table returns."""

from dataclasses import asdict, dataclass
from pkgutil import resolve_name
from typing import Any, Literal

import pandas as pd

from tutorlens.analysis.paradise.model import Model
from tutorlens.analysis.paradise.results import Scatter, Score
from tutorlens.analysis.paradise.sample import Sample
from tutorlens.errors import TutorlensError
from tutorlens.stats.accuracy import predictive_r2
from tutorlens.stats.cross_products import Design
from tutorlens.stats.cross_validation import fold_models
from tutorlens.stats.distributions import Floats
from tutorlens.stats.estimate import Estimate
from tutorlens.stats.linear import LinearModel
from tutorlens.stats.stepwise import Rules


@dataclass(frozen=True)
class Performance:
    """PARADISE's sum of beta times z for each training row, and its mean in each group of `by`.

    These are the model's fitted values, in SDs of the target, and `student_p` is from Student's t
    test of them between two groups. `observed_means` are of the target itself, and
    `observed_difference` is the second group's less the first's. Both tests allow for clusters.
    """

    per_row: Floats
    by: str | None = None
    means: dict[str, float] | None = None
    student_p: float | None = None
    observed_means: dict[str, float] | None = None
    observed_difference: Estimate | None = None


@dataclass(frozen=True)
class LeaveOneOut:
    """Each cluster predicted from the others. With the predictors fixed, R² is optimistic."""

    predictions: list[float]
    r2_selection_inside: float | None
    r2_fixed_predictors: float | None
    inclusion_counts: dict[str, int]


@dataclass(frozen=True)
class Regression:
    """A model of one table, with its checks and test.

    `far_out` has the places of each column's outlying values, the farthest first. They are lines
    of the file, or else rows counted from 1, as `counted_by` says.
    """

    model: Model
    test: Score | None
    cross_validated: Scatter | None
    performance: Performance
    loo: LeaveOneOut | None
    cluster: str | None
    strata: tuple[str, ...]
    far_out: dict[str, list[int]]
    counted_by: Literal["line", "row"]

    def __str__(self) -> str:
        """What `tutorlens regress` prints. It is found by name, as `present` imports this."""
        return str(resolve_name("tutorlens.present.regression:listing")(self))

    def to_json(self) -> dict[str, Any]:
        """What `tutorlens regress --json` prints."""
        model, checks = self.model, self.model.checked
        # A predictor that is itself called `intercept` keeps its name.
        constant = "(intercept)" if "intercept" in model.predictors else "intercept"
        return {
            "target": model.target,
            "method": model.rules.method,
            "n": model.n,
            "clusters": model.clusters,
            "steps": [
                {key.replace("f", "F"): value for key, value in asdict(step).items()}
                for step in model.steps
            ],
            "selected": list(model.names),
            "order_by_abs_beta": model.predictors,
            "coefficients": {
                constant: _coefficient(model.intercept),
                **{t.name: _coefficient(t.b, t.beta, t.tolerance) for t in model.terms},
            },
            "r2": model.r2,
            "adj_r2": model.adj_r2,
            "se_estimate": model.se_estimate,
            "F": model.f,
            "df_model": len(model.terms),
            "df_resid": model.df,
            "df_F": model.f_df,
            "p_model": model.p,
            "r2_forced_only": model.r2_baseline,
            "pairs_abs_r_ge_070": [[first, second] for first, second, _ in model.correlated],
            "p_chance": model.p_chance,
            **asdict(checks),
            "excluded": [asdict(excluded) for excluded in model.excluded],
            "likely_leaks": model.likely_leaks,
            "leaks_given": model.leaks_given,
            "far_out": self.far_out,
            **asdict(model.accounts),
            "cluster": self.cluster,
            "strata": list(self.strata),
            "test": _test(self.test) if self.test else None,
            **({"loo": asdict(self.loo)} if self.loo else {}),
            "performance": _performance(self.performance),
        }


def _coefficient(
    b: Estimate, beta: Estimate | None = None, tolerance: float | None = None
) -> dict[str, Any]:
    return {
        "b": b.value,
        "se": b.se,
        "t": b.t,
        "p": b.p,
        "b_interval": [b.low, b.high],
        "beta": beta and beta.value,
        "beta_interval": beta and [beta.low, beta.high],
        "tolerance": tolerance,
    }


def _test(score: Score) -> dict[str, Any]:
    fields = asdict(score)
    del fields["scatter"]
    return {**fields.pop("accuracy"), **fields}


def _performance(found: Performance) -> dict[str, Any]:
    by_group = {
        f"mean_by_{found.by}": found.means,
        "student_p": found.student_p,
        f"observed_mean_by_{found.by}": found.observed_means,
        "observed_difference": found.observed_difference and asdict(found.observed_difference),
    }
    return {**(by_group if found.by else {}), "per_row": found.per_row.tolist()}


def performance(sample: Sample, model: Model, groups: pd.Series[str] | None) -> Performance:
    fitted = model.apply(sample.x[:, sample.places(model.names)])
    scores = (fitted - model.target_mean) / model.target_sd
    if groups is None:
        return Performance(scores)
    codes, names = pd.factorize(groups, sort=True)
    known = codes >= 0

    def means(values: Floats) -> dict[str, float]:
        return {str(name): float(values[codes == code].mean()) for code, name in enumerate(names)}

    def difference(values: Floats) -> Estimate:
        linear = LinearModel(codes[known].astype(float), sample.clusters[known])
        return linear.fit(values[known]).coefficient(0, sample.errors)

    are_two = len(names) == 2
    return Performance(
        per_row=scores,
        by=str(groups.name),
        means=means(scores),
        student_p=difference(scores).p if are_two else None,
        observed_means=means(sample.y),
        observed_difference=difference(sample.y) if are_two else None,
    )


def leave_one_out(sample: Sample, model: Model) -> LeaveOneOut:
    if model.clusters < 2:
        raise TutorlensError("Leaving one out takes at least two clusters.")
    folds, chosen = sample.clusters, sample.x[:, sample.places(model.names)]
    fixed_rules = sample.rules if sample.rules.method == "shrunk" else Rules(method="enter")
    selected = fold_models(sample.design, folds, sample.rules)
    fixed = fold_models(Design(chosen, sample.y), folds, fixed_rules)
    predictions = selected.predict(sample.x, folds)
    counts = dict(zip(sample.names, selected.inside[:-1].sum(axis=0).tolist(), strict=True))
    return LeaveOneOut(
        predictions=predictions.tolist(),
        r2_selection_inside=predictive_r2(sample.y, predictions),
        r2_fixed_predictors=predictive_r2(sample.y, fixed.predict(chosen, folds)),
        inclusion_counts={name: counts.get(name, 0) for name in sample.question.candidates},
    )
