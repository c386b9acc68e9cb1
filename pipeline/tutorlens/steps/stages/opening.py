"""The start of a build: finding out whether there is work, and setting it out."""

from collections.abc import Callable
from dataclasses import dataclass

from tutorlens.steps.stages.arrivals import (
    BYTES_PER_FILE,
    by_ledger_name,
    changed_names,
    in_batches,
)
from tutorlens.steps.stages.draft import Arrival, Days, Erasure, Order
from tutorlens.store import fingerprints, recovery
from tutorlens.store.commits import Commit
from tutorlens.store.repository import LostCommitError
from tutorlens.store.study import Study
from tutorlens.store.workspace import ORDER, Workspace, workspace

REPLAYED = (
    "The study's newest record was missing, as in a copy taken during a run. All that it had "
    "taken in is still here, so nothing is lost."
)


@dataclass(frozen=True)
class Request:
    """What a build is asked for, besides taking whatever has arrived.

    `thorough` reads everything stored. `accept_loss` gives up rows that cannot be repaired.
    """

    days: Days | None = None
    # Within one process a batch costs nothing, and many small ones keep every core busy to the end.
    most_batches: int = 64
    erasure: Callable[[Commit], Erasure | None] = lambda _: None
    thorough: bool = False
    accept_loss: bool = False


def starting_commit(study: Study) -> tuple[Commit, list[str]]:
    """The commit to build on, and a note if that is not the newest that the study has had."""
    study.check_exists()
    try:
        return recovery.head_for_building(study.store), []
    except LostCommitError:
        fallback = recovery.Fallback(study.store)
        if not fallback.loses_nothing(study.inbox.scan()):
            raise
        fallback.adopt()
        return study.store.head(), [REPLAYED]


def open_draft(study: Study, head: Commit, name: str, request: Request) -> bool:
    """Set out the work as the draft of this name. Gives whether there is any."""
    store, ledger, inbox = study.store, head.ledger(), study.inbox.scan()
    store.warehouse.check_free(head)
    erasure = request.erasure(head)
    damaged = recovery.damaged_objects(store, head, request.thorough)
    lost = {d for key in damaged if key in ledger.segments for d in ledger.segments[key].rows}
    again = [n for n, f in ledger.files.items() if f.versions and f.versions[-1].delivery in lost]
    found = by_ledger_name(inbox, ledger, head.key)
    changed = changed_names(
        found, ledger, study.settings, [*again, *(erasure.paths if erasure else ())]
    )
    gone = [name for name, file in ledger.files.items() if file.stat and name not in found]
    settled = ledger.fingerprint == fingerprints.of_building(study.settings)
    if settled and not (changed or gone or request.days or damaged or erasure):
        return False
    arrivals = [
        Arrival(name, found[name].path, found[name].stat, delivery)
        for delivery, name in enumerate(changed, ledger.next_delivery)
    ]
    sizes = [arrival.stat[0] + BYTES_PER_FILE for arrival in arrivals]
    order = Order(
        settings_text=study.settings_text,
        key=head.key,
        source=recovery.source_of(head.content, inbox),
        batches=in_batches(arrivals, sizes, request.most_batches),
        gone=gone,
        most_batches=request.most_batches,
        days=request.days,
        erasure=erasure,
        damaged=damaged,
        # A damaged segment may hold what is to be forgotten, so it cannot stay.
        accept_loss=request.accept_loss or erasure is not None,
    )
    store.begin()
    with workspace(store, name, Workspace) as draft:
        draft.save(ORDER, order)
    return True
