"""Public corpora, against figures computed from them apart from this project."""

import pandas as pd
import pytest

# Dialogues, student turns, rejections, word error rate and concept accuracy.
DSTC2 = {
    "Mar13_S0A0": (383, 2668, 0, 0.3231, 0.5811),
    "Mar13_S0A1": (583, 3794, 0, 0.2323, 0.6746),
    "Mar13_S1A0": (575, 4811, 9, 0.3367, 0.6008),
    "Mar13_S1A1": (576, 4329, 9, 0.2227, 0.6826),
}


def table(folder, name):
    return pd.read_parquet(folder / "warehouse" / name)


def test_dstc2_gives_its_known_figures(dstc2_study):
    students = table(dstc2_study, "students")
    assert (len(students), students["student_id"].nunique()) == (628, 179)
    assert (students["word_errors"].sum(), students["reference_words"].sum()) == (16_207, 58_809)
    totals = students.groupby("corpus").sum(numeric_only=True)
    for corpus, (*counts, error_rate, accuracy) in DSTC2.items():
        row = totals.loc[corpus]
        assert [row.dialogues, row.student_turns, row.rejections] == counts
        assert row.word_errors / row.reference_words == pytest.approx(error_rate, abs=1e-4)
        assert 1 - row.concept_errors / row.reference_concepts == pytest.approx(accuracy, abs=1e-4)
    assert table(dstc2_study, "problems").empty
    assert "dstc2_understood" in set(table(dstc2_study, "evaluations")["target"])


def test_halie_is_read_through_settings_alone(halie_study):
    students, dialogues = table(halie_study, "students"), table(halie_study, "dialogues")
    assert (len(students), len(dialogues), students["student_turns"].sum()) == (189, 189, 2063)
    assert students["corpus"].nunique() == 4
    assert dialogues["halie_quality"].mean() == pytest.approx(3.635, abs=5e-4)
    assert students[["word_error_rate", "correct_percent", "timeouts"]].isna().all(axis=None)
    assert table(halie_study, "problems").empty
    assert "halie_quality" in set(table(halie_study, "evaluations")["target"])
