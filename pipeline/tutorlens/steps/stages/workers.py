"""Running a stage's batches on every core."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from threading import Semaphore

import loky
from tqdm import tqdm

from tutorlens.processes import may_start_processes, process_pool
from tutorlens.steps.stages.draft import Draft

# Each worker holds a part in memory, and beyond this many the disk is the limit.
_MOST_WORKERS = 8


def run_batches(
    title: str,
    stage: Callable[[Draft, int], None],
    draft: Draft,
    batches: int,
    in_processes: bool = False,
) -> None:
    """Threads share this process's libraries. `in_processes`, all but one get a process instead."""
    if batches == 1:
        stage(draft, 0)  # unlike a thread, this can be interrupted
    if batches <= 1:
        return
    workers = min(loky.cpu_count(), _MOST_WORKERS, batches)
    apart = workers - 1 if in_processes and may_start_processes() else 0
    here = Semaphore(workers - apart)

    def run(batch: int) -> None:
        if not here.acquire(blocking=False):
            return processes.submit(stage, draft, batch).result()
        try:
            return stage(draft, batch)
        finally:
            here.release()

    with ExitStack() as running:
        if apart:
            processes: Executor = running.enter_context(process_pool(apart))
        threads = ThreadPoolExecutor(workers)
        running.callback(threads.shutdown, cancel_futures=True)
        tasks = as_completed([threads.submit(run, batch) for batch in range(batches)])
        for task in tqdm(tasks, title, batches, leave=False, disable=None, delay=1, unit="batch"):
            task.result()
