"""What the DAG files take from the environment and from `study.yaml`."""

import logging
from collections.abc import Callable
from datetime import timedelta
from pkgutil import resolve_name
from typing import Any

from airflow.sdk import Asset, Context

from tutorlens.errors import TutorlensError
from tutorlens.orchestration import study_place
from tutorlens.settings.nightly import NightlySettings
from tutorlens.store.study import Study

TABLES = Asset("tutorlens_tables")

# Airflow logs at INFO, at which merely importing Great Expectations writes hundreds of lines.
logging.getLogger("great_expectations").setLevel(logging.WARNING)


def open_study() -> Study:
    return Study(study_place())


def task_defaults(nightly: NightlySettings) -> dict[str, Any]:
    def tell_team(context: Context) -> None:
        if callback := failure_callback(nightly):
            callback(context)

    return {
        "owner": "tutorlens",
        "retries": nightly.retries,
        "retry_delay": timedelta(minutes=nightly.retry_minutes),
        "execution_timeout": timedelta(minutes=nightly.timeout_minutes),
        "on_failure_callback": tell_team,
        # Later steps go first, so that of a backfill's runs one finishes before all have read.
        "weight_rule": "upstream",
    }


def failure_callback(nightly: NightlySettings) -> Callable[[Context], object] | None:
    if not nightly.on_failure:
        return None
    cause = ""
    try:
        callback: object = resolve_name(nightly.on_failure)
    except ImportError as error:
        callback, cause = None, f" ({error})"
    except AttributeError, ValueError:
        callback = None
    if not callable(callback):
        raise TutorlensError(
            f"study.yaml: nightly > on_failure: there is no function `{nightly.on_failure}`"
            f"{cause}. Put its module in Airflow's plugins folder, or install it beside tutorlens."
        )
    return callback
