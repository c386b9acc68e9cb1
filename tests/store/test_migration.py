"""A study in format 1.

format1_study.tar.xz is a simulated study as the last release with that format stored it: 24
students over three nights, an edited file of scores, a carried column, saved models and an empty
inbox. The student zed77 was forgotten, but is still in the names of two files in its ledger.
format1_json_cells.tar.xz is how that release stored the files that lie in its folder `delivered`.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import tutorlens
from buckets import on_disk_and_in_a_bucket
from studies import Folder, run_until_killed, student_turns

PACKED = Path(__file__).with_name("format1_study.tar.xz")
COLUMNS = {
    "students": ["student_id", "year", "pretest", "posttest", "correct_percent", "student_words"],
    "turns": ["student_id", "position", "speaker", "start", "text", "correctness"],
}


def unpacked(folder):
    shutil.unpack_archive(PACKED, folder, filter="data")
    return Folder(folder)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("released"))


def assert_whole(study, released):
    for name, columns in COLUMNS.items():
        pd.testing.assert_frame_equal(study.table(name)[columns], released.table(name)[columns])
    assert "zed77" not in study.everything_kept()
    assert not study.files(".tutorlens/generations")
    assert study.cli("verify").exit_code == 0


def test_it_is_read_where_it_lies(study, released):
    before, opened = unpacked(study.path).files(), tutorlens.Study(study.path)
    students = opened.table("students")
    assert (len(students), students["posttest"][0]) == (24, 23)
    assert opened.model("posttest").predict(students)["estimate"].notna().all()
    assert (study.cli("status").exit_code, study.files()) == (0, before)


@on_disk_and_in_a_bucket
def test_the_first_run_migrates_it_whole(study, released):
    for name in released.files():
        study.write(name, released.read(name))
    assert_whole(study.build(), released)
    assert study.read(".tutorlens/format") == b"2\n"
    assert study.read("models/posttest.json") == released.read("models/posttest.json")
    assert "pretest" in tutorlens.Study(study.path).model("posttest").predictors
    study.put("turns/late.csv", student_turns({}, student_id="zed77"))
    assert study.cli("run").exit_code == 0
    assert_whole(study, released)


def test_json_that_was_archived_as_text_gives_the_words_of_a_fresh_read(study, new_study):
    shutil.unpack_archive(PACKED.with_name("format1_json_cells.tar.xz"), study.path, filter="data")
    fresh = new_study(study.read("study.yaml").decode())
    shutil.move(study.path / "delivered", fresh.path / "inbox/turns")
    assert sum("{" in text for text in study.column("turns", "text")) == 8
    study.build().assert_same(fresh.build())
    texts = study.table("turns").fillna({"text": "?"}).groupby("dialogue_id")["text"].agg(list)
    assert texts.to_dict() == {
        "chat": ['{"text": "typed"}', "it is"],
        "exchanges": ["why so", "it is"],
        "nested": ["?", "one", "two", "three"],
        "rows": ["why so", "it is"],
        "typed": ['{"a": 1}', "one", "two"],
    }
    assert study.problems() == fresh.problems() == [("turns/nested.jsonl", 1, "text")]
    assert "a lost question" in study.everything_kept()


@pytest.mark.slow
def test_a_migration_that_is_killed_loses_nothing(new_study, released):
    copies = [unpacked(new_study().path) for _ in range(7)]
    assert run_until_killed(["build"], copies).count(-9) >= 5
    for copy in copies:
        assert len(copy.table("students")) == 24
        assert_whole(copy.build(), released)


@pytest.mark.parametrize("command", [["train"], ["report"], ["export", "out"]])
def test_any_command_may_be_the_first(study, released, command, monkeypatch):
    monkeypatch.chdir(study.path)
    assert unpacked(study.path).cli(*command).exit_code == 0
    assert_whole(study, released)


@pytest.mark.parametrize("lost", ["current", "format", "generations/*/tables/students/*"])
def test_a_lost_file_that_can_be_done_without_costs_nothing(study, released, lost):
    next((unpacked(study.path).path / ".tutorlens").glob(lost)).write_bytes(b"")
    assert_whole(study.build(), released)


@pytest.mark.parametrize(
    ("lost", "said"),
    [
        ("key", "forgotten students would return"),
        ("generations/*/ledger.json", "Restore it from a backup"),
        ("generations/*/archive/*/rows.arrow", "Restore that from a backup"),
    ],
)
def test_a_lost_file_that_cannot_is_named_and_may_be_restored(study, released, lost, said):
    damaged = min((unpacked(study.path).path / ".tutorlens").glob(lost))
    backup = damaged.read_bytes()
    damaged.write_bytes(b"x")
    before, result = study.files(), study.cli("build")
    assert (result.exit_code, said in result.stderr) == (1, True)
    assert damaged.name in result.stderr
    assert set(before) <= set(study.files())
    damaged.write_bytes(backup)
    assert_whole(study.build(), released)
