"""Which scale stands for satisfaction, and where its mean lies on that scale."""

from collections.abc import Mapping, Sequence

import polars as pl

from tutorlens.schema.effect_tables import ConditionMean
from tutorlens.schema.instruments import BUILT_IN_INSTRUMENTS, Scale, distinct_scales
from tutorlens.schema.names import fold
from tutorlens.settings import Settings

SATISFACTION = "satisfaction"
BUILT_IN = frozenset(scale.column for one in BUILT_IN_INSTRUMENTS for scale in one.scales)
# A few blanks should not change the scale from one night to the next.
_AS_MANY = 0.75


def rank_scales(students: pl.DataFrame, settings: Settings) -> list[str]:
    """The columns of the scales that somebody answered, the fittest first."""
    kept = students.filter(pl.col("exclude").is_null())
    names = (
        scale.column for instrument in settings.catalogue.instruments for scale in instrument.scales
    )
    answered = (name for name in names if name in students and students[name].count())
    return ranked({n: kept.drop_nulls(n)["student_id"].n_unique() for n in answered}, settings)


def ranked(people: Mapping[str, int], settings: Settings) -> list[str]:
    """Takes the number of respondents of each scale that has any."""
    scales = [
        scale
        for instrument in settings.catalogue.instruments
        for scale in distinct_scales(instrument)
        if scale.column in people
    ]
    people = {scale.column: people[scale.column] for scale in scales}
    enough, asked = _AS_MANY * max(people.values(), default=0), asked_scale(settings)

    def fitness(scale: Scale) -> tuple[float, ...]:
        name = scale.column
        respondents = min(people[name], enough)
        return name == asked, respondents, name == SATISFACTION, name in BUILT_IN, len(scale.items)

    return [scale.column for scale in sorted(scales, key=fitness, reverse=True)]


def asked_scale(settings: Settings) -> str | None:
    """The scale that `report` names, or the one analysed in its place, as for `sus_mean`."""
    wanted = fold(settings.report.scale or "")
    for instrument in settings.catalogue.instruments:
        for named in (scale for scale in instrument.scales if fold(scale.column) == wanted):
            for scale in distinct_scales(instrument):
                if (set(scale.items), scale.blanks) == (set(named.items), named.blanks):
                    return scale.column
    return None


def pooled_mean(means: Sequence[ConditionMean]) -> float:
    return sum((row.mean or 0) * row.n for row in means) / sum(row.n for row in means)


def against_midpoint(means: Sequence[ConditionMean], low: float, high: float) -> str:
    """Whether the conditions' intervals lie above, below or near the middle of the scale."""
    middle = (low + high) / 2
    above = [row.low is not None and row.low > middle for row in means]
    below = [row.high is not None and row.high < middle for row in means]
    if all(above):
        return "above the midpoint"
    if all(below):
        return "below the midpoint"
    if any(above) and any(below):
        return "mixed"
    return "near the midpoint" if abs(pooled_mean(means) - middle) <= (high - low) / 10 else ""
