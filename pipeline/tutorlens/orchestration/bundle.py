from typing import Any

from airflow.dag_processing.bundles.local import LocalDagBundle

from tutorlens.orchestration import SHIPPED


class TutorlensDags(LocalDagBundle):
    """The DAG files of the installed tutorlens, wherever each machine has put it."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(path=str(SHIPPED / "dags"), **kwargs)
