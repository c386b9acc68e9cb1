"""Simulated tables of students and dialogues, for testing the models without a build."""

import numpy as np
import pandas as pd

from tutorlens.analysis import paradise
from tutorlens.schema.tables import ANSWERS, SCORES
from tutorlens.settings import parse_settings
from tutorlens.steps.training import analyse
from tutorlens.store.snapshot import Snapshot

QUICK = {"permutations": 200, "resamples": 20}


def students(corpora, seed=0):
    """Posttest rises with pretest and correct_percent; satisfaction falls with word_error_rate."""
    random, count = np.random.default_rng(seed), sum(corpora.values())
    corpus = np.repeat(list(corpora), list(corpora.values()))
    ids = [f"pupil{number:05}" for number in range(count)]
    correct, pretest = random.uniform(30, 90, count), random.normal(18, 4, count)
    errors = random.uniform(0.05, 0.45, count)
    return pd.DataFrame(
        {
            "corpus": corpus,
            "condition": corpus,
            "student_id": ids,
            "cluster": ids,
            "dialogues": 5,
            "student_turns": random.integers(60, 120, count),
            "timeouts": random.poisson(4, count),
            "tutor_words_per_turn": random.normal(30, 4, count),
            "time_on_task_minutes": random.uniform(40, 120, count),
            "word_error_rate": errors,
            "correct_percent": correct,
            "pretest": pretest,
            "posttest": 5 + 0.5 * pretest + 0.2 * correct + random.normal(0, 1.5, count),
            "satisfaction": np.clip(20 - 18 * errors + random.normal(0, 1, count), 5, 25),
        }
    )


def snapshot(folder, rows, dialogues=None, answers=None, **settings):
    settings["models"] = QUICK | settings.get("models", {})
    made = Snapshot(folder, parse_settings(settings), {})
    catalogue = made.settings.catalogue
    given = ((catalogue.students, rows), (catalogue.dialogues, dialogues), (ANSWERS, answers))
    for table, frame in given:
        frame = pd.DataFrame() if frame is None else frame
        absent = {name: None for name in table.names if name not in frame}
        if "has_condition" in absent and len(frame):
            absent["has_condition"] = frame["condition"] != frame["corpus"]
        made.write_table(table, pd.concat([frame, pd.DataFrame(absent, frame.index)], axis=1))
    made.write_table(SCORES, pd.DataFrame())
    return made


def trained(folder, rows, **more):
    made = snapshot(folder, rows, **more)
    analyse(made, "fit")
    return made


def model(made, name):
    return paradise.Model.load(made.folder / "models" / f"{name}.json")


def predictions(made, target):
    return made.table("predictions").query("target == @target").set_index("student_id")
