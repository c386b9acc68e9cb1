"""The report's place in Airflow's menu. Airflow finds this through the package's entry point."""

import sys
from typing import Any

from airflow.plugins_manager import AirflowPlugin

from tutorlens.orchestration import REPORT_ROUTE

# Where Airflow's own tables are not loaded, as in a task, no note is saved.
if "airflow.models.dagrun" in sys.modules:
    from tutorlens.orchestration import typed_notes  # noqa: F401


async def _serve(*request: Any) -> None:
    # Every task loads the plugins, and only the API server should pay for this import.
    from tutorlens.orchestration.report_page import app

    await app(*request)


class ReportPlugin(AirflowPlugin):
    name = "tutorlens"

    def __init__(self) -> None:
        self.fastapi_apps = [{"name": "tutorlens", "app": _serve, "url_prefix": "/tutorlens"}]
        self.external_views = [
            {
                "name": "Report",
                "href": "tutorlens/report",
                "url_route": REPORT_ROUTE,
                "destination": "nav",
                "nav_top_level": True,
            }
        ]
