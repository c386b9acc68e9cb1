"""How good a labeller will be on the turns that have no label, judged by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tutorlens.label.hashing import Integers
from tutorlens.label.labeller import Saved
from tutorlens.stats.confusion import Confusion
from tutorlens.stats.distributions import Floats
from tutorlens.stats.estimate import Estimate

FURTHER_LABELS = 300
_ENOUGH_DRAWN = 100


def judging_cases(drawn: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The drawn labels alone if there are enough, since the others may be untypical."""
    return drawn if drawn.sum() >= _ENOUGH_DRAWN else np.ones_like(drawn)


@dataclass(frozen=True)
class Quality:
    """`gain` is what FURTHER_LABELS more would be likely to add to kappa.

    `leeway` is how far the labeller's own probabilities may move kappa.
    """

    kappa: Estimate
    macro_f1: float
    precision: Floats
    recall: Floats
    gain: float
    leeway: float

    def steadied(self, probabilities: Floats, predicted: Integers) -> Quality:
        """With kappa moved toward what the probabilities of the unlabelled turns imply.

        Those turns are many, so this takes out the luck of which turns were labelled, which is a
        fifth of kappa's error. The probabilities were themselves calibrated on held-out students.
        """
        labels = probabilities.shape[1]
        expected = np.column_stack([np.bincount(predicted, p, labels) for p in probabilities.T])
        guess, truth = np.divmod(np.arange(labels**2), labels)
        implied = Confusion(truth, guess, expected.ravel().astype(float), labels).kappa(
            np.zeros_like(truth)
        )
        kappa = self.kappa
        shift = float(np.clip(implied.value - kappa.value, -self.leeway, self.leeway))
        low, high = (end and float(np.clip(end + shift, -1, 1)) for end in (kappa.low, kappa.high))
        return replace(self, kappa=Estimate(kappa.value + shift, kappa.se, low=low, high=high))


@dataclass(frozen=True)
class HeldOut(Saved):
    """Each labelled case's true label, and those from models that did not train on it.

    `by_student` comes from a model without the case's student, for which the case may have had a
    `known_question`. `by_question` is from one without its question, and `from_a_third` from three
    without its student that each had a third of the labels. Students and questions are numbers.
    """

    truth: Integers
    students: Integers
    questions: Integers
    drawn: NDArray[np.bool_]
    known_question: NDArray[np.bool_]
    by_student: Integers
    by_question: Integers
    from_a_third: Integers

    def quality(self, labels: int, known_share: float) -> Quality:
        """The quality to expect on turns of which `known_share` answer a question with labels.

        A labeller is worse on other questions. So if those are commoner among the turns to label
        than they were in cross-validation, `by_question` is mixed in to match.
        """
        judges = judging_cases(self.drawn)
        known = self.known_question & judges
        excess = max(0.0, 1 - known_share * judges.sum() / known.sum()) if known.any() else 0.0
        weights = np.concatenate([judges - excess * known, excess * known])
        predicted = np.concatenate([self.by_student, self.by_question])
        confusion = Confusion(np.tile(self.truth, 2), predicted, weights.astype(float), labels)
        kappa = confusion.kappa(np.tile(self.students, 2))
        if excess > 0.5:  # Then it also matters which questions happened to be labelled.
            across_questions = confusion.kappa(np.tile(self.questions, 2))
            kappa = max(kappa, across_questions, key=lambda found: found.se or 0)
        gain = (1 - kappa.value) * self._share_of_errors_mended(labels)
        # The probabilities are calibrated on all the labels, and on their questions.
        leeway = (kappa.se or 0) * (1 - excess) * bool(judges.all())
        return Quality(
            kappa, confusion.macro_f1, confusion.precision, confusion.recall, gain, leeway
        )

    def _share_of_errors_mended(self, labels: int) -> float:
        """By FURTHER_LABELS more, if 1 − kappa goes on falling as a power of their number."""

        def shortfall(predicted: Integers) -> float:
            confusion = Confusion(self.truth, predicted, np.ones(len(predicted)), labels)
            return max(1 - confusion.kappa(self.students).value, 1e-9)

        earlier = np.mean([shortfall(predicted) for predicted in self.from_a_third])
        power = np.clip(np.log(earlier / shortfall(self.by_student)) / np.log(3), 0, 1)
        return float(1 - (1 + FURTHER_LABELS / len(self.truth)) ** -power)
