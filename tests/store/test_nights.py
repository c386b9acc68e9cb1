"""A study over many nights: what it keeps, and what it says of each run."""

import gzip
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pytest

import tutorlens
from buckets import on_disk_and_in_a_bucket
from studies import student_turns
from tutorlens import steps
from tutorlens.store.kept import keep
from tutorlens.store.published import published
from tutorlens.store.study import Study


def deliver(study, student):
    return study.put(f"turns/{student}.csv", student_turns({"text": "hi"}, student_id=student))


@pytest.mark.slow
def test_the_files_do_not_grow_with_the_nights_and_readers_finish(study):
    deliver(study, "s0").build()
    stop, counts = threading.Event(), []

    def read_on():
        sizes = []
        while not stop.wait(0.05):
            sizes.append(len(tutorlens.Study(study.path).table("turns")))
        return sizes

    with ThreadPoolExecutor(1) as threads:
        reader = threads.submit(read_on)
        try:
            for night in range(1, 16):
                listed = list((study.path / "warehouse/turns").iterdir())
                counts.append(len(deliver(study, f"s{night}").build().files(".tutorlens")))
                # A plain reader that listed the files before the night, and opens them after it.
                assert len(pd.read_parquet(listed)) == night + 1
        finally:
            stop.set()
    assert reader.result() == sorted(reader.result())
    assert counts[-1] <= counts[-8]


def last_run(study):
    run = steps.status(Study(study.path)).last_run
    return run.outcome, run.new_dialogues, run.new_students


def test_each_run_is_recorded_with_what_was_new(study):
    assert last_run(deliver(deliver(study, "s1"), "s2").build()) == ("published", 2, 2)
    assert last_run(study.build()) == ("quiet", 0, 0)
    study.put("turns/again.csv", student_turns({"text": "hi"}, {"dialogue_id": "d2"}))
    assert last_run(study.build()) == ("published", 1, 0)
    study.put("tests/a.csv", "student_id,posttest\ns1,3\n")
    assert last_run(study.build()) == ("published", 0, 0)
    record = steps.status(Study(study.path)).record
    assert (record.last_new_dialogues, record.last_new_at < record.built_at) == (1, True)
    study.configure("sources: {files: turns, kind: turns, skip: {dialogue_id: d2}}").cli("build")
    assert last_run(study) == ("failed", 0, 0)


@on_disk_and_in_a_bucket
def test_no_file_waits_merely_because_the_study_was_copied(study, new_study):
    deliver(deliver(deliver(study, "s1"), "s2"), "zed77").cli("forget", "--student", "zed77")
    copy = study.copy_to(new_study())
    assert steps.status(Study(copy.path)).waiting == []
    copy.put("turns/s2.csv", student_turns({"text": "ho"}, student_id="s2"))
    assert steps.status(Study(copy.path)).waiting == ["turns/s2.csv"]


@on_disk_and_in_a_bucket
def test_status_and_a_quiet_run_import_nothing_heavy(study):
    program = (
        "import sys, tutorlens; study = tutorlens.Study(sys.argv[1]); study.build(); "
        "study.status(); print({'numpy', 'polars', 'pyarrow', 'pandas'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", program, deliver(study, "s1").build().path]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "set()\n"


CUT = "dialogue_id,turn,speaker,text,student_id\nd1,1,student,hi,s123\nd1,2,student,ho,s1"


@pytest.mark.parametrize("successor", [None, "dialogue_id,turn,speaker,text,student_id\n"])
@pytest.mark.parametrize("rotated", ["log.1.csv", "log.1.csv.gz"])
def test_a_log_cut_inside_an_id_and_then_rotated_is_put_right(study, rotated, successor):
    study.put("turns/log.csv", CUT).build().remove("turns/log.csv")
    if successor:
        study.put("turns/log.csv", successor).build()
    finished = f"{CUT}23\n".encode()
    study.put(f"turns/{rotated}", gzip.compress(finished) if "gz" in rotated else finished).build()
    assert (study.only("student_id"), study.only("student_turns")) == ("s123", 2)


def test_another_students_log_that_begins_alike_replaces_nothing(new_study):
    study = new_study("sources: {files: 'logs/{student_id}.csv', kind: turns}")
    study.put("logs/a.csv", "dialogue_id,speaker,text\nd1,student,no").build().remove("logs/a.csv")
    study.put("logs/b.csv", "dialogue_id,speaker,text\nd1,student,not sure\n").build()
    assert study.column("turns", "text") == ["no", "not sure"]


def test_a_slip_in_carry_loses_nothing_and_only_forget_deletes_a_column(new_study):
    study = new_study("carry: [diagnosis, year]")
    for roster in ("s1,dyslexia,7\ns2,asthma,8", "s1,dyslexia,9"):
        study.put("students/a.csv", f"student_id,diagnosis,year\n{roster}\n").build()
    said = study.remove("students/a.csv").configure("carry: [yaer]").cli("build").output
    assert "keeps the roster's `diagnosis`" in said
    study.configure("carry: [year]")
    assert "`year` is in use" in study.cli("forget", "--column", "year").stderr
    said = study.cli("forget", "--column", "Diagnosis", "--column", "age").output
    assert ("Nothing is deleted for `age`" in said, "keeps the roster's" in said) == (True, False)
    assert [word for word in ("dyslexia", "asthma") if word in study.everything_kept()] == []
    assert study.column("students", "year") == ["9", "8"]


def test_kept_rows_outlast_builds_but_not_their_student(study):
    def draws():
        with published(Study(study.path)) as snapshot:
            return snapshot.kept("draws").rows()

    assert deliver(study, "s1").cli("run").exit_code == 0
    under_way = steps.start_build(Study(deliver(study, "s2").path))
    keep(Study(study.path), "draws", pl.DataFrame({"student_id": ["s1", "zed77"], "n": [1, 2]}))
    assert steps.status(Study(study.path)).needs_training
    steps.publish(Study(study.path), under_way)
    assert (draws(), len(study.table("students"))) == ([("s1", 1), ("zed77", 2)], 2)
    study.cli("forget", "--student", "zed77")
    keep(Study(study.path), "draws", pl.DataFrame({"student_id": ["zed77", "s2"], "n": [3, 4]}))
    assert (draws(), "zed77" in study.everything_kept()) == ([("s1", 1), ("s2", 4)], False)


def test_a_file_system_without_hard_links_will_do(study, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("pathlib.Path.hardlink_to", refuse)
    assert deliver(study, "s1").build().only("student_id") == "s1"
    assert (study.path / "warehouse/turns/000001.parquet").stat().st_nlink == 1
