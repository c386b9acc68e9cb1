"""The same build through a running Airflow and through the command, on simulated logs."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click
import polars as pl
from tabulate import tabulate

from benchmarks.timing import TUTORLENS, measure
from benchmarks.workload import write_logs
from tutorlens.orchestration import MODELS, NIGHTLY
from tutorlens.orchestration.client import Client
from tutorlens.orchestration.home import HOST, USER, Home
from tutorlens.store.study import Study

TARGET_SECONDS = 45


@contextmanager
def idle_airflow(study: Path) -> Iterator[Client]:
    """Started on an empty inbox, and with training paused, so that only the build is timed."""
    with socket.create_server((HOST, 0)) as probe:
        home = Home(Study(study), probe.getsockname()[1])
    command = [*TUTORLENS, "airflow", str(study), "--port", str(home.port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as launcher:
        try:
            if not (launcher.stdout and launcher.stdout.readline()):
                raise click.ClickException("Airflow did not start.")
            with closing(Client(home.url, USER, home.password())) as client:
                client.call("PATCH", f"dags/{MODELS}", json={"is_paused": True})
                wait_for_runs(client)
                yield client
        finally:
            launcher.terminate()


def wait_for_runs(client: Client, dag: str = NIGHTLY) -> None:
    while True:
        runs = client.call("GET", f"dags/{dag}/dagRuns")["dag_runs"]
        states = {run["state"] for run in runs}
        if "failed" in states:
            raise click.ClickException("A run failed in Airflow.")
        if states == {"success"}:
            return
        time.sleep(0.5)


def timed_run(client: Client) -> tuple[float, list[dict[str, Any]]]:
    """The seconds from the trigger to the run's end, and the tasks that ran."""
    began = time.perf_counter()
    run = client.call("POST", f"dags/{NIGHTLY}/dagRuns", json={"logical_date": None})
    wait_for_runs(client)
    seconds = time.perf_counter() - began
    path = f"dags/{NIGHTLY}/dagRuns/{run['dag_run_id']}/taskInstances"
    tasks = client.call("GET", path, params={"limit": 100})["task_instances"]
    return seconds, sorted((t for t in tasks if t["try_number"]), key=lambda t: t["start_date"])


def check_agreement(first: Path, second: Path) -> None:
    def read(study: Path, table: str) -> pl.DataFrame:
        rows = pl.read_parquet(study / "warehouse" / table)
        return rows.sort(rows.columns)

    for table in ("dialogues", "students"):
        if not read(first, table).equals(read(second, table)):
            raise click.ClickException(f"Airflow and the command gave different `{table}`.")


@click.command()
@click.option("--rows", default=10_000_000, show_default=True)
@click.option("--files", default=100, show_default=True)
def main(rows: int, files: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        by_command, by_airflow = Path(scratch, "command"), Path(scratch, "airflow")
        write_logs(by_command, rows, files)
        command_seconds = measure([*TUTORLENS, "build", by_command]).seconds
        (by_airflow / "inbox").mkdir(parents=True)
        with idle_airflow(by_airflow) as client:
            shutil.move(by_command / "inbox/turns", by_airflow / "inbox")
            seconds, tasks = timed_run(client)
            quiet_seconds, quiet_tasks = timed_run(client)
        check_agreement(by_command, by_airflow)
    click.echo(
        tabulate([(t["task_id"], t["duration"]) for t in tasks], ["task", "s"], "simple", ".1f")
    )
    extra = seconds - command_seconds
    click.echo(
        f"{rows:,} simulated rows in {files} files: the command {command_seconds:.1f} s, Airflow "
        f"{seconds:.1f} s. That is {extra:.1f} s more (target: {TARGET_SECONDS} s), or "
        f"{extra / len(tasks):.1f} s for each of {len(tasks)} tasks. The tables agree.\n"
        f"A run with nothing new: {quiet_seconds:.1f} s for {len(quiet_tasks)} tasks."
    )


if __name__ == "__main__":
    main()
