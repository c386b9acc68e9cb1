"""Trials in classes: whether the effects' intervals cover, and how long a large one takes to train.

    python -m benchmarks.trial [coverage | size]

All the data is simulated. `coverage` analyses 400 studies of each design. `size` trains on 50,000
students on 10 occasions in 2,000 classes, two thirds of whom have a dialogue on each occasion.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import cast

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.timing import TUTORLENS, measure, show
from tutorlens.analysis.effects.study import find_effects
from tutorlens.analysis.frame import Frame, Source
from tutorlens.settings import Settings, load_settings

EFFECT = 1.0
STUDIES = 400
UNEQUAL = (5, 40, 12, 25, 30, 8, 18, 22)
# Each design's class sizes, occasions, intraclass correlation and model.
DESIGNS = {
    "60 students, no classes": ((1,) * 60, 1, 0.0, "linear"),
    "60 students on 3 occasions": ((1,) * 60, 3, 0.0, "linear"),
    "24 classes on 3 occasions": ((20,) * 24, 3, 0.2, "linear"),
    "8 unequal classes": (UNEQUAL, 1, 0.2, "linear"),
    "8 unequal classes, ICC .05": (UNEQUAL, 1, 0.05, "linear"),
    "8 unequal classes on 3 occasions": (UNEQUAL, 3, 0.2, "linear"),
    "8 unequal classes, mixed": (UNEQUAL, 3, 0.2, "mixed"),
    "8 classes, two of them dominant": ((60, 5, 5, 5) * 2, 1, 0.2, "linear"),
}
SETTINGS = """
outcomes:
  exam: {max_score: 100, primary: true, adjust: [gpa, grade], moderators: [gender]}
  practice: {max_score: 100, adjust: [gpa, grade]}
categories: [grade]
sources:
  - {files: data.parquet, kind: students}
  - {files: data.parquet, kind: tests}
"""


def simulate(
    sizes: Sequence[int], occasions: int, icc: float, random: np.random.Generator, arms: int = 2
) -> pd.DataFrame:
    """Classes drawn into arms, and a row for each student and occasion. One GPA in ten is blank."""
    classes = np.repeat(np.arange(len(sizes)), sizes)
    students = np.repeat(np.arange(len(classes)), occasions)
    classes = classes[students]
    arm = (random.permutation(len(sizes)) % arms)[classes]
    occasion = np.tile(np.arange(1, occasions + 1), sum(sizes))
    gpa, own = random.normal(size=(2, sum(sizes)))[:, students]
    of_class = np.sqrt(icc) * random.normal(size=len(sizes))[classes]
    noise = np.sqrt((1 - icc) / 2) * (own + random.normal(size=(2, len(students))))
    exam, practice = 50 + EFFECT * (arm > 0) + gpa + 0.3 * occasion + of_class + noise
    return pd.DataFrame(
        {
            "student_id": np.char.add("s", students.astype(str)),
            "cluster": np.char.add("c", classes.astype(str)),
            "condition": np.array(["control", "hints", "answers"])[arm],
            "occasion": occasion.astype(str),
            "gpa": np.where(random.uniform(size=sum(sizes))[students] < 0.1, np.nan, gpa + 3),
            "grade": 7 + classes % 4,
            "gender": np.array(["f", "m"])[students % 2],
            "exam": exam,
            "practice": practice,
        }
    )


def frame_of(settings: Settings, **tables: pd.DataFrame) -> Frame:
    """The frame of a study whose built tables are these, with all else empty."""
    whole = {}
    for name, declared in settings.catalogue.built.items():
        rows = tables.get(name, pd.DataFrame()).reset_index(drop=True)
        text = {column.name: "str" for column in declared.columns if column.type == "text"}
        whole[name] = rows.reindex(columns=declared.names).astype(text)
    source = SimpleNamespace(
        settings=settings,
        has_table=tables.__contains__,
        table=lambda name, columns=None, **_: whole[name][columns or slice(None)],
        scan=lambda name: pl.from_pandas(whole[name]).lazy(),
    )
    return Frame(cast(Source, source))


def coverage(design: str, studies: int) -> float:
    """The share of simulated studies whose 95% interval holds the planted effect."""
    sizes, occasions, icc, model = DESIGNS[design]
    settings = load_settings(f"outcomes: {{posttest: {{adjust: [gpa], model: {model}}}}}".encode())
    random, covered = np.random.default_rng(0), 0
    for _ in range(studies):
        rows = simulate(sizes, occasions, icc, random).rename(columns={"exam": "posttest"})
        rows = rows.assign(corpus="one", has_condition=True, has_cluster=True)
        by_occasion = {"occasions": rows} if occasions > 1 else {}
        frame = frame_of(settings, students=rows.drop_duplicates("student_id"), **by_occasion)
        (effect,) = find_effects(frame, with_outliers=True, in_full=False).comparisons
        covered += effect.low is not None and effect.low < EFFECT < (effect.high or 0)
    return covered / studies


def write_large_trial(study: Path, classes: int = 2000) -> None:
    random = np.random.default_rng(0)
    rows = simulate((25,) * classes, 10, 0.2, random, arms=3)
    (study / "inbox/turns").mkdir(parents=True)
    (study / "study.yaml").write_text(SETTINGS)
    rows.to_parquet(study / "inbox/data.parquet")
    dialogues = pl.from_pandas(rows.query("condition != 'control'")[["student_id", "occasion"]])
    turns = dialogues.with_columns(
        turn=pl.int_ranges(1, pl.Series(random.integers(3, 8, len(dialogues))))
    )
    turns = turns.explode("turn")
    texts = pl.Series(["why is that " * length for length in range(1, 9)])
    by_student = pl.col("turn") % 2 == 0
    labels = pl.Series(random.choice(["correct", "incorrect"], len(turns)))
    turns.with_columns(
        dialogue_id="week " + pl.col("occasion"),
        speaker=pl.when(by_student).then(pl.lit("student")).otherwise(pl.lit("tutor")),
        text=texts.gather(random.integers(0, len(texts), len(turns))),
        correctness=pl.when(by_student).then(labels),
        seconds=random.uniform(2, 30, len(turns)),
    ).write_parquet(study / "inbox/turns/log.parquet")


def main(parts: list[str]) -> None:
    with TemporaryDirectory() as scratch:
        if "coverage" in parts:
            for design in DESIGNS:
                print(f"{design:42}{coverage(design, STUDIES):8.1%}", flush=True)
        if "size" in parts:
            write_large_trial(study := Path(scratch) / "large")
            show("build 50,000 students on 10 occasions", measure([*TUTORLENS, "build", study]))
            show("train on them", measure([*TUTORLENS, "train", study]))


if __name__ == "__main__":
    main(sys.argv[1:] or ["coverage", "size"])
