"""Simulated logs for timing. The words are noise, and nothing in them predicts anything."""

import string
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tutorlens.schema.labels import BUILT_IN_LABELS

FIRST_DAY = datetime(2026, 1, 5, 8, tzinfo=UTC)
_VOCABULARY = 20_000


@dataclass(frozen=True)
class Shape:
    """By default, short spoken answers to a tutor's one-sentence questions."""

    dialogue_rows: int = 40
    dialogues_per_student: int = 5
    tutor_words: int = 20
    student_words: int = 7
    corpora: int = 1


SPOKEN = Shape()


def write_logs(study: Path, rows: int, days: int, shape: Shape = SPOKEN) -> None:
    """A CSV file for each day."""
    (study / "inbox/turns").mkdir(parents=True, exist_ok=True)
    for day, log in enumerate(daily_logs(rows, days, shape)):
        log.write_csv(study / f"inbox/turns/day{day:04}.csv")


def vocabulary(random: np.random.Generator) -> pl.Series:
    """Made-up words, of which the commonest and shortest come first."""
    letters = list(string.ascii_lowercase + "éü")
    return pl.Series(
        "".join(random.choice(letters, 2 + int(np.log(rank) / 1.7)))
        for rank in range(1, _VOCABULARY + 1)
    )


def drawn_ranks(count: int, random: np.random.Generator) -> NDArray[np.int64]:
    """Places in the vocabulary. Log-uniform ranks follow Zipf's law."""
    return (_VOCABULARY ** random.random(count)).astype(np.int64) - 1


def daily_logs(rows: int, days: int, shape: Shape = SPOKEN) -> Iterator[pl.DataFrame]:
    random = np.random.default_rng(rows + days)
    words = vocabulary(random)
    daily = max(1, rows // days // shape.dialogue_rows)
    students = max(1, daily * days // shape.dialogues_per_student)
    for day in range(days):
        row = np.arange(daily * shape.dialogue_rows)
        dialogue, place = day * daily + row // shape.dialogue_rows, row % shape.dialogue_rows
        offsets = (dialogue * 7919 % 30_000 + place * 15) * 1000 + random.integers(0, 999, len(row))
        start = FIRST_DAY + timedelta(day) + pl.duration(milliseconds=pl.lit(offsets))
        end = start + pl.duration(milliseconds=pl.lit(random.integers(800, 13_000, len(row))))
        frame = pl.select(
            student_id="s" + pl.Series(dialogue % students).cast(pl.String),
            dialogue_id="d" + pl.Series(dialogue).cast(pl.String),
            turn=pl.Series(place + 1),
            speaker=pl.Series(["tutor", "student"]).gather(place % 2),
            start=start.dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
            end=end.dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
        )
        if shape.corpora > 1:
            frame = frame.with_columns(
                corpus="v" + pl.Series(dialogue % students % shape.corpora).cast(pl.String)
            )
        yield frame.hstack(_speech(place % 2 == 1, words, shape, random))


def _speech(
    student: NDArray[np.bool_], words: pl.Series, shape: Shape, random: np.random.Generator
) -> pl.DataFrame:
    size = len(student)
    lengths = np.where(
        student,
        random.geometric(1 / shape.student_words, size),
        1 + random.poisson(shape.tutor_words - 1, size),
    )
    rows = np.repeat(np.arange(size), lengths)

    def sentences(owners: NDArray[np.int64], ranks: NDArray[np.int64]) -> pl.Series:
        said = (
            pl.DataFrame({"row": owners, "word": words.gather(ranks)})
            .group_by("row")
            .agg(pl.col("word").str.join(" "))
        )
        return pl.DataFrame({"row": np.arange(size)}).join(
            said, "row", "left", maintain_order="left"
        )["word"]

    said = drawn_ranks(len(rows), random)
    # Of a student's words, 5% are lost, 12% are misheard and 5% are followed by an extra one.
    times = random.choice([0, 1, 2], len(rows), p=[0.05, 0.9, 0.05]) * student[rows]
    heard = np.repeat(said, times)
    wrong = random.random(len(heard)) < 0.12
    wrong[np.cumsum(times)[times == 2] - 1] = True
    heard[wrong] = drawn_ranks(int(wrong.sum()), random)
    text, concept = sentences(rows, said), random.integers(0, 40, size)
    event = pl.Series([None, "timeout", "rejection"]).gather(
        random.choice(3, size, p=[0.95, 0.02, 0.03]) * student
    )
    answered = pl.Series(student) & event.ne_missing("timeout")
    answers = {
        "asr": sentences(np.repeat(rows, times), heard),
        "concepts": "answer=a" + pl.Series(concept).cast(pl.String),
        "asr_concepts": "answer=a"
        + pl.Series(concept + (random.random(size) < 0.1)).cast(pl.String),
        **{
            s.column: pl.Series(s.labels).gather(random.integers(0, len(s.labels), size))
            for s in BUILT_IN_LABELS
        },
    }
    written = (
        text.str.head(1).str.to_uppercase()
        + text.str.slice(1)
        + pl.Series(["?", "."]).gather(student.astype(int))
    )
    return pl.select(
        text=pl.when(event.ne_missing("timeout")).then(written),
        event=event,
    ).with_columns(pl.when(answered).then(cells).alias(name) for name, cells in answers.items())
