import sys
from pathlib import Path

import click

from tutorlens.cli.arguments import study_argument
from tutorlens.cli.output import say, say_built, say_some
from tutorlens.wording import counted


@click.command("verify")
@study_argument
@click.option("--repair", is_flag=True, help="Build, and mend all that can be mended.")
@click.option("--accept-loss", is_flag=True, help="With --repair, give up rows that cannot be.")
def command(folder: Path | str, repair: bool, accept_loss: bool) -> None:
    """Read everything stored against its checksum. Exits with 1 unless all is whole.

    With --repair it exits with 3 if all is whole, but some input was set aside or given up.
    """
    from tutorlens import steps
    from tutorlens.store.study import Study

    if accept_loss and not repair:
        raise click.UsageError("--accept-loss goes with --repair.")
    study, status = Study(folder), 0
    if repair:
        outcome, notes = steps.repair(study, accept_loss)
        say_some(notes, err=True)
        status = say_built(outcome)
    verified = steps.verify(study)
    if verified.damaged:
        say(f"{counted(len(verified.damaged), 'file')} damaged or missing:")
        say("\n".join(f"  {line}" for line in verified.damaged))
        say(f"Run `tutorlens verify {folder} --repair`.", err=True)
        sys.exit(1)
    say(f"All is whole: {counted(verified.objects, 'stored file')}, and the warehouse.")
    sys.exit(status)
