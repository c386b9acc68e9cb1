"""Training a labeller, and predicting each labelled case as if its student were new.

The model is ridge regression on the indicators of the labels, so that one table of the cases' inner
products serves every fold. Logistic regression on its held-out scores gives the probabilities.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from tutorlens.label.encoder import Encoder
from tutorlens.label.features import FIRST_BY_QUESTION, Values, extract_features, stem_rarity
from tutorlens.label.hashing import Integers, distinct
from tutorlens.label.labeller import (
    NO_MACHINE,
    Labeller,
    calibrated,
    choose_labels,
    deferring,
    dense_features,
    machine_labels,
    question_hashes,
    student_folds,
)
from tutorlens.label.validation import HeldOut
from tutorlens.stats.confusion import Confusion
from tutorlens.stats.distributions import Flags

_PENALTY = 3.0
# With more labels than this, five folds lose as little as ten do with fewer.
_TEN_FOLDS_UP_TO = 1500
_SALTS_TRIED = 20
# The encoder is a hundred times as slow, so it must add at least this to kappa.
_ENCODER_GAIN = 0.005


@dataclass(frozen=True)
class _Fit:
    """For each labelled case: its `dual` coefficients and its `scores`. Those that were trained on
    have coefficients in both of the labeller's models, and the others have zeros."""

    dual: Values
    scores: Values
    known: Flags


@dataclass(frozen=True)
class _Problem:
    """The labelled cases' inner products, with the features crossed with questions and without."""

    products: tuple[Values, Values]
    targets: Values
    questions: Integers

    def with_features(self, dense: Values) -> _Problem:
        added = dense @ dense.T
        return replace(self, products=(self.products[0] + added, self.products[1] + added))

    def dual(self, model: int, train: Flags) -> Values:
        dual = np.zeros_like(self.targets)
        if train.any():
            kernel = self.products[model].compress(train, 0).compress(train, 1)
            kernel[np.diag_indices_from(kernel)] += _PENALTY
            # It is symmetric, and LAPACK factorises its transpose without a copy.
            factor = cho_factor(kernel.T, lower=True, overwrite_a=True, check_finite=False)
            dual[train] = cho_solve(factor, self.targets[train], check_finite=False)
        return dual

    def fit(self, train: Flags) -> _Fit:
        duals = [self.dual(model, train) for model in (0, 1)]
        known = np.isin(self.questions, self.questions[train]) & (self.questions > 0)
        scores = np.where(known[:, None], self.products[0] @ duals[0], self.products[1] @ duals[1])
        return _Fit(np.hstack(duals), scores, known)


class _CrossValidation:
    """A fit without each fold of students, and the labels that they give to the cases held out."""

    def __init__(self, problem: _Problem, folds: Integers, count: int) -> None:
        self.problem, self.folds = problem, folds
        self.truth, self.shares = problem.targets.argmax(axis=1), problem.targets.mean(axis=0)
        self.fits = [problem.fit(folds != fold) for fold in range(count)]
        self.scores = _of_own_fold([fit.scores for fit in self.fits], folds)
        others = (folds != fold for fold in range(count))
        calibrations = [_calibration(self.scores[rows], self.truth[rows]) for rows in others]
        self._calibrations = np.stack(calibrations)[folds]
        self.chosen = self.choose(self.scores)

    def choose(self, scores: Values) -> Integers:
        return choose_labels(scores, calibrated(scores, self._calibrations), self.shares)

    def kappa(self, chosen: Integers) -> float:
        confusion = Confusion(self.truth, chosen, np.ones(len(chosen)), len(self.shares))
        return confusion.kappa(self.folds).value


