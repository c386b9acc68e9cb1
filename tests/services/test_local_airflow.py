"""`tutorlens airflow`, as a team uses it. The tests share one Airflow, which the last one stops."""

import json
import re
import shutil
import signal
import stat
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from airflow_runs import (
    LIMIT_SECONDS,
    TUTORLENS,
    Airflow,
    add_settings,
    assert_same_tables_as_cli,
    free_ports,
    is_alive,
    wait_for,
    write_small_study,
)
from tutorlens.orchestration import MODELS, NIGHTLY
from tutorlens.simulate.logs import TIMEZONE

pytestmark = pytest.mark.services

BACKFILLED = ["2026-02-02", "2026-02-03", "2026-02-04", "2026-02-05"]


@dataclass
class Local:
    study: Path
    process: psutil.Popen
    airflow: Airflow
    password: str

    def run(self, conf=None):
        run_id = self.airflow.trigger(conf)
        self.airflow.settle()
        return run_id

    def family(self):
        return self.process.children(recursive=True)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    study, (port,), output = write_small_study(folder / "a study"), free_ports(1), folder / "output"
    (study / "inbox/tests/scores.csv").rename(folder / "scores.csv")  # to arrive late
    with output.open("w") as file:
        command = [*TUTORLENS, "airflow", str(study), "--port", str(port)]
        process = psutil.Popen(command, stdout=file, stderr=file)
    try:
        wait_for(lambda: "Ctrl-C" in output.read_text() or process.poll() is not None, "Airflow")
        printed = output.read_text()
        assert f"ready at http://127.0.0.1:{port}" in printed, printed
        password = json.loads(Path(re.search("password in (.*)", printed)[1]).read_text())["admin"]
        with closing(Airflow(f"http://127.0.0.1:{port}", "admin", password)) as airflow:
            yield Local(study, process, airflow, password)
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait(LIMIT_SECONDS)


@pytest.fixture
def settled(local):
    """After the run for last night, which a new Airflow makes up at once."""
    wait_for(lambda: local.airflow.runs(NIGHTLY), "the first run")
    local.airflow.settle()
    return local


