"""Building: ingest, measure, validate, publish. A run with nothing to do imports nothing heavy."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime

from tutorlens.errors import TutorlensError, safe_message
from tutorlens.steps.arrival import refresh_arrival
from tutorlens.steps.stages.committing import commit_draft
from tutorlens.steps.stages.draft import VERDICT, Days, Draft, Verdict
from tutorlens.steps.stages.opening import Request, open_draft, starting_commit
from tutorlens.store.bucket import BucketError
from tutorlens.store.commits import FORMAT
from tutorlens.store.files import private_files
from tutorlens.store.objects import DamagedError
from tutorlens.store.published import read_published
from tutorlens.store.record import BuildRecord
from tutorlens.store.repository import Store
from tutorlens.store.runs import LastRun, last_run, record_run
from tutorlens.store.study import Place, Study, storage_at
from tutorlens.store.workspace import workspace

NO_INBOX = "The study's inbox/ folder is gone, so nothing new can arrive."
# A build that meets damage starts again and repairs it. If that goes on, the disk is failing.
_MOST_REPAIRS = 3


@dataclass(frozen=True)
class BuildOutcome:
    """What a build did. `problems` and `notes` are lines for people, and quote no cell."""

    open_problems: int
    needs_training: bool
    changed: bool = False
    files_read: int = 0
    rows_read: int = 0
    new_problems: int = 0
    set_aside: bool = False
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    new_dialogues: int = 0
    new_students: int = 0


def build(study: Study, days: Days | None = None) -> BuildOutcome:
    """Take whatever has arrived, and recompute the dialogues of `days` too."""
    with recording_failure(study.folder):
        return _recorded(study, build_as_asked(study, Request(days)))


def build_as_asked(study: Study, request: Request) -> BuildOutcome:
    """Build on the newest commit, and again for as long as other builds commit first."""
    store, notes, repairs = study.store, [], 0
    with private_files():
        while True:
            head, noted = starting_commit(study)
            name, record = head.new_draft("build"), None
            notes += noted
            try:
                done = False
                with store.unless_closed(name):
                    if open_draft(study, head, name, request):
                        done, record = _run_and_commit(store, name)
                    else:
                        done = True
                if done:
                    return _finish(study, record, notes, request.thorough)
            except DamagedError:
                if (repairs := repairs + 1) > _MOST_REPAIRS:
                    raise


def _run_and_commit(store: Store, name: str) -> tuple[bool, BuildRecord | None]:
    """Gives whether the draft was committed, and its record if it changed the tables."""
    from tutorlens.quality.validator import start_validator

    with workspace(store, name, Draft) as draft:
        if draft.order.batches and not draft.order.is_large:
            start_validator()  # before the other libraries load
        from tutorlens.steps.stages.running import complete

        try:
            complete(draft)
        except Exception:
            draft.discard()
            raise
        verdict = commit_draft(draft)
    return verdict is not None, verdict.record if verdict else None


def start_build(study: Study, days: Days | None = None, most_batches: int = 4) -> str:
    """The draft's name. It carries the days, so that `publish` can do the work again."""
    with recording_failure(study.folder), private_files():
        head, _ = starting_commit(study)
        name = "_".join([head.new_draft("build"), *(day.isoformat() for day in days or ())])
        with study.store.unless_closed(name):
            open_draft(study, head, name, Request(days, most_batches))
    return name


def ingest_batches(study: Study, name: str) -> list[int]:
    return list(range(_stage(study, name, lambda draft: len(draft.order.batches)) or 0))


def ingest(study: Study, name: str, batch: int) -> int | None:
    """Gives the number of files read. Like each stage, it gives None if the draft is closed."""
    from tutorlens.steps.stages.intake import ingest_batch

    def read(draft: Draft) -> int:
        ingest_batch(draft, batch)
        return len(draft.order.batches[batch])

    return _stage(study, name, read)


def measure_batches(study: Study, name: str) -> list[int]:
    def plan(draft: Draft) -> int:
        from tutorlens.steps.stages.plan import plan_parts

        return len(plan_parts(draft))

    return list(range(_stage(study, name, plan) or 0))


