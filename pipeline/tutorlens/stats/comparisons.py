"""Tests of means and correlations for independent rows. Nothing passed in may be missing."""

from collections.abc import Sequence
from math import isnan, nan, sqrt

import numpy as np
from scipy import special

from tutorlens.stats.distributions import ALPHA, Estimate, Floats, FTest, varies


def standard_deviation(values: Floats) -> float:
    if len(values) < 2:
        return nan
    return float(values.std(ddof=1)) if varies(values) else 0


def mean_of(values: Floats) -> Estimate:
    """R's `t.test(x)`; on differences, the paired test."""
    n = len(values)
    return Estimate(float(values.mean()), standard_deviation(values) / sqrt(n), n - 1)


def pooled_deviation(*groups: Floats) -> float:
    df = sum(len(group) - 1 for group in groups)
    squares = sum((len(g) - 1) * standard_deviation(g) ** 2 for g in groups if len(g) > 1)
    return sqrt(squares / df) if df else nan


def student_t(first: Floats, second: Floats) -> Estimate:
    """R's `t.test(first, second, var.equal = TRUE)`."""
    se = pooled_deviation(first, second) * sqrt(1 / len(first) + 1 / len(second))
    return Estimate(float(first.mean() - second.mean()), se, len(first) + len(second) - 2)


def welch_t(first: Floats, second: Floats) -> Estimate:
    """R's `t.test(first, second)`."""
    a, b = mean_of(first), mean_of(second)
    variance = a.se**2 + b.se**2
    if not variance > 0:
        return Estimate(a.value - b.value)
    df = variance**2 / (a.se**4 / a.df + b.se**4 / b.df)
    return Estimate(a.value - b.value, sqrt(variance), df)


def effect_size(difference: Estimate, deviation: float, deviation_df: float) -> Estimate:
    """Cohen's d. Its error joins the difference's own, however found, with that of the SD.

    For Student's test this is Hedges and Olkin's large-sample variance.
    """
    if not deviation > 0:
        return Estimate()
    d = difference.value / deviation
    se = sqrt((difference.se / deviation) ** 2 + d**2 / (2 * deviation_df))
    return Estimate(d, se, difference.df)


def anova(groups: Sequence[Floats], covariates: Sequence[Floats] | None = None) -> FTest:
    """R's `anova(lm(y ~ group))`, or with covariates the group's row of `lm(y ~ x + group)`."""
    within = _unexplained(groups, covariates)
    total = _unexplained(
        [np.concatenate(groups)], None if covariates is None else [np.concatenate(covariates)]
    )
    between_df = len(groups) - 1
    within_df = sum(map(len, groups)) - len(groups) - (covariates is not None)
    if within_df < 1 or not pooled_deviation(*groups) > 0 or not within > 1e-12 * total:
        return FTest()
    return FTest(max(total - within, 0) / between_df / (within / within_df), between_df, within_df)


def _unexplained(groups: Sequence[Floats], covariates: Sequence[Floats] | None) -> float:
    """The sum of squares left by the groups' means and one common slope."""
    y = np.concatenate([group - group.mean() for group in groups])
    if covariates is None:
        return float(y @ y)
    if not any(map(varies, covariates)):
        return nan
    x = np.concatenate([covariate - covariate.mean() for covariate in covariates])
    residuals = y - x * (x @ y) / (x @ x)
    return float(residuals @ residuals) if residuals @ residuals > 1e-18 * (y @ y) else 0


def welch_anova(groups: Sequence[Floats]) -> FTest:
    """R's `oneway.test(y ~ group)`."""
    means = [mean_of(group) for group in groups]
    if not all(mean.se > 0 for mean in means):
        return FTest()
    values, errors, dfs = np.array([(mean.value, mean.se, mean.df) for mean in means]).T
    weights, k = errors**-2, len(groups)
    between = weights @ (values - weights @ values / weights.sum()) ** 2 / (k - 1)
    imbalance = ((1 - weights / weights.sum()) ** 2 / dfs).sum() / (k**2 - 1)
    return FTest(float(between / (1 + 2 * (k - 2) * imbalance)), k - 1, float(1 / (3 * imbalance)))


def pearson(x: Floats, y: Floats) -> Estimate:
    """R's `cor.test(x, y)`. Take the interval from `fisher_interval`."""
    if len(x) < 3 or not (varies(x) and varies(y)):
        return Estimate()
    return correlation_test(float(np.corrcoef(x, y)[0, 1]), len(x))


def correlation_test(r: float, n: int) -> Estimate:
    if n < 3 or isnan(r):
        return Estimate()
    return Estimate(r, sqrt(max(1 - r**2, np.finfo(float).eps) / (n - 2)), n - 2)


def fisher_interval(r: float, n: int) -> tuple[float, float]:
    if n < 4:
        return nan, nan
    margin = special.ndtri(1 - ALPHA / 2) / sqrt(n - 3)
    return float(np.tanh(_fisher_z(r) - margin)), float(np.tanh(_fisher_z(r) + margin))


def p_correlations_differ(correlations: Sequence[tuple[float, int]]) -> float:
    """Fisher's z test that independent samples, each given as (r, n), share one correlation."""
    usable = [(_fisher_z(r), n - 3) for r, n in correlations if n > 3 and not isnan(r)]
    if len(usable) < 2:
        return nan
    z, weights = np.array(usable).T
    return float(special.chdtrc(len(z) - 1, weights @ (z - np.average(z, weights=weights)) ** 2))


def _fisher_z(r: float) -> float:
    return float(np.arctanh(np.clip(r, -1 + 1e-15, 1 - 1e-15)))
