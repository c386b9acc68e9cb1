from importlib.resources import files
from pathlib import Path

import click

from tutorlens.cli.output import say

_FOLDERS = ("turns", "annotations", "dialogues", "students", "tests", "surveys", "dstc2")


@click.command("init")
@click.argument("folder", metavar="STUDY", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Make a study's folders and a commented study.yaml. What is there already stays."""
    from tutorlens.store.files import private_files

    with private_files():
        for name in _FOLDERS:
            (folder / "inbox" / name).mkdir(parents=True, exist_ok=True)
        if not (settings := folder / "study.yaml").exists():
            settings.write_bytes(
                files("tutorlens.settings").joinpath("commented.yaml").read_bytes()
            )
    say(f"Put your files into {folder / 'inbox'}, then run `tutorlens check {folder}`.")
