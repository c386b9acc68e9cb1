"""Least squares, with classical or cluster-robust inference for any coefficient."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import special
from scipy.sparse import csr_array

from tutorlens.stats.distributions import ALPHA, Codes, Floats, varies
from tutorlens.stats.estimate import Estimate, estimate

Errors = Literal["classical", "CR1", "CR2"]

_NEARLY_ZERO = 1e-9
# A direction with a smaller share of the predictors' variance is rounding error.
_COLLINEAR = 1e-10
# Intraclass correlations, for the degrees of freedom. Classes seldom pass a quarter.
_CORRELATIONS = (0, 0.25)
# Where CR2 is expected to find less than this share of the true variance, the test allows for it.
_LEAST_OF_VARIANCE = 0.8


class LinearModel:
    """Predictors and clusters, prepared once for any number of outcomes.

    `x` has a column for each predictor, and may have none; the intercept is added. Nothing may be
    missing. Columns may be collinear: only what the data cannot then tell apart has no estimate.
    Without `clusters`, every row is its own. Time and memory grow in step with the rows.

    >>> classes = np.repeat(np.arange(6), 2)
    >>> tutored = np.repeat([0.0, 1.0], 6)
    >>> scores = np.array([4.0, 6, 5, 7, 3, 5, 7, 9, 6, 8, 8, 10])
    >>> effect = LinearModel(tutored, classes).fit(scores).coefficient(0)
    >>> round(effect.value, 2), round(effect.se, 3), round(effect.df, 1), round(effect.p, 3)
    (3.0, 0.816, 4.0, 0.021)
    """

    def __init__(self, x: Floats, clusters: Codes | None = None) -> None:
        self.rows = len(x)
        labels = np.arange(self.rows) if clusters is None else clusters
        self._codes = np.unique(labels, return_inverse=True)[1]
        self.clusters = int(self._codes.max()) + 1
        self._members = csr_array((np.ones(self.rows), (self._codes, np.arange(self.rows))))
        self.basis, self._to_weights, self._unknown, self._units = _orthonormal_basis(x)
        self.residual_df: int = self.rows - self.basis.shape[1]

    @property
    def usual_errors(self) -> Errors:
        """The errors that papers mostly print: CR1 for clustered rows, and else classical."""
        return "CR1" if self.clusters < self.rows else "classical"

    def fit(self, y: Floats) -> LinearFit:
        """R's `lm(y ~ x)`."""
        effects = self.basis.T @ y
        residuals = y - self.basis @ effects
        if not varies(y) or np.abs(residuals).max() <= _NEARLY_ZERO * np.ptp(y):
            residuals = np.zeros(self.rows)
        return LinearFit(self, self._to_weights @ effects, residuals)

    def residuals(self, columns: Floats) -> Floats:
        """What the predictors leave unexplained of each column."""
        return np.asarray(columns - self.basis @ (self.basis.T @ columns))

    def direction(self, contrast: Floats) -> Floats | None:
        """A contrast of the weights in the coordinates of `basis`; None if it cannot be known."""
        limit = 1e-6 * np.linalg.norm(contrast / self._units)
        return (
            None
            if (np.abs(contrast @ self._unknown) > limit).any()
            else contrast @ self._to_weights
        )

    def _infer(self, fit: LinearFit, contrast: Floats, errors: Errors) -> Estimate:
        if (direction := self.direction(contrast)) is None:
            return Estimate()
        value = float(contrast @ fit.weights)
        if self.residual_df < 1:
            return Estimate(value)
        size = np.linalg.norm(direction)
        if errors == "classical":
            return estimate(value, fit.residual_variance * size**2, self.residual_df)
        if self.clusters < 2:
            return Estimate(value)
        scores = self._members @ (self._influence(errors) @ direction * fit.residuals)
        if np.linalg.norm(scores) <= _NEARLY_ZERO * size * np.linalg.norm(fit.residuals):
            return Estimate(value)
        if errors == "CR1":
            return estimate(value, self._cr1_factor * (scores @ scores), self.clusters - 1)
        if (np.abs(self._cr2.fitted_exactly @ direction) > 1e-6 * size).any():
            return Estimate(value)  # One cluster decides the value, so its error is unknown.
        return estimate(value, scores @ scores, self._satterthwaite(direction))

    def _covariance(self, fit: LinearFit, errors: Errors) -> Floats | None:
        if self.residual_df < 1 or (errors != "classical" and self.clusters < 2):
            return None
        if errors == "classical":
            return fit.residual_variance * self._to_weights @ self._to_weights.T
        scores = self._cluster_sums(self._influence(errors), fit.residuals) @ self._to_weights.T
        return (self._cr1_factor if errors == "CR1" else 1) * scores.T @ scores

    def _influence(self, errors: Errors) -> Floats:
        return self._cr2.basis if errors == "CR2" else self.basis

    def _cluster_sums(self, columns: Floats, weights: Floats) -> Floats:
        return np.asarray(self._members.multiply(weights).tocsr() @ columns)

    @property
    def _cr1_factor(self) -> float:
        return self.clusters / (self.clusters - 1) * (self.rows - 1) / self.residual_df

    @cached_property
    def _cr2(self) -> _Adjusted:
        return _adjust_for_leverage(self.basis, self._codes)

    def _satterthwaite(self, direction: Floats) -> float:
        """The least, over `_CORRELATIONS`, of trace(A)² / trace(A²).

        A is the covariance of the clusters' scores. It has a row for every cluster, so it is never
        formed: it is diag(own) + thin @ core @ thin.T.
        """
        influence = self._cr2.basis @ direction
        totals, whole = self._members @ self.basis, self._members @ influence
        thin = np.hstack([self._cluster_sums(self.basis, influence), whole[:, None] * totals])
        one, found = np.eye(len(direction)), []
        for icc in _CORRELATIONS:
            own = (1 - icc) * (self._members @ influence**2) + icc * whole**2
            corner = icc * totals.T @ totals - (1 - icc) * one
            core = np.block([[corner, -icc * one], [-icc * one, 0 * one]])
            rest, product = (thin @ core * thin).sum(axis=1), core @ (thin.T @ thin)
            squares = own @ own + 2 * own @ rest + np.trace(product @ product)
            expected = (own + rest).sum()
            true = (1 - icc) * direction @ direction + icc * ((totals @ direction) ** 2).sum()
            found.append(_allow_for_bias(expected**2 / squares, expected / true))
        return min(found)


