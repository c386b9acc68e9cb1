"""Quiet and failed runs: their notes, their mails and the report's card."""

import re
import shlex

import pandas as pd
import pytest
from playwright.sync_api import expect

from airflow_runs import (
    add_settings,
    documented,
    is_alive,
    log_with_a_busy_day,
    wait_for,
)
from tutorlens.orchestration import MODELS, NIGHTLY

pytestmark = pytest.mark.services


# `find_arrivals` looks up the callback. This ends it there, as running out of memory would.
KILLER = """
import os, signal
def __getattr__(name):
    if name == "tell" and os.environ.get("AIRFLOW_CTX_TASK_ID") == "find_arrivals":
        os.kill(os.getpid(), signal.SIGKILL)
    raise AttributeError(name)
"""


def test_a_component_that_dies_is_started_again_and_runs_tasks(settled):
    (first,) = (p for p in settled.process.children() if "scheduler" in " ".join(p.cmdline()))
    first.terminate()
    wait_for(lambda: not is_alive(first), "the scheduler to end")
    run_id = settled.run({"from": "2026-03-05", "to": "2026-03-01"})
    assert settled.airflow.states(NIGHTLY, run_id)["find_arrivals"] == "failed"
    assert "`find_arrivals` failed. `from` is after `to`" in settled.airflow.latest(NIGHTLY)["note"]
    assert "is after" in settled.arrival_card()


def test_a_quiet_night_is_green_and_changes_only_the_reports_arrival_card(settled):
    airflow, report = settled.airflow, settled.study / "report/index.html"

    def standing():
        rest = report.read_text().replace(settled.arrival_card(), "")
        return airflow.runs(MODELS).keys(), rest, warehouse.resolve()

    warehouse = settled.study / "warehouse"
    before = standing()
    run_id = settled.run()
    assert airflow.runs(NIGHTLY)[run_id]["state"] == "success"
    states = airflow.states(NIGHTLY, run_id)
    skipped = {task for task, state in states.items() if state == "skipped"}
    assert skipped == {"ingest", "measure", "set_aside", "request_models", "record_failure"}
    assert standing() == before
    assert "No new dialogues" in settled.arrival_card()
    assert "Nothing new" in airflow.runs(NIGHTLY)[run_id]["note"]


def test_a_red_run_gives_its_reason_and_goes_green_once_mended_and_cleared(settled, settings, page):
    airflow, sound = settled.airflow, settings.read_text()
    mistake = "{files: turns/2026-02-02.csv, kind: turns, columns: {dialogue_id: turn}}"
    add_settings(settled.study, f"sources: [{mistake}]")
    run_id = settled.run()
    run = airflow.runs(NIGHTLY)[run_id]
    assert run["state"] == "failed"
    assert "`validate` failed. Nothing was published" in run["note"]
    assert f"`tutorlens forget {shlex.quote(str(settled.study))} --file PATH`" in run["note"]
    assert "Nothing was published" in settled.arrival_card()
    settled.open_run(page, run_id)
    expect(page.get_by_text("Nothing was published").first).to_be_visible()

    settings.write_text(sound)
    airflow.clear(NIGHTLY, run_id, "validate")
    run = airflow.runs(NIGHTLY)[run_id]
    assert (run["state"], "failed" in run["note"] + settled.arrival_card()) == ("success", False)
    assert run["note"].startswith("Nothing new")


def test_a_typed_note_is_kept_under_the_runs_own(settled, page):
    airflow, run_id = settled.airflow, settled.run(note="Ann asked for this")
    note = airflow.runs(NIGHTLY)[run_id]["note"]
    assert (note.startswith("Nothing new"), note.endswith("Ann asked for this")) == (True, True)
    edited = {"note": f"Bo looked at it\n{note}"}
    airflow.call("PATCH", f"dags/{NIGHTLY}/dagRuns/{run_id}", json=edited)
    airflow.clear(NIGHTLY, run_id, "publish")
    note = airflow.runs(NIGHTLY)[run_id]["note"]
    assert [note.count(words) for words in ("Nothing new", "Ann asked", "Bo looked")] == [1, 1, 1]
    settled.open_run(page, run_id)
    expect(page.get_by_text("Nothing new").first).to_be_visible()


def test_a_killed_task_still_reaches_the_note_and_the_report(settled, settings):
    (settled.study / "airflow/plugins/killer.py").write_text(KILLER)
    add_settings(settled.study, "  on_failure: killer.tell")
    run_id = settled.run()
    run = settled.airflow.runs(NIGHTLY)[run_id]
    assert (run["state"], "runs out of memory" in run["note"]) == ("failed", True)
    assert "note in Airflow gives the reason" in settled.arrival_card()


def test_input_set_aside_and_an_unusual_day_are_mailed_without_names(settled, mail_server):
    airflow, study = settled.airflow, settled.study
    (study / "inbox/turns/quillfeather.csv").write_text(
        "student_id,dialogue_id,turn,speaker,text,correctness\n"
        "quillfeather,extra,1,student,quillfeather says hello,quillfeather\n"
    )
    (study / "inbox/turns/quillfeather.xlsx").write_text("PK\x03\x04 cut off")
    (study / "inbox/turns/june.csv").write_bytes(log_with_a_busy_day("quillfeather"))
    add_settings(study, "  fail_on_set_aside: true\n  fail_on_unusual_day: true")
    add_settings(study, "  on_failure: alerts.tell_team")
    (study / "airflow/plugins/alerts.py").write_text(documented("python"))
    run_id = settled.run()

    assert "quillfeather" in set(pd.read_parquet(study / "warehouse/students")["student_id"])
    states, run = airflow.states(NIGHTLY, run_id), airflow.runs(NIGHTLY)[run_id]
    assert (run["state"], states["set_aside"]) == ("failed", "failed")
    assert states["request_models"] == "success"
    in_order = "`set_aside` failed.*Published.*1 × the file is skipped.*1 × not one of correct"
    assert re.search(in_order, run["note"], re.DOTALL)
    for task, reason in [
        ("set_aside", "Some input was set aside"),
        ("unusual_days", "traffic was high on 5 Jun 2026"),
    ]:
        (mail,) = mail_server.handler.about(task)
        body = mail.get_body().get_content()
        assert (mail["to"], reason in body) == ("team@example.org", True)
        assert re.search(f"{airflow.url}/dags/.*/tasks/{task}", body)
        assert "quillfeather" not in body

    # The team is told of a day once.
    training = airflow.latest(MODELS)
    assert (training["state"], "traffic was high" in training["note"]) == ("failed", True)
    airflow.clear(MODELS, training["dag_run_id"], "unusual_days")
    training = airflow.latest(MODELS)
    assert (training["state"], "failed" in training["note"]) == ("success", False)
    for path in (study / "airflow").rglob("*"):
        if path.is_file():
            assert not re.search(rb"quillfeather|newton's third", path.read_bytes()), path
