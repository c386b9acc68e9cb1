"""Arguments that several commands share."""

from pathlib import Path

import click

study_argument = click.argument(
    "folder", metavar="STUDY", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
