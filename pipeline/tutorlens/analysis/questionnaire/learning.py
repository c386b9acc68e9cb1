"""Whether students learn: the change from pretest to posttest."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

from tutorlens.analysis.questionnaire.conditions import with_holm
from tutorlens.analysis.questionnaire.samples import Groups, sample_mean
from tutorlens.schema.questionnaire_tables import Learning
from tutorlens.stats.comparisons import effect_size, pooled_deviation, standard_deviation
from tutorlens.stats.distributions import Estimate


def measure_learning(groups: Groups) -> tuple[Learning, ...]:
    """All conditions together, and then each of them if there are several."""
    together = [replace(row, condition=None) for row in _rows(groups.everyone)]
    return with_holm([*together, *(_rows(groups) if len(groups.rows) > 1 else ())])


def _rows(groups: Groups) -> Iterator[Learning]:
    gains = groups.samples("learning_gain")
    for name, sample in groups.samples("posttest", "pretest").items():
        if sample.x is None:
            continue
        before, after = sample.x, sample.y
        change, clustered = sample_mean(replace(sample, y=after - before))
        gain = sample_mean(gains[name])[0] if name in gains else Estimate()
        yield Learning(
            condition=name,
            n=len(sample),
            pretest_mean=before.mean(),
            pretest_sd=standard_deviation(before),
            posttest_mean=after.mean(),
            posttest_sd=standard_deviation(after),
            change=change.value,
            low=change.interval[0],
            high=change.interval[1],
            test="none" if isnan(change.p) else "paired_clustered" if clustered else "paired",
            t=change.t,
            df=change.df,
            p=change.p,
            cohen_d=effect_size(change, pooled_deviation(before, after), len(sample) - 1).value,
            improved_percent=100 * (after > before).mean(),
            gain=gain.value,
            gain_low=gain.interval[0],
            gain_high=gain.interval[1],
        )
