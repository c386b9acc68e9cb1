"""A new Airflow: who gets in, and what its first night shows."""

import re
import stat
import subprocess

import httpx
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from airflow_runs import (
    LIMIT_SECONDS,
    TUTORLENS,
    free_ports,
)
from tutorlens.orchestration import MODELS, NIGHTLY
from tutorlens.simulate.logs import TIMEZONE

pytestmark = pytest.mark.services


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


def test_a_second_airflow_on_the_study_is_refused(local):
    command = [*TUTORLENS, "airflow", local.study, "--port", str(*free_ports(1))]
    second = subprocess.run(command, capture_output=True, text=True, timeout=LIMIT_SECONDS)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
