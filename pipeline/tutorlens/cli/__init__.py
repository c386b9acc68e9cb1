"""The `tutorlens` command. Each subcommand is the `command` of the module with its name."""

import gc
import os
import sys
from importlib import import_module

import click

from tutorlens.errors import TutorlensError
from tutorlens.version import VERSION

_COMMANDS = [
    "demo",
    "init",
    "check",
    "run",
    "build",
    "train",
    "report",
    "label",
    "status",
    "show",
    "export",
    "forget",
    "verify",
    "airflow",
    "regress",
    "factors",
]
# Each allocator holds on to memory, so Arrow shares NumPy's and the threads of Polars share one.
# That one keeps freed pages for 0.1 s: taking new ones is slow, and keeping more costs 100 MB.
_ALLOCATORS = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:100,muzzy_decay_ms:0,narenas:1",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"tutorlens.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (TutorlensError, OSError) as error:
            click.echo(f"tutorlens: {error}", err=True)
            sys.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="tutorlens")
def main() -> None:
    """Do students learn, are they satisfied, and what in the dialogues predicts each?

    \b
    Exit status:
      0  all new input was taken
      3  published, but this run set some input aside
      1  failed; what was published before stands
      2  wrong usage
    """


def run() -> None:
    """The program. Our libraries make a million lasting objects, and little garbage in cycles."""
    gc.set_threshold(200_000)
    # A thread that comes back from Arrow or Polars must not wait long for one that runs Python.
    sys.setswitchinterval(0.0002)
    for name, setting in _ALLOCATORS.items():
        os.environ.setdefault(name, setting)
    try:
        main()
    finally:
        # Searching them all once more would delay the exit by most of a second.
        gc.freeze()
