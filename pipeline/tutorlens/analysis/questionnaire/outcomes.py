"""Learning, the effects of the conditions, and the paper's correlations, for a whole study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tutorlens.analysis.effects import validity
from tutorlens.analysis.effects.study import (
    MOST_CONDITIONS,
    analysed,
    find_effects,
    measured_outcomes,
    rows_by_condition,
    summarise,
)
from tutorlens.analysis.frame import NO_CONDITION, NOT_ASSIGNED, TESTS, Frame
from tutorlens.analysis.notes import Note
from tutorlens.analysis.questionnaire.correlations import correlate, untested
from tutorlens.analysis.questionnaire.learning import learning_notes, measure_learning
from tutorlens.analysis.questionnaire.results import ConditionResults, plain
from tutorlens.analysis.samples import Groups, count_distinct
from tutorlens.schema.outcomes import GAIN, Outcome
from tutorlens.wording import counted, listed

_MISUNDERSTOOD = "uninterpretable_percent"


def analyse_outcomes(frame: Frame, with_outliers: bool, in_full: bool = True) -> ConditionResults:
    """Unless `in_full`, only learning, the pooled effects on outcomes, and the correlations."""
    rows, outcomes = rows_by_condition(frame), measured_outcomes(frame)
    groups = Groups.by_condition(rows, analysed(rows, with_outliers))
    scales = [outcome.name for outcome in outcomes if outcome.kind == "scale"]
    learning = measure_learning(frame, outcomes, with_outliers)
    effects = find_effects(frame, with_outliers, in_full)
    results = ConditionResults(
        learning=learning,
        means=tuple(effects.means),
        comparisons=tuple(effects.comparisons),
        omnibus=tuple(effects.omnibus),
        confounded=tuple(dict.fromkeys(effects.confounded)),
        in_percent=frame.in_percent,
        outcomes=tuple(
            summarise(frame, one) for one in sorted(outcomes, key=lambda o: not o.primary)
        ),
    )
    if len(groups.rows) <= MOST_CONDITIONS:
        correlations = (
            *correlate(groups, GAIN, scales),
            *correlate(groups, _MISUNDERSTOOD, [*scales, GAIN] if _misunderstood(groups) else []),
        )
        results = replace(results, correlations=correlations)
    if in_full and 1 < len(groups.rows) <= MOST_CONDITIONS:
        assignments = validity.Assignments(frame)
        # Whoever lacks the gain lacks a test, which has its own rows.
        given = [outcome for outcome in outcomes if outcome.name != GAIN]
        results = replace(
            results,
            balance=validity.balance(assignments, outcomes),
            attrition=validity.attrition(assignments, given),
        )
    notes = (
        *_score_notes(frame, outcomes),
        *learning_notes(learning),
        *_absences(frame, groups, scales),
        *effects.notes,
        *validity.validity_notes(results.balance, results.attrition),
        *untested(results.correlations),
    )
    return plain(replace(results, notes=notes))


def _misunderstood(groups: Groups) -> bool:
    return any(sample.y.any() for sample in groups.samples(_MISUNDERSTOOD).values())


def _score_notes(frame: Frame, outcomes: Sequence[Outcome]) -> Iterator[Note]:
    if frame.in_percent:
        text = "The tests have different highest scores, so scores are in percent of `max_score`."
        if unknown := frame.max_scores.index[frame.max_scores.isna()].nunique():
            text += f" That leaves out {counted(unknown, 'student')} without one."
        yield Note("warning", text)
    for outcome in frame.settings.catalogue.outcomes:
        name = outcome.name
        if outcome.declared and outcome not in outcomes:
            yield Note("declined", f"`{name}` is not analysed: no student who counts has a value.")
        elif name not in TESTS and len(frame.maxima(name)) > 1:
            text = f"`{name}` has different highest scores, so it is in percent of `max_score`."
            yield Note("warning", text)


def _absences(frame: Frame, groups: Groups, scales: Sequence[str]) -> Iterator[Note]:
    wanted, conditions = frame.settings.questionnaire.reference, list(groups.rows)
    if wanted and conditions and frame.reference not in conditions:
        text = f"The reference `{wanted}` is none of the conditions: {listed(conditions)}."
        yield Note("warning", text)
    if scales and not _misunderstood(groups):
        text = "Nothing is correlated with uninterpretable turns: the logs mark none."
        yield Note("declined", text)
    if NO_CONDITION in conditions:
        people = counted(count_distinct(groups.students[groups.rows[NO_CONDITION]]), "student")
        yield Note(
            "warning",
            f"The roster gives no condition for {people}, though it does for others in the same "
            f"corpus. They count under {NO_CONDITION}, which is compared with nothing.",
        )
    if len(set(conditions) - set(NOT_ASSIGNED)) == 1:
        yield Note("declined", "Conditions are not compared: there is only one.")
