"""A value with its uncertainty, in a form that JSON can hold."""

from dataclasses import dataclass

import numpy as np

from tutorlens.stats import distributions


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error, two-sided p and 95% interval, where those are known."""

    value: float
    se: float | None = None
    t: float | None = None
    p: float | None = None
    low: float | None = None
    high: float | None = None


def estimate(value: float, variance: float, df: int) -> Estimate:
    if df < 1:
        return Estimate(value)
    tested = distributions.Estimate(value, max(variance, 0) ** 0.5, df)
    return Estimate(value, *map(finite, (tested.se, tested.t, tested.p, *tested.interval)))


def finite(value: float | np.floating) -> float | None:
    """A plain float, or None for what JSON cannot hold."""
    return float(value) if np.isfinite(value) else None
