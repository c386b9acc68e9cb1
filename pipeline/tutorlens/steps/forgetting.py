"""The only ways in which anything is deleted."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tutorlens.errors import TutorlensError
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DIALOGUE_KEY
from tutorlens.steps.building import BuildOutcome, build_as_asked
from tutorlens.steps.reporting import report
from tutorlens.steps.stages.arrivals import by_ledger_name
from tutorlens.steps.stages.draft import Erasure
from tutorlens.steps.stages.opening import Request
from tutorlens.steps.training import train
from tutorlens.store import inbox
from tutorlens.store.commits import Commit
from tutorlens.store.files import private_files
from tutorlens.store.ledger import Delivered, Version
from tutorlens.store.published import published
from tutorlens.store.study import Study
from tutorlens.store.withdrawn import Withdrawn

# A run that has lost to `forget` may write a little more before it finds out.
_MOST_CLEAN_UPS = 5


@dataclass(frozen=True)
class Forgotten:
    """`known` is false for a student of whom no row was ever seen. `alike` are ids that stay."""

    outcome: BuildOutcome
    known: bool
    still_named_in: list[str]
    unreadable: list[str]
    alike: list[str]
    named_in_settings: bool


def forget_student(study: Study, student_id: str) -> Forgotten:
    """Erase a student from everything kept, and refuse their rows from now on."""
    ids = _ids_of(student_id.strip(), study)

    def erasure(head: Commit) -> Erasure:
        keyed = Withdrawn(head.key, ())
        hashes, names = (tuple(sorted(map(of, ids))) for of in (keyed.hash_of, keyed.name_hash_of))
        return Erasure(hashes[0], student=hashes, names=names)

    outcome, head = _erase(study, erasure), study.store.head()
    ledger, erased = head.ledger(), erasure(head)
    theirs = Withdrawn(head.key, erased.student, erased.names)
    found = by_ledger_name(study.inbox.scan(), ledger, head.key)

    def any_holds(versions: Iterable[Version]) -> bool:
        return any(known in version.withdrawn for version in versions for known in theirs.hashes)

    naming = [
        path
        for name, (path, _) in found.items()
        if any_holds(ledger.files.get(name, Delivered()).versions[-1:])
        or (name != path and theirs.named_by(path, study.settings))
    ]
    unread, alike = _doubtful(study, ids)
    return Forgotten(
        outcome,
        any(any_holds(file.versions) for file in ledger.files.values()),
        naming,
        sorted(found[name].path for name in unread & found.keys()),
        alike,
        any(
            json.dumps(name, ensure_ascii=False) in s.key
            for s in study.settings.sources
            for name in ids
        ),
    )


def _doubtful(study: Study, ids: set[str]) -> tuple[set[str], list[str]]:
    """The files with rows that name nobody for sure, and the ids that resemble these."""
    import polars as pl

    from tutorlens.diagnose.students import loosely

    with published(study) as snapshot:
        problems, students = (snapshot.scan(name).collect() for name in ("problems", "students"))
    unread = problems.filter(pl.col("column").is_null() | pl.col("column").is_in(DIALOGUE_KEY))
    theirs = pl.select(loosely(pl.lit(pl.Series(list(ids))))).to_series()
    alike = students.filter(loosely(pl.col("student_id")).is_in(theirs.implode()))
    return set(unread["file"]), sorted(set(alike["student_id"]))


def _ids_of(student_id: str, study: Study) -> set[str]:
    """The id, and those that `values` under `sources` declares to be the same student's."""
    renamed = [pair for s in study.settings.sources for pair in s.values_for("student_id").items()]
    ids = {student_id, *(ours for theirs, ours in renamed if theirs == student_id and ours)}
    return ids | {theirs for theirs, ours in renamed if ours in ids}


def forget_files(study: Study, given: Sequence[str]) -> BuildOutcome:
    """Drop all that came from some paths, folders or patterns. What lies there now is read anew."""

    def erasure(head: Commit) -> Erasure | None:
        ledger, keyed = head.ledger(), Withdrawn(head.key, ())
        request = keyed.hash_of(json.dumps(sorted(given)))
        found = by_ledger_name(study.inbox.scan(), ledger, head.key)
        names = {name: name for name in ledger.files}
        names |= {found[name].path: name for name in found.keys() & ledger.files.keys()}
        try:
            paths = inbox.select(study.inbox, names, given)
        except TutorlensError:
            # The same was asked last time, by a run that may have been killed before its end.
            if request == head.forgetting.request:
                return None
            raise
        return Erasure(request, tuple({names[path] for path in paths}))

    return _erase(study, erasure)


def forget_columns(study: Study, columns: Sequence[str]) -> BuildOutcome:
    """Delete from the archive some columns of the roster that the settings no longer name."""
    from tutorlens.clean.identity import BOOKKEEPING

    in_use = set(map(fold, [*study.settings.catalogue.readable["students"].names, *BOOKKEEPING]))
    if used := [name for name in columns if fold(name) in in_use]:
        raise TutorlensError(
            f"`{used[0]}` is in use. Only a roster column that was carried, and that study.yaml no "
            "longer names, can be deleted."
        )
    return _erase(study, lambda _: Erasure("", columns=tuple(columns)))


def _erase(study: Study, erasure: Callable[[Commit], Erasure | None]) -> BuildOutcome:
    """The commit says what must be made again, so that a second run finishes a killed one."""
    outcome = build_as_asked(study, Request(erasure=erasure, thorough=True))
    with private_files():
        if not any(study.store.settle() for _ in range(_MOST_CLEAN_UPS)):
            raise TutorlensError(
                f"Files in {study.store.storage.address('')} that may hold forgotten rows could "
                "not be deleted. Check their permissions, and run this again."
            )
    forgetting = study.store.head().forgetting
    if forgetting.models:
        train(study)
    if forgetting.report:
        report(study)
    return outcome
