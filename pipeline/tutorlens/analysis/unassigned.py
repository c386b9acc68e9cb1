"""Students whom the roster gives no condition, and who must not pass for one."""

import pandas as pd

from tutorlens.schema.names import fold

NO_CONDITION = "(no condition)"


def mark_unassigned(students: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    """Put under NO_CONDITION those who have none, in a corpus where others have one.

    The build gives a blank the corpus's name, so that name is a condition only if it is also
    one in another corpus, or is the reference.
    """
    condition, corpus = students["condition"], students["corpus"]
    assigned = students[(condition != corpus) & students["exclude"].isna()]
    asked = [name for name in condition.unique() if reference and fold(name) == fold(reference)]
    real = condition.isin([*assigned["condition"].unique(), *asked])
    blank = (condition == corpus) & corpus.isin(assigned["corpus"]) & ~real
    return students.assign(condition=condition.mask(blank, NO_CONDITION))
