"""The end of the shared Airflow."""

import signal

import pytest

from airflow_runs import (
    LIMIT_SECONDS,
    is_alive,
    wait_for,
)

pytestmark = pytest.mark.services


def test_a_signal_stops_everything(local):
    family = local.family()
    local.process.send_signal(signal.SIGTERM)
    assert local.process.wait(LIMIT_SECONDS) == 0
    wait_for(lambda: not any(map(is_alive, family)), "Airflow's processes to end")
