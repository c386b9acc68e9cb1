"""A whole validated build beside two bare scripts, and the same rows delivered in other ways."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import polars as pl
from polars.testing import assert_frame_equal

from benchmarks.timing import TUTORLENS, Run, fresh_build, measure, median, show
from benchmarks.workload import write_logs

_SHARED_COUNTS = [
    "student_id",
    "student_turns",
    "tutor_turns",
    "student_words",
    "tutor_words",
    "timeouts",
    "rejections",
    "correct_turns",
    "neutral_repeats",
    "word_error_rate",
    "time_on_task_minutes",
]
_DAYS, _FILES_A_DAY = 100, 200


def check_agreement(ours: Path, theirs: Path, columns: list[str]) -> None:
    sides = (pl.read_parquet(path).select(columns).sort("student_id") for path in (ours, theirs))
    assert_frame_equal(*sides, check_dtypes=False, rel_tol=1e-9)


def against_peers(study: Path, peers: Path, repeats: int) -> Run:
    students, out = study / "warehouse/students", study.with_name("peer")
    tuned_peer = [sys.executable, peers / "polars_werx.py", study, out]
    rounds = [
        (fresh_build(study), measure(tuned_peer), measure([*tuned_peer, "--interaction"]))
        for _ in range(repeats)
    ]
    ours, counts_only, tuned = map(median, zip(*rounds, strict=True))
    # werx splits tied alignments in its own way, so only jiwer is held to the split.
    check_agreement(students, out / "students.parquet", _SHARED_COUNTS)
    plain = measure([sys.executable, peers / "pandas_jiwer.py", study, out])
    check_agreement(
        students, out / "students.parquet", [*_SHARED_COUNTS, "substitutions", "deletions"]
    )
    shutil.rmtree(out)
    show("tutorlens build", ours)
    show("Polars and werx", tuned, ours)
    show("the same, without interaction", counts_only, ours)
    show("pandas and jiwer", plain, ours)
    return ours


def one_file(day: pl.DataFrame, path: Path) -> None:
    with path.with_name("all.csv").open("ab") as file:
        day.write_csv(file, include_header=not file.tell())


def json_lines(day: pl.DataFrame, path: Path) -> None:
    day.write_ndjson(path.with_suffix(".jsonl"))


def small_files(day: pl.DataFrame, path: Path) -> None:
    for number, rows in enumerate(day.iter_slices(-(-day.height // _FILES_A_DAY))):
        rows.write_csv(path.with_stem(f"{path.stem}-{number:03}"))


def saved_otherwise(study: Path, save: Callable[[pl.DataFrame, Path], None]) -> Run:
    other = study.with_name("other")
    (other / "inbox/turns").mkdir(parents=True)
    for path in sorted(study.glob("inbox/turns/*")):
        save(pl.read_csv(path), other / "inbox/turns" / path.name)
    run = fresh_build(other)
    check_agreement(study / "warehouse/students", other / "warehouse/students", _SHARED_COUNTS)
    shutil.rmtree(other)
    return run


def nightly(study: Path, rows: int) -> None:
    alone = study.with_name("alone")
    write_logs(alone, rows // _DAYS, 1)
    (day,) = alone.glob("inbox/turns/*")
    pl.read_csv(day).with_columns(dialogue_id="new" + pl.col("dialogue_id")).write_csv(day)
    show("one day alone", by_itself := fresh_build(alone))
    shutil.copy(day, study / "inbox/turns/new.csv")
    show("that day added to the study", measure([*TUTORLENS, "build", study]), by_itself)
    show("nothing new", measure([*TUTORLENS, "build", study]))
    show("status", measure([*TUTORLENS, "status", study]))
    show("--help", measure([*TUTORLENS, "--help"]))
    show("demo", measure([*TUTORLENS, "demo", study.with_name("demo")]))


@click.command()
@click.option("--rows", default=10_000_000, show_default=True)
@click.option(
    "--repeats", default=3, show_default=True, help="Runs of the build and the tuned peer."
)
@click.option(
    "--peers",
    type=Path,
    default=Path(__file__).with_name("peers"),
    help="A folder of other scripts with the same names.",
)
def main(rows: int, repeats: int, peers: Path) -> None:
    with TemporaryDirectory() as scratch:
        study, tenth = Path(scratch) / "study", Path(scratch) / "tenth"
        write_logs(study, rows, _DAYS)
        write_logs(tenth, rows // 10, _DAYS // 10)
        print(f"{rows:,} simulated rows in {_DAYS} files")
        whole = against_peers(study, peers, repeats)
        show("a tenth of the rows", fresh_build(tenth), whole)
        show("in one file", saved_otherwise(study, one_file), whole)
        show("as JSON Lines", saved_otherwise(study, json_lines), whole)
        show(f"in {_DAYS * _FILES_A_DAY:,} files", saved_otherwise(study, small_files), whole)
        nightly(study, rows)


if __name__ == "__main__":
    main()
