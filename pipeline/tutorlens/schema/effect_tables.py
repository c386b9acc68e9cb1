"""The tables that compare conditions. Each is declared by the type of its rows."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from tutorlens.schema.columns import Column, lower_end, upper_end
from tutorlens.schema.records import Count, Name, Number, Share, Size, Text, table_of

Test = Literal[
    "welch",
    "paired",
    "paired_clustered",
    "clustered",
    "robust",
    "mixed",
    "pearson",
    "pairs",
    "none",
]
Family = Literal["primary", "outcome", "scale", "parameter", "occasion", "subgroup", "moderator"]

TestName = Annotated[Test, Column("", "text", "", required=True, labels=get_args(Test))]
FamilyName = Annotated[Family, Column("", "text", "", required=True, labels=get_args(Family))]
Outcome = Annotated[Name, "The column of `students` and `occasions`"]
AdjustedFor = Annotated[Text, "The columns held constant, besides the occasion"]
Against = Annotated[Text, "The condition subtracted; null in its own row"]
TestUsed = Annotated[TestName, "The test that suits the design, behind the intervals and `p`"]
T = Annotated[Number, "The t of `test`"]
Df = Annotated[Size, "The degrees of freedom of `t`"]
P = Annotated[Share, "The two-sided p of `test`"]
Holm = Annotated[Share, "`p` adjusted by Holm's method for all the rows of this table"]


@dataclass(frozen=True)
class ConditionMean:
    """Each outcome and scale in each condition: Table 2 of the 2011 paper."""

    outcome: Outcome
    condition: Annotated[Name, "The condition"]
    n: Annotated[Count, "Students with a value; for an outcome with occasions, their values"]
    missing: Annotated[Count, "Rows in the analysis that have none"]
    mean: Annotated[Number, "Their mean, whose interval allows for clusters"]
    sd: Annotated[Size, "The standard deviation"]
    low: Annotated[Number, lower_end("mean")]
    high: Annotated[Number, upper_end("mean")]
    median: Annotated[Number, "Their median"] = None


@dataclass(frozen=True)
class Comparison:
    """Two conditions compared on one outcome, scale or dialogue parameter.

    The pooled effects are the rows with no `occasion` and no `subgroup`.
    """

    outcome: Outcome
    adjusted_for: AdjustedFor
    condition: Annotated[Name, "The first condition"]
    against: Annotated[Name, "The condition subtracted from it"]
    n: Annotated[Count, "Students in the first; for an outcome with occasions, their values"]
    n_against: Annotated[Count, "The same in the second"]
    n_paired: Annotated[Count, "Students in both. A paired test uses only these"] = 0
    test: TestUsed = "none"
    difference: Annotated[Number, "The effect: the difference in means, adjusted"] = None
    low: Annotated[Number, lower_end("difference")] = None
    high: Annotated[Number, upper_end("difference")] = None
    t: T = None
    df: Df = None
    p: P = None
    cohen_d: Annotated[Number, "The difference over the outcome's pooled SD"] = None
    d_low: Annotated[Number, lower_end("cohen_d")] = None
    d_high: Annotated[Number, upper_end("cohen_d")] = None
    student_t: Annotated[
        Number, "The paper's t, or if adjusted ANCOVA's. Ignores pairs and clusters"
    ] = None
    student_df: Annotated[Size, "Its degrees of freedom"] = None
    student_p: Annotated[Share, "Its two-sided p"] = None
    welch_t: Annotated[Number, "Welch's t, if not adjusted. Ignores pairs and clusters"] = None
    welch_df: Annotated[Size, "Its degrees of freedom"] = None
    welch_p: Annotated[Share, "Its two-sided p"] = None
    p_holm: Annotated[
        Share, "`p` adjusted by Holm's method within its family; null for a subgroup"
    ] = None
    family: Annotated[FamilyName, "The kind of row, and the tests that `p_holm` adjusts for"] = (
        "outcome"
    )
    occasion: Annotated[Text, "The one occasion that the effect is for"] = None
    subgroup: Annotated[Text, "The students that the effect is for, or the interaction tested"] = (
        None
    )
    se: Annotated[Size, "The standard error of `difference`"] = None
    se_usual: Annotated[
        Size, "The error that papers mostly print: CR1, or classical with no clusters"
    ] = None
    mean: Annotated[Number, "The first condition's mean, unadjusted"] = None
    against_mean: Annotated[Number, "The second's"] = None
    percent_of_against: Annotated[
        Number, "`difference` in percent of `against_mean`, if that is positive"
    ] = None
    median: Annotated[Number, "The first condition's median"] = None
    against_median: Annotated[Number, "The second's"] = None
    p_rank: Annotated[Share, "The p of a test on ranks that suits the design"] = None
    mann_whitney_p: Annotated[
        Share, "Mann and Whitney's p. Ignores pairs, clusters and covariates"
    ] = None
    variance_cluster: Annotated[Size, "In a mixed model, the variance between clusters"] = None
    variance_student: Annotated[Size, "That between students"] = None
    variance_residual: Annotated[Size, "That of the residuals"] = None


@dataclass(frozen=True)
class OmnibusTest:
    """Whether three or more conditions differ at all on one outcome."""

    outcome: Outcome
    adjusted_for: AdjustedFor
    conditions: Annotated[Count, "Conditions with at least two values"]
    n: Annotated[Count, "Values in them"]
    test: Annotated[TestName, "`welch`, or `pairs`: the comparisons' least p times their number"]
    p: Annotated[Share, "That test's p"]
    f: Annotated[Size, "The F of ANOVA, or if adjusted ANCOVA. Ignores pairs and clusters"]
    df_between: Annotated[Size, "Its first degrees of freedom"]
    df_within: Annotated[Size, "Its second degrees of freedom"]
    f_p: Annotated[Share, "Its p"]
    eta_squared: Annotated[Share, "The share of variance between conditions; partial if adjusted"]
    welch_f: Annotated[Size, "Welch's F, if not adjusted. Ignores pairs and clusters"]
    welch_df_within: Annotated[Size, "Its second degrees of freedom"]
    p_holm: Holm = None


@dataclass(frozen=True)
class Balance:
    """Each baseline, covariate and moderator by condition, from each student's first value."""

    variable: Annotated[Name, "The column"]
    level: Annotated[Text, "The category; null for a number"]
    condition: Annotated[Name, "The condition"]
    n: Annotated[Count, "Students with a value"]
    missing: Annotated[Count, "Students with none"]
    mean: Annotated[Number, "Their mean, or the share of them in the category"]
    sd: Annotated[Size, "The standard deviation"]
    against: Against
    cohen_d: Annotated[Number, "The difference over the pooled SD"]
    p: Annotated[Share, "The difference's two-sided p, allowing for clusters"]
    p_holm: Holm = None


