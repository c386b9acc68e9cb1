"""Counts joined with the roster, tests and surveys, by dialogue, occasion and student."""

from collections.abc import Mapping, Sequence

import polars as pl

from tutorlens.measure.counts import EVENT_COUNTS
from tutorlens.measure.parameters import learning_gain, pool, with_rates
from tutorlens.measure.scales import list_answers, score_scales
from tutorlens.schema.outcomes import GAIN, POSTTEST, PRETEST
from tutorlens.schema.tables import (
    DIALOGUE_KEY,
    OCCASION_KEY,
    SEVERAL_CONDITIONS,
    STUDENT_KEY,
    Catalogue,
)
from tutorlens.settings import Settings

_HAS_OCCASION = pl.col("occasion").is_not_null()
_OF_DIALOGUE = pl.col("dialogue_id").is_not_null()
_MAXIMA = {test: f"{test} maximum" for test in (PRETEST, POSTTEST)}


def student_tables(
    counts: pl.DataFrame, rows: Mapping[str, pl.DataFrame], settings: Settings
) -> dict[str, pl.DataFrame]:
    """`dialogues`, `occasions`, `students`, `scores` and `answers`.

    They come from the dialogues' counts, in the order to publish, and the `rows` of
    `clean.resolve.students`. `compute_parameters` makes both from a user's frames:

    >>> from tutorlens import compute_parameters
    >>> log = pl.DataFrame({"student_id": "s1", "dialogue_id": ["a", "b"], "speaker": "tutor"})
    >>> tables = compute_parameters(log.to_pandas().assign(occasion=[1, 2]))
    >>> tables.occasions["tutor_turns"].tolist(), tables.students["tutor_turns"].tolist()
    ([1, 1], [2])
    """
    catalogue = settings.catalogue
    logs_events = pl.col("has_event").any().over("corpus")
    counts = counts.with_columns(pl.when(logs_events).then(pl.col(*EVENT_COUNTS)).name.keep())
    counts = _joined(counts, rows["dialogues"].drop("corpus"), DIALOGUE_KEY)
    scales = score_scales(rows["surveys"].drop_nulls("student_id"), catalogue.instruments).drop(
        "form"
    )
    tests = _side_by_side(rows["tests"], catalogue)
    keys = _occasion_keys(rows, counts)

    roster = _for_occasions(keys, rows["students"])
    of_students = _roster_by_student(roster)
    # A student's row without an occasion has what all their occasions have in common.
    roster = _filled(
        roster, of_students.with_columns(occasion=pl.lit(None, pl.String)), OCCASION_KEY
    )
    by_occasion = _for_occasions(roster, _with_lasting_baselines(tests, catalogue))
    by_occasion = _described(by_occasion, settings)
    by_student = of_students.join(_means(tests, STUDENT_KEY), STUDENT_KEY, "left")

    students = _measured(_described(by_student, settings), counts, STUDENT_KEY, catalogue)
    students = students.join(_scale_means(scales, STUDENT_KEY), STUDENT_KEY, "left")
    students = students.sort(STUDENT_KEY)
    if keys["occasion"].count():
        occasions = _measured(by_occasion, counts, OCCASION_KEY, catalogue)
        occasions = _for_occasions(occasions, _scale_means(scales, OCCASION_KEY)).sort(OCCASION_KEY)
    else:
        occasions = students.with_columns(occasion=pl.lit(None, pl.String))
    dialogues = _joined(with_rates(counts, catalogue), by_occasion, OCCASION_KEY)
    dialogues = _joined(dialogues, scales.filter(_OF_DIALOGUE), [*OCCASION_KEY, "dialogue_id"])
    return {
        "dialogues": _for_occasions(dialogues, scales.filter(~_OF_DIALOGUE).drop("dialogue_id")),
        "occasions": occasions,
        "students": students,
        "scores": rows["tests"].drop_nulls("score").sort(*OCCASION_KEY, "outcome"),
        "answers": list_answers(rows["surveys"], catalogue.instruments),
    }


def _occasion_keys(rows: Mapping[str, pl.DataFrame], counts: pl.DataFrame) -> pl.DataFrame:
    """Each student's occasions, with a null one for dialogues or a student without any."""
    named = (
        rows[kind].select(OCCASION_KEY).drop_nulls() for kind in ("students", "tests", "surveys")
    )
    keys = pl.concat([counts.select(OCCASION_KEY), *named]).unique()
    return rows["members"].join(keys, STUDENT_KEY, "left")


