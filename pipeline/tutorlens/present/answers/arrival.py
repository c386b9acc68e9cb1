"""The answer on whether last night's data arrived. Every run rewrites it, so it stays light."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tutorlens.present.blocks import Answer, Row, Tone
from tutorlens.store.record import BuildRecord
from tutorlens.store.runs import LastRun
from tutorlens.wording import counted, day, moment, sentence_case, whole

_NO_DATA = "Put logs with `student_id`, `dialogue_id` and `speaker` in `inbox/turns/`."
_QUESTION = "Did last night's data arrive?"
_SAME_NIGHT = timedelta(hours=12)


def arrival(record: BuildRecord, run: LastRun | None, waiting: int, zone: str) -> Answer:
    """`waiting` counts the inbox's files that are not in the tables yet."""
    if run and run.outcome == "failed":
        return _failure(run, zone)
    headline, tone = _headline(record, run, waiting, ZoneInfo(zone))
    details = [f"The last run was on {moment(run.at if run else record.built_at, zone)}."]
    if not (record.coverage or record.open_problems or waiting):
        details.append(_NO_DATA)
    latest = max(filter(None, (corpus.last_day for corpus in record.coverage)), default=None)
    figures = {
        **({"Latest dialogue began": day(latest)} if latest else {}),
        "Checks passed": whole(sum(table.checks for table in record.validated)),
        "Open problems": whole(record.open_problems),
    }
    if record.last_new_at and not (run and run.new_dialogues):
        last = counted(record.last_new_dialogues or 0, "new dialogue")
        details.append(f"The last delivery, on {moment(record.last_new_at, zone)}, had {last}.")
    facts: list[Row] = [{"name": name, "value": value} for name, value in figures.items()]
    return Answer(_QUESTION, headline, details, "data", tone, facts, is_urgent=tone == "bad")


def after_run(record: BuildRecord | None, run: LastRun, zone: str) -> Answer:
    """The answer for a page that was written before this run."""
    answer = arrival(record, run, 0, zone) if record else _failure(run, zone)
    older = ["The rest of this page is from before it."] * (run.outcome == "published")
    return replace(answer, details=[*answer.details, *older])


def _failure(run: LastRun, zone: str) -> Answer:
    reason = sentence_case(run.reason).rstrip(".") or "`tutorlens build` gives the reason"
    details = [f"{reason}.", "This page shows the data from before."]
    headline = f"No: the run of {moment(run.at, zone)} failed"
    return Answer(_QUESTION, headline, details, "data", "bad", is_urgent=True)


def _headline(
    record: BuildRecord, run: LastRun | None, waiting: int, zone: ZoneInfo
) -> tuple[str, Tone]:
    """Each answer names its day, as the page may be read long after it was written."""
    now, ran = (
        datetime.now(UTC).astimezone(zone),
        (run.at if run else record.built_at).astimezone(zone),
    )
    when = ran.strftime("%-d\xa0%b")
    if run and run.inbox_missing:
        return f"No: the inbox was missing on {when}", "bad"
    if waiting:
        return f"No: {counted(waiting, 'file')} waiting since the run of {when}", "bad"
    if not (record.coverage or record.open_problems):
        return "There is no data yet", "neutral"
    if ran.date() < now.date() and now - ran > _SAME_NIGHT:
        return f"No: nothing has run since {when}", "caution"
    if run is None:
        return f"Not known: the build of {when} did not count new dialogues", "neutral"
    return _delivery(record, run, when)


def _delivery(record: BuildRecord, run: LastRun, when: str) -> tuple[str, Tone]:
    set_aside = run.outcome == "published" and record.set_aside
    new = counted(run.new_dialogues, "new dialogue")
    if run.new_dialogues and set_aside:
        return f"Partly: {new} on {when}, but some input was set aside", "caution"
    if run.new_dialogues:
        return f"Yes: {new} on {when}", "good"
    if set_aside:
        return f"No new dialogues on {when}, and some input was set aside", "caution"
    if not any(corpus.dialogues for corpus in record.coverage):
        return f"No dialogues in this study as of {when}", "neutral"
    return f"No new dialogues on {when}", "caution"
