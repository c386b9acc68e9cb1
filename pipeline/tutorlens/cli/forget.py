import sys
from pathlib import Path

import click

from tutorlens.cli.arguments import study_argument
from tutorlens.cli.output import say, say_built


@click.command("forget")
@study_argument
@click.option(
    "--student",
    metavar="ID",
    multiple=True,
    help="Erase this student for good, and refuse their rows from now on.",
)
@click.option(
    "--file",
    "paths",
    metavar="PATH",
    multiple=True,
    help="Drop all that came from this file, folder or pattern; what lies there now is read anew.",
)
@click.option(
    "--column",
    "columns",
    metavar="NAME",
    multiple=True,
    help="Delete from the archive this roster column, which study.yaml no longer names.",
)
def command(
    folder: Path | str, student: tuple[str, ...], paths: tuple[str, ...], columns: tuple[str, ...]
) -> None:
    """Erase a withdrawn student, what came from a file, or a roster column."""
    from tutorlens import steps
    from tutorlens.store.study import Study

    asked = [given for given in (student, paths, columns) if given]
    if len(asked) != 1 or not all(map(str.strip, asked[0])):
        raise click.UsageError("Give either --student or --file, or else --column.")
    study = Study(folder)
    if paths:
        sys.exit(say_built(steps.forget_files(study, paths)))
    if columns:
        sys.exit(say_built(steps.forget_columns(study, columns)))
    status = 0
    for student_id in student:
        forgotten = steps.forget_student(study, student_id)
        status = max(status, say_built(forgotten.outcome))
        if forgotten.known:
            say("The student is erased from the archive, tables, models and report.")
        else:
            say("No row has had exactly this id: check its case and zeros. It is now refused.")
        for heading, listed in (
            (
                "These inbox files still name them. tutorlens never changes the inbox:",
                forgotten.still_named_in,
            ),
            (
                "These inbox files have unreadable or doubtful rows, and may name them:",
                forgotten.unreadable,
            ),
            (
                "These ids differ from theirs only in case, spacing or zeros, and are kept:",
                forgotten.alike,
            ),
        ):
            if listed:
                say("\n  ".join([heading, *listed]))
        if forgotten.named_in_settings:
            say(
                "`sources` in study.yaml names them. Take them out, then build to clear its copies."
            )
    sys.exit(status)