def _joined(rows: pl.DataFrame, values: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """`values` has each key once. Only the keys are joined, so that wide rows are not copied."""
    found = rows.select(key).join(values, key, "left", nulls_equal=True, maintain_order="left")
    names = {name: f"{name} instead" for name in found.columns if name in rows.columns}
    return rows.hstack(found.drop(key).rename(names, strict=False).get_columns())


def _filled(rows: pl.DataFrame, values: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """The rows with the columns of `values`, which fill only the cells that they lack."""
    shared = [name for name in values.columns if name in rows.columns and name not in key]
    filled = _joined(rows, values, key).with_columns(pl.coalesce(n, f"{n} instead") for n in shared)
    return filled.drop(f"{name} instead" for name in shared)


def _for_occasions(rows: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """The rows filled from their own occasion's values, and then from those without one."""
    own = _filled(rows, values.filter(_HAS_OCCASION), OCCASION_KEY)
    return _filled(own, values.filter(~_HAS_OCCASION).drop("occasion"), STUDENT_KEY)


def _means(rows: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """Each column's mean. The values are sorted, so that the deliveries' order cannot matter."""
    values = rows.select(*key, pl.exclude(*OCCASION_KEY, "dialogue_id"))
    if not values.select(key).is_duplicated().any():
        return values
    filled = [name for name in values.drop(key).columns if values[name].count()]
    means = values.group_by(key).agg(pl.col(name).sort().mean() for name in filled)
    return pl.concat([values.clear(), means], how="diagonal")


def _scale_means(scales: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """The mean of the surveys of the whole, or else of those of single dialogues."""
    overall, by_dialogue = (_means(scales.filter(f), key) for f in (~_OF_DIALOGUE, _OF_DIALOGUE))
    return _filled(_joined(scales.select(key).unique(), overall, key), by_dialogue, key)


def _side_by_side(scores: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """A row for each occasion, with a column for each test and for the maxima of the usual two."""
    wide = scores.select(OCCASION_KEY).unique()
    for test in catalogue.scored:
        columns = {_column_of(test, catalogue): "score"}
        columns |= {_MAXIMA[test]: "max_score"} if test in _MAXIMA else {}
        taken = scores.filter(pl.col("outcome") == test).select(*OCCASION_KEY, **columns)
        wide = _joined(wide, taken, OCCASION_KEY)
    return wide


def _column_of(test: str, catalogue: Catalogue) -> str:
    """A baseline's scores stay apart from the roster's column of that name until `_described`."""
    return f"{test} as a test" if test in catalogue.loose_baselines else test


def _with_lasting_baselines(tests: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """A pretest that a corpus has on one occasion only is also given as holding for all."""
    for test in (PRETEST, *catalogue.loose_baselines):
        columns = [_column_of(test, catalogue), *([_MAXIMA[test]] if test in _MAXIMA else [])]
        taken = tests.select(*OCCASION_KEY, *columns).drop_nulls(["occasion", columns[0]])
        once = taken.filter(pl.col("occasion").n_unique().over("corpus") == 1)
        lasting = once.with_columns(occasion=pl.lit(None, pl.String))
        keys = pl.concat([tests.select(OCCASION_KEY), lasting.select(OCCASION_KEY)]).unique()
        tests = _filled(_joined(keys, tests, OCCASION_KEY), lasting, OCCASION_KEY)
    return tests


def _roster_by_student(roster: pl.DataFrame) -> pl.DataFrame:
    """What holds for a student on all their occasions. A cell that differs among them is null."""
    if not roster["occasion"].count():
        return roster.drop("occasion")
    rows = roster.filter(_HAS_OCCASION | ~_HAS_OCCASION.any().over(STUDENT_KEY))
    cells = pl.exclude(*OCCASION_KEY, "condition", "cluster", "exclude")
    condition, exclude = pl.col("condition"), pl.col("exclude")
    return rows.group_by(STUDENT_KEY).agg(
        pl.when(cells.min() == cells.max()).then(cells.min()).name.keep(),
        condition=pl.when(condition.min() < condition.max())
        .then(pl.lit(SEVERAL_CONDITIONS))
        .otherwise(condition.min()),
        cluster=pl.col("cluster").sort_by("occasion").first(ignore_nulls=True),
        exclude=pl.when(exclude.null_count() == 0).then(exclude.min()),
    )


def _described(rows: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Adds the defaults for blank groups, the pair's `max_score` and the learning gain."""
    catalogue, maxima = settings.catalogue, [pl.col(name) for name in _MAXIMA.values()]
    comparable = ((maxima[0] - maxima[1]).abs() < 1e-9).fill_null(True)
    highest = pl.lit(catalogue.outcome(POSTTEST).max_score or settings.max_score, pl.Float64)
    tested = (pl.col(_column_of(n, catalogue)).cast(pl.String) for n in catalogue.loose_baselines)
    return rows.with_columns(
        *map(pl.coalesce, catalogue.loose_baselines, tested, strict=True),
        has_condition=(pl.col("condition") != SEVERAL_CONDITIONS).fill_null(False),
        has_cluster=pl.col("cluster").is_not_null(),
        condition=pl.coalesce("condition", "corpus"),
        cluster=pl.coalesce("cluster", "student_id"),
        max_score=pl.when(comparable).then(pl.coalesce(*maxima, highest)),
    ).with_columns(pl.when(comparable).then(learning_gain(catalogue.gain)).alias(GAIN))


def _measured(
    rows: pl.DataFrame, counts: pl.DataFrame, key: Sequence[str], catalogue: Catalogue
) -> pl.DataFrame:
    """The rows with their dialogues' pooled counts, the rates of those, and mean task success."""
    success = _means(counts.select(*key, "task_success"), key)
    pooled = _joined(_joined(rows, pool(counts, key, catalogue), key), success, key)
    return with_rates(pooled.with_columns(pl.col("dialogues").fill_null(0)), catalogue)
