"""Each corpus day by day: its traffic, recognition and reply times, and the days that stand out."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

FEWEST_DAYS = 5
NEIGHBOURS = 14
_LIMIT = 3.5
_FEWEST_EXTRA_EVENTS = 5
_TRAFFIC_FACTOR = 3
_MAD_TO_SD = 1.4826
# The standard deviation of the square root of a Poisson count.
_POISSON_ERROR = 0.5
_RATE, _USUAL = pl.col("rate"), pl.col("usual")
_NEIGHBOURS_MEDIAN = _RATE.rolling_median(2 * NEIGHBOURS + 1, min_samples=1, center=True)
# Square roots make a skewed rate's rises and falls alike.
_GAP = (_RATE.sqrt() - _USUAL.sqrt()).abs()


@dataclass(frozen=True)
class Measure:
    """`events` over `total`, two columns of `dialogues`, or one less that if `is_accuracy`."""

    title: str
    events: str
    total: str
    unit: str
    is_accuracy: bool = False
    scale: int = 100

    def shown(self, rate: float) -> float:
        return self.scale * (1 - rate if self.is_accuracy else rate)

    def counts(self, rows: pl.LazyFrame, *by: str) -> pl.LazyFrame:
        """Summed over the rows in which the events are known."""
        known = rows.filter(pl.col(self.events).is_not_null(), pl.col(self.total).is_not_null())
        sums = {"events": pl.sum(self.events), "total": pl.sum(self.total)}
        return known.group_by(by).agg(**sums).cast(dict.fromkeys(sums, pl.Float64)).sort(by)


@dataclass(frozen=True)
class UnusualDay:
    """A measure's `value` in one corpus on one day, and its `usual` one, in `measure.unit`.

    It `is_recent` on the last day with dialogues, or the day before, since the last may be partial.
    """

    date: date
    corpus: str
    measure: Measure
    value: float
    usual: float
    students: int
    is_recent: bool


TRAFFIC = Measure("Traffic", "dialogues", "", "dialogues a day", scale=1)
WORD_ERRORS = Measure("Word error rate", "word_errors", "reference_words", "% of words said")
CONCEPTS = Measure("Concept accuracy", "concept_errors", "reference_concepts", "%", True)
MEASURES = (
    WORD_ERRORS,
    CONCEPTS,
    Measure("Timeouts", "timeouts", "student_turns", "per 100 student turns"),
    Measure("Rejections", "rejections", "student_turns", "per 100 student turns"),
    Measure(
        "Uninterpretable turns", "uninterpretable_turns", "student_turns", "% of student turns"
    ),
    Measure(
        "Tutor's reply time", "tutor_waited_seconds", "tutor_timed_replies", "seconds", scale=1
    ),
    Measure(
        "Students' reply time",
        "student_waited_seconds",
        "student_timed_replies",
        "seconds",
        scale=1,
    ),
)


def find_trends(dialogues: pl.LazyFrame, today: date) -> dict[Measure, pl.DataFrame]:
    """The days of each measure, as `daily_rates` gives them. An event never logged has none.

    >>> day = date(2026, 3, 2)
    >>> row = {"corpus": "a", "date": day, "student_id": "s", "timeouts": 1, "student_turns": 4}
    >>> {m.title: days["rate"].item() for m, days in find_trends(pl.LazyFrame([row]), day).items()}
    {'Traffic': 1.0, 'Timeouts': 0.25}
    """
    dated, columns = dialogues.drop_nulls("date"), set(dialogues.collect_schema())
    trends = {TRAFFIC: _daily_traffic(dated, today)}
    for measure in (m for m in MEASURES if {m.events, m.total} <= columns):
        trends[measure] = daily_rates(
            measure.counts(dated, "corpus", "date", "student_id").collect()
        )
    return {
        measure: days
        for measure, days in trends.items()
        if days.height and (measure in (WORD_ERRORS, CONCEPTS) or days["rate"].sum())
    }


def unusual_days(trends: dict[Measure, pl.DataFrame]) -> list[UnusualDay]:
    """The days that `find_trends` flagged, the latest first.

    >>> days = [date(2026, 3, 2 + n) for n in range(5) for _ in range(90 if n == 4 else 20)]
    >>> dialogues = pl.LazyFrame({"corpus": "a", "date": days, "student_id": "s"})
    >>> [(d.date.day, d.value, d.usual) for d in unusual_days(find_trends(dialogues, date.max))]
    [(6, 90.0, 20.0)]
    """
    last = max(trends[TRAFFIC]["date"]) if trends else date.min
    found = [
        UnusualDay(
            date=row["date"],
            corpus=row["corpus"],
            measure=measure,
            value=measure.shown(row["rate"]),
            usual=measure.shown(row["usual"]),
            students=row["students"],
            is_recent=(last - row["date"]).days <= 1,
        )
        for measure, days in trends.items()
        for row in days.filter("unusual").iter_rows(named=True)
    ]
    return sorted(found, key=lambda day: day.date, reverse=True)


def daily_rates(counts: pl.DataFrame) -> pl.DataFrame:
    """Each corpus's daily `rate`, the `usual` rate of the days around, and whether it is `unusual`.

    `counts` has `events` and `total` for each `corpus`, `date` and student. A day is unusual if it
    lies further from the median of its neighbours than either the students it happened to have, or
    the ordinary movement from day to day, can explain.

    >>> events = [20.0, 21.0, 19.0, 20.0, 22.0, 60.0]
    >>> counts = pl.DataFrame({"corpus": "a", "date": range(6), "events": events, "total": 100.0})
    >>> daily_rates(counts)["unusual"].to_list()
    [False, False, False, False, False, True]
    """
    events, total = pl.col("events"), pl.col("total")
    rate = events.sum() / total.sum()
    days = counts.group_by("corpus", "date").agg(
        total.sum(),
        students=pl.len(),
        rate=rate,
        squares=(total**2).sum(),
        residuals=((events - rate * total) ** 2).sum(),
    )
    is_large = (_RATE - _USUAL).abs() * total >= _FEWEST_EXTRA_EVENTS
    return _flagged(days.filter(total > 0), _sampling_error(), is_large)


def _sampling_error() -> pl.Expr:
    """Of the square root of a day's rate."""
    total, squares, noise = pl.col("total"), pl.col("squares"), pl.col("residuals").sum()
    spare = 1 - squares / total**2
    # Counts vary like Poisson's at least. Students differ too, in a way that may or may not average
    # out over a student's turns, so the larger variance is taken.
    variance = pl.max_horizontal(
        _USUAL / total,
        (noise / (total * spare).sum()).fill_nan(0) / total,
        (noise / (squares * spare).sum()).fill_nan(0) * squares / total**2,
    )
    typical = (_RATE * total).sum() / total.sum()
    return (variance / (4 * pl.max_horizontal(typical, _USUAL))).sqrt().fill_nan(0)


