"""A draft taken through ingest, measure and validate."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyarrow as pa

from tutorlens.measure.words import split_words
from tutorlens.quality.validator import load_validator, start_validator
from tutorlens.steps.stages.draft import VERDICT, Draft, Verdict
from tutorlens.steps.stages.intake import ingest_batch, is_mostly_python
from tutorlens.steps.stages.parts import measure_batch
from tutorlens.steps.stages.plan import plan_parts
from tutorlens.steps.stages.tables import tables_unchanged, write_tables
from tutorlens.steps.stages.workers import run_batches
from tutorlens.store.commits import SETTINGS


def complete(draft: Draft) -> None:
    """Every stage, on this machine's cores.

    A small build would wait for the validator, which therefore loads in a process of its own. A
    large one loads it here, which takes half the memory, and does so while it measures many parts.
    """
    order, memory = draft.order, pa.default_memory_pool()
    apart = order.is_large and is_mostly_python(order.arrivals)
    run_batches("Reading", ingest_batch, draft, len(order.batches), in_processes=apart)
    memory.release_unused()
    stale = plan_parts(draft)
    with ThreadPoolExecutor(1) as background:
        if len(stale) > 2:
            # Numba and the validator both import SciPy, which two threads must not do at once.
            split_words(pl.Series([""]))
            background.submit(load_validator)
        elif stale and not order.is_large:
            start_validator()
        run_batches("Measuring", measure_batch, draft, len(stale))
    memory.release_unused()
    assemble_and_validate(draft)


def assemble_and_validate(draft: Draft) -> None:
    """Leaves the verdict, without which the draft is not published."""
    if tables_unchanged(draft):
        # The same tables, but study.yaml may have lost a comment that named a student.
        settings = draft.objects.add_bytes(draft.order.settings_text, ".yaml")
        draft.save(VERDICT, Verdict({**draft.base_files, SETTINGS: settings}, None))
    else:
        draft.save(VERDICT, write_tables(draft))
