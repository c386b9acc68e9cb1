"""What a run reads and recomputes, and what it records."""

import json
import shutil
import stat
from datetime import date

import pyarrow.parquet as pq
import pytest

from studies import student_turns
from tutorlens.steps.stages import plan
from tutorlens.store import fingerprints
from tutorlens.version import VERSION


def day(number, **cells):
    turn = {"start": f"2026-03-0{number} 10:00", "text": "um yes", "asr": "yes", **cells}
    return student_turns(turn, dialogue_id=f"d{number}")


def parts(study):
    return {
        path.name[:6]: path.stat().st_ino for path in (study.path / "warehouse/turns").iterdir()
    }


@pytest.fixture
def two_days(study, monkeypatch):
    monkeypatch.setattr(plan, "OPEN_SHARE", 0)  # A part for each night, as in a large study.
    return study.put("turns/1.csv", day(1)).build().put("turns/2.csv", day(2)).build()


def test_only_what_is_touched_is_recomputed(two_days):
    before = parts(two_days)
    assert not two_days.build().outcome.changed
    assert not two_days.put("turns/1.csv", day(1)).remove("turns/2.csv").build().outcome.changed
    assert parts(two_days) == before
    two_days.put("annotations/a.csv", "student_id,dialogue_id,turn,text\ns1,d2,1,yes\n").build()
    assert (two_days.outcome.files_read, two_days.only("word_errors")) == (1, 1)
    assert [parts(two_days)[name] == before[name] for name in sorted(before)] == [True, False]


def test_status_keeps_count_of_rows_that_a_file_has_lost(two_days):
    two_days.put("turns/1.csv", day(3)).build().put("turns/4.csv", day(4)).build()
    assert "turns/1.csv: 1" in two_days.cli("status").stdout


def test_a_range_recomputes_its_days(two_days):
    before, students = parts(two_days), two_days.table("students")
    two_days.build((date(2026, 3, 1), date(2026, 3, 1)))
    assert [parts(two_days)[name] == before[name] for name in sorted(before)] == [False, True]
    assert two_days.table("students").equals(students)


def test_changed_settings_or_code_rebuild_without_the_inbox(two_days, monkeypatch):
    two_days.put("turns/3.csv", day(3, correctness="ok")).build()
    shutil.rmtree(two_days.path / "inbox")
    two_days.configure("""
        words: {ignore: um}
        sources: [{files: turns, kind: turns, values: {correctness: {ok: correct}}}]
    """).build()
    assert (two_days.only("word_errors"), two_days.only("correct_turns"), two_days.problems()) == (
        0,
        1,
        [],
    )
    before = parts(two_days)
    monkeypatch.setattr(fingerprints, "_code", lambda *_: "other code")
    assert set(parts(two_days.build()).values()).isdisjoint(before.values())


def test_rows_keep_their_meaning_when_their_entry_is_removed(new_study):
    study = new_study("sources: [{files: old.csv, kind: turns, duration_unit: minutes}]")
    study.put("old.csv", student_turns({"seconds": 2})).build().remove("old.csv")
    assert study.configure("idle_minutes: 5").build().only("time_on_task_minutes") == 2


def test_an_entry_for_another_header_does_not_change_what_archived_cells_mean(new_study):
    entry = "sources: {files: turns, kind: turns, %s}"
    study = new_study(entry % "columns: {seconds: ms}, duration_unit: milliseconds")
    study.put("turns/a.csv", student_turns({"ms": 60_000, "correctness": "ok"})).build()
    study.remove("turns/a.csv").put("turns/b.csv", student_turns({"turn": 2, "secs": 30}))
    study.configure(entry % "columns: {seconds: secs}, values: {correctness: {ok: correct}}")
    assert (study.build().only("time_on_task_minutes"), study.only("correct_turns")) == (1.5, 1)


def test_a_correction_outlives_the_entry_that_made_it(new_study):
    study = new_study("sources: {files: spring, kind: turns}")
    study.put("spring/a.csv", student_turns({"seconds": 60_000})).build().remove("spring/a.csv")
    for term in ("spring", "autumn"):
        study.configure(f"sources: {{files: {term}, kind: turns, duration_unit: milliseconds}}")
        assert study.build().only("time_on_task_minutes") == 1


