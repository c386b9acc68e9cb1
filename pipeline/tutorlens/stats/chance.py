"""A permutation test of a whole selection: how well it fits when no candidate has an effect."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from tutorlens.stats.cross_products import Design, batches, pack, rows_by_group
from tutorlens.stats.distributions import Codes, Floats
from tutorlens.stats.shrunk import fit_by_method
from tutorlens.stats.stepwise import PERFECT_FIT, Problems, Rules, forced_only

ChanceMethod = Literal["permutation", "freedman_lane", "wild_bootstrap"]

# Five clusters have 16 patterns of signs, mirror images apart, so p could not fall below .06.
FEWEST_CLUSTERS = 6
# Shuffling costs rows times permutations. Signs for packs of rows cost the same at any size.
_MOST_ROWS_SHUFFLED = 5000
_MOST_PACKS = 1000
_BINS = 25
# Gives new residuals' products with the predictors, then with a basis of the null model, a row for
# each draw; and their sum of squares.
_Draw = Callable[[int], tuple[Floats, float]]


@dataclass(frozen=True)
class Chance:
    """The training R² that selection reaches when no candidate has an effect.

    `counts[i]` draws fell between `edges[i]` and `edges[i + 1]`, which span the model's R² too.
    The means of `strata` groups of rows, such as versions, are held fixed.
    """

    p: float
    method: ChanceMethod
    draws: int
    strata: int
    mean_r2: float
    edges: tuple[float, ...]
    counts: tuple[int, ...]


def chance_test(
    design: Design,
    rules: Rules,
    clusters: Codes,
    strata: Codes,
    draws: int,
    random: np.random.Generator,
    covariates: Floats | None = None,
) -> Chance:
    """Redo the whole selection on `draws` targets made from the null model.

    The null model has the forced predictors, the `covariates` and a mean for each stratum. A
    target is its fitted values plus its residuals, shuffled within strata (Freedman and Lane 1983;
    with nothing forced, a plain permutation). Where clusters repeat, each cluster's residuals get a
    random sign instead (the wild cluster bootstrap; Cameron, Gelbach and Miller 2008). What the
    null model would explain of the new residuals is then removed, and their length restored, so
    that every target has the same null fit. Otherwise the test is too strict where strata differ.

    >>> random = np.random.default_rng(1)
    >>> x = random.normal(size=(40, 5))
    >>> design = Design(x, x[:, 0] + random.normal(size=40))
    >>> chance_test(design, Rules(), np.arange(40), np.zeros(40, int), 99, random).p
    0.01
    """
    held = design.z[:, 1 : 1 + rules.forced]
    held = held if covariates is None else np.hstack([held, covariates])
    whole, null = design.whole(), _NullModel(design, strata, held)
    rows, width = len(strata), whole.with_target.shape[1]
    method: ChanceMethod = "freedman_lane" if held.size else "permutation"
    if clusters.max() + 1 < rows or rows > _MOST_ROWS_SHUFFLED:
        method, draw = "wild_bootstrap", _signs(null, pack(clusters, _MOST_PACKS, random), random)
        cells = _MOST_PACKS + int(strata.max())
    else:
        draw, cells = _shuffles(null, random), rows

    length = max(float(null.residuals @ null.residuals), PERFECT_FIT)
    fixed = (design.z[:, -1] - null.residuals) @ design.z[:, 1:-1]
    fits = []
    for batch in batches(draws, max(cells, width**2 // 4)):
        drawn, squares = draw(len(batch))
        products, explained = np.hsplit(drawn, [width])
        left = np.maximum((squares - np.sum(explained**2, axis=1, keepdims=True)) / length, 1e-12)
        with_target = (fixed + products / np.sqrt(left)) / (rows - 1)
        problems = Problems(np.full(len(left), rows), whole.among, with_target)
        fits.append(fit_by_method(problems, rules).r2)

    # Every target has the same fit to the forced predictors, so R² ranks what selection adds.
    least, observed = forced_only(whole, rules).r2[0], fit_by_method(whole, rules).r2[0]
    r2 = np.clip(np.concatenate(fits), least, 1)
    counts, edges = np.histogram(r2, _BINS, (least, max(r2.max(), observed, least + 1e-6)))
    return Chance(
        p=(1 + int(np.count_nonzero(r2 >= observed - 1e-10))) / (1 + draws),
        method=method,
        draws=draws,
        strata=int(strata.max()) + 1,
        mean_r2=min(float(r2.mean()), 1.0),
        edges=tuple(edges.tolist()),
        counts=tuple(counts.tolist()),
    )


class _NullModel:
    """What the strata and the `held` columns leave of the target and of each predictor.

    `columns` are the predictors' residuals, and then an orthonormal basis of the held ones.
    """

    def __init__(self, design: Design, strata: Codes, held: Floats) -> None:
        self.strata, self.sizes = strata, np.bincount(strata)
        within, held = design.z[:, 1:].copy(order="F"), held.copy(order="F")
        for column in (*within.T, *held.T):
            column -= (np.bincount(strata, column) / self.sizes)[strata]
        basis, lengths, _ = np.linalg.svd(held, full_matrices=False)
        # A held column that only tells the strata apart leaves rounding error, not a column.
        basis = basis[:, lengths > 1e-8 * np.sqrt(len(strata))]
        within -= basis @ (basis.T @ within)
        self.residuals, self.width = within[:, -1], within.shape[1] - 1
        self.columns = np.hstack([within[:, :-1], basis])


def _shuffles(null: _NullModel, random: np.random.Generator) -> _Draw:
    groups = rows_by_group(null.strata)

    def draw(count: int) -> tuple[Floats, float]:
        products = np.zeros((count, null.columns.shape[1]))
        for rows in groups:
            shuffled = random.permuted(np.tile(null.residuals[rows], (count, 1)), axis=1)
            products += shuffled @ null.columns[rows]
        return products, float(null.residuals @ null.residuals)

    return draw


def _signs(null: _NullModel, packs: Codes, random: np.random.Generator) -> _Draw:
    def summed(values: Floats) -> tuple[Floats, csr_array]:
        """Each pack's products with the columns, and with an orthonormal basis of the strata."""
        of_columns = csr_array((values, (packs, np.arange(len(packs))))) @ null.columns
        scaled = values / np.sqrt(null.sizes)[null.strata]
        return of_columns, csr_array((scaled, (packs, null.strata)))

    # The null model absorbs part of each pack's mean. Unless that is put back, as in Bell and
    # McCaffrey's (2002) correction, 12 classes in two conditions give 15% false positives.
    sizes, (of_columns, of_strata) = np.bincount(packs), summed(np.ones(len(packs)))
    absorbed = np.sum(of_columns[:, null.width :] ** 2, axis=1) + (of_strata**2).sum(axis=1)
    growth = 1 / np.sqrt(np.maximum(1 - absorbed / sizes, 1e-6)) - 1
    residuals = null.residuals + (np.bincount(packs, null.residuals) / sizes * growth)[packs]
    of_columns, of_strata = summed(residuals)

    def draw(count: int) -> tuple[Floats, float]:
        signs = random.integers(2, size=(count, len(sizes)), dtype=np.int8) * 2.0 - 1
        return np.hstack([signs @ of_columns, signs @ of_strata]), float(residuals @ residuals)

    return draw
