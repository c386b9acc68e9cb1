"""Great Expectations. It takes seconds to load, so a build loads it in a process of its own."""

import gc
import os
import sys
from concurrent.futures import BrokenExecutor, Executor
from functools import cache
from typing import Any

from tutorlens.processes import may_start_processes, process_pool

# Failing cells are students' data, and stay out of results and logs.
_NO_VALUES = {"result_format": "BOOLEAN_ONLY"}
# By the process that started it, since a forked copy cannot use it.
_started: dict[int, Executor] = {}


def start_validator() -> None:
    """Begin to load it beside this process, which then uses that one until it ends."""
    is_loaded = "great_expectations" in sys.modules or os.getpid() in _started
    if not is_loaded and may_start_processes():
        _started[os.getpid()] = process_pool(1)
        _started[os.getpid()].submit(_load_for_good)


def passes(kind: str, arguments: dict[str, Any], rows: tuple[tuple[Any, ...], ...]) -> bool:
    """Whether the rows, whose columns are `0`, `1` and so on, meet an expectation."""
    if process := _started.get(os.getpid()):
        try:
            return process.submit(_passes, kind, arguments, rows).result()
        except BrokenExecutor:
            del _started[os.getpid()]
    return _passes(kind, arguments, rows)


def _load_for_good() -> None:
    """Its million objects all last, so searching them for garbage would only cost time."""
    gc.disable()
    load_validator()
    gc.freeze()
    gc.enable()


@cache
def load_validator() -> Any:
    """Great Expectations' source of batches, in this process."""
    import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )

    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("tutorlens").add_dataframe_asset("table")
    return asset.add_batch_definition_whole_dataframe("rows")


def _passes(kind: str, arguments: dict[str, Any], rows: tuple[tuple[Any, ...], ...]) -> bool:
    import pandas as pd
    from great_expectations import ExpectationSuite

    suite = ExpectationSuite("gate", [{"type": kind, "kwargs": arguments}])
    batch = load_validator().get_batch({"dataframe": pd.DataFrame(rows).rename(columns=str)})
    return bool(batch.validate(suite, result_format=_NO_VALUES).success)
