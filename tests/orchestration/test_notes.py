"""What runs say of themselves, checked without Airflow."""

import shlex
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airflow_runs import log_with_a_busy_day
from studies import student_turns
from tutorlens import steps
from tutorlens.orchestration import messages
from tutorlens.orchestration.note_text import MOST_CHARACTERS, above_typed, as_note, with_path
from tutorlens.store.study import Study


def said(study, days=None):
    return list(messages.of_build(Study(study.path), study.build(days).outcome, days))


def test_a_reason_of_several_lines_is_one_line():
    note = as_note(["study.yaml: too high\nstudy.yaml: did you mean `hour`?", "Next."])
    assert note == "study.yaml: too high. study.yaml: did you mean `hour`?\n- Next."


@given(st.lists(st.integers(1, 30), min_size=1, max_size=9))
def test_a_note_fits_and_is_cut_only_between_sentences(sentences_by_line):
    sentence = "Run `tutorlens status 'Dr. Who'` to see more."
    lines = [" ".join([f"Line {n}.", *[sentence] * k]) for n, k in enumerate(sentences_by_line)]
    note = as_note(lines)
    assert len(note) <= MOST_CHARACTERS
    if (kept := note.split("\n- ")) != lines:
        assert kept.pop() == "The tasks' logs have the rest."
        assert len(note) >= MOST_CHARACTERS - len(sentence)
    for number, line in enumerate(kept):
        assert line.replace(f" {sentence}", "") == f"Line {number}."


def test_what_a_person_typed_outlasts_every_later_note_and_is_never_cut():
    note = above_typed("Read 3 rows.\n- Next.", "Read 3 rows.\nAsk Ann", is_typed=True)
    assert note == "Read 3 rows.\n- Next.\n\nKept from your edit:\n\nAsk Ann"
    assert above_typed("Done.", note, is_typed=False) == "Done.\n\nKept from your edit:\n\nAsk Ann"
    assert above_typed("Done.", "Read 3 rows.", is_typed=False) == "Done."
    for size in (900, 970):
        note = above_typed(as_note(["A long line. " * 99]), "x" * size, is_typed=True)
        note = above_typed("Done.", note, is_typed=False)
        assert (note.count("x"), len(note) <= MOST_CHARACTERS) == (size, True)


@pytest.mark.parametrize("command", ["forget STUDY --file", "forget --file"])
def test_a_command_has_the_path_as_a_shell_reads_it(command):
    path = r"/data/Ann's study\1"
    _, pasted, _ = with_path(f"Run `tutorlens {command}` next.", path).split("`")
    assert shlex.split(pasted) == ["tutorlens", "forget", path, "--file"]


def test_a_build_counts_what_is_new_and_what_a_range_recomputed(study):
    assert said(study.put("turns/a.csv", log_with_a_busy_day("a")))[:2] == [
        "Published, with 90 new students and 170 new dialogues.",
        "Read 170 rows in 1 file.",
    ]
    assert said(study) == ["Nothing new: the tables stand.", messages.REPORT_LINK]
    days = date(2026, 6, 2), date(2026, 6, 3)
    assert "Recomputed 40 dialogues from 2026-06-02 up to 2026-06-03." in said(study, days)
    assert "Recomputed 0 dialogues from 2026-07-01." in said(study, (date(2026, 7, 1), date.max))
    assert messages.of_unusual_days(Study(study.path)) == ["traffic was high on 5 Jun 2026"]


def test_a_skipped_file_is_listed_before_hundreds_of_bad_cells_and_never_named(study):
    for number in range(201):
        row = {"text": "hi", "correctness": "zelda"}
        study.put(f"turns/a{number}.csv", student_turns(row, dialogue_id=f"d{number}"))
    lines = said(study.put("turns/zelda.csv", "zelda,link\n1,2\n"))
    assert lines[-3].startswith("202 open problems, 202 of them new.")
    assert lines[-2] == "1 × the file is skipped."
    assert lines[-1].startswith("201 × not one of correct")
    assert "zelda" not in str(lines)


def test_a_lost_inbox_is_said_first_and_is_not_counted_as_a_warning(study):
    study.put("turns/a.csv", student_turns({"text": "hi"})).build()
    (study.path / "inbox").rename(study.path / "elsewhere")
    first, *rest = said(study)
    assert first.startswith("The inbox was gone")
    assert rest == ["Nothing new: the tables stand.", messages.REPORT_LINK]


def test_training_drops_a_draft_whose_settings_have_been_mended(study):
    study.put("turns/a.csv", student_turns({"text": "hi"})).build()
    draft = steps.start_training(Study(study.path))
    mended = Study(study.configure("models: {permutations: 0}").path)
    assert steps.run_analyses(mended, draft, "fit") is None
    steps.publish_training(mended, draft)
    assert not steps.status(mended).needs_training
