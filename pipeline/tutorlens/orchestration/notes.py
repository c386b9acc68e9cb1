"""Writing to the log of the running task, and to the note on its run's page.

Airflow lets a task write the note but not read it. So each task keeps its lines in an XCom, which
goes when the task is cleared, and the note is made afresh from those of all the tasks.
"""

import logging
import os
from collections.abc import Iterable

from airflow.sdk import get_current_context

from tutorlens.orchestration import HOST_PATH_VARIABLE, STUDY_VARIABLE
from tutorlens.orchestration.messages import REPORT_LINK
from tutorlens.orchestration.note_text import as_note, with_path

_SAID, _FAILURE = "note", "failure"
_UNEXPLAINED = (
    "A task was stopped before it could say why, as when its worker is lost or runs out of memory."
)

log = logging.getLogger(__name__)


def pasteable(text: str) -> str:
    """The text with the study's real path in its commands."""
    place = os.environ.get(HOST_PATH_VARIABLE) or os.environ.get(STUDY_VARIABLE)
    return with_path(text, place) if place else text


def say(lines: Iterable[str]) -> None:
    """Log these lines, and make them this task's part of the note."""
    text = pasteable("\n".join(lines))
    log.info("%s", text)
    get_current_context()["ti"].xcom_push(_SAID, text)
    refresh()


def say_failure(reason: str) -> None:
    task = get_current_context()["ti"]
    task.xcom_push(_FAILURE, f"`{task.task_id}` failed. {reason}")
    refresh()


def refresh(has_failed: bool = False) -> None:
    """Write the note, with failures first. A task that was killed has left no reason."""
    failures = _of_all_tasks(_FAILURE) or [_UNEXPLAINED] * has_failed
    lines = [line for text in _of_all_tasks(_SAID) for line in text.splitlines()]
    # An empty note would delete what a person typed.
    first, *others = [*failures, *lines] or ["Started again."]
    if REPORT_LINK in others:
        # The run's page shows only the note's first line.
        first, others = f"{first} {REPORT_LINK}", [line for line in others if line != REPORT_LINK]
    get_current_context()["ti"].update_dagrun_note(as_note([first, *others]))


def _of_all_tasks(key: str) -> list[str]:
    context = get_current_context()
    return list(filter(None, context["ti"].xcom_pull(context["dag"].task_ids, key=key)))
