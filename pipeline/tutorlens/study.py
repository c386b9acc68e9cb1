"""A study's folder and its settings."""

import os
from pathlib import Path

from tutorlens.errors import TutorlensError
from tutorlens.settings import load_settings

_MISNAMED = {"study.yaml", "study.yml", "study.yaml.txt"}


class Study:
    """The settings are read once, so that one run sees one version of them."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).resolve()
        if not self.folder.is_dir():
            raise TutorlensError(f"{folder} is not a folder. `tutorlens init` makes a study.")
        self.inbox = self.folder / "inbox"
        self.settings_text = self._read_settings()
        self.settings = load_settings(self.settings_text)

    def _read_settings(self) -> bytes:
        if (path := self.folder / "study.yaml").exists():
            return path.read_bytes()
        for other in self.folder.iterdir():
            if other.name.lower() in _MISNAMED:
                raise TutorlensError(f"Settings are read from study.yaml: rename {other.name}.")
        return b""
