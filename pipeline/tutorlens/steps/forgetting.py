"""The only two ways in which anything is deleted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tutorlens.build.draft import Erasure
from tutorlens.errors import TutorlensError
from tutorlens.ingest import inbox
from tutorlens.steps.building import BuildOutcome, build_locked, open_store
from tutorlens.steps.reporting import report, report_path
from tutorlens.steps.training import train
from tutorlens.store import files
from tutorlens.store.ledger import Ledger
from tutorlens.store.withdrawn import Withdrawn
from tutorlens.study import Study


@dataclass(frozen=True)
class Forgotten:
    """`known` is false for a student of whom no row was ever seen."""

    outcome: BuildOutcome
    known: bool
    still_named_in: list[str]
    unreadable: list[str]


def forget_student(study: Study, student_id: str) -> Forgotten:
    """Erase a student from everything kept, and refuse their rows from now on."""
    store = open_store(study)
    with files.private_files(), store.lock():
        withdrawn = Withdrawn(store.secret(), ())
    theirs = withdrawn.hash_of(student_id.strip())
    outcome, ledger = _erase(study, lambda _: Erasure(student=theirs))
    present = {
        path: ledger.files.get(path) or ledger.files.get(withdrawn.masked(path))
        for path in inbox.scan(study.inbox)
    }
    return Forgotten(
        outcome,
        any(theirs in v.withdrawn for file in ledger.files.values() for v in file.versions),
        [
            p
            for p, file in present.items()
            if file and file.versions and theirs in file.versions[-1].withdrawn
        ],
        [path for path, file in present.items() if file and file.fault],
    )


def forget_files(study: Study, given: Sequence[str]) -> BuildOutcome:
    """Drop all that came from some paths, folders or patterns. What lies there now is read anew."""

    def erasure(ledger: Ledger) -> Erasure:
        return Erasure(tuple(inbox.select(study.inbox, ledger.files, given)))

    return _erase(study, erasure)[0]


def _erase(study: Study, choose: Callable[[Ledger], Erasure]) -> tuple[BuildOutcome, Ledger]:
    store, page = open_store(study), report_path(study)
    with files.private_files(), store.lock():
        erasure, current = choose(store.ledger()), store.current()
        was_trained, had_report = current and (current / "results").exists(), page.exists()
        page.unlink(missing_ok=True)
        outcome = build_locked(study, None, erasure)
        store.tidy(wait_for_readers=True)
        page.unlink(missing_ok=True)
        ledger = store.ledger()
        if left := [p for p in store.root.glob("*/*") if p != store.current()]:
            raise TutorlensError(
                f"{left[0]} may hold forgotten rows and is still there: delete it."
            )
    if was_trained:
        train(study)
    if had_report:
        report(study)
    return outcome, ledger
