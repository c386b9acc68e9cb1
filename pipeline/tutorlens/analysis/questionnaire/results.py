"""What the questionnaire analysis finds. It holds no student ids.

Labels, conditions and the roster's reasons are users' text. A number that cannot be computed is
None. Factors count from 1.
"""

from dataclasses import dataclass

import msgspec
import numpy as np

from tutorlens.analysis.effects.corpora import Confounded
from tutorlens.analysis.effects.study import OutcomeSummary
from tutorlens.analysis.notes import Note
from tutorlens.schema.effect_tables import (
    Attrition,
    Balance,
    Comparison,
    ConditionMean,
    OmnibusTest,
)
from tutorlens.schema.questionnaire_tables import Correlation, ItemStatus, Learning, OutlierEffect
from tutorlens.stats.distributions import adjust_p
from tutorlens.stats.estimate import finite
from tutorlens.stats.factors import Bartlett
from tutorlens.wording import counted

RESULT_NAME = "questionnaire"


@dataclass(frozen=True)
class ItemAnswers:
    """Before reverse coding. `counts` has the forms for each answer, from lowest to highest."""

    item: str
    label: str
    reversed: bool
    counts: dict[str, int]
    blank: int
    mean: float | None


@dataclass(frozen=True)
class ScaleResult:
    """The mean of some items, on the forms that answer them all. Only a found scale flips any."""

    name: str
    factor: int | None
    items: tuple[str, ...]
    flipped: tuple[str, ...]
    n: int
    mean: float | None
    sd: float | None
    alpha: float | None
    alpha_low: float | None
    alpha_high: float | None
    item_total: dict[str, float | None]
    alpha_without: dict[str, float | None]


@dataclass(frozen=True)
class ItemLoadings:
    """A row of Table 1.

    `stability` is the share of resamples in which `factor` is again the item's strongest, and
    `kept_share` the share in which the item is also kept there.
    """

    item: str
    label: str
    factor: int
    loading: float
    gap: float
    status: ItemStatus
    loadings: tuple[float, ...]
    communality: float
    stability: float | None
    kept_share: float | None


@dataclass(frozen=True)
class Agreement:
    """A declared scale and the factor most like it. `congruence` is Tucker's, on 0/1 weights."""

    scale: str
    factor: int
    congruence: float
    shared: tuple[str, ...]
    only_declared: tuple[str, ...]
    only_found: tuple[str, ...]


@dataclass(frozen=True)
class Round:
    n_factors: int
    dropped: tuple[str, ...]


@dataclass(frozen=True)
class Iteration:
    """Dropping and refitting until nothing drops. `factors` lists the last fit's items."""

    rounds: tuple[Round, ...]
    kept: tuple[str, ...]
    factors: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Factors:
    """`noise_eigenvalues` is the parallel-analysis line. With no factor, `items` is empty.

    `n` is the forms used, or the smallest pair's. `items` and `scales` come from one pass;
    `iterated` goes on from there, if asked for.
    """

    n: int
    rotation: str
    eigenvalues: tuple[float, ...]
    noise_eigenvalues: tuple[float, ...]
    n_parallel: int
    n_eigenvalues_above_1: int
    n_factors: int
    kmo: float | None
    kmo_items: dict[str, float | None]
    bartlett: Bartlett | None
    items: tuple[ItemLoadings, ...] = ()
    ss_loadings: tuple[float, ...] = ()
    factor_correlations: tuple[tuple[float, ...], ...] = ()
    scales: tuple[ScaleResult, ...] = ()
    agreement: tuple[Agreement, ...] = ()
    iterated: Iteration | None = None


@dataclass(frozen=True)
class InstrumentResult:
    """`factors` is None if declined, and `notes` says why. `yaml` is empty with no found scale."""

    name: str
    citation: str
    low: int
    high: int
    forms: int
    respondents: int
    answers: tuple[ItemAnswers, ...]
    declared: tuple[ScaleResult, ...]
    factors: Factors | None
    yaml: str
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class ConditionResults:
    """Learning, the effects of conditions, and Tables 2 to 4. `omnibus` needs three conditions.

    The pretest and posttest are `in_percent` of `max_score` where that varies. `outcomes` has the
    primary ones first.
    """

    learning: tuple[Learning, ...] = ()
    means: tuple[ConditionMean, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    omnibus: tuple[OmnibusTest, ...] = ()
    correlations: tuple[Correlation, ...] = ()
    notes: tuple[Note, ...] = ()
    in_percent: bool = False
    outcomes: tuple[OutcomeSummary, ...] = ()
    balance: tuple[Balance, ...] = ()
    attrition: tuple[Attrition, ...] = ()
    confounded: tuple[Confounded, ...] = ()


@dataclass(frozen=True)
class LeftOut:
    """Students with one reason. Those not `excluded` are only flagged."""

    reason: str
    excluded: bool
    n: int
    by_condition: dict[str, int]


@dataclass(frozen=True)
class StudyResults:
    """`students` counts people, who have one of the `rows` for each corpus that they were in.

    `labels` describes each outcome. `outlier_effects` is empty if the rule finds nobody.
    """

    simulated: bool
    students: int
    analysed: int
    rows: int
    analysed_rows: int
    left_out: tuple[LeftOut, ...]
    labels: dict[str, str]
    conditions: ConditionResults
    outlier_effects: tuple[OutlierEffect, ...]
    instruments: tuple[InstrumentResult, ...]

    @property
    def headcount(self) -> str:
        rows = f" ({self.analysed_rows:,} of {self.rows:,} rows, one for each corpus they were in)"
        people = f"{self.analysed:,} of {counted(self.students, 'student')}"
        return people + rows * (self.rows != self.students)

    @property
    def notes(self) -> list[Note]:
        return [*self.conditions.notes, *(n for i in self.instruments for n in i.notes)]


@dataclass(frozen=True)
class OutcomeCorrelation:
    scale: str
    r: float | None
    n: int
    p: float | None
    p_holm: float | None


@dataclass(frozen=True)
class TableResults:
    """`groups` and `correlations` are about the found scales; with none, the declared ones.

    `outcome_outlier_rows` counts from 1: rows over 3 SD from the mean, which stay in. `student`
    and `cluster` are the columns that tied rows together.
    """

    questionnaire: InstrumentResult
    groups: ConditionResults
    correlations: tuple[OutcomeCorrelation, ...]
    outcome_outlier_rows: tuple[int, ...]
    student: str | None
    cluster: str | None

    @property
    def notes(self) -> list[Note]:
        return [*self.questionnaire.notes, *self.groups.notes]

    def adjusted_student_p(self, row: Comparison) -> dict[str, float | None]:
        """A comparison's `student_p` adjusted for all of them, as `p_holm` and `p_bh`."""
        family = self.groups.comparisons
        p, at = np.array([other.student_p for other in family], dtype=float), family.index(row)
        return {"p_holm": finite(adjust_p(p)[at]), "p_bh": finite(adjust_p(p, "fdr_bh")[at])}


def plain[Result](result: Result) -> Result:
    """A copy that JSON can hold: None for NaN, and Python's numbers for NumPy's."""
    encoded = msgspec.json.encode(result, enc_hook=lambda number: number.item())
    return msgspec.json.decode(encoded, type=type(result))
