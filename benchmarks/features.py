"""Other shapes of study and other commands, each beside the plain build of as many rows."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import polars as pl

from benchmarks.timing import TUTORLENS, Run, fresh_build, measure, show
from benchmarks.workload import Shape, write_logs

_DAYS = 20


def other_shapes(folder: Path, rows: int, plain: Run) -> None:
    shapes = {
        "a tenth of the rows, 15 times as long": (
            rows // 10,
            _DAYS,
            Shape(tutor_words=300, student_words=105),
        ),
        "a quarter of the rows, in one dialogue": (rows // 4, 1, Shape(dialogue_rows=rows // 4)),
        "one dialogue a student, 50 corpora": (
            rows,
            _DAYS,
            Shape(dialogues_per_student=1, corpora=50),
        ),
    }
    for title, (count, days, shape) in shapes.items():
        write_logs(folder, count, days, shape)
        show(title, fresh_build(folder), plain)
        shutil.rmtree(folder)


def annotate_everywhere(study: Path) -> None:
    log = pl.read_csv(study / "inbox/turns/*.csv", glob=True).filter(
        pl.col("correctness").is_not_null()
    )
    notes = log.select(
        "student_id", "dialogue_id", "turn", annotator=pl.lit("a"), certainness=pl.lit("mixed")
    )
    (study / "inbox/annotations").mkdir()
    notes.sample(fraction=0.3, shuffle=True, seed=1).write_csv(study / "inbox/annotations/late.csv")


@click.command()
@click.option("--rows", default=2_000_000, show_default=True)
def main(rows: int) -> None:
    with TemporaryDirectory() as scratch:
        study = Path(scratch) / "study"
        write_logs(study, rows, _DAYS)
        show(f"build of {rows:,} simulated rows", plain := fresh_build(study))

        def timed(title: str, command: str, *arguments: object) -> None:
            show(title, measure([*TUTORLENS, command, study, *arguments]), plain)

        other_shapes(Path(scratch) / "other", rows, plain)
        timed("check", "check")
        timed("train", "train")
        timed("export with turns", "export", Path(scratch) / "exported", "--table", "turns")
        timed("show", "show", "s1")
        timed("forget a student", "forget", "--student", "s2")
        annotate_everywhere(study)
        timed("late labels scattered over every day", "build")
        for path in list(study.glob("inbox/turns/*")):
            shutil.copy(path, path.with_stem(f"{path.stem}-again"))
        timed("every file delivered again", "build")


if __name__ == "__main__":
    main()
