"""Training: every registered analysis, on one consistent set of tables."""

import gc
from datetime import UTC, datetime

import msgspec

from tutorlens.analysis.registry import ANALYSES, TASKS, Task, trained_tables
from tutorlens.errors import TutorlensError
from tutorlens.settings import load_settings
from tutorlens.steps.building import build
from tutorlens.store.commits import FORMAT
from tutorlens.store.files import private_files, unique_name
from tutorlens.store.published import read_published
from tutorlens.store.snapshot import Snapshot
from tutorlens.store.study import Study
from tutorlens.store.workspace import ORDER, Workspace, workspace

_OUTPUT = "output"


def train(study: Study) -> str:
    """Train unless the models already reflect the tables and settings. Gives the summary."""
    while name := start_training(study):
        run_analyses(study, name, *TASKS)
        if _commit(study, name):
            break
    return _summary(study)


def upgraded(study: Study) -> Study:
    """The study, once any tables and results that it has from format 1 have been made again."""
    head = study.store.head()
    if head.trained and head.trained_in < FORMAT:
        train(study)
    elif head.built_in < FORMAT:
        build(study)
    return study


def start_training(study: Study) -> str | None:
    """The name of a draft on today's tables, or None if there is nothing to do."""
    with private_files():
        if study.store.head().built_in < FORMAT:
            build(study)
        name = read_published(study, lambda s: s.needs_training() and s.commit.new_draft("train"))
        if not name:
            study.store.settle()
            return None
        study.store.begin()
    with study.store.unless_closed(name), workspace(study.store, name, Workspace) as draft:
        draft.save(ORDER, study.settings_text)
    return name


def run_analyses(study: Study, name: str, *tasks: Task) -> dict[str, int] | None:
    """Run these tasks' analyses on the draft of this name, and give each table's rows.

    Gives None if the draft is closed, or has outdated settings.
    """
    store = study.store
    with store.unless_closed(name), workspace(store, name, Workspace) as draft:
        if draft.is_open() and draft.load(ORDER, bytes) != study.settings_text:
            draft.abandon()
        if not draft.is_open():
            return None
        try:
            snapshot, earlier = _snapshot(draft), len(draft.notes())
            written = analyse(snapshot, *tasks)
            _validate(snapshot)
        except Exception:
            # Builds that changed nothing may have outlasted the files that this was reading.
            if draft.base.number >= store.head().oldest_kept:
                raise
            draft.abandon()
            return None
        # Numbered, so that what a later task writes replaces what an earlier one did.
        note = f"{_OUTPUT}-{earlier:04}-{unique_name()}"
        draft.save(note, draft.objects.add_folder(snapshot.folder))
        return written
    return None


def analyse(snapshot: Snapshot, *tasks: Task) -> dict[str, int]:
    """Run these tasks' analyses on a snapshot, write into it, and give each table's rows."""
    import pandas as pd
    import polars as pl

    from tutorlens.analysis.frame import Frame
    from tutorlens.quality.gate import check_cells

    written = {}
    for task in tasks:
        frame = Frame(snapshot)
        gc.collect()  # the last frame and its rows refer to each other, and hold whole tables
        for analysis in (analysis for analysis in ANALYSES if analysis.task == task):
            output = analysis.run(frame)
            for table in analysis.tables:
                rows = output.tables[table]
                if not isinstance(rows, pd.DataFrame | pl.DataFrame):
                    records = [row if isinstance(row, dict) else vars(row) for row in rows]
                    rows = pd.DataFrame(records, columns=table.names, dtype=object)
                computed = pl.DataFrame(snapshot.write_table(table, rows))
                check_cells(table, snapshot.scan(table.name), computed)
                written[table.name] = computed.height
            for name, model in output.models.items():
                snapshot.write_model(name, model)
            for name, content in output.files.items():
                snapshot.write_file(name, content)
            if output.result is not None:
                snapshot.write_result(analysis.name, msgspec.to_builtins(output.result))
    return written


def _outputs(draft: Workspace) -> dict[str, str]:
    notes = (draft.load(note, dict[str, str]) for note in draft.notes() if note.startswith(_OUTPUT))
    return {name: key for files in notes for name, key in files.items()}


def _snapshot(draft: Workspace) -> Snapshot:
    """The tables, and what the draft's tasks have made of them so far."""
    settings = load_settings(draft.load(ORDER, bytes))
    return Snapshot.open(draft.base, draft.objects, settings, _outputs(draft))


def _validate(snapshot: Snapshot) -> None:
    """Put the tables that were just written through the gate."""
    from tutorlens.quality.gate import check_files, check_table

    for name, table in trained_tables().items():
        if (folder := snapshot.folder / "tables" / name).exists():
            check_files(folder, table)
            check_table(table, snapshot.scan(name).collect())


def publish_training(study: Study, name: str) -> str:
    """Publish the draft. If the tables have moved meanwhile, train on them now."""
    return _summary(study) if _commit(study, name) else train(study)


def _commit(study: Study, name: str) -> bool:
    """Gives whether the draft was published."""
    store, done = study.store, False
    with store.unless_closed(name), workspace(store, name, Workspace) as draft:
        if draft.is_open():
            snapshot = _snapshot(draft)
            if missing := [table for table in trained_tables() if not snapshot.has_table(table)]:
                raise TutorlensError(f"Nothing was published: no task wrote `{missing[0]}`.")
            now = datetime.now(UTC).isoformat(timespec="seconds")
            mark = {"fingerprint": snapshot.training_fingerprint(), "trained_at": now}
            snapshot.write_result("training", mark)
            trained = _outputs(draft) | draft.objects.add_folder(snapshot.folder)
            done = store.commit(
                name,
                lambda head, number: head.changed(
                    trained=trained, trained_in=FORMAT, trainings_from=number
                ),
            )
    with private_files():
        store.settle()
    return done


def _summary(study: Study) -> str:
    from tutorlens.present.summary import summary

    def of_trained(snapshot: Snapshot) -> str:
        if snapshot.trained_at() is None:
            raise TutorlensError("Rows were forgotten while this ran: train again.")
        return summary(snapshot)

    return read_published(study, of_trained)
