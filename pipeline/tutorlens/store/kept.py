"""Keeping rows that come from no file and cannot be made again, such as a random draw.

They go into the archive, so they are checked, backed up and forgotten like any others.
"""

from functools import partial
from typing import TYPE_CHECKING

from tutorlens.settings.readings import READINGS_PER_DELIVERY
from tutorlens.store.commits import Commit
from tutorlens.store.files import private_files, unique_name
from tutorlens.store.ledger import Ledger, kept_kind
from tutorlens.store.published import NothingBuiltError
from tutorlens.store.study import Study
from tutorlens.store.withdrawn import Withdrawn

if TYPE_CHECKING:
    import polars as pl


def keep(study: Study, name: str, rows: pl.DataFrame) -> None:
    """Add rows, which have a `student_id`, to those that `Snapshot.kept(name)` gives."""
    import polars as pl

    from tutorlens.store.archive import Archive

    store, done = study.store, False
    with private_files():
        while not done:
            if not (head := store.writable_head()).built:
                raise NothingBuiltError
            store.begin()
            ledger, draft = head.ledger(), head.new_draft("build")
            withdrawn = Withdrawn(head.key, ledger.withdrawn).among(rows["student_id"].unique())
            origin = pl.lit(ledger.next_delivery * READINGS_PER_DELIVERY, pl.Int64)
            new = rows.filter(~pl.col("student_id").is_in(list(withdrawn)))
            ledger.next_delivery += 1
            with store.unless_closed(draft), store.objects(draft) as objects:
                cells = new.with_columns(origin=origin).to_arrow()
                ledger.segments |= Archive(objects).write(kept_kind(name), cells)
                done = store.commit(draft, partial(_with_rows, ledger))
        store.settle()


def _with_rows(ledger: Ledger, head: Commit, number: int) -> Commit:
    changed = head.with_ledger(ledger)
    return changed.changed(builds_from=number, trainings_from=number, source=unique_name())