# Checking the arguments would take most of the time of the many small fits.
@config_context(assume_finite=True, skip_parameter_validation=True)  # type: ignore[untyped-decorator]
def train_labeller(
    cases: pl.DataFrame, labels: int, encoder: Encoder | None = None
) -> tuple[Labeller, HeldOut]:
    """A labeller for cases that all have a `label` below `labels`, and its held-out predictions.

    The encoder, and a machine annotator's own labels, are used only if they do better held out.
    """
    rarity, questions = stem_rarity(cases["words"]), question_hashes(cases)
    features = extract_features(cases, rarity)
    columns, hashed = _compacted(features.hashed())
    dense = dense_features(features, cases, labels)
    general = np.searchsorted(columns, FIRST_BY_QUESTION) + 1
    products = _products(hashed[:, :general]) + dense @ dense.T
    targets = np.eye(labels, dtype=np.float32)[cases["label"].to_numpy()]
    problem = _Problem((products + _products(hashed[:, general:]), products), targets, questions)

    count = 10 if cases.height <= _TEN_FOLDS_UP_TO else 5
    salt = min(range(_SALTS_TRIED), key=lambda salt: _imbalance(cases["student_id"], count, salt))
    best = _CrossValidation(problem, student_folds(cases["student_id"], count, salt), count)
    if encoder:
        vectors = encoder.features(cases)
        richer = _CrossValidation(problem.with_features(vectors), best.folds, count)
        if richer.kappa(richer.chosen) >= best.kappa(best.chosen) + _ENCODER_GAIN:
            best, dense = richer, np.hstack([dense, vectors])
    machines = machine_labels(cases)
    candidates = range(NO_MACHINE, machines.shape[1])
    trusted = max(candidates, key=lambda at: best.kappa(deferring(best.chosen, machines, at)))

    fits = [*best.fits, best.problem.fit(np.ones(cases.height, bool))]
    weights = np.stack([np.vstack([hashed.T @ fit.dual, dense.T @ fit.dual]) for fit in fits])
    weights[:, general : hashed.shape[1], labels:] = 0
    distinct_questions, firsts = np.unique(questions, return_index=True)
    labeller = Labeller(
        rarity=rarity,
        columns=columns,
        weights=weights,
        questions=distinct_questions,
        knows=np.stack([fit.known[firsts] for fit in fits]),
        label_shares=best.shares,
        calibration=_calibration(best.scores, best.truth),
        fold_salt=salt,
        trusted_machine=trusted,
        uses_encoder=best.problem is not problem,
    )
    return labeller, _held_out(best, cases, trusted)


def _held_out(validation: _CrossValidation, cases: pl.DataFrame, trusted: int) -> HeldOut:
    problem, folds = validation.problem, validation.folds

    def labels_from(scores: Values) -> Integers:
        return deferring(validation.choose(scores), machine_labels(cases), trusted)

    return HeldOut(
        truth=validation.truth,
        students=distinct(cases["student_id"])[1],
        questions=np.unique(problem.questions, return_inverse=True)[1],
        drawn=cases["drawn"].to_numpy(),
        known_question=_of_own_fold([fit.known for fit in validation.fits], folds),
        by_student=labels_from(validation.scores),
        by_question=labels_from(_by_question(problem)),
        from_a_third=labels_from(_from_thirds(problem, folds)),
    )


def _compacted(hashed: csr_array) -> tuple[Integers, csr_array]:
    """The columns in use, and the rows with only those, after an empty column."""
    columns, places = np.unique(hashed.indices, return_inverse=True)
    shape = (hashed.shape[0], len(columns) + 1)
    return columns, csr_array((hashed.data, places + 1, hashed.indptr), shape)


def _products(rows: csr_array) -> Values:
    return np.asarray((rows @ rows.T).toarray())


def _imbalance(students: pl.Series, folds: int, salt: int) -> int:
    return int((np.bincount(student_folds(students, folds, salt)) ** 2).sum())


def _of_own_fold(by_fold: list[NDArray[Any]], folds: Integers) -> NDArray[Any]:
    """For each case, its entry in the array of the fold that held it out."""
    return np.stack(by_fold)[folds, np.arange(len(folds))]


def _by_question(problem: _Problem) -> Values:
    """Each case's scores from the second model, trained without the case's question."""
    folds = np.unique(problem.questions, return_inverse=True)[1] % 5
    scores = [problem.products[1] @ problem.dual(1, folds != f) for f in range(folds.max() + 1)]
    return _of_own_fold(scores, folds)


def _from_thirds(problem: _Problem, folds: Integers) -> Values:
    """Held-out scores from each of three thirds of the labels."""
    thirds = np.random.default_rng(0).permutation(len(folds)) % 3

    def scores(third: Flags) -> Values:
        fits = (problem.fit(third & (folds != fold)) for fold in range(folds.max() + 1))
        return _of_own_fold([fit.scores for fit in fits], folds)

    return np.stack([scores(thirds == third) for third in range(3)])


def _calibration(scores: Values, truth: Integers) -> Values:
    """The weights, and last the intercepts, that turn scores into the logits of probabilities."""
    labels, given = scores.shape[1], np.unique(truth)
    calibration = np.zeros((labels + 1, labels), np.float32)
    calibration[-1] = -50  # A label that nobody gave gets no probability.
    if len(given) < 2:
        calibration[-1, given] = 0
        return calibration
    model = LogisticRegression(alpha=0.1, max_iter=500, tol=1e-3).fit(scores, truth)
    fitted = np.vstack([model.coef_.T, model.intercept_])
    calibration[:, given] = fitted if len(given) > 2 else fitted * [0, 1]
    return calibration
