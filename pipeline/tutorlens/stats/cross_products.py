"""From rows to the sums that the stepwise engine works on, and from its betas back to rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tutorlens.stats.stepwise import Floats, Integers, Problems, Selection

_CELLS_IN_A_BATCH = 2_000_000
# Below this share of its variance in all rows, what a column has in some rows is rounding error.
_CONSTANT = 1e-11


def batches(count: int, cells_each: int) -> Iterator[slice]:
    """Slices of `count` problems, small enough to keep memory flat."""
    size = min(max(_CELLS_IN_A_BATCH // max(cells_each, 1), 1), 2000)
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


def varies(columns: Floats) -> np.ndarray:
    """Whether each column differs between rows by more than rounding."""
    low, high = columns.min(axis=0), columns.max(axis=0)
    return np.asarray(high - low > 1e-12 * np.maximum(np.abs(low), np.abs(high)))


def pack(clusters: Integers, most: int, random: np.random.Generator) -> Integers:
    """Clusters numbered from 0, dealt at random into `most` packs if there are more than that."""
    count = int(clusters.max()) + 1
    return clusters if count <= most else (random.permutation(count) % most)[clusters]


def rows_by_group(groups: Integers) -> list[Integers]:
    """The rows of each group, for groups numbered from 0."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.cumsum(np.bincount(groups))[:-1])


class Design:
    """Predictors and then the target, standardised, with a leading column of ones."""

    def __init__(self, x: Floats, y: Floats) -> None:
        columns = np.column_stack([x, y])
        moving = varies(columns)
        self.mean = columns.mean(axis=0)
        self.sd = np.where(moving, columns.std(axis=0, ddof=1), 1)
        self.z = np.ones((len(y), columns.shape[1] + 1))
        columns -= self.mean
        np.multiply(columns, moving / self.sd, out=self.z[:, 1:])
        self.total = self.z.T @ self.z

    def sums(self, groups: list[Integers]) -> Floats:
        """Cross-products within each group of rows. They add up over groups."""
        return np.stack([part.T @ part for part in (self.z[rows] for rows in groups)])

    def subsets(self, sums: Floats) -> "Subsets":
        rows = sums[:, 0, 0]
        mean = sums[:, 0, 1:] / rows[:, None]
        centred = sums[:, 1:, 1:] - mean[:, :, None] * sums[:, :1, 1:]
        squares = np.einsum("bpp->bp", centred)
        spread = np.sqrt(np.where(squares > _CONSTANT * len(self.z), squares, np.inf))
        r = centred / spread[:, :, None] / spread[:, None, :]
        problems = Problems(np.rint(rows).astype(np.intp), r[:, :-1, :-1], r[:, -1, :-1])
        return Subsets(problems, self.mean + mean * self.sd, spread * self.sd)

    def whole(self) -> Problems:
        return self.subsets(self.total[None]).problems


@dataclass(frozen=True)
class Subsets:
    """Problems on subsets of the rows, each scaled by its own rows alone."""

    problems: Problems
    mean: Floats
    spread: Floats

    def weights(self, selection: Selection) -> Floats:
        """Each problem's intercept and then its coefficients, in the data's units."""
        of_target = np.nan_to_num(self.spread[:, -1:], posinf=0)
        slopes = selection.betas * of_target / self.spread[:, :-1]
        intercept = self.mean[:, -1] - np.einsum("bp,bp->b", slopes, self.mean[:, :-1])
        return np.column_stack([intercept, slopes])