def test_only_loopback_and_the_password_let_anyone_in(local):
    listening = {
        (connection.laddr.ip, connection.laddr.port)
        for connection in psutil.net_connections()
        if connection.status == "LISTEN" and connection.pid in {p.pid for p in local.family()}
    }
    assert listening == {("127.0.0.1", httpx.URL(local.airflow.url).port)}
    with httpx.Client(base_url=local.airflow.url, trust_env=False, timeout=LIMIT_SECONDS) as web:
        assert web.get("/api/v2/dags").status_code == 401
        guess = web.post("/auth/token", json={"username": "admin", "password": "admin"})
        assert guess.status_code == 401
    home = local.study / "airflow"
    for path in (home, home / "airflow.db", home / "airflow.cfg", *home.glob("*passwords*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert local.airflow.paused_by_dag() == {NIGHTLY: False, MODELS: False}


def test_the_scheduled_run_is_in_the_studys_time_zone_and_leads_to_a_report(settled):
    hour = int(re.search(r"hour: (\d+)", (settled.study / "study.yaml").read_text())[1])
    (run,) = settled.airflow.runs(NIGHTLY, run_type="scheduled").values()
    due = pd.Timestamp(run["run_after"]).tz_convert(TIMEZONE)
    # When the clocks go forward, an hour that does not exist becomes the next.
    assert due.hour == hour or due.dst() != (due - pd.Timedelta(hours=2)).dst()
    assert run["state"] == "success"
    assert "imulated" in (settled.study / "report/index.html").read_text()


def test_a_second_airflow_on_the_study_is_refused(local):
    command = [*TUTORLENS, "airflow", local.study, "--port", str(*free_ports(1))]
    second = subprocess.run(command, capture_output=True, text=True, timeout=LIMIT_SECONDS)
    assert (second.returncode, "already running" in second.stderr) == (1, True)


def test_a_backfill_from_the_form_gives_tables_and_one_training(settled, tmp_path):
    local, airflow, trainings = settled, settled.airflow, settled.airflow.trainings()
    model = local.study / "models/posttest.json"
    assert not model.exists()
    (local.study.parent / "scores.csv").rename(local.study / "inbox/tests/scores.csv")

    def backfilled():
        return airflow.runs(NIGHTLY, run_type="backfill")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(timezone_id=TIMEZONE, locale="en-US")
        page.set_default_timeout(120_000)
        page.goto(f"{airflow.url}/dags/{NIGHTLY}")
        page.fill("input[name=username]", "admin")
        page.fill("input[name=password]", local.password)
        page.click("button[type=submit]")
        page.wait_for_url(lambda url: "/auth/" not in url)
        # On SQLite, Airflow sometimes answers 503 to a new backfill.
        assert any(submit_backfill(page, airflow) for _ in range(6))
        wait_for(lambda: len(backfilled()) == len(BACKFILLED), "the backfill's runs")
        airflow.settle()
        page.goto(f"{airflow.url}/dags/{MODELS}/runs")
        expect(page.get_by_test_id("table-list").get_by_text("Success").first).to_be_visible(
            timeout=120_000
        )

    runs = backfilled()
    days = {
        str(pd.Timestamp(r["logical_date"]).tz_convert(TIMEZONE).date()): r for r in runs.values()
    }
    assert sorted(days) == BACKFILLED
    assert {run["state"] for run in (*runs.values(), *airflow.runs(MODELS).values())} == {"success"}
    log = airflow.log(days["2026-02-03"]["dag_run_id"], "find_arrivals")
    assert "Recomputing 2026-02-02 to 2026-02-04" in log
    assert airflow.trainings() == trainings + 1
    assert_same_tables_as_cli(local.study, tmp_path)
    assert model.exists()


def submit_backfill(page, airflow):
    def nothing_left_of_a_refused_one():
        return all(b["completed_at"] for b in airflow.get("backfills", dag_id=NIGHTLY)["backfills"])

    wait_for(nothing_left_of_a_refused_one, "an earlier backfill to end")
    page.goto(f"{airflow.url}/dags/{NIGHTLY}")
    page.get_by_test_id("trigger-dag-button").click()
    page.get_by_text("Backfill", exact=True).click()
    for place, day in enumerate((BACKFILLED[0], BACKFILLED[-1])):
        page.get_by_test_id("datetime-input").nth(place).click()
        page.locator("input[placeholder='YYYY/MM/DD']:visible").fill(day.replace("-", "/"))
        page.get_by_text("Date Range").click()
        page.locator("input[placeholder='YYYY/MM/DD']:visible").wait_for(state="hidden")
    page.get_by_text("will be triggered").wait_for()
    with page.expect_response(
        lambda answer: answer.request.method == "POST" and answer.url.endswith("/backfills")
    ) as answer:
        page.get_by_role("button", name="Run Backfill").click()
    return answer.value.ok


def test_a_component_that_dies_is_started_again_and_runs_tasks(settled):
    (first,) = (p for p in settled.process.children() if "scheduler" in " ".join(p.cmdline()))
    first.terminate()
    wait_for(lambda: not is_alive(first), "the scheduler to end")
    run_id = settled.run({"from": "2026-03-05", "to": "2026-03-01"})
    assert settled.airflow.states(NIGHTLY, run_id)["find_arrivals"] == "failed"


def test_a_quiet_night_is_green_and_touches_nothing(settled):
    airflow, report = settled.airflow, settled.study / "report/index.html"

    def standing():
        return airflow.runs(MODELS).keys(), report.stat().st_ino, warehouse.resolve()

    warehouse = settled.study / "warehouse"
    before = standing()
    run_id = settled.run()
    assert airflow.runs(NIGHTLY)[run_id]["state"] == "success"
    states = airflow.states(NIGHTLY, run_id)
    skipped = {task for task, state in states.items() if state == "skipped"}
    assert skipped == {"ingest", "measure", "set_aside", "request_models"}
    assert standing() == before


def test_from_and_to_recompute_and_a_new_title_reaches_the_report_without_training(settled):
    airflow, trainings = settled.airflow, settled.airflow.trainings()
    settings = settled.study / "study.yaml"
    settings.write_text(settings.read_text().replace("title: Simulated", "title: Renamed"))
    run_id = settled.run({"from": "2026-02-03", "to": "2026-02-04"})
    states = airflow.states(NIGHTLY, run_id)
    assert (states["ingest"], states["measure"]) == ("skipped", "success")
    assert "Recomputing 2026-02-03 to 2026-02-04" in airflow.log(run_id, "find_arrivals")
    assert "Renamed" in (settled.study / "report/index.html").read_text()
    assert airflow.trainings() == trainings


def test_input_set_aside_is_shown_without_names_and_the_rest_is_published(settled):
    airflow, study = settled.airflow, settled.study
    (study / "inbox/turns/quillfeather.csv").write_text(
        "student_id,dialogue_id,turn,speaker,text,correctness\n"
        "quillfeather,extra,1,student,quillfeather says hello,quillfeather\n"
    )
    (study / "inbox/turns/quillfeather.xlsx").write_text("PK\x03\x04 cut off")
    add_settings(study, "  fail_on_set_aside: true\n  on_failure: alerts.tell")
    (study / "airflow/plugins/alerts.py").write_text(
        "import os, pathlib\n"
        "def tell(context):\n"
        "    told = pathlib.Path(os.environ['TUTORLENS_STUDY'], 'told')\n"
        "    told.write_text(f\"{context['ti'].task_id}: {context['exception']}\")\n"
    )
    run_id = settled.run()

    assert "quillfeather" in set(pd.read_parquet(study / "warehouse/students")["student_id"])
    states, run = airflow.states(NIGHTLY, run_id), airflow.runs(NIGHTLY)[run_id]
    assert (run["state"], states["set_aside"]) == ("failed", "failed")
    assert states["request_models"] == "success"
    assert "1 × the file is skipped" in run["note"]
    assert "1 × not one of correct" in run["note"]
    told = study / "told"
    wait_for(lambda: told.exists() and told.read_text(), "the callback")
    assert told.read_text().startswith("set_aside: Some input was set aside")
    for path in (study / "airflow").rglob("*"):
        if path.is_file():
            assert not re.search(rb"quillfeather|newton's third", path.read_bytes()), path


def test_a_signal_stops_everything(local):
    family = local.family()
    local.process.send_signal(signal.SIGTERM)
    assert local.process.wait(LIMIT_SECONDS) == 0
    wait_for(lambda: not any(map(is_alive, family)), "Airflow's processes to end")