def _daily_traffic(dialogues: pl.LazyFrame, today: date) -> pl.DataFrame:
    """Timetables make traffic uneven, so a change must also be sudden, and new for its weekday."""
    counts = {"rate": pl.len().cast(pl.Float64), "students": pl.n_unique("student_id")}
    days = dialogues.group_by("corpus", "date").agg(**counts).collect().sort("corpus", "date")
    weekday = pl.col("date").dt.weekday()

    def differs(other: pl.Expr) -> pl.Expr:
        return (_RATE / other).log(_TRAFFIC_FACTOR).abs() >= 1

    weeks = [differs(_RATE.shift(n).over("corpus", weekday)) for n in (1, 2, -1)]
    is_first_weekend = (weekday > 5) & pl.coalesce(weeks).is_null()
    is_unlike = pl.all_horizontal(week.fill_null(True) for week in weeks) & ~is_first_weekend
    is_unfinished = (pl.col("date") >= today) & (_RATE < _USUAL)
    is_sudden = differs(_RATE.shift()).fill_null(True) | (weekday == 1)
    is_large = differs(_USUAL) & is_sudden & pl.col("is_unlike") & ~is_unfinished
    days = _flagged(days.with_columns(is_unlike=is_unlike), pl.lit(_POISSON_ERROR), is_large)
    return pl.concat([days, _empty_days(days)], how="vertical_relaxed").sort("corpus", "date")


def _empty_days(days: pl.DataFrame) -> pl.DataFrame:
    """The days with no dialogues that follow traffic, where the same weekday nearby is busy."""
    day, key = pl.col("date"), ["corpus", "date"]
    known = days.with_columns(
        first=day.min().over("corpus"),
        last=day.max().over("corpus"),
        least=((_LIMIT * _spread(pl.lit(_POISSON_ERROR))) ** 2).over("corpus"),
    ).filter((pl.len() >= FEWEST_DAYS).over("corpus"))
    # Three days reach from a Friday to the Monday.
    later = pl.concat(known.with_columns(day + timedelta(n), after=n) for n in (1, 2, 3))
    empty = later.unique(key, keep="first").join(days, key, "anti").filter(day < pl.col("last"))
    weeks = []
    for n in (-14, -7, 7):
        then = days.select("corpus", day - timedelta(n), _RATE.alias(str(n)))
        empty = empty.join(then, key, "left")
        weeks.append(
            pl.when((day + timedelta(n)).is_between("first", "last")).then(
                pl.col(str(n)).fill_null(0)
            )
        )
    # In a corpus's first week, only the day before can show that this one should be busy.
    alone = pl.when((pl.col("after") == 1) & (day.dt.weekday() <= 5)).then(_RATE).otherwise(0)
    expected = pl.min_horizontal(_USUAL, pl.min_horizontal(weeks).fill_null(alone))
    found = empty.filter(expected > pl.col("least"))
    return found.select(*key, students=0, rate=0.0, usual=_USUAL, unusual=True)


def _spread(error: pl.Expr) -> pl.Expr:
    return pl.max_horizontal(error, _MAD_TO_SD * _GAP.median())


def _flagged(days: pl.DataFrame, error: pl.Expr, is_large: pl.Expr) -> pl.DataFrame:
    unusual = (_LIMIT * _spread(error) < _GAP) & is_large & (pl.len() >= FEWEST_DAYS)
    days = days.sort("corpus", "date").with_columns(usual=_NEIGHBOURS_MEDIAN.over("corpus"))
    return days.select(
        "corpus", "date", "students", "rate", "usual", unusual=unusual.over("corpus")
    )
