"""The opening's answers on whether students learn and are satisfied."""

from collections.abc import Iterator, Sequence

from tutorlens.analysis.effects.study import OutcomeSummary
from tutorlens.analysis.questionnaire.learning import has_too_few_classes, is_one_class
from tutorlens.analysis.questionnaire.left_out import is_clear
from tutorlens.analysis.questionnaire.results import ConditionResults
from tutorlens.analysis.satisfaction import (
    BUILT_IN,
    SATISFACTION,
    against_midpoint,
    pooled_mean,
    ranked,
)
from tutorlens.present.advice import without_scales, without_tests
from tutorlens.present.answers.effects import confounding, out_of, pooled
from tutorlens.present.answers.lists import highest_and_lowest
from tutorlens.present.blocks import Answer, Cell, Row, Tone, estimate
from tutorlens.present.facts import Facts
from tutorlens.schema.questionnaire_tables import Learning
from tutorlens.wording import counted, joined, number, percent, sentence_case, significant


def learning(facts: Facts, results: ConditionResults) -> Iterator[Answer]:
    """An answer if there are scores, or if some arrived and could not be read."""
    question = "Are students learning?"
    tests = {outcome.name: outcome for outcome in results.outcomes if outcome.kind == "test"}
    if not results.learning or results.learning[0].change is None:
        if tests and not facts.has_conditions:
            yield _scores_alone(facts, question, results, next(iter(tests.values())))
        elif not tests and (why := without_tests(facts)).style == "warning":
            yield Answer(question, "The scores could not be read", [why.text], "data", "bad")
        return
    everyone, *conditions = results.learning
    changed = [row for row in conditions if is_clear(row.p_holm)]
    unit = "percentage points" if results.in_percent else "points"
    test = tests.get(everyone.outcome)
    headline, tone = _learned(everyone, changed, unit + (out_of(facts, test) if test else ""))
    written = percent if results.in_percent else number
    before, after = written(everyone.pretest_mean, 1), written(everyone.posttest_mean, 1)
    figures: dict[str, Cell] = {
        f"Pretest to {everyone.outcome}": f"{before} → {after}",
        "Change, 95% interval": estimate(everyone.change, everyone.low, everyone.high),
        "Students who improved" if everyone.n == everyone.students else "Scores that rose": percent(
            everyone.improved_percent, 0
        ),
    }
    details = list(_sample(everyone))
    if tone == "caution" and changed:
        moves = [f"{_moved(row, unit)} in {row.condition}" for row in changed]
        details.append(f"Scores {joined(moves)}.")
    tested = [row.condition or "" for row in conditions]
    if tested and {row.condition for row in results.means if row.outcome == everyone.outcome} - {
        *tested
    }:
        details.append(f"Only students in {joined(tested, 3)} have both.")
    details += _differences(facts, results, everyone.outcome)
    rows: list[Row] = [{"name": name, "value": value} for name, value in figures.items()]
    yield Answer(question, headline, details, "outcomes", tone, rows)


def _scores_alone(
    facts: Facts, question: str, results: ConditionResults, test: OutcomeSummary
) -> Answer:
    means = [row for row in results.means if row.outcome == test.name and row.mean is not None]
    mean = number(pooled_mean(means) if means else None, 1)
    mean += "%" if test.in_percent else out_of(facts, test)
    details = [
        "With no pretest, the change is not known.",
        *_differences(facts, results, test.name),
    ]
    return Answer(question, f"The mean {test.name} is {mean}", details, "outcomes", "neutral")


def _learned(everyone: Learning, changed: Sequence[Learning], unit: str) -> tuple[str, Tone]:
    """`changed` has the conditions with a clear change, which the overall one must not hide."""
    rose = joined([row.condition or "" for row in changed if _has_risen(row)], 2)
    fell = joined([row.condition or "" for row in changed if not _has_risen(row)], 2)
    moved = _moved(everyone, unit)
    if rose and fell:
        return f"Mixed: scores rose in {rose} but fell in {fell}", "caution"
    if everyone.p is None:
        return "The change cannot be tested yet", "neutral"
    some = f"rose in {rose}" if rose else f"fell in {fell}"
    if not is_clear(everyone.p_ignoring_clusters) and not is_clear(everyone.p):
        overall = f"No clear change overall, but scores {some}"
        return overall if changed else "No clear change in scores", "caution"
    if fell if _has_risen(everyone) else rose:
        return f"Mixed: scores {moved} overall but {some}", "caution"
    if has_too_few_classes(everyone):
        classes = f"{everyone.clusters:,} classes"
        return f"Scores {moved}, but {classes} are too few to generalise", "caution"
    if _has_risen(everyone):
        return f"Yes: scores {moved}", "good"
    return f"No: scores {moved}", "bad"


