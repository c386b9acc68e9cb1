"""Why something is not measured, and what to do about it."""

from collections.abc import Sequence

from tutorlens.analysis.overview import problems_in
from tutorlens.present.blocks import Text
from tutorlens.present.facts import Facts
from tutorlens.schema.outcomes import PRETEST
from tutorlens.wording import counted

NOT_TRAINED = Text("Nothing has been analysed yet: run `tutorlens train`.", "supply")
NO_DIALOGUES = Text("Drivers and models need logs of dialogues in `inbox/turns/`.", "supply")
_NO_TESTS = (
    "Learning needs a file under `inbox/tests/` with `student_id`, `posttest` and, if there was "
    "one, `pretest`."
)
_NO_SURVEY = (
    "Satisfaction needs a file under `inbox/surveys/` with `student_id` and a column for each "
    "item, and the items named in `study.yaml`, like "
    "`instruments: {exit: {items: [q1, q2, q3], low: 1, high: 5}}`."
)
_NO_SCORES = (
    "The questionnaire's answers give no student a score. That needs a `student_id` on each form, "
    "and few blank items."
)


def without_tests(facts: Facts) -> Text:
    """A warning if scores were delivered and could not be read. Otherwise what to supply."""
    tests = facts.settings.catalogue.tests
    if unread := _unread(facts, "test scores", "tests", tests):
        return unread
    if any(facts.students[test].count() for test in tests if test != PRETEST):
        return Text("The change in scores needs a `pretest` on the same scale.", "supply")
    if facts.students[PRETEST].count():
        return Text("There are pretests, but no later test has arrived yet.", "supply")
    return Text(_NO_TESTS, "supply")


def without_scales(facts: Facts) -> Text:
    """The same for questionnaire answers."""
    if facts.outcomes and facts.outcomes.instruments:
        return Text(_NO_SCORES, "supply")
    items = [item for one in facts.settings.catalogue.instruments for item in one.items]
    return _unread(facts, "questionnaire answers", "surveys", items) or Text(_NO_SURVEY, "supply")


def _unread(facts: Facts, what: str, folder: str, columns: Sequence[str]) -> Text | None:
    if not facts.snapshot.has_table("problems"):
        return None
    count, reason = problems_in(facts.snapshot.scan("problems"), folder, columns)
    cause = f"The {what} that arrived have {counted(count, 'problem')}, most often: {reason}."
    return Text(f"{cause} `tutorlens check` shows where.", "warning") if count else None
