"""Estimates for every row of a study, above all those without a survey or posttest."""

import numpy as np
import pandas as pd

from tutorlens.analysis.paradise.model import Model
from tutorlens.analysis.paradise.sample import Sample
from tutorlens.analysis.paradise.study_rows import StudyRows
from tutorlens.stats.stepwise import Integers

_ESTIMATES = ["estimate", "estimate_low", "estimate_high"]


def unscored_rows(sample: Sample, model: Model) -> Integers:
    """Rows without the target that lack a selected predictor, and so need a smaller model."""
    data = sample.observations
    unmeasured = np.flatnonzero(np.isnan(data.values[model.target]))
    rows = data.complete(unmeasured, sample.question.forced)[0]
    return rows[np.isnan(data.matrix(tuple(model.predictors), rows)).any(axis=1)]


def estimate_rows(
    data: StudyRows, sample: Sample, model: Model, smaller: Model | None
) -> pd.DataFrame:
    """Rows of `predictions`. `smaller` serves the rows that `model` cannot."""
    observations, count = data.observations, len(data.table)

    def by(chosen: Model) -> pd.DataFrame:
        return chosen.estimates(chosen.matrix(observations.values, count)).assign(model=chosen.name)

    estimates = by(model)
    if smaller:
        others = by(smaller).iloc[unscored_rows(sample, model)].dropna(subset="estimate")
        estimates.loc[others.index] = others
    for reason, rows in observations.complete(np.arange(count), ())[1].items():
        estimates.loc[pd.Index(rows), _ESTIMATES] = np.nan
        estimates.loc[pd.Index(rows), "not_estimated"] = reason
    left_out = np.full(count, None, dtype=object)
    for reason, rows in sample.left_out.items():
        left_out[rows] = reason
    return estimates.assign(
        target=model.target,
        unit=data.unit,
        corpus=data.table["corpus"],
        student_id=data.table["student_id"],
        dialogue_id=data.table.get("dialogue_id", pd.Series(dtype="str")),
        observed=observations.values[model.target],
        outside_range=estimates["outside_range"] & estimates["estimate"].notna(),
        left_out=pd.array(left_out, dtype="str"),
    )
