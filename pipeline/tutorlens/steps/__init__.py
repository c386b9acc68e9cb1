"""The pipeline's steps. The commands and the DAGs call these, and nothing deeper.

`build` and `train` do their whole job. Airflow runs the same work in stages, which pass on only a
draft's name, and do nothing once another run has overtaken that draft.
"""

from tutorlens.steps.building import (
    NO_INBOX,
    BuildOutcome,
    build,
    days_of,
    ingest,
    ingest_batches,
    measure,
    measure_batches,
    publish,
    record_failure,
    recording_failure,
    start_build,
    validate,
)
from tutorlens.steps.checking import check
from tutorlens.steps.counts import count_dialogues, count_models, count_problems
from tutorlens.steps.forgetting import forget_columns, forget_files, forget_student
from tutorlens.steps.freshness import Status, status
from tutorlens.steps.reporting import needs_report, report
from tutorlens.steps.showing import unusual_days
from tutorlens.steps.training import (
    publish_training,
    run_analyses,
    start_training,
    train,
)
from tutorlens.steps.verifying import repair, verify

__all__ = [
    "NO_INBOX",
    "BuildOutcome",
    "Status",
    "build",
    "check",
    "count_dialogues",
    "count_models",
    "count_problems",
    "days_of",
    "forget_columns",
    "forget_files",
    "forget_student",
    "ingest",
    "ingest_batches",
    "measure",
    "measure_batches",
    "needs_report",
    "publish",
    "publish_training",
    "record_failure",
    "recording_failure",
    "repair",
    "report",
    "run_analyses",
    "start_build",
    "start_training",
    "status",
    "train",
    "unusual_days",
    "validate",
    "verify",
]
