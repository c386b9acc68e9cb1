"""How each of many columns goes with a target, with a study's design held fixed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from tutorlens.stats.cross_products import batches, pack
from tutorlens.stats.distributions import Codes, Floats, varies
from tutorlens.stats.estimate import Estimate, estimate

# A column with more of its variance than this between groups mostly tells them apart.
MOSTLY = 0.5
_NEARLY_ZERO = 1e-9
_MOST_PACKS = 1000


@dataclass(frozen=True)
class Association:
    """One column's slope and partial correlation, and what the design leaves of the column.

    `z` is the slope over the error that it would have if the target were unrelated, and equally
    variable in all rows. `scores` are the shares of it that come from each of `clusters`.
    """

    slope: Estimate
    partial_r: float
    residuals: Floats
    z: float
    clusters: Codes
    scores: Floats


class Adjustment:
    """A target, less a mean for each cell and the effects of numbers and categories.

    The cells are absorbed and the categories are sparse, so that thousands of either cost little.
    Nothing may be missing. Rows of one cluster need not be independent.

    The second arm has both more turns and higher scores, but within arms they are unrelated:

    >>> arms, turns = np.repeat([0, 1], 4), np.array([1.0, 2, 3, 4, 11, 12, 13, 14])
    >>> scores = np.array([2.0, 3, 3, 2, 8, 9, 9, 8])
    >>> Adjustment(scores, np.arange(8), arms).association(turns).slope.value
    0.0
    """

    def __init__(
        self,
        target: Floats,
        clusters: Codes,
        cells: Codes,
        numbers: Sequence[Floats] = (),
        categories: Sequence[Codes] = (),
    ) -> None:
        self._cells, (self._codes, self.clusters) = pd.factorize(cells)[0], pd.factorize(clusters)
        self._sizes = np.bincount(self._cells)
        blocks = [
            sparse.csr_array((len(target), 0)),
            *(sparse.csr_array((x - x.mean())[:, None]) for x in numbers),
            *(_indicators(pd.factorize(codes)[0]) for codes in categories),
        ]
        self._covariates = sparse.hstack(blocks, format="csr")
        totals = _indicators(self._cells).T @ self._covariates
        self._cell_means = sparse.diags_array(1 / self._sizes) @ totals
        overall = self._covariates.T @ self._covariates
        self._to_basis = _whitening(overall - totals.T @ self._cell_means, overall.diagonal())
        self.df = len(target) - len(self._sizes) - self._to_basis.shape[1]
        self._pairs, pairs = pd.factorize(self._codes * len(self._sizes) + self._cells)
        self._pair_clusters, self._pair_cells = np.divmod(pairs, len(self._sizes))
        self.target = self.residuals(target)
        self._negligible = _NEARLY_ZERO * len(target) * target.var() if varies(target) else np.inf
        self._icc = _intraclass_correlation(self.target, self._codes)

    def residuals(self, column: Floats) -> Floats:
        """What the design leaves of a column."""
        within = self._within_cells(column - column.mean())
        weights = self._to_basis @ (within @ self._covariates @ self._to_basis)
        return within - self._within_cells(self._covariates @ weights)

    def association(self, column: Floats) -> Association | str:
        """The column's coefficient in `lm(target ~ design + column)`, or why it has no test.

        As in CR2, each cluster's score is inflated by its leverage, which makes the variance
        unbiased. The leverage is taken along the column alone, since CR2's matrices would cost too
        much here. With one row in each cluster the two are the same, HC2. The degrees of freedom
        are Satterthwaite's, from the clusters' shares of the column's variance.
        """
        x, y = self.residuals(column), self.target
        squares, scores = self._by_cluster(x * x), self._by_cluster(x * y)
        total, unexplained = squares.sum(), y @ y
        if self.df < 2:
            return "too few rows for the design"
        if total <= _NEARLY_ZERO * len(x) * column.var():
            return "fixed by the design"
        if unexplained <= self._negligible:
            return "the design leaves nothing of the target"
        slope, by_design = scores.sum() / total, 1 - self._leverage(x, squares)
        free = by_design - squares / total
        if (squares[free < _NEARLY_ZERO] > _NEARLY_ZERO * total).any():
            return "varies in only one student or cluster"
        variance = np.sum((scores - slope * squares) ** 2 / np.maximum(free, _NEARLY_ZERO))
        df = min(float(total**2 / (squares @ squares)), self.df - 1, len(squares) - 1)
        # A perfect fit is as clear as can be, and must not pass for one that has no test.
        variance = max(variance / total**2, (_NEARLY_ZERO * slope) ** 2)
        spread = (1 - self._icc) * total + self._icc * np.sum(self._by_cluster(x) ** 2)
        scores /= np.sqrt(unexplained / self.df * max(spread, _NEARLY_ZERO * total))
        return Association(
            slope=estimate(slope, variance, df),
            partial_r=float(np.clip(slope * np.sqrt(total / unexplained), -1, 1)),
            residuals=x,
            z=float(scores.sum()),
            clusters=self.clusters,
            scores=scores / np.sqrt(np.maximum(by_design, _NEARLY_ZERO)),
        )

    def _by_cluster(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self._codes, values), dtype=float)

    def _within_cells(self, column: Floats) -> Floats:
        return np.asarray(column - (np.bincount(self._cells, column) / self._sizes)[self._cells])

    def _leverage(self, x: Floats, squares: Floats) -> Floats:
        """x'Hx / x'x in each cluster, H being its block of the design's hat matrix."""
        in_pairs, count = np.bincount(self._pairs, x), len(squares)
        absorbed = np.bincount(self._pair_clusters, in_pairs**2 / self._sizes[self._pair_cells])
        if self._to_basis.shape[1]:
            by_cell = sparse.csr_array((in_pairs, (self._pair_clusters, self._pair_cells)))
            by_row = sparse.csc_array((x, self._codes, np.arange(len(x) + 1)), (count, len(x)))
            products = by_row.tocsr() @ self._covariates - by_cell @ self._cell_means
            absorbed += np.sum((products @ self._to_basis) ** 2, axis=1)
        return np.asarray(absorbed / np.where(squares > 0, squares, 1))


