import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def open_folder():
    """A temporary folder that another user can enter, which those of pytest are not."""
    with tempfile.TemporaryDirectory(prefix="tutorlens-", dir="/tmp") as folder:
        Path(folder).chmod(0o711)
        yield Path(folder)
