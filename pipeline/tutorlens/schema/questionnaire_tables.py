"""The tables of the questionnaire analysis. Each is declared by the type of its rows."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tutorlens.schema.columns import Column, Table, lower_end, upper_end
from tutorlens.schema.effect_tables import (
    ATTRITION,
    BALANCE,
    COMPARISONS,
    CONDITION_MEANS,
    OMNIBUS_TESTS,
    Df,
    Holm,
    Outcome,
    P,
    T,
    TestUsed,
)
from tutorlens.schema.inputs import STUDENT_ID
from tutorlens.schema.records import (
    Coefficient,
    Count,
    Flag,
    Name,
    Number,
    Share,
    Size,
    Text,
    table_of,
)
from tutorlens.schema.tables import CORPUS

ItemStatus = Literal["kept", "cross_loading", "non_loading"]


@dataclass(frozen=True)
class Learning:
    """Pretest to posttest, for those who took both. In percent where `max_score` varies."""

    condition: Annotated[Text, "The condition; null for all conditions together"]
    n: Annotated[Count, "Pairs of scores, one for each student, corpus and occasion"]
    students: Annotated[Count, "The people behind the `n` rows"]
    clusters: Annotated[Count, "Classes or teams; a student with none counts as one"]
    pretest_mean: Annotated[Number, "Mean pretest"]
    pretest_sd: Annotated[Size, "Its standard deviation"]
    posttest_mean: Annotated[Number, "Mean posttest"]
    posttest_sd: Annotated[Size, "Its standard deviation"]
    change: Annotated[Number, "Mean of posttest less pretest"]
    low: Annotated[Number, lower_end("change")]
    high: Annotated[Number, upper_end("change")]
    test: TestUsed
    t: T
    df: Df
    p: P
    p_ignoring_clusters: Annotated[Share, "The p for these classes alone, and not for others"]
    cohen_d: Annotated[Number, "The change over the pooled SD of the two tests"]
    improved_percent: Annotated[Size, "Percent of the rows whose score rose"]
    gain: Annotated[Number, "Mean `learning_gain`"]
    gain_low: Annotated[Number, lower_end("gain")]
    gain_high: Annotated[Number, upper_end("gain")]
    p_holm: Holm = None
    gain_of_means: Annotated[Number, "The gain from the mean pretest to the mean posttest"] = None
    outcome: Annotated[
        Name, "The later test: `posttest`, or else one with the pretest as baseline"
    ] = "posttest"


@dataclass(frozen=True)
class Correlation:
    """Correlations within each condition: Tables 3 and 4 of the 2011 paper."""

    measure: Annotated[Name, "`learning_gain` (Table 3) or `uninterpretable_percent` (Table 4)"]
    outcome: Outcome
    condition: Annotated[Name, "The condition"]
    n: Annotated[Count, "Rows of `students` with both values"]
    r: Annotated[Coefficient, "Pearson's r"]
    low: Annotated[Coefficient, lower_end("r")]
    high: Annotated[Coefficient, upper_end("r")]
    test: TestUsed
    p: P
    pearson_p: Annotated[Share, "The paper's p, which ignores clusters"]
    p_conditions_differ: Annotated[
        Share, "Unadjusted p that r differs among the conditions; null with pairs or clusters"
    ] = None
    p_holm: Annotated[Share, "`p` adjusted by Holm's method for the rows with this measure"] = None


@dataclass(frozen=True)
class OutlierEffect:
    """Each result with the outliers and without them."""

    table: Annotated[Name, "`learning`, `comparisons` or `correlations`"]
    result: Annotated[Name, "The row of that table, in words"]
    estimate_with: Annotated[Number, "The change, difference or r with the outliers"]
    estimate_without: Annotated[Number, "The same without them"]
    p_holm_with: Annotated[Share, "The adjusted p with the outliers"]
    p_holm_without: Annotated[Share, "The same without them"]
    verdict_changes: Annotated[Flag, "Whether only one of the two is below .05"]


@dataclass(frozen=True)
class Loading:
    """Each item's loading on each factor. The `strongest` rows are Table 1 of the 2011 paper."""

    instrument: Annotated[Name, "The questionnaire"]
    item: Annotated[Name, "The item's id"]
    factor: Annotated[Count, "The factor, from 1"]
    loading: Annotated[Number, "The rotated loading, after reverse coding"]
    strongest: Annotated[Flag, "Whether this is the item's largest loading"]
    status: Annotated[Name, "The item's: `kept`, `cross_loading` or `non_loading`"]
    stability: Annotated[Share, "Resamples in which the item's strongest factor is the same"]
    kept_share: Annotated[Share, "Resamples in which the item is also kept on that factor"]


@dataclass(frozen=True)
class Reliability:
    """The reliability of each declared scale, and of each that factor analysis found."""

    instrument: Annotated[Name, "The questionnaire"]
    scale: Annotated[Name, "The declared scale's column, or `factor_1` and so on"]
    declared: Annotated[Flag, "False for a found scale, whose alpha is optimistic"]
    items: Annotated[Count, "Items in the scale"]
    n: Annotated[Count, "Forms that answer all of them"]
    alpha: Annotated[Number, "Cronbach's alpha"]
    low: Annotated[Number, lower_end("alpha")]
    high: Annotated[Number, upper_end("alpha")]


EXCLUSIONS = Table(
    "exclusions",
    "Students whom the roster excludes or the outlier rule flags. Other tables keep them.",
    (
        CORPUS,
        STUDENT_ID,
        Column("reason", "text", "The roster's reason, or the rule broken", required=True),
        Column("excluded", "boolean", "Whether the analyses leave the student out", required=True),
    ),
    key=("corpus", "student_id"),
)
LEARNING = table_of("learning", Learning, "condition")
CORRELATIONS = table_of("correlations", Correlation, "measure", "outcome", "condition")
OUTLIER_EFFECTS = table_of("outlier_effects", OutlierEffect)
LOADINGS = table_of("loadings", Loading, "instrument", "item", "factor")
RELIABILITY = table_of("reliability", Reliability, "instrument", "scale", "declared")
TABLES = (
    EXCLUSIONS,
    LEARNING,
    CONDITION_MEANS,
    COMPARISONS,
    OMNIBUS_TESTS,
    BALANCE,
    ATTRITION,
    CORRELATIONS,
    OUTLIER_EFFECTS,
    LOADINGS,
    RELIABILITY,
)
