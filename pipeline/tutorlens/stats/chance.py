"""How well the same selection does on targets that no candidate predicts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tutorlens.stats.cross_products import Design, batches, pack, rows_by_group
from tutorlens.stats.stepwise import (
    PERFECT_FIT,
    Floats,
    Integers,
    Problems,
    Rules,
    entered_block,
    select,
    solve,
)

ChanceMethod = Literal["permutation", "freedman_lane", "wild_bootstrap"]

# Five clusters have 16 patterns of signs, mirror images apart, so p could not fall below .06.
FEWEST_CLUSTERS = 6
# Shuffling costs rows times permutations. Signs for packs of rows cost the same at any size.
_MOST_ROWS_SHUFFLED = 5000
_MOST_PACKS = 1000
# Gives new residuals' products with the predictors, then with a basis of the null model, a row for
# each draw; and their sum of squares.
_Draw = Callable[[int], tuple[Floats, float]]


@dataclass(frozen=True)
class ChanceTest:
    """Gains are (R² − forced R²) / (1 − forced R²): the share of what was left to explain."""

    method: ChanceMethod
    observed: float
    gains: Floats

    @property
    def p(self) -> float:
        as_large = np.count_nonzero(self.gains >= self.observed - 1e-10)
        return (1 + int(as_large)) / (1 + len(self.gains))


def chance_test(
    design: Design,
    rules: Rules,
    clusters: Integers,
    strata: Integers,
    draws: int,
    random: np.random.Generator,
) -> ChanceTest:
    """Redo the whole selection on `draws` targets made from the null model.

    The null model has the forced predictors and a mean for each stratum. A target is its fitted
    values plus its residuals, shuffled within strata (Freedman and Lane 1983; with nothing forced,
    a plain permutation). Where clusters repeat, each cluster's residuals get a random sign instead
    (the wild cluster bootstrap; Cameron, Gelbach and Miller 2008). What the null model would
    explain of the new residuals is then removed, and their length restored, so that every target
    has the same null fit. Without that the test is far too strict where strata differ.
    """
    whole, null = design.whole(), _NullModel(design, strata, rules.forced)
    rows, width = len(strata), whole.with_target.shape[1]
    method: ChanceMethod = "freedman_lane" if rules.forced else "permutation"
    if clusters.max() + 1 < rows or rows > _MOST_ROWS_SHUFFLED:
        method, draw = "wild_bootstrap", _signs(null, pack(clusters, _MOST_PACKS, random), random)
        cells = _MOST_PACKS + int(strata.max())
    else:
        draw, cells = _shuffles(null, random), rows

    length = max(null.residuals @ null.residuals, PERFECT_FIT)
    fixed = (design.z[:, -1] - null.residuals) @ design.z[:, 1:-1]
    gains = []
    for batch in batches(draws, max(cells, width**2 // 4)):
        drawn, squares = draw(batch.stop - batch.start)
        products, explained = np.hsplit(drawn, [width])
        left = np.maximum((squares - np.sum(explained**2, axis=1, keepdims=True)) / length, 1e-12)
        with_target = (fixed + products / np.sqrt(left)) / (rows - 1)
        gains.append(_gains(Problems(np.full(len(left), rows), whole.among, with_target), rules))
    return ChanceTest(method, float(_gains(whole, rules)[0]), np.concatenate(gains))


def _gains(problems: Problems, rules: Rules) -> Floats:
    baseline = solve(problems, entered_block(problems, rules.forced, rules.tolerance)).r2
    added = select(problems, rules).r2 - baseline
    return np.where(added > PERFECT_FIT, added / np.maximum(1 - baseline, PERFECT_FIT), 0)


class _NullModel:
    """What the strata and the forced predictors leave of the target and of each predictor.

    `columns` are the predictors' residuals, and then an orthonormal basis of the forced ones.
    """

    def __init__(self, design: Design, strata: Integers, forced: int) -> None:
        self.strata, self.sizes = strata, np.bincount(strata)
        within = design.z[:, 1:].copy(order="F")
        for column in within.T:
            column -= (np.bincount(strata, column) / self.sizes)[strata]
        basis, lengths, _ = np.linalg.svd(within[:, :forced], full_matrices=False)
        # A forced predictor that only tells the strata apart leaves rounding error, not a column.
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


def _signs(null: _NullModel, packs: Integers, random: np.random.Generator) -> _Draw:
    from scipy.sparse import csr_array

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
