import fcntl
import gc
import itertools
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pytest
from benchmarks.seaweed import pointed_at, seaweedfs
from hypothesis import settings

from buckets import BucketFolder
from studies import Folder
from tutorlens import steps
from tutorlens.simulate import record_draw, write_study
from tutorlens.store.study import Study

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CONFIG = Path(__file__).parents[1] / "config"


def pytest_collection_finish():
    """As in the command: searching the libraries' many objects for garbage would be slow."""
    gc.freeze()
    gc.set_threshold(200_000)


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and reference results, which are not part of the project."""
    folder = os.environ.get("TUTORLENS_SHARED")
    if not folder:
        pytest.skip("needs outside data: set TUTORLENS_SHARED to the folder that holds it")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's `weed` on the PATH")
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as endpoint:
        yield endpoint


@pytest.fixture
def s3(s3_server, tmp_path_factory, monkeypatch):
    """A client of the S3 server, at which tutorlens is pointed too."""
    with pointed_at(s3_server) as client:
        # Runs in a bucket work in the temporary folder, and killed ones leave files there.
        os.environ["TMPDIR"] = str(tmp_path_factory.mktemp("tmp"))
        monkeypatch.setattr(tempfile, "tempdir", None)
        yield client


@pytest.fixture
def place():
    """Where `new_study` makes studies. `on_disk_and_in_a_bucket` runs a test on both."""
    return "disk"


@pytest.fixture
def new_study(tmp_path, place, request):
    """Makes an empty study, with the settings given."""
    if place == "bucket":
        return partial(BucketFolder, request.getfixturevalue("s3"))
    numbers = itertools.count()
    return lambda settings="": Folder(tmp_path / f"study{next(numbers)}", settings)


@pytest.fixture
def study(new_study):
    return new_study()


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    """Builds and trains a study once for all tests and workers. Tests must leave it as it is."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def trained(name, write):
        with (root / f"{name}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (root / name).exists():
                write(root / name)
            study = Study(root / name)
            steps.build(study)
            steps.train(study)
        return study.folder

    return trained


@pytest.fixture(scope="session")
def itspoke_demo(trained_once):
    return trained_once("itspoke", write_study)


@pytest.fixture(scope="session")
def beetle_demo(trained_once):
    return trained_once("beetle", lambda folder: write_study(folder, "beetle"))


@pytest.fixture(scope="session")
def trial_demo(trained_once):
    def write(folder):
        write_study(folder, "trial")
        steps.build(Study(folder))
        record_draw(Study(folder))

    return trained_once("trial", write)


@pytest.fixture(scope="session")
def dstc2_study(trained_once, shared):
    def write(folder):
        packed = shared / "corpora/dstc2/dstc2_traindev.tar.xz"
        shutil.unpack_archive(packed, folder / "inbox/dstc2", filter="data")

    return trained_once("dstc2", write)


@pytest.fixture(scope="session")
def halie_study(trained_once, shared):
    def write(folder):
        without_licence = shutil.ignore_patterns("LICENSE")
        shutil.copytree(shared / "corpora/halie", folder / "inbox/halie", ignore=without_licence)
        shutil.copy(CONFIG / "halie.yaml", folder / "study.yaml")

    return trained_once("halie", write)
