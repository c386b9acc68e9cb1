"""Driving a real Airflow from tests. Every wait is on a condition, with a generous limit."""

import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import pandas as pd
import psutil

from studies import as_csv
from tutorlens.orchestration import MODELS, NIGHTLY
from tutorlens.orchestration.client import Client
from tutorlens.simulate import logs, write_study

TUTORLENS = [sys.executable, "-m", "tutorlens"]
LIMIT_SECONDS = 420


def wait_for(condition, what, pause=0.5):
    """The condition's first true value. A server that is down or busy counts as not yet."""
    deadline = time.monotonic() + LIMIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx.HTTPError):
            if value := condition():
                return value
        time.sleep(pause)
    raise TimeoutError(f"Gave up waiting for {what}.")


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def free_ports(count):
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def write_small_study(folder):
    """Quick to train and to retry, and with its next nightly run half a day from now."""
    write_study(folder, students=30)
    hour = (datetime.now(ZoneInfo(logs.TIMEZONE)).hour + 12) % 24
    add_settings(folder, "models: {permutations: 50, resamples: 10}")
    add_settings(folder, f"nightly:\n  hour: {hour}\n  retry_minutes: 0")
    return folder


def add_settings(study, lines):
    with (study / "study.yaml").open("a") as settings:
        settings.write(f"{lines}\n")


def log_with_a_busy_day(corpus):
    """Twenty dialogues a day from Monday 1 June 2026, and ninety on the Friday."""
    turn = {"corpus": corpus, "speaker": "student", "text": "hello"}
    return as_csv(
        [
            {**turn, "student_id": f"j{n}", "dialogue_id": day, "start": f"2026-06-0{day} 12:00"}
            for day in range(1, 6)
            for n in range(90 if day == 5 else 20)
        ]
    )


def documented(language):
    """The manual's one block of code in this language."""
    manual = (Path(__file__).parents[1] / "docs/airflow.md").read_text()
    (block,) = re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)
    return block


def assert_same_tables_as_cli(study, scratch):
    """Every table equals that of `tutorlens run` on a fresh copy of the inputs."""
    shutil.copytree(study / "inbox", scratch / "inbox")
    shutil.copy(study / "study.yaml", scratch)
    done = subprocess.run([*TUTORLENS, "run", scratch], capture_output=True, text=True)
    assert done.returncode in {0, 3}, done.stderr
    ours, theirs = _tables(study), _tables(scratch)
    assert ours.keys() == theirs.keys() >= {"turns", "students", "evaluations", "loadings"}
    assert len(theirs["evaluations"]) > 0
    for name, table in ours.items():
        pd.testing.assert_frame_equal(table, theirs[name], obj=name)


def _tables(study):
    tables = {p.name: pd.read_parquet(p) for p in (study / "warehouse").iterdir() if p.is_dir()}
    return {name: t.sort_values(list(t), ignore_index=True) for name, t in tables.items()}


class Airflow(Client):
    def get(self, path, **params):
        return wait_for(lambda: self.call("GET", path, params=params), path)

    def trigger(self, conf=None, note=None):
        """Starts an undated nightly run, and gives its id."""
        run_id = f"test_{datetime.now(UTC):%H%M%S%f}"
        body = {"dag_run_id": run_id, "logical_date": None, "conf": conf or {}, "note": note}
        wait_for(
            lambda: (
                run_id in self.runs(NIGHTLY)
                or self.call("POST", f"dags/{NIGHTLY}/dagRuns", json=body)
            ),
            "a run to be accepted",
        )
        return run_id

    def runs(self, dag, **filters):
        listed = self.get(f"dags/{dag}/dagRuns", limit=100, **filters)["dag_runs"]
        return {run["dag_run_id"]: run for run in listed}

    def tasks(self, dag, run_id):
        return self.get(f"dags/{dag}/dagRuns/{run_id}/taskInstances", limit=100)["task_instances"]

    def states(self, dag, run_id):
        return {task["task_id"]: task["state"] for task in self.tasks(dag, run_id)}

    def log(self, run_id, task, dag=NIGHTLY):
        last = next(t for t in self.tasks(dag, run_id) if t["task_id"] == task)
        path = f"dags/{dag}/dagRuns/{run_id}/taskInstances/{task}/logs/{last['try_number']}"
        lines = self.get(path, map_index=last["map_index"])["content"]
        return "\n".join(line["event"] for line in lines)

    def latest(self, dag):
        return max(self.runs(dag).values(), key=lambda run: run["run_after"])

    def clear(self, dag, run_id, task):
        """As the button "Clear Task Instance" does, with the choices that it opens with."""
        body = {"dag_run_id": run_id, "task_ids": [task], "include_downstream": True}
        body |= {"dry_run": False, "only_failed": False}
        wait_for(lambda: self.call("POST", f"dags/{dag}/clearTaskInstances", json=body), "clearing")
        self.settle()

    def trainings(self):
        return sum(self.states(MODELS, run)["fit"] == "success" for run in self.runs(MODELS))

    def settle(self):
        """Wait until no run is going or due. Each step of the check precedes the next in time."""

        def finished(dag):
            return all(run["state"] in {"success", "failed"} for run in self.runs(dag).values())

        def is_idle():
            return finished(NIGHTLY) and not self._requests_waiting() and finished(MODELS)

        wait_for(is_idle, "every run to finish", pause=1)

    def _requests_waiting(self):
        return self.get(f"dags/{MODELS}/assets/queuedEvents")["total_entries"]
