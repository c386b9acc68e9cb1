"""Who is left out of the analyses, or flagged: the roster's choice and the 2011 outlier rule."""

import numpy as np
import pandas as pd

from tutorlens.settings import Settings
from tutorlens.stats.outliers import standard_scores

ROSTER = "roster: "
# Few uninterpretable turns are no trouble, so only that column's high side counts.
_SIDES = {"uninterpretable_percent": ("above",), "learning_gain": ("above", "below")}


def find_exclusions(students: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """`corpus`, `student_id`, `reason` and `excluded` for each flagged or excluded student row.

    Outliers are found in one pass, over the pooled rows that the roster does not exclude.
    The rows keep their index in `students`.
    """
    rule = settings.exclusions
    on_roster = students["exclude"].notna().to_numpy()
    reasons: dict[int, list[str]] = {
        int(row): [f"{ROSTER}{students['exclude'].iloc[row]}"] for row in np.flatnonzero(on_roster)
    }
    unit = "SD" if rule.rule == "mean" else "robust SD"
    for column, sides in _SIDES.items():
        values = students[column].to_numpy(float, na_value=np.nan)
        scores = standard_scores(np.where(on_roster, np.nan, values), rule.rule)
        for side in sides:
            reason = f"{column} over {rule.limit:g} {unit} {side} the {rule.rule}"
            for row in np.flatnonzero((scores if side == "above" else -scores) > rule.limit):
                reasons.setdefault(int(row), []).append(reason)
    rows = sorted(reasons)
    return students.iloc[rows][["corpus", "student_id"]].assign(
        reason=pd.array(["; ".join(reasons[row]) for row in rows], dtype="str"),
        excluded=on_roster[rows] | (rule.outliers == "exclude"),
    )
