"""A dialogue reduced to one row of counts, which add up to students, corpora and days."""

import numpy as np
import polars as pl

from tutorlens.measure.interaction import interaction_totals
from tutorlens.measure.recognition import WORD_ERRORS
from tutorlens.measure.turns import IS_TURN, turn_of
from tutorlens.schema.labels import SPEAKERS, LabelSet
from tutorlens.schema.tables import DIALOGUE_KEY
from tutorlens.settings import Settings

EVENT_COUNTS = {
    "timeouts": "timeout",
    "rejections": "rejection",
    "essays": "essay",
    "uninterpretable_turns": "uninterpretable",
}
_ERROR_COUNTS = (*WORD_ERRORS, "reference_concepts", "concept_errors")
_HOUR = 3600 * 10**6
_NO_TIME = np.iinfo(np.int64).min


def known_sum(values: pl.Expr) -> pl.Expr:
    """The sum of the values, which is null and not 0 if all are null.

    >>> pl.DataFrame({"a": [2, None]}).select(known_sum(pl.col("a"))).item()
    2
    """
    return pl.when(values.count() > 0).then(values.sum())


def count_dialogues(turns: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """A row of totals for each dialogue, from the rows of `score_turns`.

    It also has the number of `rows`, and `has_event` for whether the log has an `event` column.

    >>> blank = pl.DataFrame(Settings().catalogue.turns.arrow_schema().empty_table())
    >>> said = pl.DataFrame({"speaker": ["tutor", "student", "student"], "words": [9, 2, 3]})
    >>> turns = pl.concat([blank, said], how="diagonal")
    >>> turns = turns.with_columns(dialogue=0, aside=0, has_event=False)
    >>> turns = turns.with_columns(asks=False, repeats=False, uptake=0.0, reply_seconds=1.0)
    >>> count_dialogues(turns, Settings()).select("student_turns", "student_words").row(0)
    (2, 5)
    """
    catalogue = settings.catalogue
    dialogues = turns.lazy().group_by("dialogue")
    whole = dialogues.agg(
        pl.first("corpus", *DIALOGUE_KEY, "date"),
        pl.col("has_event").any(),
        *((pl.col("event") == event).sum().alias(name) for name, event in EVENT_COUNTS.items()),
        *(total for measure in catalogue.measures for total in _sum_and_count(measure.name)),
        seconds=known_sum(pl.col("seconds")),
        rows=pl.len(),
    )
    for speaker in SPEAKERS:
        label_sets = [labels for labels in catalogue.label_sets if labels.speaker == speaker]
        whole = whole.join(_speaker_counts(turns, speaker, label_sets), "dialogue", "left")
    minutes = pl.coalesce("timed_minutes", pl.col("seconds") / 60)
    counts = whole.join(_timed_minutes(turns, settings.idle_minutes), "dialogue", "left")
    silent = {speaker: pl.col(f"{speaker}_turns").is_null() for speaker in SPEAKERS}
    return (
        counts.with_columns(
            *(
                pl.when(silent[who]).then(0).otherwise(f"{who}_words").alias(f"{who}_words")
                for who in SPEAKERS
            ),
            pl.col("^(tutor|student|transcribed|scored)_turns(_with_words)?$").fill_null(0),
            *(pl.col(f"{s.column}_labelled_turns").fill_null(0) for s in catalogue.label_sets),
            dialogues=1,
            time_on_task_minutes=minutes,
            word_errors=pl.col("substitutions") + pl.col("deletions") + pl.col("insertions"),
        )
        .drop("dialogue", "seconds", "timed_minutes")
        .collect(engine="in-memory")
    )


def _sum_and_count(name: str) -> tuple[pl.Expr, pl.Expr]:
    values = pl.when(IS_TURN).then(name)
    return known_sum(values).alias(f"{name}_sum"), values.count().alias(f"{name}_values")


def _speaker_counts(turns: pl.DataFrame, speaker: str, label_sets: list[LabelSet]) -> pl.LazyFrame:
    """One speaker's turns, words, errors and labels in each dialogue where they have a turn."""
    totals = {
        f"{speaker}_turns": pl.len(),
        f"{speaker}_words": known_sum(pl.col("words")),
        f"{speaker}_turns_with_words": pl.count("words"),
        **interaction_totals(speaker),
    }
    if speaker == "student":
        totals["transcribed_turns"] = pl.count("text")
        totals["scored_turns"] = pl.count("reference_words")
        totals |= {name: known_sum(pl.col(name)) for name in _ERROR_COUNTS}
    repeated = {}
    for labels in label_sets:
        given, again = pl.col(labels.column), f"repeated {labels.column}"
        follows = (given == given.shift()) & (pl.col("dialogue") == pl.col("dialogue").shift())
        repeated[again] = pl.when(follows).then(given)
        totals[f"{labels.column}_labelled_turns"] = given.count()
        counted = {"turns": given, **({"repeats": pl.col(again)} if labels.has_repeats else {})}
        totals |= {
            f"{labels.stem(label)}_{unit}": pl.when(given.count() > 0).then((cells == label).sum())
            for label in labels.labels
            for unit, cells in counted.items()
        }
    theirs = turns.lazy().filter(turn_of(speaker)).with_columns(**repeated)
    return theirs.group_by("dialogue").agg(**totals)


def _timed_minutes(turns: pl.DataFrame, idle_minutes: float) -> pl.LazyFrame:
    """Time on task: the sum of the gaps between a dialogue's timestamps, less the idle gaps."""
    edges = turns.select(pl.col("start", "end").dt.epoch("us").fill_null(_NO_TIME))
    moments = pl.DataFrame(
        {
            "dialogue": turns["dialogue"].to_numpy().repeat(2),
            "moment": edges.to_numpy(order="c").ravel(),
        }
    ).filter(pl.col("moment") != _NO_TIME)
    if "segment_times" in turns.columns:
        within = turns.select("dialogue", moment="segment_times").explode("moment").drop_nulls()
        moments = pl.concat([moments, within.with_columns(pl.col("moment").dt.epoch("us"))])
        moments = moments.sort("dialogue", "moment")
    gap = pl.when(pl.col("dialogue") == pl.col("dialogue").shift()).then(pl.col("moment").diff())
    gaps = moments.select("dialogue", gap=gap)
    if (gaps["gap"] < 0).any():
        gaps = moments.sort("dialogue", "moment").select("dialogue", gap=gap)
    active = pl.col("gap") * (pl.col("gap") <= idle_minutes * 60e6)
    passing = gaps.lazy().filter(pl.col("gap") > 0)
    # Midnights are whole hours apart, and 23 at the least. Dates alone give no duration.
    has_clock = ((pl.col("gap") % _HOUR > 0) | (pl.col("gap") < 23 * _HOUR)).any()
    minutes = pl.when(has_clock).then(active.sum() / 60e6)
    return passing.group_by("dialogue").agg(timed_minutes=minutes)
