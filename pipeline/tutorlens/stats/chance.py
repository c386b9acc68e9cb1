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
)

ChanceMethod = Literal["permutation", "freedman_lane", "wild_bootstrap"]

# Five clusters have 16 patterns of signs, mirror images apart, so p could not fall below .06.
FEWEST_CLUSTERS = 6
# Shuffling costs rows times permutations. Signs for packs of rows cost the same at any size.
_MOST_ROWS_SHUFFLED = 5000
_MOST_PACKS = 1000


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
    (the wild cluster bootstrap; Cameron, Gelbach and Miller 2008).
    """
    whole = design.whole()
    fitted, residuals = _null_model(design, strata, rules.forced)
    columns = np.column_stack([design.z[:, :-1], fitted])
    rows = len(residuals)
    method: ChanceMethod = "freedman_lane" if rules.forced else "permutation"
    if clusters.max() + 1 < rows or rows > _MOST_ROWS_SHUFFLED:
        method, packs = "wild_bootstrap", pack(clusters, _MOST_PACKS, random)
        draw, units = _signs(columns, residuals, packs, random), int(packs.max()) + 1
    else:
        draw, units = _shuffles(columns, residuals, strata, random), rows

    fixed = fitted @ columns
    gains = []
    for batch in batches(draws, max(units, 8 * columns.shape[1])):
        # Each target's products with the ones, the predictors and the fitted values.
        drawn = draw(batch.stop - batch.start)
        squares = fixed[-1] + 2 * drawn[:, -1] + residuals @ residuals
        squares -= (fixed[0] + drawn[:, 0]) ** 2 / rows
        scale = np.sqrt(np.maximum(squares, PERFECT_FIT) * (rows - 1))
        with_target = (fixed[1:-1] + drawn[:, 1:-1]) / scale[:, None]
        gains.append(_gains(Problems(np.full(len(drawn), rows), whole.among, with_target), rules))
    return ChanceTest(method, float(_gains(whole, rules)[0]), np.concatenate(gains))


def _gains(problems: Problems, rules: Rules) -> Floats:
    forced = np.flatnonzero(entered_block(problems, rules.forced, rules.tolerance)[0])
    own = problems.with_target[:, forced]
    inverse = np.linalg.inv(problems.among[0][np.ix_(forced, forced)])
    baseline = np.einsum("bk,bk->b", own @ inverse, own)
    added = select(problems, rules).r2 - baseline
    return np.where(added > PERFECT_FIT, added / np.maximum(1 - baseline, PERFECT_FIT), 0)


def _null_model(design: Design, strata: Integers, forced: int) -> tuple[Floats, Floats]:
    within = design.z[:, [*range(1, forced + 1), -1]]
    sizes = np.bincount(strata)
    for column in within.T:
        column -= (np.bincount(strata, column) / sizes)[strata]
    # A forced predictor that only tells the strata apart leaves rounding error, not a column.
    x, y = within[:, :-1][:, within[:, :-1].std(axis=0) > 1e-8], within[:, -1]
    residuals = y - x @ np.linalg.lstsq(x, y)[0]
    return design.z[:, -1] - residuals, residuals


def _shuffles(
    columns: Floats, residuals: Floats, strata: Integers, random: np.random.Generator
) -> Callable[[int], Floats]:
    groups = rows_by_group(strata)

    def draw(count: int) -> Floats:
        products = np.zeros((count, columns.shape[1]))
        for rows in groups:
            shuffled = random.permuted(np.tile(residuals[rows], (count, 1)), axis=1)
            products += shuffled @ columns[rows]
        return products

    return draw


def _signs(
    columns: Floats, residuals: Floats, packs: Integers, random: np.random.Generator
) -> Callable[[int], Floats]:
    scores = np.stack([residuals[rows] @ columns[rows] for rows in rows_by_group(packs)])

    def draw(count: int) -> Floats:
        signs = random.integers(2, size=(count, len(scores)), dtype=np.int8) * 2.0 - 1
        return signs @ scores

    return draw
