"""Timing a whole process, and its children's memory with its own."""

import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

TUTORLENS = [sys.executable, "-m", "tutorlens"]
_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Run:
    """`peak_mb` is the highest sum of the resident memory of the process and its children."""

    seconds: float
    peak_mb: float


def measure(command: Sequence[object]) -> Run:
    """Raises CalledProcessError if the command does not exit with 0."""
    arguments, peaks, finished = [str(part) for part in command], [0], threading.Event()
    # What the last run left unwritten must not be charged to this one.
    os.sync()
    began = time.perf_counter()
    with psutil.Popen(arguments, stdout=subprocess.DEVNULL) as process:

        def sample() -> None:
            family: list[psutil.Process] = [process]
            samples = 0
            while not finished.wait(_SAMPLE_SECONDS):
                with suppress(psutil.Error):
                    # Listing the children costs far more than reading their sizes.
                    if samples % 5 == 0:
                        family = [process, *process.children(recursive=True)]
                    peaks.append(sum(member.memory_info().rss for member in family))
                samples += 1

        threading.Thread(target=sample, daemon=True).start()
        process.communicate()
        seconds = time.perf_counter() - began
        finished.set()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return Run(seconds, max(peaks) / 1e6)


def median(runs: Sequence[Run]) -> Run:
    """The median time, with the highest memory."""
    return Run(statistics.median(run.seconds for run in runs), max(run.peak_mb for run in runs))


def fresh_build(study: Path) -> Run:
    """Builds from nothing but the inbox."""
    shutil.rmtree(study / ".tutorlens", ignore_errors=True)
    for link in ("warehouse", "models"):
        (study / link).unlink(missing_ok=True)
    return measure([*TUTORLENS, "build", study])


def show(title: str, run: Run, beside: Run | None = None) -> None:
    ratio = f"{run.seconds / beside.seconds:6.2f} times the time" if beside else ""
    print(f"{title:42}{run.seconds:8.2f} s{run.peak_mb:7.0f} MB{ratio}", flush=True)
