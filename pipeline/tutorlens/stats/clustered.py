"""Standard errors that allow for rows being alike within a class or a student."""

import numpy as np

from tutorlens.stats.distributions import Codes, Estimate, Floats, varies

_NEARLY_ZERO = 1e-9
# Correlations within a cluster, for the degrees of freedom. Classes seldom pass a quarter.
_LIKENESS = (0, 0.25)


def clustered_coefficient(outcome: Floats, predictors: Floats, clusters: Codes) -> Estimate:
    """The last coefficient of a least-squares fit with an intercept; the mean with no predictors.

    The error is Bell and McCaffrey's bias-reduced CR2, which is HC2 with one row in each cluster.
    Satterthwaite's degrees of freedom keep the test honest with few clusters. They are the lesser
    of those for independent rows and, after Imbens and Kolesár, for correlated ones, which matters
    where clusters differ in size. Nothing may be missing. In R: `clubSandwich::vcovCR(type="CR2")`.
    """
    design = np.column_stack([np.ones(len(outcome)), predictors])
    if len(outcome) <= design.shape[1]:
        return Estimate()
    basis, triangle = np.linalg.qr(design)
    if (np.abs(np.diag(triangle)) <= _NEARLY_ZERO * np.linalg.norm(design, axis=0)).any():
        return Estimate()
    fitted = basis.T @ outcome
    value = float(fitted[-1] / triangle[-1, -1])
    residuals = outcome - basis @ fitted
    if not varies(outcome) or np.abs(residuals).max() <= _NEARLY_ZERO * np.ptp(outcome):
        return Estimate(value)

    # A cluster's block of the hat matrix has the non-zero eigenvalues of this small matrix.
    codes = np.unique(clusters, return_inverse=True)[1]
    leverage = np.stack([_sums(basis * column[:, None], codes) for column in basis.T], axis=1)
    shares, axes = np.linalg.eigh(leverage)
    along = axes[:, -1, :]
    alone = shares > 1 - _NEARLY_ZERO
    if (np.abs(along[alone]) > 1e-6).any():
        return Estimate(value)  # One cluster decides the coefficient, so its error is unknown.
    inflated = along / np.sqrt(np.where(alone, np.inf, 1 - shares))
    weights = np.einsum("gij,gj->gi", axes, inflated)
    scores = (weights * _sums(basis * residuals[:, None], codes)).sum(axis=1)
    se = float(np.linalg.norm(scores) / abs(triangle[-1, -1]))
    if np.linalg.norm(scores) <= _NEARLY_ZERO * np.linalg.norm(residuals):
        return Estimate(value)
    totals = _sums(basis, codes)
    df = min(_satterthwaite(weights, leverage, totals, alike) for alike in _LIKENESS)
    return Estimate(value, se, df)


def _sums(rows: Floats, codes: Codes) -> Floats:
    return np.column_stack([np.bincount(codes, column) for column in rows.T]).astype(float)


def _satterthwaite(weights: Floats, leverage: Floats, totals: Floats, alike: float) -> float:
    """trace(A)² / trace(A²), where A is the covariance of the clusters' scores.

    Rows of one cluster are taken to correlate by `alike`. A is never formed: it is
    diag(own) + thin @ core @ thin.T.
    """
    shared = np.einsum("gij,gj->gi", leverage, weights)
    whole = (weights * totals).sum(axis=1)
    own = (1 - alike) * (weights * shared).sum(axis=1) + alike * whole**2
    thin = np.hstack([shared, whole[:, None] * totals])
    one = np.eye(weights.shape[1])
    core = np.block(
        [[alike * totals.T @ totals - (1 - alike) * one, -alike * one], [-alike * one, 0 * one]]
    )
    rest, product = (thin @ core * thin).sum(axis=1), core @ thin.T @ thin
    return float(
        (own + rest).sum() ** 2 / (own @ own + 2 * own @ rest + np.trace(product @ product))
    )