def measure(study: Study, name: str, batch: int) -> int | None:
    """Gives the number of dialogues measured."""
    from tutorlens.steps.stages.parts import dialogues_in_batch, measure_batch

    def count(draft: Draft) -> int:
        measure_batch(draft, batch)
        return dialogues_in_batch(draft, batch)

    return _stage(study, name, count)


def validate(study: Study, name: str) -> int | None:
    """Gives the number of checks passed, or None if there are no new tables to check."""

    def assemble(draft: Draft) -> int | None:
        from tutorlens.steps.stages.running import assemble_and_validate

        assemble_and_validate(draft)
        record = draft.load(VERDICT, Verdict).record
        return sum(table.checks for table in record.validated) if record else None

    return _stage(study, name, assemble)


def days_of(name: str) -> Days | None:
    """The days that the draft of this name was asked to recompute."""
    days = [date.fromisoformat(day) for day in name.split("_")[3:]]
    return (days[0], days[1]) if days else None


def publish(study: Study, name: str) -> BuildOutcome:
    """Publish the draft. If it cannot be, or there was none, do the whole build here."""
    verdict = _stage(study, name, commit_draft)
    with recording_failure(study.folder), private_files():
        with suppress(DamagedError):
            if verdict:
                return _recorded(study, _finish(study, verdict.record))
        return _recorded(study, build_as_asked(study, Request(days_of(name))))


def _stage[Result](study: Study, name: str, stage: Callable[[Draft], Result]) -> Result | None:
    """Run a stage, unless the draft is closed, meets damage, or has outdated settings."""
    with (
        recording_failure(study.folder),
        workspace(study.store, name, Draft) as draft,
        study.store.unless_closed(name),
    ):
        if draft.is_open():
            with suppress(DamagedError):
                if draft.order.settings_text == study.settings_text:
                    return stage(draft)
            draft.abandon()
    return None


def _finish(
    study: Study, record: BuildRecord | None, notes: Sequence[str] = (), thorough: bool = False
) -> BuildOutcome:
    """Publish the newest commit and clean up. `record` is this run's, if it changed the tables."""
    study.store.settle(thorough)
    newest, untrained = read_published(study, lambda s: (s.build_record(), s.needs_training()))
    notes = tuple(notes) if study.inbox.exists() else (NO_INBOX, *notes)
    if record is None:
        return BuildOutcome(newest.open_problems, untrained, notes=tuple(notes))
    return BuildOutcome(
        open_problems=record.open_problems,
        needs_training=untrained,
        changed=True,
        files_read=record.files_read,
        rows_read=record.rows_read,
        new_problems=record.new_problems,
        set_aside=record.set_aside,
        problems=tuple(map(str, record.problems)) if record.set_aside else (),
        notes=(*notes, *record.notes),
        new_dialogues=record.new_dialogues or 0,
        new_students=record.new_students or 0,
    )


def _recorded(study: Study, outcome: BuildOutcome) -> BuildOutcome:
    run = LastRun(
        at=datetime.now(UTC),
        outcome="published" if outcome.changed else "quiet",
        inbox_missing=NO_INBOX in outcome.notes,
        new_dialogues=outcome.new_dialogues,
        new_students=outcome.new_students,
    )
    record_run(study.store, run)
    refresh_arrival(study.folder, run)
    return outcome


@contextmanager
def recording_failure(place: Place) -> Iterator[None]:
    """Note an error as the study's last run. It takes a place, as the settings may be at fault."""
    try:
        yield
    except BucketError:
        raise
    except Exception as error:
        record_failure(place, safe_message(error))
        raise


def record_failure(place: Place, reason: str, unless_since: datetime | None = None) -> None:
    """Note a failure as the last run, also in the report, unless one was noted since that time."""
    # Whatever stopped the run may stop this too, and the first error is the one to show.
    with suppress(OSError, TutorlensError):
        store = Store(storage_at(place))
        if store.stated_format() != FORMAT:
            return
        last = last_run(store) if unless_since else None
        if last and unless_since and last.outcome == "failed" and last.at >= unless_since:
            return
        run = LastRun(datetime.now(UTC), "failed", reason=reason)
        record_run(store, run)
        refresh_arrival(place, run)
