"""Standard errors that allow for rows being alike within a class or a student."""

import numpy as np

from tutorlens.stats.distributions import Codes, Estimate, Floats, varies

_NEARLY_ZERO = 1e-9


def clustered_coefficient(outcome: Floats, predictors: Floats, clusters: Codes) -> Estimate:
    """The last coefficient of a least-squares fit with an intercept; the mean with no predictors.

    The error is Bell and McCaffrey's bias-reduced CR2, with Satterthwaite degrees of freedom,
    which keep the test honest with few clusters. With one row in each cluster it is HC2.
    Nothing may be missing. In R: `clubSandwich::coef_test(lm(...), "CR2", cluster)`.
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
    return Estimate(value, se, _satterthwaite(weights, leverage))


def _sums(rows: Floats, codes: Codes) -> Floats:
    return np.column_stack([np.bincount(codes, column) for column in rows.T]).astype(float)


def _satterthwaite(weights: Floats, leverage: Floats) -> float:
    """trace(A)² / trace(A²) for A = diag(own) - shared shared', without forming A."""
    shared = np.einsum("gij,gj->gi", leverage, weights)
    own = (weights * shared).sum(axis=1)
    overlap = (shared**2).sum(axis=1)
    squares = own @ own - 2 * own @ overlap + ((shared.T @ shared) ** 2).sum()
    return float((own - overlap).sum() ** 2 / squares)
