"""`tutorlens airflow`, as a team uses it. The tests share one Airflow, which the last one stops."""

import email.policy
import json
import os
import re
import shlex
import signal
import stat
import subprocess
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest
from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from airflow_runs import (
    LIMIT_SECONDS,
    TUTORLENS,
    Airflow,
    add_settings,
    assert_same_tables_as_cli,
    documented,
    free_ports,
    is_alive,
    log_with_a_busy_day,
    wait_for,
    write_small_study,
)
from browsers import chromium
from tutorlens.orchestration import MODELS, NIGHTLY
from tutorlens.simulate.logs import TIMEZONE

pytestmark = pytest.mark.services

BACKFILLED = ["2026-02-02", "2026-02-03", "2026-02-04", "2026-02-05"]

# `find_arrivals` looks up the callback. This ends it there, as running out of memory would.
KILLER = """
import os, signal
def __getattr__(name):
    if name == "tell" and os.environ.get("AIRFLOW_CTX_TASK_ID") == "find_arrivals":
        os.kill(os.getpid(), signal.SIGKILL)
    raise AttributeError(name)
"""


@dataclass
class Mailbox:
    mails: list = field(default_factory=list)

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def about(self, task):
        return wait_for(lambda: [m for m in self.mails if task in m["subject"]], "the mail")


@dataclass
class Local:
    study: Path
    process: psutil.Popen
    airflow: Airflow
    password: str

    def run(self, conf=None, note=None):
        run_id = self.airflow.trigger(conf, note)
        self.airflow.settle()
        return run_id

    def log_in(self, page):
        page.fill("input[name=username]", "admin")
        page.fill("input[name=password]", self.password)
        page.click("button[type=submit]")
        page.wait_for_url(lambda url: "/auth/" not in url)

    def open_run(self, page, run_id):
        page.goto(self.airflow.url)
        self.log_in(page)
        page.goto(f"{self.airflow.url}/dags/{NIGHTLY}/runs/{run_id}")

    def arrival_card(self):
        report = (self.study / "report/index.html").read_text()
        return re.search("<!--arrival-->(.*)<!--/arrival-->", report, re.DOTALL)[1]

    def family(self):
        return self.process.children(recursive=True)


@pytest.fixture(scope="module")
def mail_server():
    server = Controller(Mailbox(), "127.0.0.1", *free_ports(1), ready_timeout=LIMIT_SECONDS)
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def local(tmp_path_factory, mail_server):
    folder = tmp_path_factory.mktemp("local")
    study, (port,), output = write_small_study(folder / "a study"), free_ports(1), folder / "output"
    (study / "inbox/tests/scores.csv").rename(folder / "scores.csv")  # to arrive late
    smtp = {"conn_type": "smtp", "host": "127.0.0.1", "port": mail_server.port}
    smtp["extra"] = {"disable_ssl": True, "disable_tls": True}
    env = os.environ | {"AIRFLOW_CONN_SMTP_DEFAULT": json.dumps(smtp)}
    with output.open("w") as file:
        command = [*TUTORLENS, "airflow", str(study), "--port", str(port)]
        process = psutil.Popen(command, stdout=file, stderr=file, env=env)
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


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened.page.context.browser


@pytest.fixture
def page(browser):
    """Not logged in."""
    expect.set_options(timeout=120_000)
    with closing(browser.new_page(timezone_id=TIMEZONE, locale="en-US")) as page:
        page.set_default_timeout(120_000)
        yield page


@pytest.fixture
def settings(settled):
    """study.yaml, which is put back afterwards."""
    path = settled.study / "study.yaml"
    before = path.read_text()
    yield path
    path.write_text(before)


def test_only_loopback_and_the_password_let_anyone_in(local):
    listening = {
        (connection.laddr.ip, connection.laddr.port)
        for connection in psutil.net_connections()
        if connection.status == "LISTEN" and connection.pid in {p.pid for p in local.family()}
    }
    assert listening == {("127.0.0.1", httpx.URL(local.airflow.url).port)}
    with httpx.Client(base_url=local.airflow.url, trust_env=False, timeout=LIMIT_SECONDS) as web:
        assert web.get("/api/v2/dags").status_code == 401
        assert web.get("/tutorlens/report").status_code == 401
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


def test_a_good_night_says_what_it_did_in_both_notes_and_in_every_log(settled):
    airflow = settled.airflow
    students, dialogues, models = (
        pd.read_parquet(settled.study / "warehouse" / name)
        for name in ("students", "dialogues", "evaluations")
    )
    holding = models[models["grade"] == "holds"]["model"].nunique()
    nightly, training = airflow.latest(NIGHTLY), airflow.latest(MODELS)
    assert f"{len(students)} new students and {len(dialogues)} new dialogues" in nightly["note"]
    assert f"Fitted {models['model'].nunique()} models, of which {holding} hold" in training["note"]
    files = len(list(settled.study.glob("inbox/*/*")))
    for run, task, expected in [
        (nightly, "find_arrivals", "Batches of new or changed files: 1."),
        (nightly, "ingest", f"Files read: {files}."),
        (nightly, "find_stale", "Batches of dialogues to measure: 1."),
        (nightly, "measure", f"Dialogues measured: {len(dialogues)}."),
        (nightly, "validate", "Checks passed: "),
        (nightly, "publish", "new students"),
        (training, "fit", f"evaluations ({len(models)} rows)"),
        (training, "analyse_questionnaires", "loadings ("),
        (training, "report", "report/index.html"),
    ]:
        assert expected in airflow.log(run["dag_run_id"], task, run["dag_id"])


