"""A simulated trial, small and large, through each interface, on a disk and in a bucket."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from pandas.testing import assert_frame_equal
from tabulate import tabulate

from benchmarks.airflow_build import idle_airflow, timed_run, wait_for_runs
from benchmarks.seaweed import BUCKET, pointed_at, seaweedfs
from benchmarks.timing import TUTORLENS, measure
from tutorlens import Study
from tutorlens.orchestration import MODELS
from tutorlens.simulate import write_study

type Times = Iterator[tuple[str, float]]
_STEPS = ("build", "train", "report")


def by_command(study: str, scratch: Path) -> Times:
    for command, *arguments in (
        *((step,) for step in _STEPS),
        ("check",),
        ("status",),
        ("verify",),
        ("export", scratch / "exported"),
        ("label", scratch / "sheet.csv", "--set", "correctness"),
    ):
        yield str(command), measure([*TUTORLENS, command, study, *arguments]).seconds
    student = Study(study).table("students")["student_id"].iloc[0]
    yield "forget", measure([*TUTORLENS, "forget", study, "--student", student]).seconds


def from_python(study: str) -> Times:
    for step in _STEPS:
        program = f"import sys, tutorlens; tutorlens.Study(sys.argv[1]).{step}()"
        yield step, measure([sys.executable, "-c", program, study]).seconds


def through_airflow(study: Path) -> Times:
    """One DAG builds, and the other both trains and reports."""
    waiting = (study / "inbox").rename(study / "waiting")
    (study / "inbox").mkdir()
    with idle_airflow(study) as client:
        waiting.replace(study / "inbox")
        yield "build", timed_run(client)[0]
        began = time.perf_counter()
        client.call("PATCH", f"dags/{MODELS}", json={"is_paused": False})
        client.call("POST", f"dags/{MODELS}/dagRuns", json={"logical_date": None})
        wait_for_runs(client, MODELS)
        yield "train and report", time.perf_counter() - began


def time_all(students: int, scratch: Path, places: dict[str, str]) -> None:
    def new_study(place: str, name: str) -> str:
        write_study(study := f"{place}/{name}-{students}", "trial", students)
        return study

    times, trained = {}, []
    for where, place in places.items():
        (own := scratch / f"{where}-{students}").mkdir()
        times[f"command, {where}"] = dict(by_command(new_study(place, "command"), own))
        trained.append(new_study(place, "python"))
        times[f"Python, {where}"] = dict(from_python(trained[-1]))
    trained.append(new_study(places["disk"], "airflow"))
    times["Airflow, disk"] = dict(through_airflow(Path(trained[-1])))
    first, *others = (Study(study).table("comparisons") for study in trained)
    for other in others:
        assert_frame_equal(first, other)
    turns = len(Study(trained[0]).table("turns", ["position"]))
    print(f"\nSeconds for {students:,} simulated students, with {turns:,} turns")
    rows = [{"": interface, **seconds} for interface, seconds in times.items()]
    print(tabulate(rows, "keys", floatfmt=".1f"), flush=True)


@click.command()
@click.option("--students", multiple=True, default=[240, 3000], show_default=True)
def main(students: tuple[int, ...]) -> None:
    with ExitStack() as held:
        scratch = Path(held.enter_context(TemporaryDirectory()))
        places = {"disk": str(scratch)}
        if shutil.which("weed"):
            (server := scratch / "server").mkdir()
            held.enter_context(pointed_at(held.enter_context(seaweedfs(server))))
            places["bucket"] = f"s3://{BUCKET}"
        else:
            print("The bucket is skipped: it needs SeaweedFS's `weed` on the PATH.")
        for count in students:
            time_all(count, scratch, places)


if __name__ == "__main__":
    main()
