"""Who the analyses leave out, in counts, and what the outliers change."""

from collections.abc import Iterator

import pandas as pd

from tutorlens.analysis.exclusions import ROSTER
from tutorlens.analysis.notes import FEWEST_TO_QUOTE
from tutorlens.analysis.questionnaire.results import ConditionResults, LeftOut
from tutorlens.schema.effect_tables import Comparison
from tutorlens.schema.questionnaire_tables import Correlation, OutlierEffect
from tutorlens.stats.distributions import ALPHA


def count_left_out(exclusions: pd.DataFrame, conditions: pd.Series[str]) -> Iterator[LeftOut]:
    reasons = exclusions["reason"]
    sharing = exclusions.groupby("reason")["student_id"].transform("nunique")
    personal = reasons.str.startswith(ROSTER) & (sharing < FEWEST_TO_QUOTE)
    rows = exclusions.assign(
        reason=reasons.mask(personal, f"{ROSTER}reasons that fewer than {FEWEST_TO_QUOTE} share"),
        condition=conditions.loc[exclusions.index],
    )
    for reason, group in sorted(rows.groupby("reason"), key=lambda pair: -len(pair[1])):
        sizes = group.groupby("condition")["student_id"].nunique()
        by_condition = {str(name): int(n) for name, n in sizes.items()}
        people = group["student_id"].nunique()
        yield LeftOut(str(reason), bool(group["excluded"].iloc[0]), people, by_condition)


def outlier_effects(kept: ConditionResults, dropped: ConditionResults) -> Iterator[OutlierEffect]:
    """Both arguments have been through `plain`."""
    before, after = _findings(kept), _findings(dropped)
    for key in before | after:
        (estimate, p), (other, other_p) = (side.get(key, (None, None)) for side in (before, after))
        changes = is_clear(p) != is_clear(other_p)
        yield OutlierEffect(*key, estimate, other, p, other_p, changes)


def is_clear(p: float | None) -> bool:
    return p is not None and p < ALPHA


def name_outcome(row: Comparison) -> str:
    return f"{row.outcome} adjusted for {row.adjusted_for}" if row.adjusted_for else row.outcome


def name_comparison(row: Comparison) -> str:
    return f"{name_outcome(row)}, {row.condition} less {row.against}"


def name_correlation(row: Correlation) -> str:
    return f"{row.outcome} with {row.measure} in {row.condition}"


def _findings(
    results: ConditionResults,
) -> dict[tuple[str, str], tuple[float | None, float | None]]:
    return {
        **{
            ("learning", f"change in {row.condition or 'all conditions'}"): (row.change, row.p_holm)
            for row in results.learning
        },
        **{
            ("comparisons", name_comparison(row)): (row.difference, row.p_holm)
            for row in results.comparisons
            if row.family in ("primary", "outcome", "scale")
        },
        **{
            ("correlations", name_correlation(row)): (row.r, row.p_holm)
            for row in results.correlations
        },
    }
