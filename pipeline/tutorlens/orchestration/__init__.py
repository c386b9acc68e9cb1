"""Running a study under Airflow. Only this package and the DAG files know about Airflow."""

from pathlib import Path

STUDY_VARIABLE = "TUTORLENS_STUDY"
NIGHTLY, MODELS = "tutorlens_nightly", "tutorlens_models"

_HERE = Path(__file__).parent
# Holds dags/ and config/: a wheel has them here, and a checkout at its top.
SHIPPED = _HERE if (_HERE / "dags").is_dir() else _HERE.parents[2]