def _has_risen(row: Learning) -> bool:
    return (row.change or 0) > 0


def _moved(row: Learning, unit: str) -> str:
    size = abs(row.change or 0)
    return f"{'rose' if _has_risen(row) else 'fell'} {number(size, 1 if size >= 1 else 2)} {unit}"


def _sample(row: Learning) -> Iterator[str]:
    people = counted(row.students, "student")
    if row.n == row.students:
        yield f"From {people} with both tests."
    else:
        yield f"From {row.n:,} pairs of tests, taken by {people}."
    if is_one_class(row):
        yield "They are one class, so this says nothing of other classes."
    elif row.clusters < row.students:
        yield f"The interval is for classes in general, and rests on these {row.clusters:,}."


def _differences(facts: Facts, results: ConditionResults, outcome: str) -> Iterator[str]:
    title = facts.names.title(outcome)
    tested = [row for row in pooled(results, outcome) if row.p_holm is not None]
    clear = [
        " above ".join((row.condition, row.against)[:: 1 if (row.difference or 0) > 0 else -1])
        for row in tested
        if is_clear(row.p_holm)
    ]
    if clear:
        yield f"Conditions differ on {title}: {joined(list(dict.fromkeys(clear)), 2)}."
        yield from confounding(results, tested)
    elif tested:
        yield f"No clear difference between conditions on {title}."


def satisfaction(facts: Facts, results: ConditionResults) -> Iterator[Answer]:
    """An answer if a scale has scores, or if answers arrived and could not be read."""
    question, name = "Are they satisfied?", next(iter(facts.scales), None)
    means = [row for row in results.means if row.outcome == name and row.mean is not None]
    if name is None or not means:
        if name is None and (anonymous := _anonymous(facts, question)):
            yield anonymous
        elif name is None and (why := without_scales(facts)).style == "warning":
            yield Answer(question, "The answers could not be read", [why.text], "data", "bad")
        return
    scale = facts.parameters[name]
    low, high = scale.minimum or 0, scale.maximum or 0
    rating = _rating(facts, name, pooled_mean(means))
    place = against_midpoint(means, low, high)
    if name == SATISFACTION:
        headline = f"{place}: {rating}" if place else f"they rate it {rating}"
    else:
        headline = f"{facts.names.title(name)} is {f'{place}: ' if place else ''}{rating}"
    scores = counted(sum(row.n for row in means), "score")
    details = [*_source(facts, name, scores), *_differences(facts, results, name)]

    def on_scale(end: float | None) -> float | None:
        return None if end is None else min(max(end, low), high)

    rows: list[Row] = [
        {"name": row.condition, "mean": estimate(row.mean, on_scale(row.low), on_scale(row.high))}
        for row in sorted(means, key=lambda row: -(row.mean or 0))
    ]
    figures, legend = highest_and_lowest(rows), "Mean, with its 95% interval"
    yield Answer(question, sentence_case(headline), details, "outcomes", None, figures, legend)


def _anonymous(facts: Facts, question: str) -> Answer | None:
    """The answer from forms that give no student a score."""
    instruments = facts.outcomes.instruments if facts.outcomes else ()
    found = {one.name: one for instrument in instruments for one in instrument.declared if one.n}
    if not found:
        return None
    name = ranked({name: one.n for name, one in found.items()}, facts.settings)[0]
    declared = (scale for one in facts.settings.catalogue.instruments for scale in one.scales)
    scale = next(scale for scale in declared if scale.column == name)
    rating = _rating(facts, name, (found[name].mean or 0) * scale.stretch + scale.offset)
    subject = "they rate it" if name == SATISFACTION else f"{facts.names.title(name)} is"
    details = [
        *_source(facts, name, counted(found[name].n, "complete form")),
        "The forms name no student, so they are not compared by condition.",
    ]
    return Answer(question, sentence_case(f"{subject} {rating}"), details, "questionnaires")


def _rating(facts: Facts, name: str, mean: float) -> str:
    scale = facts.parameters[name]
    low, high = (significant(end or 0) for end in (scale.minimum, scale.maximum))
    return f"{number(mean, 1)} on a scale of {low} to {high}"


def _source(facts: Facts, name: str, sample: str) -> Iterator[str]:
    yield f"{facts.parameters[name].description.rstrip('.')} (`{name}`), from {sample}."
    if name not in BUILT_IN and not facts.settings.report.scale:
        yield "It may not measure satisfaction: `report: {scale: NAME}` says which does."