@dataclass(frozen=True)
class LinearFit:
    """One outcome's fit. `weights` are the prediction at the predictors' means, then the slopes.

    Its errors are of three kinds:

    - `classical`: R's `summary(lm(...))`, for independent rows.
    - `CR1`: `sandwich::vcovCL` and Stata's `cluster`, on clusters − 1 degrees of freedom. It is too
      small with few or unequal clusters.
    - `CR2`: Bell and McCaffrey's (2002), `clubSandwich::vcovCR(type = "CR2")`, which is HC2 for
      independent rows. Its degrees of freedom are Satterthwaite's: the lesser of those for
      independent rows and, after Imbens and Kolesár (2016), for correlated ones. They are lower
      still where one cluster dominates, so that the test keeps its level.
    """

    model: LinearModel
    weights: Floats
    residuals: Floats

    @property
    def residual_variance(self) -> float:
        return float(self.residuals @ self.residuals) / self.model.residual_df

    def contrast(self, multiples: Floats, errors: Errors = "CR2") -> Estimate:
        """The sum of `weights` times `multiples`, with its test and interval."""
        return self.model._infer(self, np.asarray(multiples, float), errors)

    def coefficient(self, column: int, errors: Errors = "CR2") -> Estimate:
        """The slope of one column of `x`. The last is -1."""
        return self.contrast(np.eye(len(self.weights))[1:][column], errors)

    def covariance(self, errors: Errors = "CR2") -> Floats | None:
        """The covariance of `weights`, or None if the rows or clusters are too few."""
        return self.model._covariance(self, errors)


def _allow_for_bias(df: float, share_of_variance: float) -> float:
    """Degrees of freedom whose critical t makes up for an error that is expected to be too small.

    That happens where one cluster is most of a condition: its residuals hide its own deviation.
    """
    if share_of_variance >= _LEAST_OF_VARIANCE:
        return float(df)
    critical = special.stdtrit(df, 1 - ALPHA / 2) * np.sqrt(_LEAST_OF_VARIANCE / share_of_variance)
    return float(special.stdtridf(1 - ALPHA / 2, critical))


def _orthonormal_basis(x: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """A basis of the design's columns, the matrix from its coordinates to the weights, the
    combinations of weights that the data leave unknown, and the columns' lengths."""
    basis = np.column_stack([np.ones(len(x)), x])
    moving = np.array([True, *map(varies, basis.T[1:])])
    basis[:, 1:] -= basis[:, 1:].mean(axis=0)
    basis[:, ~moving] = 0
    products = basis.T @ basis
    lengths = np.sqrt(np.where(moving, np.diag(products), 1))
    values, vectors = np.linalg.eigh(products / np.outer(lengths, lengths))
    known = values > _COLLINEAR * values[-1]
    to_weights = vectors[:, known] / np.sqrt(values[known]) / lengths[:, None]
    basis = basis @ to_weights
    # Cross-products are far quicker than QR, and a second pass makes them as accurate.
    polish = np.linalg.inv(np.linalg.cholesky(basis.T @ basis)).T
    return basis @ polish, to_weights @ polish, vectors[:, ~known] / lengths[:, None], lengths


@dataclass(frozen=True)
class _Adjusted:
    """The basis with each cluster's rows multiplied by (I − H)^(−1/2), H being its block of the
    hat matrix; and the directions in which some cluster has no residual."""

    basis: Floats
    fitted_exactly: Floats


def _adjust_for_leverage(basis: Floats, codes: Codes) -> _Adjusted:
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    starts = np.cumsum(sizes) - sizes
    adjusted, fitted_exactly = np.empty_like(basis), []
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        # H and block.T @ block have the same non-zero eigenvalues, so take the smaller of them.
        tall = size > basis.shape[1]
        blocks = basis[rows].mT if tall else basis[rows]
        leverage, axes = np.linalg.eigh(blocks @ blocks.mT)
        exact = leverage > 1 - _NEARLY_ZERO
        turned = axes.mT @ blocks
        fitted_exactly.append(axes.mT[exact] if tall else turned[exact])
        turned /= np.sqrt(np.where(exact, np.inf, 1 - leverage))[..., None]
        adjusted[rows] = (axes @ turned).mT if tall else axes @ turned
    return _Adjusted(adjusted, np.concatenate(fitted_exactly))