@dataclass(frozen=True)
class Attrition:
    """How many of each condition's students the analysis of each outcome lacks."""

    outcome: Outcome
    occasion: Annotated[Text, "The occasion; null for having the outcome on any"]
    condition: Annotated[Name, "The condition"]
    assigned: Annotated[Count, "Its students, in the corpora that have the outcome"]
    excluded: Annotated[Count, "Those of them excluded on the roster or as outliers"]
    measured: Annotated[Count, "Those not excluded who have a value"]
    lost_percent: Annotated[Size, "Percent of `assigned` who are not `measured`"]
    against: Against
    difference: Annotated[Number, "The difference in `lost_percent`"]
    p: Annotated[Share, "Its two-sided p, allowing for clusters"]
    p_holm: Holm = None


CONDITION_MEANS = table_of("condition_means", ConditionMean, "outcome", "condition")
COMPARISONS = table_of(
    "comparisons",
    Comparison,
    "outcome",
    "adjusted_for",
    "condition",
    "against",
    "occasion",
    "subgroup",
)
OMNIBUS_TESTS = table_of("omnibus_tests", OmnibusTest, "outcome", "adjusted_for")
BALANCE = table_of("balance", Balance, "variable", "level", "condition")
ATTRITION = table_of("attrition", Attrition, "outcome", "occasion", "condition")
