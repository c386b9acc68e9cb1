import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tutorlens.cli.arguments import study_argument
from tutorlens.cli.output import say, say_built

if TYPE_CHECKING:
    from tutorlens.store.study import Study


def run_study(folder: Path | str, once_built: Callable[[Study], None] | None = None) -> None:
    from tutorlens import steps
    from tutorlens.store.study import Study

    with steps.recording_failure(folder):
        study = Study(folder)
    status = say_built(steps.build(study))
    if once_built:
        once_built(study)
    say(f"\n{steps.train(study)}\n")
    say(f"Report: {steps.report(study)}")
    sys.exit(status)


@click.command("run")
@study_argument
def command(folder: Path | str) -> None:
    """Build, train and report."""
    run_study(folder)
