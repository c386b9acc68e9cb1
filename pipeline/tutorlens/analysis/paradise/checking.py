"""Whether to believe a model: chance, cross-validation, resampling and test sets."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tutorlens.analysis.paradise.model import Chance, Checks, Model
from tutorlens.analysis.paradise.results import Scatter, Score
from tutorlens.analysis.paradise.sample import FEWEST_STUDENTS, Sample, fill_gaps, renumber, sizes
from tutorlens.analysis.paradise.verdict import judge_model, judge_test
from tutorlens.stats.accuracy import accuracy, predictive_r2
from tutorlens.stats.chance import FEWEST_CLUSTERS, chance_test
from tutorlens.stats.cross_products import Design, pack, varies
from tutorlens.stats.cross_validation import MOST_FOLDS, FoldModels, fold_models, inclusion_rates
from tutorlens.stats.stepwise import Floats, Integers, Rules, select

_MOST_POINTS = 300
_BINS = 25
_FOLDS, _CHANCE, _RESAMPLES, _POINTS = range(4)


class Checker:
    """Checks of a model on its own sample. Each draws from a seeded stream of its own."""

    def __init__(self, sample: Sample, model: Model, seed: int) -> None:
        self._sample, self._model, self._seed = sample, model, seed
        self._folds = pack(sample.clusters, MOST_FOLDS, self._random(_FOLDS))
        self._forced = sample.rules.forced
        self._baseline = Design(sample.x[:, : self._forced], sample.y)
        self._baseline_rules = replace(sample.rules, method="enter")

    def checked(self) -> tuple[Model, Scatter | None]:
        """The model with its checks, and its cross-validated predictions."""
        sample, chance = self._sample, self._chance()
        r2 = rmse = baseline = scatter = None
        if self._model.clusters > 1:
            predicted, by_baseline = self._by_fold(sample.x, self._folds)
            r2, baseline = (predictive_r2(sample.y, p) for p in (predicted, by_baseline))
            rmse = float(np.sqrt(np.mean((sample.y - predicted) ** 2)))
            scatter = self._scatter(sample.y, predicted)
        grade, verdict = judge_model(self._model, chance, r2, baseline)
        checks = Checks(grade, verdict, chance, r2, rmse, baseline, self._stability(), self._seed)
        return replace(self._model, checks=checks), scatter

    def score(self, test: Integers) -> Score:
        """The frozen model on test rows. A cluster that trained it gets its fold's model."""
        sample, model, data = self._sample, self._model, self._sample.observations
        listwise = sample.question.settings.missing == "listwise"
        chosen = tuple(term.name for term in model.terms)
        folded = bool((self._fold_of(test) >= 0).any())
        used = sample.names if folded else chosen
        rows, left_out = data.complete(test, sample.question.needed + (used if listwise else ()))
        x = data.matrix(sample.names, rows)
        gaps = fill_gaps(x, sample.names, sample.design.mean[:-1])
        filled = {name: count for name, count in gaps.items() if name in used}
        score = Score(len(rows), data.count_students(rows), folded, sizes(left_out), filled, "")
        if score.students >= FEWEST_STUDENTS and (model.clusters > 1 or not folded):
            score = self._measured(score, x, rows)
        return replace(score, verdict=judge_test(model, score))

    def _measured(self, score: Score, x: Floats, rows: Integers) -> Score:
        sample, model, data = self._sample, self._model, self._sample.observations
        chosen = x[:, [sample.names.index(term.name) for term in model.terms]]
        y, predicted = data.values[model.target][rows], model.apply(chosen)
        forced = self._baseline.subsets(self._baseline.total[None])
        weights = forced.weights(select(forced.problems, self._baseline_rules))[0]
        by_baseline = weights[0] + x[:, : self._forced] @ weights[1:]
        folds = self._fold_of(rows)
        if (shared := folds >= 0).any():
            predicted[shared], by_baseline[shared] = self._by_fold(x[shared], folds[shared])
        found = accuracy(y, predicted, renumber(data.clusters[rows]))
        if not model.terms:
            # Folds' means differ a little, and always away from the rows that they leave out.
            found = replace(found, r=None, r2_corr=None, r2_corr_interval=None)
        refit = select(Design(chosen, y).whole(), Rules(method="enter")) if varies(y) else None
        return replace(
            score,
            accuracy=found,
            r2_baseline=predictive_r2(y, by_baseline),
            r2_vs_train_mean=predictive_r2(y, predicted, model.target_mean),
            r2_refit=None if refit is None else float(refit.r2[0]),
            scatter=self._scatter(y, predicted),
        )

    def _random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, purpose])

    def _fold_of(self, rows: Integers) -> Integers:
        """The fold that holds each row's cluster, or −1."""
        clusters = self._sample.observations.clusters
        folds = np.full(clusters.max() + 1, -1)
        folds[clusters[self._sample.rows]] = self._folds
        return np.asarray(folds[clusters[rows]])

    @cached_property
    def _fold_models(self) -> tuple[FoldModels, FoldModels]:
        return (
            fold_models(self._sample.design, self._folds, self._sample.rules),
            fold_models(self._baseline, self._folds, self._baseline_rules),
        )

    def _by_fold(self, x: Floats, folds: Integers) -> tuple[Floats, Floats]:
        selected, baseline = self._fold_models
        return selected.predict(x, folds), baseline.predict(x[:, : self._forced], folds)

    @property
    def _can_resample(self) -> bool:
        return len(self._sample.names) > self._forced and self._model.clusters >= FEWEST_CLUSTERS

    def _chance(self) -> Chance | None:
        sample, model = self._sample, self._model
        draws = sample.question.settings.permutations
        if not draws or not self._can_resample:
            return None
        strata = renumber(sample.observations.strata[sample.rows])
        random = self._random(_CHANCE)
        test = chance_test(sample.design, sample.rules, sample.clusters, strata, draws, random)
        low = model.r2_baseline
        r2 = np.clip(low + test.gains * (1 - low), low, 1)
        counts, edges = np.histogram(r2, _BINS, (low, max(r2.max(), model.r2, low + 1e-6)))
        return Chance(
            p=test.p,
            method=test.method,
            draws=draws,
            strata=int(strata.max()) + 1,
            mean_r2=min(float(r2.mean()), 1.0),
            edges=tuple(edges.tolist()),
            counts=tuple(counts.tolist()),
        )

    def _stability(self) -> dict[str, float]:
        sample, resamples = self._sample, self._sample.question.settings.resamples
        if not resamples or not self._can_resample:
            return {}
        random = self._random(_RESAMPLES)
        rates = inclusion_rates(sample.design, sample.clusters, sample.rules, resamples, random)
        candidates = list(zip(sample.names, rates.tolist(), strict=True))[self._forced :]
        return dict(sorted(candidates, key=lambda pair: -pair[1]))

    def _scatter(self, observed: Floats, predicted: Floats) -> Scatter:
        # A random order also keeps the points from being matched to a sorted roster.
        shown = self._random(_POINTS).permutation(len(observed))[:_MOST_POINTS]
        return Scatter((*observed[shown].tolist(),), (*predicted[shown].tolist(),), len(observed))
