"""Keeping what a person typed in a run's note, when a task writes that note.

A task cannot read the note, so this works in the API server, as the row is saved.
"""

from typing import Any

from airflow.models.dagrun import DagRunNote
from sqlalchemy import event, inspect

from tutorlens.orchestration import MODELS, NIGHTLY
from tutorlens.orchestration.note_text import above_typed


@event.listens_for(DagRunNote, "before_update")
def _keep_typed(mapper: Any, connection: Any, note: DagRunNote) -> None:
    # Airflow stores a task's note with no user.
    if note.user_id is None and note.dag_run.dag_id in {NIGHTLY, MODELS}:
        cells: Any = inspect(note).attrs
        old, author = (
            next(iter(c.history.non_added()), None) for c in (cells.content, cells.user_id)
        )
        note.content = above_typed(note.content or "", old or "", is_typed=author is not None)
