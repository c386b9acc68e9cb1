"""Writing the report."""

from pathlib import Path

from tutorlens.store import files
from tutorlens.store.generations import Store
from tutorlens.store.snapshot import Snapshot
from tutorlens.study import Study


def report_path(study: Study) -> Path:
    return study.folder / "report" / "index.html"


def report(study: Study) -> Path:
    from tutorlens.report import render

    path, store = report_path(study), Store(study.folder)
    # Written while pinned, so that `forget` waits for it and then deletes it.
    with files.private_files(), store.pinned() as generation:
        page = render(Snapshot.open(generation, study.settings))
        path.parent.mkdir(exist_ok=True)
        files.write_bytes(path, page.encode())
        overtaken = store.current() != generation
    return report(study) if overtaken else path
