"""Other processes to do work in, which end when this one does."""

import gc
import multiprocessing
import os
import threading
import time

import loky

_ONE_CORE = dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def may_start_processes() -> bool:
    """False with one core, and in a process that may have no children, such as a Celery task."""
    return loky.cpu_count() > 1 and not multiprocessing.current_process().daemon


def process_pool(size: int) -> loky.ProcessPoolExecutor:
    """Processes that each use one core."""
    like_parent = os.getpid(), gc.get_threshold()
    return loky.ProcessPoolExecutor(size, initializer=_start, initargs=like_parent, env=_ONE_CORE)


def _start(parent: int, collecting: tuple[int, int, int]) -> None:
    gc.set_threshold(*collecting)
    _end_with_parent(parent)


def _end_with_parent(parent: int) -> None:
    """A build that is killed must leave nothing running."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
