"""How well predictions match rows that the model has not seen."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from tutorlens.stats.cross_products import varies
from tutorlens.stats.estimate import finite
from tutorlens.stats.stepwise import Floats, Integers

Interval = tuple[float, float]
_FEWEST_CLUSTERS = 3


@dataclass(frozen=True)
class Accuracy:
    """`r2_corr` is r², which rewards a model that predicts backwards. `r2_pred` is 1 − SSE/SST."""

    r: float | None = None
    r2_corr: float | None = None
    r2_pred: float | None = None
    rmse: float | None = None
    r2_corr_interval: Interval | None = None
    r2_pred_interval: Interval | None = None


def predictive_r2(observed: Floats, predicted: Floats, centre: float | None = None) -> float | None:
    """1 − SSE/SST, with SST about `centre` or else the observed mean."""
    if not varies(observed):
        return None
    total = np.sum((observed - (observed.mean() if centre is None else centre)) ** 2)
    return finite(1 - np.sum((observed - predicted) ** 2) / total)


def accuracy(observed: Floats, predicted: Floats, clusters: Integers) -> Accuracy:
    """Both kinds of test R², with 95% intervals from leaving out each cluster in turn.

    The jackknife works on Fisher's z and on log(SSE/SST), with Student's t. The intervals cover the
    sampling of test rows, not that of the training rows.
    """
    rmse = float(np.sqrt(np.mean((observed - predicted) ** 2)))
    if not varies(observed):
        return Accuracy(rmse=rmse)
    y, guess = observed - observed.mean(), predicted - predicted.mean()
    terms = (
        np.ones(len(y)),
        y,
        guess,
        y * y,
        guess * guess,
        y * guess,
        (observed - predicted) ** 2,
    )
    each = np.stack([np.bincount(clusters, term) for term in terms])
    total = each.sum(axis=1, keepdims=True)
    # Column 0 is the whole test set; each further column lacks one cluster.
    n, sum_y, sum_guess, yy, gg, yg, sse = np.hstack([total, total - each])
    with np.errstate(divide="ignore", invalid="ignore"):
        sst = yy - sum_y**2 / n
        r = (yg - sum_y * sum_guess / n) / np.sqrt(sst * (gg - sum_guess**2 / n))
        z, log_ratio = _jackknife(np.arctanh(r)), _jackknife(np.log(sse / sst))
    predictive = None
    if log_ratio is not None:
        predictive = (1 - float(np.exp(min(log_ratio[1], 700))), 1 - float(np.exp(log_ratio[0])))
    r2_pred = predictive_r2(observed, predicted)
    if not varies(predicted):
        return Accuracy(None, None, r2_pred, rmse, None, predictive)
    whole = float(np.clip(r[0], -1, 1))
    return Accuracy(whole, whole**2, r2_pred, rmse, z and _squared(np.tanh(z)), predictive)


def _jackknife(estimates: Floats) -> Interval | None:
    count = len(estimates) - 1
    if count < _FEWEST_CLUSTERS or not np.isfinite(estimates).all():
        return None
    margin = stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * estimates[1:].var())
    return float(estimates[0] - margin), float(estimates[0] + margin)


def _squared(ends: Floats) -> Interval:
    low = 0.0 if ends[0] < 0 < ends[1] else float(np.min(ends**2))
    return low, float(np.max(ends**2))
