import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and reference results, which are not part of the project."""
    folder = os.environ.get("TUTORLENS_SHARED")
    if not folder:
        pytest.skip("needs outside data: set TUTORLENS_SHARED to the folder that holds it")
    return Path(folder).resolve()
