"""The selection repeated on parts of the rows. A cluster is never split."""

from dataclasses import dataclass

import numpy as np

from tutorlens.stats.cross_products import Design, batches, pack, rows_by_group
from tutorlens.stats.stepwise import Flags, Floats, Integers, Rules, select

MOST_FOLDS = 200
_SUBSAMPLE = 2 / 3


@dataclass(frozen=True)
class FoldModels:
    """For each fold, the model that the other folds give: intercept first, and who is in it."""

    weights: Floats
    inside: Flags

    def predict(self, x: Floats, folds: Integers) -> Floats:
        """Each row's prediction by the model that did not see its fold."""
        weights = self.weights[folds]
        return np.asarray(weights[:, 0] + np.einsum("np,np->n", x, weights[:, 1:]))


def fold_models(design: Design, folds: Integers, rules: Rules) -> FoldModels:
    """Redo scaling and selection without each fold in turn."""
    groups = rows_by_group(folds)
    weights, inside = [], []
    for batch in batches(len(groups), design.total.size):
        subsets = design.subsets(design.total - design.sums(groups[batch]))
        selection = select(subsets.problems, rules)
        weights.append(subsets.weights(selection))
        inside.append(selection.inside)
    return FoldModels(np.concatenate(weights), np.concatenate(inside))


def inclusion_rates(
    design: Design, clusters: Integers, rules: Rules, resamples: int, random: np.random.Generator
) -> Floats:
    """How often each predictor is selected from a random two thirds of the clusters.

    Clusters are drawn without replacement, since a repeated row would pass for more evidence.
    """
    sums = design.sums(rows_by_group(pack(clusters, MOST_FOLDS, random)))
    one_draw = (np.arange(len(sums)) < round(len(sums) * _SUBSAMPLE)).astype(float)
    counts = np.zeros(len(design.mean) - 1)
    for batch in batches(resamples, design.total.size):
        drawn = random.permuted(np.tile(one_draw, (batch.stop - batch.start, 1)), axis=1)
        subsets = design.subsets(np.tensordot(drawn, sums, axes=1))
        counts += select(subsets.problems, rules).inside.sum(axis=0)
    return counts / resamples
