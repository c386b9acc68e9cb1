"""Principal components of a correlation matrix, how many to keep, and where each item belongs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tutorlens.stats.distributions import Codes, Floats
from tutorlens.stats.item_correlations import batch_sizes
from tutorlens.stats.rotation import Rotation, rotate

SMALLEST_EIGENVALUE = 1e-8
_NOISE_SAMPLES = 1000


@dataclass(frozen=True)
class Adequacy:
    """Kaiser, Meyer and Olkin's measure, overall and by item, and Bartlett's test of sphericity."""

    kmo: float
    kmo_items: Floats
    chi2: float
    df: int
    p: float


@dataclass(frozen=True)
class Assignment:
    """For each item: its strongest factor, its loading there, and that one's lead over the next."""

    factor: Codes
    loading: Floats
    gap: Floats
    status: NDArray[np.str_]


def eigenvalues_of(correlations: Floats) -> Floats:
    return np.linalg.eigvalsh(correlations)[..., ::-1].astype(float)


def components(correlations: Floats, count: int) -> Floats:
    """Unrotated loadings: the leading eigenvectors, each times the root of its eigenvalue."""
    values, vectors = np.linalg.eigh(correlations)
    loadings: Floats = vectors * np.sqrt(np.maximum(values, 0))[..., None, :]
    return loadings[..., ::-1][..., :count]


def adequacy(correlations: Floats, n: int) -> Adequacy:
    """For a positive definite matrix. In R: `psych::KMO` and `psych::cortest.bartlett`."""
    items = len(correlations)
    inverse = np.linalg.inv(correlations)
    others = ~np.eye(items, dtype=bool)
    plain = (correlations**2 * others).sum(axis=0)
    partial = (inverse**2 / np.outer(np.diag(inverse), np.diag(inverse)) * others).sum(axis=0)
    both = np.where(plain + partial > 0, plain + partial, np.nan)
    chi2 = float(-(n - 1 - (2 * items + 5) / 6) * np.linalg.slogdet(correlations)[1])
    df = items * (items - 1) // 2
    kmo = float(plain.sum() / np.nansum(both)) if plain.any() else np.nan
    return Adequacy(kmo, plain / both, chi2, df, float(special.chdtrc(df, max(chi2, 0))))


def dependent_items(correlations: Floats) -> Codes:
    """The items that take part in an exact linear relation."""
    values, vectors = np.linalg.eigh(correlations)
    return np.flatnonzero((np.abs(vectors[:, values < SMALLEST_EIGENVALUE]) > 1e-6).any(axis=1))


def noise_eigenvalues(n: int, items: int, generator: np.random.Generator) -> Floats:
    """Parallel analysis: each eigenvalue's 95th percentile in n > items rows of normal noise.

    Bartlett's decomposition draws the noise's cross-products directly, whatever the size of n.
    """
    found, diagonal = [], np.arange(items)
    for size in batch_sizes(_NOISE_SAMPLES, items * items):
        roots = np.tril(generator.standard_normal((size, items, items)), -1)
        roots[:, diagonal, diagonal] = np.sqrt(generator.chisquare(n - 1 - diagonal, (size, items)))
        roots /= np.linalg.norm(roots, axis=2, keepdims=True)
        found.append(eigenvalues_of(roots @ roots.mT))
    limits: Floats = np.quantile(np.concatenate(found), 0.95, axis=0)
    return limits


def count_above(eigenvalues: Floats, limits: Floats | float) -> int:
    """How many eigenvalues pass their limit before the first that does not."""
    return int(np.cumprod(eigenvalues > limits + SMALLEST_EIGENVALUE).sum())


def assign_items(loadings: Floats, min_loading: float, min_gap: float) -> Assignment:
    """Hone and Graham's rules, non-loading first. With one factor, the gap is the loading."""
    factor = np.abs(loadings).argmax(axis=-1)
    loading = np.take_along_axis(loadings, factor[..., None], axis=-1)[..., 0]
    second = np.sort(np.abs(loadings))[..., -2] if loadings.shape[-1] > 1 else 0
    gap = np.abs(loading) - second
    rules = [np.abs(loading) < min_loading, (gap < min_gap) & (loadings.shape[-1] > 1)]
    return Assignment(
        factor, loading, gap, np.select(rules, ["non_loading", "cross_loading"], "kept")
    )


def congruence(first: Floats, second: Floats) -> Floats:
    """Tucker's coefficient for each column of `first` with each of `second`."""
    lengths = np.linalg.norm(first, axis=0)[:, None] * np.linalg.norm(second, axis=0)
    coefficients: Floats = first.T @ second / np.maximum(lengths, 1e-12)
    return coefficients


def resampled_loadings(
    batches: Iterable[Floats], loadings: Floats, rotation: Rotation
) -> Iterator[Floats]:
    """The solution in each resample, with its factors put in the order of their likes here."""
    from scipy.optimize import linear_sum_assignment

    for correlations in batches:
        # An item that does not vary in a resample correlates with nothing there.
        unrotated = components(np.nan_to_num(correlations), loadings.shape[1])
        for other in rotate(unrotated, rotation, tolerance=1e-3)[0]:
            order = linear_sum_assignment(np.abs(congruence(loadings, other)), maximize=True)[1]
            yield other[:, order]
