"""Runs that are started from the form, for a range of days or as a backfill."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from airflow_runs import (
    assert_same_tables_as_cli,
    wait_for,
)
from tutorlens.orchestration import MODELS, NIGHTLY
from tutorlens.simulate.logs import TIMEZONE

pytestmark = pytest.mark.services


BACKFILLED = ["2026-02-02", "2026-02-03", "2026-02-04", "2026-02-05"]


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
