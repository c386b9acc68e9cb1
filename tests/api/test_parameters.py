import numpy as np
import pandas as pd
import pytest
import yaml

from tutorlens import Study, TutorlensError, compute_parameters
from tutorlens.api import frames, parameters


def read_folder(folder):
    def read(path):
        if path.suffix == ".jsonl":
            return pd.read_json(path, lines=True, dtype=False)
        return pd.read_csv(path, keep_default_na=False, na_values=[""])

    return pd.concat(map(read, sorted(folder.iterdir())))


def log(**columns):
    return pd.DataFrame({"student_id": "s", "dialogue_id": "d", "speaker": "student", **columns})


def test_frames_give_the_tables_of_a_build(itspoke_demo, monkeypatch):
    monkeypatch.setattr(parameters, "_PART_ROWS", 4000)
    monkeypatch.setattr(frames, "BLOCK_ROWS", 3000)
    given = {kind.name: read_folder(kind) for kind in (itspoke_demo / "inbox").iterdir()}
    settings = yaml.safe_load((itspoke_demo / "study.yaml").read_text())
    found, built = compute_parameters(**given, settings=settings), Study(itspoke_demo)
    for name in ("dialogues", "students", "answers", "agreement", "problems"):
        pd.testing.assert_frame_equal(getattr(found, name), built.table(name), obj=name)
    key = ["student_id", "dialogue_id", "position"]
    ours, theirs = (
        t.sort_values(key, ignore_index=True) for t in (found.turns, built.table("turns"))
    )
    pd.testing.assert_frame_equal(ours, theirs)


def test_cells_of_any_type_mean_what_they_would_in_a_file():
    turns = log(
        student_id=[7.0, 7.0, 7.0],
        speaker=pd.Categorical(["User", "User", "system"]),
        text=[np.int64(12), "None", pd.NA],
        start=pd.date_range("2026-03-01 23:59", periods=3, freq="min", tz="Asia/Tokyo"),
        concepts=[["a=1", "b"], np.array(["a=2"]), np.nan],
        asr_concepts=["a=1", "a=2", None],
    )
    before = turns.copy()
    found = compute_parameters(turns.set_index("student_id"), settings={"timezone": "Asia/Tokyo"})
    row = found.dialogues.iloc[0]
    assert found.turns["text"].tolist()[:2] == ["12", "None"]
    assert (row["student_id"], str(row["date"])) == ("7", "2026-03-01")
    assert (row["time_on_task_minutes"], row["student_words"]) == (2, 2)
    assert row["concept_accuracy"] == pytest.approx(2 / 3)
    pd.testing.assert_frame_equal(turns, before)


def test_problems_are_returned_and_announced():
    turns = log(student_id=["s", None, "s"], correctness=["correct", "correct", "splendid"])
    with pytest.warns(UserWarning, match="problems"):
        found = compute_parameters(turns)
    assert found.problems[["file", "line", "column"]].to_numpy().tolist() == [
        ["turns", 2, "student_id"], ["turns", 3, "correctness"],
    ]  # fmt: skip
    assert found.students["student_turns"].item() == 2


def test_other_columns_are_declared_as_in_a_study():
    turns = pd.DataFrame({"Subject": ["a"], "Task": [1], "Grade": ["right"]})
    with pytest.raises(TutorlensError, match="needs `student_id`"):
        compute_parameters(turns)
    source = {
        "kind": "turns",
        "columns": {"student_id": "Subject", "dialogue_id": "Task", "correctness": "Grade"},
        "values": {"correctness": {"right": "correct"}},
        "constants": {"speaker": "student"},
    }
    found = compute_parameters(turns, settings={"sources": [source]})
    assert found.students["correct_percent"].item() == 100


def test_no_rows_give_empty_tables():
    found = compute_parameters(log(text=["a"]).head(0))
    assert found.students.empty
    assert "word_error_rate" in found.dialogues


def test_only_dataframes_are_taken():
    with pytest.raises(TutorlensError, match="pandas DataFrame"):
        compute_parameters("turns.csv")
