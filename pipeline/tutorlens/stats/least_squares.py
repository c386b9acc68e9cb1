"""Inference for one chosen model, by statsmodels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc
from statsmodels.regression.linear_model import OLS

from tutorlens.stats.estimate import Estimate, estimate
from tutorlens.stats.stepwise import PERFECT_FIT, Floats, Integers


@dataclass(frozen=True)
class LeastSquares:
    """`weights` are the prediction at the predictors' means, then the slopes."""

    weights: Floats
    covariance: Floats | None
    df: int
    r2: float
    se_estimate: float
    f: float | None
    p: float | None

    def combination(self, multiples: Floats) -> Estimate:
        value = float(multiples @ self.weights)
        if self.covariance is None:
            return Estimate(value)
        return estimate(value, float(multiples @ self.covariance @ multiples), self.df)


def least_squares(x: Floats, y: Floats, clusters: Integers) -> LeastSquares:
    """R's `lm`. Where clusters repeat, `sandwich::vcovCL` with t and F on clusters − 1 df.

    A single cluster gives no covariance. No column of `x` may be constant, and no cell missing.
    """
    rows, width = x.shape
    groups = int(clusters.max()) + 1
    robust = groups < rows
    # Standardised columns keep the fit accurate whatever their units.
    scale = np.concatenate([[1], x.std(axis=0)])
    model = OLS(y, np.column_stack([np.ones(rows), x - x.mean(axis=0)]) / scale, hasconst=True)
    by_cluster = {"cov_type": "cluster", "cov_kwds": {"groups": clusters}}
    result = model.fit(**(by_cluster if robust and groups > 1 else {}))
    df = groups - 1 if robust else rows - width - 1
    covariance = np.atleast_2d(result.cov_params())
    r2 = max(float(result.rsquared), 0.0) if width else 0.0
    f = p = None
    slopes, of_slopes = result.params[1:], covariance[1:, 1:]
    if width and df and r2 < 1 - PERFECT_FIT and np.linalg.matrix_rank(of_slopes) == width:
        f = float(slopes @ np.linalg.solve(of_slopes, slopes)) / width
        p = float(fdtrc(width, df, f))
    return LeastSquares(
        result.params / scale,
        covariance / np.outer(scale, scale) if df else None,
        df,
        r2,
        float(np.sqrt(result.ssr / (rows - width - 1))),
        f,
        p,
    )