def test_a_mapped_id_loses_no_dialogue_and_its_map_is_not_published(study):
    study.put("turns/a.csv", student_turns({}, student_id="Zebedee")).build()
    study.configure("sources: {files: turns, kind: turns, values: {student_id: {Zebedee: s9}}}")
    assert study.build().only("student_id") == "s9"
    assert "Zebedee" not in (study.path / "warehouse/provenance.json").read_text()


def test_a_copy_without_the_archive_brings_back_no_forgotten_student_unasked(two_days):
    shutil.rmtree(two_days.path / ".tutorlens")
    refused = two_days.cli("build")
    assert (refused.exit_code, ".tutorlens folder is gone" in refused.stderr) == (1, True)
    assert not (two_days.path / "warehouse").exists()
    for link in ("warehouse", "models"):
        (two_days.path / link).unlink(missing_ok=True)
    assert two_days.cli("build").exit_code == 0


def test_unfilled_labels_are_pointed_out(two_days):
    (note,) = two_days.configure("labels: {move: [ask, tell]}").build().outcome.notes
    assert "`move`" in note


def test_a_changed_column_map_rereads_but_may_not_lose_a_dialogue(two_days):
    two_days.configure("sources: [{files: turns, kind: turns, columns: {asr: text, text: text}}]")
    assert two_days.build().only("word_errors") == 0
    two_days.configure("sources: [{files: turns, kind: turns, skip: {dialogue_id: d1}}]")
    refused = two_days.cli("build")
    assert (refused.exit_code, two_days.only("dialogues")) == (1, 2)
    assert "forget STUDY --file" in refused.stderr
    assert two_days.cli("forget", "--file", "turns").exit_code == 0
    assert two_days.only("dialogues") == 1


def test_forgetting_one_file_excuses_no_other_loss(two_days):
    two_days.configure("sources: [{files: turns, kind: turns, skip: {dialogue_id: d1}}]")
    assert two_days.cli("forget", "--file", "turns/2.csv").exit_code == 1
    assert two_days.only("dialogues") == 2


def test_a_newer_format_is_refused(two_days):
    (two_days.path / ".tutorlens/format").write_text("3\n")
    for command in ("build", "status", "train"):
        result = two_days.cli(command)
        assert (result.exit_code, "newer tutorlens" in result.stderr) == (1, True)


@pytest.mark.parametrize("keep_links", [True, False])
def test_a_copied_study_carries_on(two_days, new_study, keep_links):
    copy = new_study()
    shutil.copytree(two_days.path, copy.path, symlinks=keep_links, dirs_exist_ok=True)
    assert copy.put("turns/3.csv", day(3)).build().only("dialogues") == 3
    assert two_days.only("dialogues") == 2


def test_deleted_tables_come_back(two_days):
    shutil.rmtree(two_days.path / "warehouse/turns")
    (two_days.path / "warehouse").unlink()
    assert len(two_days.build().table("turns")) == 2


def test_a_users_own_files_are_never_replaced(study, two_days):
    (study.path / "models").unlink()
    (study.path / "models").mkdir()
    (study.path / "models/mine.R").write_text("lm()")
    assert study.cli("build").exit_code == 1
    assert (study.path / "models/mine.R").exists()


def test_everything_published_records_what_made_it(itspoke_demo):
    recorded = json.loads((itspoke_demo / "warehouse/provenance.json").read_text())
    assert len(recorded["inputs"]) == sum(p.is_file() for p in (itspoke_demo / "inbox").rglob("*"))
    stamps = [
        *(
            json.loads(pq.read_schema(p).metadata[b"tutorlens"])
            for p in itspoke_demo.glob("warehouse/*/*")
        ),
        *(json.loads(p.read_text())["provenance"] for p in itspoke_demo.glob("models/*")),
    ]
    assert len(stamps) > 20
    assert all(s["version"] == VERSION and s["inputs"] and s["settings"] for s in stamps)


def test_files_are_for_the_owner_and_group_only(itspoke_demo):
    made = [itspoke_demo / ".tutorlens", *(itspoke_demo / ".tutorlens").rglob("*")]
    assert [path for path in made if path.stat().st_mode & stat.S_IRWXO] == []