def _indicators(codes: Codes) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def _intraclass_correlation(residuals: Floats, clusters: Codes) -> float:
    sizes, squares = np.bincount(clusters), residuals @ residuals
    pairs, products = sizes @ (sizes - 1), np.sum(np.bincount(clusters, residuals) ** 2) - squares
    if not pairs or not squares:
        return 0
    return float(np.clip(products / pairs / (squares / len(residuals)), 0, 1))


def _whitening(products: sparse.csr_array, before: Floats) -> Floats:
    """Weights that make orthonormal columns of those with these cross-products.

    A column that has kept none of the squares that it had `before` is left out.
    """
    squares = products.diagonal()
    kept = np.flatnonzero(squares > _NEARLY_ZERO * before)
    lengths = np.sqrt(squares[kept])
    among = products.tocsr()[kept][:, kept].toarray() / np.outer(lengths, lengths)
    variances, axes = np.linalg.eigh(among)
    known = variances > _NEARLY_ZERO
    weights = np.zeros((len(squares), known.sum()))
    weights[kept] = axes[:, known] / np.sqrt(variances[known]) / lengths[:, None]
    return weights


def between_groups(column: Floats, groups: Codes) -> float:
    """The share of a column's variance that lies between groups, with chance's share taken off.

    This is the adjusted R² of `lm(column ~ group)`, and never below 0. The column must vary.

    >>> round(between_groups(np.array([1.0, 2, 11, 12]), np.array([0, 0, 1, 1])), 2)
    0.99
    """
    codes = pd.factorize(groups)[0]
    within = column - (np.bincount(codes, column) / np.bincount(codes))[codes]
    df = len(column) - codes.max() - 1
    return max(float(1 - within @ within / df / column.var(ddof=1)), 0.0) if df else 1


def westfall_young(
    associations: Sequence[Association], draws: int, random: np.random.Generator
) -> Floats:
    """The associations' p values, adjusted for all of them by Westfall and Young's step-down rule.

    Each draw gives every cluster's residuals a random sign, the same for all the columns, and
    finds the largest |z|. Correlated columns therefore count as fewer tests, and each column may
    have its own rows. Shuffling would give too many findings where some rows vary more than others,
    and so would robust errors inside z where columns are skewed. No adjusted p is below the plain.

    >>> x = (random := np.random.default_rng(1)).normal(size=(3, 50))
    >>> adjustment = Adjustment(x[0] + random.normal(size=50), np.arange(50), np.zeros(50, int))
    >>> westfall_young([adjustment.association(column) for column in x], 99, random) < 0.05
    array([ True, False, False])
    """
    order = np.argsort([-abs(found.z) for found in associations], kind="stable")
    ranked = [associations[place] for place in order]
    packs = pack(np.arange(max(found.clusters.max() for found in ranked) + 1), _MOST_PACKS, random)
    count, observed = int(packs.max()) + 1, np.abs([found.z for found in ranked])
    scores = np.column_stack([np.bincount(packs[a.clusters], a.scores, count) for a in ranked])
    as_large = np.zeros(len(ranked))
    for batch in batches(draws, count):
        signs = random.integers(2, size=(len(batch), count), dtype=np.int8) * 2.0 - 1
        largest_from_here = np.maximum.accumulate(np.abs(signs @ scores)[:, ::-1], axis=1)[:, ::-1]
        as_large += np.sum(largest_from_here >= observed * (1 - _NEARLY_ZERO), axis=0)
    adjusted = np.maximum.accumulate((1 + as_large) / (1 + draws))[np.argsort(order)]
    plain = np.array([found.slope.p for found in associations], dtype=float)
    return np.asarray(np.maximum(adjusted, plain))
