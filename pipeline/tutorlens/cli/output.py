"""Printing. What came from a file is shown, and never acts on the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from tutorlens.wording import counted, printable

if TYPE_CHECKING:
    from tutorlens.steps import BuildOutcome

SET_ASIDE = 3
_MOST_LINES = 10


def say(text: str, err: bool = False) -> None:
    click.echo("\n".join(map(printable, text.split("\n"))), err=err)


def say_some(lines: Sequence[str], err: bool = False) -> None:
    for line in lines[:_MOST_LINES]:
        say(f"  {line}", err)
    if len(lines) > _MOST_LINES:
        say("  and more.", err)


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
    return "\n".join(indent + line for line in lines)


def say_built(outcome: BuildOutcome) -> int:
    """Gives the exit status."""
    if outcome.changed:
        read = f"{counted(outcome.rows_read, 'row')} from {counted(outcome.files_read, 'file')}"
        say(f"Published: read {read}, and every check passed.")
    else:
        say("Nothing new: the tables stand.")
    say_some(outcome.notes, err=True)
    if outcome.open_problems:
        problems = counted(outcome.open_problems, "open problem")
        say(f"{problems}, {outcome.new_problems:,} new, in warehouse/problems.", err=True)
        say_some(outcome.problems, err=True)
    return SET_ASIDE if outcome.set_aside else 0
