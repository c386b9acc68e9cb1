from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tutorlens.measure.trends import TRAFFIC, WORD_ERRORS, daily_rates, find_trends, unusual_days
from tutorlens.present.charts import number_axis
from tutorlens.settings import Settings
from tutorlens.stats.rates import resampled_interval
from tutorlens.wording import percent


def simulated_days(random, days, students, rate, words=40, bad_day=None):
    """Students differ in how much they say, and in how well they are recognised."""
    day = np.repeat(np.arange(days), 1 + random.poisson(students - 1, days))
    total = 1 + random.geometric(1 / words, len(day))
    chance = rate * random.lognormal(0, 0.4, len(day)) * np.where(day == bad_day, 2.5, 1)
    dates = [date(2026, 1, 1) + timedelta(int(n)) for n in day]
    events = random.binomial(total, chance.clip(max=1))
    return pl.DataFrame(
        {"corpus": "a", "date": dates, "events": events * 1.0, "total": total * 1.0}
    )


def test_the_interval_is_scipys_percentile_bootstrap():
    counts = simulated_days(np.random.default_rng(1), 1, 60, 0.2)
    pair = counts["events"].to_numpy(), counts["total"].to_numpy()
    reference = stats.bootstrap(
        pair, lambda a, b, axis: a.sum(axis) / b.sum(axis), paired=True, method="percentile", rng=1
    )
    assert resampled_interval(*pair, 7) == pytest.approx(reference.confidence_interval, abs=0.005)


def test_a_few_students_get_no_interval():
    assert resampled_interval(np.ones(4), np.ones(4), 1) is None


@pytest.mark.parametrize(
    ("students", "rate"), [(1, 0.2), (4, 0.2), (40, 0.2), (5, 0.002), (3, 0.02)]
)
def test_ordinary_days_are_rarely_flagged(students, rate):
    days = daily_rates(simulated_days(np.random.default_rng(2), 2000, students, rate))
    assert days["unusual"].mean() < 0.005


def test_a_bad_day_is_flagged_even_as_the_last_of_ten():
    random = np.random.default_rng(3)
    found = [daily_rates(simulated_days(random, 10, 15, 0.2, bad_day=9)) for _ in range(40)]
    assert np.mean([days["unusual"][-1] for days in found]) >= 0.9


def test_a_lasting_change_becomes_the_usual():
    random = np.random.default_rng(4)
    before, after = (simulated_days(random, 60, 30, rate) for rate in (0.3, 0.1))
    later = after.with_columns(pl.col("date") + timedelta(60))
    days = daily_rates(pl.concat([before, later]))
    assert not days["unusual"].tail(45).any()
    assert not days["unusual"].head(45).any()


def flagged(dialogues, today=date.max):
    found = unusual_days(find_trends(dialogues.lazy(), today))
    return [(one.corpus, one.measure, one.date.day) for one in found]


def test_one_corpus_going_wrong_is_not_hidden_by_a_larger_one():
    random = np.random.default_rng(5)
    small = simulated_days(random, 20, 12, 0.2, bad_day=19).with_columns(corpus=pl.lit("small"))
    both = pl.concat([simulated_days(random, 20, 400, 0.2), small]).with_row_index("student_id")
    dialogues = both.rename({"events": "word_errors", "total": "reference_words"})
    assert flagged(dialogues) == [("small", WORD_ERRORS, 20)]
    assert flagged(dialogues.with_columns(corpus=pl.lit("pooled"))) == []


def test_a_day_of_slow_replies_is_unusual():
    random, days = np.random.default_rng(6), np.repeat(np.arange(10), 20)
    dialogues = pl.DataFrame({"corpus": "a", "date": [date(2026, 6, 1 + day) for day in days]})
    waited = random.gamma(20, 1.0, 200) * np.where(days == 9, 2, 1)
    columns = Settings().catalogue.dialogues["tutor_reply_seconds"]
    timed = {columns.numerator: waited, columns.denominator: 10}
    ((_, measure, day),) = flagged(dialogues.with_row_index("student_id").with_columns(**timed))
    assert (measure.title, day) == ("Tutor's reply time", 10)


def traffic(counts):
    """From Monday 1 June."""
    days = [date(2026, 6, 1) + timedelta(n) for n, count in enumerate(counts) for _ in range(count)]
    return pl.DataFrame({"corpus": "a", "date": days}).with_row_index("student_id")


@pytest.mark.parametrize(
    ("counts", "today", "days"),
    [
        ([40, 44, 38, 41, 39, 4, 3] * 3, 30, []),
        ([40, 44, 38, 41, 39, 4, 3, 42], 30, []),
        ([40, 44, 38, 41, 39, 40, 41, 30, 16, 8, 4], 30, []),
        ([40, 44, 38, 41, 39, 4, 3, 42, 5], 30, [9]),
        ([40, 44, 38, 41, 39, 4, 3, 42, 5], 9, []),
        ([40, 44, 38, 41, 39, 4, 3, 42, 300], 9, [9]),
        ([40, 44, 0, 41, 39, 40], 30, [3]),
        ([40, 44, 38, 41, 39, 0, 0, 0, 42, 40], 30, [8]),
        ([40, 44, 38, 41, 39, 0, 0] * 3, 30, []),
        ([40, 0, 38, 0, 39, 0, 0] * 3, 30, []),
        ([3, 2, 0, 4, 3, 2, 3, 2], 30, []),
    ],
)
def test_traffic_is_unusual_unless_a_weekend_or_an_unfinished_day_explains_it(counts, today, days):
    assert flagged(traffic(counts), date(2026, 6, today)) == [("a", TRAFFIC, day) for day in days]


@given(st.lists(st.floats(-1e100, 1e100), max_size=4))
def test_an_axis_holds_its_values(values):
    axis = number_axis("", values)
    assert all(0 <= axis.place(value) <= 100 for value in values)
    assert 2 <= len(axis.ticks) <= 8


def test_rounding_never_says_all_or_none():
    shown = [percent(value, 0) for value in (0, 0.2, 99.8, 100, None)]
    assert shown == ["0%", "<1%", ">99%", "100%", "-"]