def test_the_report_is_one_click_away_behind_the_login(settled, page):
    def expect_report(shown):
        report = shown.frame_locator("iframe[title=Report]")
        expect(report.get_by_text("Did last night's data arrive?")).to_be_visible()

    url = settled.airflow.url
    page.goto(f"{url}/plugin/tutorlens")
    page.wait_for_url(lambda url: "/auth/" in url)
    settled.log_in(page)
    page.goto(url)
    page.get_by_role("link", name="Report", exact=True).click()
    expect_report(page)
    assert page.request.get(f"{url}/tutorlens/report").headers["cache-control"] == "no-store"

    page.goto(f"{url}/dags/{MODELS}/runs/{settled.airflow.latest(MODELS)['dag_run_id']}")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the report").first.click()
    expect_report(opened.value)


def test_the_dashboard_shows_no_fault(local, page):
    page.goto(local.airflow.url)
    with page.expect_response(lambda answer: answer.url.endswith("/monitor/health")) as answer:
        local.log_in(page)
    expect(page.get_by_text("Triggerer", exact=True)).to_be_visible()
    assert {part["status"] for part in answer.value.json().values()} == {"healthy"}


def test_the_form_refuses_an_impossible_day(settled, page):
    runs = settled.airflow.runs(NIGHTLY).keys()
    page.goto(f"{settled.airflow.url}/dags/{NIGHTLY}")
    settled.log_in(page)
    for typed in ("02/30/2026", "2026-02-30"):
        submit_days(page, settled.airflow, {"from": typed})
        expect(page.get_by_text(f"'{typed}' is not a 'date'").first).to_be_visible()
    assert settled.airflow.runs(NIGHTLY).keys() == runs


def submit_days(page, airflow, typed):
    page.goto(f"{airflow.url}/dags/{NIGHTLY}")
    page.get_by_test_id("trigger-dag-button").click()
    for name, text in typed.items():
        page.locator(f"#element_{name}").fill("something")
        page.locator(f"#element_{name}").fill(text)
    with page.expect_response(lambda answer: answer.request.method == "POST") as answer:
        page.get_by_test_id("trigger-dag-submit").click()
    return answer.value


def test_a_second_airflow_on_the_study_is_refused(local):
    command = [*TUTORLENS, "airflow", local.study, "--port", str(*free_ports(1))]
    second = subprocess.run(command, capture_output=True, text=True, timeout=LIMIT_SECONDS)
    assert (second.returncode, "already running" in second.stderr) == (1, True)


def test_a_backfill_from_the_form_gives_tables_and_one_training(settled, page, tmp_path):
    local, airflow, trainings = settled, settled.airflow, settled.airflow.trainings()
    model = local.study / "models/posttest.json"
    assert not model.exists()
    (local.study.parent / "scores.csv").rename(local.study / "inbox/tests/scores.csv")

    def backfilled():
        return airflow.runs(NIGHTLY, run_type="backfill")

    page.goto(f"{airflow.url}/dags/{NIGHTLY}")
    local.log_in(page)
    # On SQLite, Airflow sometimes answers 503 to a new backfill.
    assert any(submit_backfill(page, airflow) for _ in range(6))
    wait_for(lambda: len(backfilled()) == len(BACKFILLED), "the backfill's runs")
    airflow.settle()
    page.goto(f"{airflow.url}/dags/{MODELS}/runs")
    expect(page.get_by_test_id("table-list").get_by_text("Success").first).to_be_visible()

    runs = backfilled()
    days = {
        str(pd.Timestamp(r["logical_date"]).tz_convert(TIMEZONE).date()): r for r in runs.values()
    }
    assert sorted(days) == BACKFILLED
    assert {run["state"] for run in (*runs.values(), *airflow.runs(MODELS).values())} == {"success"}
    log = airflow.log(days["2026-02-03"]["dag_run_id"], "find_arrivals")
    assert "from 2026-02-02 up to 2026-02-04" in log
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


def test_from_and_to_recompute_and_a_new_title_reaches_the_report_without_training(settled, page):
    airflow, trainings = settled.airflow, settled.airflow.trainings()
    settings = settled.study / "study.yaml"
    settings.write_text(settings.read_text().replace("title: Simulated", "title: Renamed"))
    page.goto(airflow.url)
    settled.log_in(page)
    run_id = submit_days(page, airflow, {"from": "", "to": "2026-02-04"}).json()["dag_run_id"]
    airflow.settle()
    states = airflow.states(NIGHTLY, run_id)
    assert (states["ingest"], states["measure"]) == ("skipped", "success")
    dates = pd.read_parquet(settled.study / "warehouse/dialogues")["date"].astype(str)
    recomputed = f"Recomputed {(dates <= '2026-02-04').sum()} dialogues up to 2026-02-04."
    assert recomputed in airflow.runs(NIGHTLY)[run_id]["note"]
    assert "Renamed" in (settled.study / "report/index.html").read_text()
    assert airflow.trainings() == trainings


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


def test_a_signal_stops_everything(local):
    family = local.family()
    local.process.send_signal(signal.SIGTERM)
    assert local.process.wait(LIMIT_SECONDS) == 0
    wait_for(lambda: not any(map(is_alive, family)), "Airflow's processes to end")
