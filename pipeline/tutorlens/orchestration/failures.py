"""How a task fails. Its reason goes into Airflow, where `forget` cannot erase a student's name."""

import traceback
from collections.abc import Callable
from functools import wraps

from airflow.sdk import get_current_context
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException, AirflowTaskTimeout

from tutorlens.errors import TutorlensError, safe_message
from tutorlens.orchestration import notes
from tutorlens.store.bucket import BucketError

_TIMED_OUT = "It took longer than `nightly > timeout_minutes` in study.yaml allows."


class StepError(Exception):
    """Stands in for an error whose message is not safe to log. Airflow retries it."""


def explain_errors[**Arguments, Result](
    step: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Put a failure's reason in the run's note.

    A fault that the user must mend fails at once. Any other error is retried, and a library's
    message is withheld, as it may quote a cell.
    """

    @wraps(step)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        task, can_retry, where = get_current_context()["ti"], True, ""
        if task.try_number > 1:
            notes.refresh()  # to drop what an earlier try said
        try:
            return step(*args, **kwargs)
        except AirflowSkipException:
            raise
        except AirflowTaskTimeout:
            reason = _TIMED_OUT
        except TutorlensError as error:
            reason, can_retry = safe_message(error), False
        except BucketError as error:
            reason = str(error)
        except Exception as error:
            reason, where = safe_message(error), "".join(traceback.format_tb(error.__traceback__))
        reason = notes.pasteable(reason)
        if not can_retry or task.try_number > task.max_tries:
            notes.say_failure(reason)
        # Raised out here so that the original is not logged as its context.
        raise StepError(f"{reason}\n{where}") if can_retry else AirflowFailException(reason)

    return guarded
