"""What must hold between columns and between tables. Each expression is 0 or null where it does."""

import polars as pl

from tutorlens.measure.counts import known_sum
from tutorlens.schema.columns import Column, Table
from tutorlens.schema.tables import DATE, DIALOGUE_KEY, STUDENT_KEY, Catalogue

Identities = dict[str, pl.Expr]

_DAILY_TOTALS = ("student_turns", "tutor_turns", "student_words", "word_errors", "concept_errors")
_TURN_FAULTS = {
    "every row has its corpus, key and speaker": pl.any_horizontal(
        pl.col("corpus", *DIALOGUE_KEY, "position", "speaker").is_null()
    ),
    "positions count up from 1": (pl.col("position") != 1) & (pl.col("position").diff() != 1),
    "no count is negative": pl.min_horizontal(
        "substitutions", "deletions", "insertions", "concept_errors"
    )
    < 0,
    "no more words are lost than were said": (
        pl.col("substitutions") + pl.col("deletions") > pl.col("reference_words")
    ),
}
TURNS_BY_DAY = Table(
    "turns",
    "A profile of the turns of each day.",
    (DATE, Column("rows", "integer", "Rows of `turns`", minimum=1, required=True)),
    key=("date",),
)
DAILY_IDENTITIES: Identities = {
    **{fault: pl.col(fault) for fault in _TURN_FAULTS},
    **{
        f"each day's {name} are those of its dialogues": (
            pl.col(name).fill_null(0) - pl.col(f"{name} of dialogues").fill_null(0)
        )
        for name in (*_DAILY_TOTALS, "dialogues")
    },
}


def profile_turns(turns: pl.DataFrame) -> pl.DataFrame:
    """Counts by day, taken from the rows of `turns` themselves. Those of several parts add up."""
    is_turn = ~pl.col("event").is_in(["timeout", "essay"]).fill_null(False)
    student = pl.col("speaker") == "student"
    counted = {
        "student_turns": is_turn & student,
        "tutor_turns": is_turn & ~student,
        "student_words": pl.col("words") * student,
        "word_errors": pl.col("substitutions") + pl.col("deletions") + pl.col("insertions"),
        "concept_errors": pl.col("concept_errors"),
        "dialogues": pl.col("position") == 1,
        **_TURN_FAULTS,
    }
    by_day = turns.select("date", **counted).group_by("date").agg(pl.all().sum(), rows=pl.len())
    return by_day.with_columns(pl.exclude("date").cast(pl.Int64))


def turns_by_day(profiles: pl.DataFrame, dialogues: pl.DataFrame) -> pl.DataFrame:
    totals = pl.col(*_DAILY_TOTALS, "dialogues").sum().name.suffix(" of dialogues")
    theirs = dialogues.group_by("date").agg(totals)
    return (
        profiles.group_by("date")
        .sum()
        .join(theirs, "date", "full", nulls_equal=True, coalesce=True)
    )


def parameter_identities(catalogue: Catalogue) -> Identities:
    edits = pl.col("substitutions") + pl.col("deletions") + pl.col("insertions")
    identities = {
        "word errors are substitutions, deletions and insertions": edits - pl.col("word_errors"),
        "word_error_rate is errors over reference words": (
            pl.col("word_error_rate") - edits / pl.col("reference_words").replace(0, None)
        ),
    }
    for labels in catalogue.label_sets:
        turns, percents = (
            pl.sum_horizontal(f"{labels.stem(label)}_{unit}" for label in labels.labels)
            for unit in ("turns", "percent")
        )
        labelled = pl.col(f"{labels.column}_labelled_turns")
        identities[f"{labels.column} totals sum to the labelled turns"] = turns - labelled
        identities[f"{labels.column} percentages sum to 100"] = percents - 100 * (labelled > 0)
    return identities


def students_with_their_dialogues(
    students: pl.DataFrame, dialogues: pl.DataFrame
) -> tuple[pl.DataFrame, Identities]:
    """A student of `dialogues` whom `students` lacks gets a row of nulls, which fails."""
    names = ("dialogues", *_DAILY_TOTALS)
    theirs = dialogues.group_by(STUDENT_KEY).agg(
        known_sum(pl.col(n)).alias(f"own {n}") for n in names
    )
    identities = {
        f"each student's {name} are those of their dialogues": (
            pl.col(name).fill_null(0) - pl.col(f"own {name}").fill_null(0)
        )
        for name in names
    }
    return students.join(theirs, STUDENT_KEY, "full", coalesce=True), identities
