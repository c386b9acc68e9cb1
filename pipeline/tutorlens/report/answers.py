"""The plain answers that the report opens with."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tutorlens.analysis.paradise.model import Model, Term
from tutorlens.analysis.questionnaire.left_out import is_clear
from tutorlens.report.blocks import NOT_TRAINED, Answer, Cell, Tone
from tutorlens.report.facts import Facts
from tutorlens.report.models import GRADES, NO_LEARNING, NO_SURVEY, beta_ranges, title
from tutorlens.report.wording import (
    counted,
    day,
    decimal,
    estimate,
    in_words,
    joined,
    moment,
    number,
    percent,
    share,
    significant,
    whole,
)  # fmt: skip
from tutorlens.schema.questionnaire_tables import ConditionMean, Learning

_A_NIGHT = timedelta(hours=24)
_MOST_FACTS = 4
_STABLE = 0.5
_NOT_YET = "Not analysed yet"


def opening(facts: Facts) -> list[Answer]:
    return [
        _arrival(facts),
        _learning(facts),
        _satisfaction(facts),
        _predictors(facts, "learning", NO_LEARNING),
        _predictors(facts, "satisfaction", NO_SURVEY),
        _belief(facts),
    ]


def _arrival(facts: Facts) -> Answer:
    record = facts.record
    question = "Did last night's data arrive and pass?"
    if not (record.coverage or record.open_problems or facts.waiting):
        advice = "Put logs in `inbox/turns/`, then run `tutorlens run`."
        return Answer(question, "There is no data yet", [advice], "data", "neutral")
    last_day = max(filter(None, (corpus.last_day for corpus in record.coverage)), default=None)
    read = f"{counted(record.rows_read, 'row')} from {counted(record.files_read, 'file')}"
    details = [f"The build of {moment(record.built_at, facts.settings.timezone)} read {read}."]
    odd = [
        measure.title.lower()
        for measure, days in facts.trends.items()
        if days["date"][-1] == last_day and days["unusual"][-1]
    ]
    if odd:
        details.append(f"The latest day is unusual in {joined(odd)}.")
    headline, tone = _arrived(facts, bool(odd))
    figures = [
        ("Latest dialogue", day(last_day)),
        ("Checks passed", whole(sum(table.checks for table in record.validated))),
        ("Open problems", whole(record.open_problems)),
    ]
    return Answer(question, headline, details, "data", tone, figures)


def _arrived(facts: Facts, is_unusual: bool) -> tuple[str, Tone]:
    """Each answer names its day, as the page may be read long after it was written."""
    record = facts.record
    built = record.built_at.astimezone(ZoneInfo(facts.settings.timezone)).strftime("%-d\xa0%b")
    if facts.waiting:
        return f"No: {counted(facts.waiting, 'file')} waiting since the build of {built}", "bad"
    if datetime.now(UTC) - record.built_at > _A_NIGHT:
        return f"No: nothing new since {built}", "caution"
    if record.set_aside and not record.rows_read:
        return f"No: the input of {built} was set aside", "bad"
    if record.set_aside:
        return f"Partly: some input was set aside on {built}", "caution"
    if not record.rows_read:
        return f"No new rows, but rebuilt and passed on {built}", "neutral"
    if is_unusual:
        return f"It passed on {built}, but the latest day is unusual", "caution"
    return f"Yes: new data came on {built}, and every check passed", "good"


def _learning(facts: Facts) -> Answer:
    question = "Are students learning?"
    if not facts.outcomes:
        return Answer(question, _NOT_YET, [NOT_TRAINED.text], "outcomes", "neutral")
    rows = facts.outcomes.conditions.learning
    if not rows or rows[0].change is None:
        return Answer(
            question,
            "Not measured",
            ["Nobody analysed has both tests.", NO_LEARNING],
            "outcomes",
            "neutral",
        )
    everyone = rows[0]
    headline, tone = _learned(everyone)
    figures: list[tuple[str, Cell]] = [
        ("Pretest to posttest",
         f"{number(everyone.pretest_mean, 1)} → {number(everyone.posttest_mean, 1)}"),
        ("Change", estimate(everyone.change, everyone.low, everyone.high)),
        ("Students who improved", percent(everyone.improved_percent, 0)),
    ]  # fmt: skip
    details = [f"From {counted(everyone.n, 'student')} with both tests."]
    details += _differences(facts, "posttest", "learning_gain")
    return Answer(question, headline, details, "outcomes", tone, figures)


def _learned(row: Learning) -> tuple[str, Tone]:
    change = row.change or 0
    points = f"{number(abs(change), 1 if abs(change) >= 1 else 2)} points"
    if row.p is None:
        return "The change cannot be tested yet", "neutral"
    if not is_clear(row.p):
        return "No clear change in scores", "caution"
    return (
        (f"Yes: scores rose {points}", "good")
        if change > 0
        else (f"No: scores fell {points}", "bad")
    )


def _differences(facts: Facts, *outcomes: str) -> Iterator[str]:
    comparisons = facts.outcomes.conditions.comparisons if facts.outcomes else ()
    tested = [row for row in comparisons if row.outcome in outcomes and row.p_holm is not None]
    clear = [
        " above ".join((row.condition, row.against)[:: 1 if (row.difference or 0) > 0 else -1])
        for row in tested
        if is_clear(row.p_holm)
    ]
    if clear:
        yield f"Conditions differ: {joined(list(dict.fromkeys(clear)), 2)}."
    elif tested:
        yield "No clear difference between conditions."


def _satisfaction(facts: Facts) -> Answer:
    question = "Are they satisfied?"
    if not facts.outcomes:
        return Answer(question, _NOT_YET, [NOT_TRAINED.text], "outcomes", "neutral")
    rated = [row for row in facts.outcomes.conditions.means if row.mean is not None]
    name = next((scale for scale in facts.scales if any(r.outcome == scale for r in rated)), None)
    if name is None:
        advice = "No scale has means: see the notes under Outcomes." if facts.scales else NO_SURVEY
        return Answer(question, "Not measured", [advice], "outcomes", "neutral")
    means, scale = [row for row in rated if row.outcome == name], facts.parameters[name]
    students = sum(row.n for row in means)
    mean = sum((row.mean or 0) * row.n for row in means) / students
    low, high = scale.minimum or 0, scale.maximum or 0
    rating = f"{number(mean, 1)} on a scale of {significant(low)} to {significant(high)}"
    ordered = sorted(means, key=lambda row: -row.n)[:_MOST_FACTS]
    return Answer(
        question,
        f"{_against_midpoint(means, mean, low, high)}{rating}",
        [f"The mean of `{name}` over {counted(students, 'score')}.", *_differences(facts, name)],
        "outcomes",
        facts=[(row.condition, estimate(row.mean, row.low, row.high)) for row in ordered],
    )


def _against_midpoint(means: list[ConditionMean], mean: float, low: float, high: float) -> str:
    """Whether high is good depends on the instrument, so this gives no yes or no."""
    middle = (low + high) / 2
    if all(row.low is not None and row.low > middle for row in means):
        return "Above the midpoint: "
    if all(row.high is not None and row.high < middle for row in means):
        return "Below the midpoint: "
    return "Near the midpoint: " if abs(mean - middle) <= (high - low) / 10 else "They rate it "


def _predictors(facts: Facts, topic: str, supply: str) -> Answer:
    question, model = f"What predicts {topic}?", facts.leading_models.get(topic)
    if not facts.models:
        return Answer(question, _NOT_YET, [NOT_TRAINED.text], "models", "neutral")
    if model is None:
        targets = ["posttest"] if topic == "learning" else facts.scales
        reasons = [u.reason for u in facts.models.unfitted if u.heading.target in targets]
        return Answer(question, "No model yet", reasons[:1] or [supply], "models", "neutral")
    if model.checked.grade != "holds":
        beyond = f" beyond {joined(model.predictors)}" * bool(model.terms)
        is_empty = model.checked.grade == "empty"
        headline = f"Nothing found{beyond}" if is_empty else "Nothing dependable yet"
        return Answer(question, headline, [model.checked.verdict], "models", "neutral")
    added = [term for term in model.by_beta if not term.forced]
    chosen = [term for term in added if not term.is_reversed] or added
    stable = [t for t in chosen if model.checked.stability.get(t.name, 1) >= _STABLE]
    headline = joined([_direction(facts, term) for term in (stable or chosen)[:2]])
    drawn = zip(model.by_beta, beta_ranges(model), strict=True)
    figures = [(f"{in_words(t.name)} ({decimal(t.beta.value)})", bar) for t, bar in drawn]
    details = [
        f"Weights for `{model.target}`, in standard deviations, with 95% intervals.",
        *["Resampling often picks other predictors."] * (not stable),
    ]
    if turned := [in_words(t.name) for t in model.by_beta[:_MOST_FACTS] if t.is_reversed]:
        details.append(f"Alone, the link is the other way round for {joined(turned)}.")
    headline = f"{headline[:1].upper()}{headline[1:]}"
    return Answer(question, headline, details, "models", facts=figures[:_MOST_FACTS])


def _direction(facts: Facts, term: Term) -> str:
    is_count = term.name in facts.parameters and facts.parameters[term.name].type == "integer"
    is_amount = term.name == "time_on_task_minutes"
    down, up = (
        ("fewer", "more") if is_count else ("less", "more") if is_amount else ("lower", "higher")
    )
    return f"{up if term.beta.value > 0 else down} {in_words(term.name)}"


def _belief(facts: Facts) -> Answer:
    question, results = "Can that be believed?", facts.models
    if not results or not results.findings:
        advice = "Each model is tested against chance, and on students it has not seen."
        return Answer(question, "No model to judge yet", [advice], "models", "neutral")
    leading = facts.leading_models.values()
    models = sorted(
        (results.models[f.model] for f in results.findings), key=lambda m: m not in leading
    )
    holding = sum(model.checked.grade == "holds" for model in models)
    tone: Tone = "good" if holding == len(models) else "caution"
    verb = "holds" if holding == 1 else "hold"
    tally = f"{holding} of {counted(len(models), 'model')} {verb} up"
    headline = f"{'Partly' if holding else 'Not yet'}: {tally}"
    if holding == len(models):
        headline = "Yes: it beats chance, and predicts unseen students"
    return Answer(
        question,
        headline,
        [*_held_out(leading), "These are associations, not causes."],
        "models",
        tone,
        [(title(model), GRADES[model.checked.grade]) for model in models[:_MOST_FACTS]],
    )


def _held_out(models: Iterable[Model]) -> Iterator[str]:
    for model in models:
        checks = model.checked
        if checks.grade == "holds":
            forced = joined([term.name for term in model.terms if term.forced])
            baseline = share(max(checks.r2_baseline_cross_validated or 0, 0), 0)
            alone = f" ({forced} alone: {baseline})" * bool(forced)
            explained = share(checks.r2_cross_validated, 0)
            yield f"Explains {explained} of held-out variance in `{model.target}`{alone}."
