"""Every column that `dialogues` and `students` share, with the formula that gives it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from tutorlens.schema.columns import Column
from tutorlens.schema.instruments import Instrument
from tutorlens.schema.labels import LabelSet

# `support` holds the counts behind the rates, so that readers can pool rows correctly.
Group = Literal[
    "generic", "tutoring", "affect", "declared", "further", "scale", "coverage", "support"
]
# A total adds up over dialogues. The next four divide `numerator` by `denominator`, both totals.
# What is `given` comes from tests, surveys or the dialogue list.
Form = Literal["total", "rate", "percent", "accuracy", "label_ratio", "given"]


@dataclass(frozen=True)
class Parameter(Column):
    group: Group = "support"
    form: Form = "total"
    numerator: str = ""
    denominator: str = ""


def _total(name: str, group: Group, unit: str, description: str) -> Parameter:
    return Parameter(name, "integer", description, unit, minimum=0, group=group)


def _quotient(name: str, group: Group, form: Form, formula: str, description: str) -> Parameter:
    numerator, denominator = formula.split(" / ")
    unit, minimum, maximum = {
        "percent": ("percent", 0, 100),
        "accuracy": ("ratio", None, 1),
    }.get(form, ("ratio", 0, None))
    return Parameter(
        name, "number", description, unit, minimum, maximum,
        group=group, form=form, numerator=numerator, denominator=denominator,
    )  # fmt: skip


def _given(name: str, group: Group, unit: str, description: str) -> Parameter:
    return Parameter(name, "number", description, unit, group=group, form="given")


_FIXED = (
    _total("dialogues", "support", "dialogues", "Dialogues pooled in this row"),
    Parameter(
        "time_on_task_minutes", "number",
        "Gaps between successive timestamps, less idle ones; without timestamps, summed `seconds`",
        "minutes", minimum=0, group="generic",
    ),
    _total("tutor_turns", "generic", "turns", "Tutor turns"),
    _total("student_turns", "generic", "turns", "Student turns; timeouts and essays are not turns"),
    _total("tutor_words", "generic", "words", "Words in tutor turns"),
    _total("student_words", "generic", "words", "Words in student turns: of `text`, else of `asr`"),
    _quotient("tutor_words_per_turn", "generic", "rate",
              "tutor_words / tutor_turns_with_words", "Mean length of a tutor turn"),
    _quotient("student_words_per_turn", "generic", "rate",
              "student_words / student_turns_with_words", "Mean length of a student turn"),
    _quotient("student_to_tutor_words", "generic", "rate",
              "student_words / tutor_words", "Student words for each tutor word"),
    _quotient("student_to_tutor_turns", "generic", "rate",
              "student_turns / tutor_turns", "Student turns for each tutor turn"),
    _quotient("word_error_rate", "generic", "rate", "word_errors / reference_words",
              "Word errors for each transcribed word of spoken student turns; can exceed 1"),
    _quotient("concept_accuracy", "generic", "accuracy", "concept_errors / reference_concepts",
              "One less the concept errors for each concept meant; can be negative"),
    _total("timeouts", "generic", "events", "Times that the tutor heard nothing"),
    _total("rejections", "generic", "turns", "Student turns that the recogniser rejected"),
    _total("essays", "tutoring", "events", "Essays submitted"),
    _given("pretest", "tutoring", "points", "The student's pretest score, as given"),
    _given("posttest", "tutoring", "points", "The student's posttest score, as given"),
    _given("learning_gain", "further", "ratio", "(posttest - pretest) / (max_score - pretest)"),
    _given("task_success", "further", "score", "Task success; for a student, the dialogues' mean"),
    _quotient("uninterpretable_percent", "further", "percent",
              "uninterpretable_turns / student_turns", "Student turns the tutor could not parse"),
    _quotient("transcribed_percent", "coverage", "percent",
              "transcribed_turns / student_turns", "Student turns that have `text`"),
    _total("substitutions", "support", "words", "Words heard as another"),
    _total("deletions", "support", "words", "Words said and not heard"),
    _total("insertions", "support", "words", "Words heard and not said"),
    _total("word_errors", "support", "words", "Substitutions, deletions and insertions"),
    _total("reference_words", "support", "words", "Transcribed words in the turns scored"),
    _total("concept_errors", "support", "concepts", "Wrong, missing and extra concepts"),
    _total("reference_concepts", "support", "concepts", "Concepts meant in the turns scored"),
    _total("tutor_turns_with_words", "support", "turns", "Tutor turns with `text` or `asr`"),
    _total("student_turns_with_words", "support", "turns", "Student turns with `text` or `asr`"),
    _total("transcribed_turns", "support", "turns", "Student turns that have `text`"),
    _total("uninterpretable_turns", "support", "turns", "Student turns the tutor could not parse"),
)  # fmt: skip


def _label_parameters(labels: LabelSet) -> Iterator[Parameter]:
    group, labelled = labels.group, f"{labels.column}_labelled_turns"
    who = f"{labels.speaker.capitalize()} turns"
    for label in labels.labels:
        stem = labels.stem(label)
        yield _total(f"{stem}_turns", group, "turns", f"{who} labelled {label}")
        yield _quotient(
            f"{stem}_percent", group, "percent", f"{stem}_turns / {labelled}",
            f"{who} labelled {label}, of those with a {labels.column} label",
        )  # fmt: skip
        if labels.has_repeats:
            about = f"Pairs of successive {who.lower()} both labelled {label}"
            yield _total(f"{stem}_repeats", group, "pairs", about)
    for top, bottom in labels.ratios:
        formula, about = f"{top}_turns / {bottom}_turns", f"Turns {top} for each turn {bottom}"
        yield _quotient(f"{top}_to_{bottom}", group, "label_ratio", formula, about)
    about = f"{who} that have a {labels.column} label"
    yield _total(labelled, "support", "turns", about)
    formula = f"{labelled} / {labels.speaker}_turns"
    yield _quotient(f"{labels.column}_labelled_percent", "coverage", "percent", formula, about)


def _measure_parameters(measure: Column) -> Iterator[Parameter]:
    name, unit = measure.name, measure.unit
    yield Parameter(
        f"{name}_mean", "number", f"Mean over turns: {measure.description}", unit,
        group="declared", form="rate", numerator=f"{name}_sum", denominator=f"{name}_values",
    )  # fmt: skip
    yield Parameter(f"{name}_sum", "number", f"Sum over turns: {measure.description}", unit)
    yield _total(f"{name}_values", "support", "turns", f"Turns that have a value for {name}")


def _scale_parameters(instrument: Instrument) -> Iterator[Parameter]:
    for scale in instrument.scales:
        span = len(scale.items) if scale.score == "sum" else 1
        ends = (instrument.low, instrument.high)
        low, high = (end * span * scale.multiplier + scale.offset for end in ends)
        yield Parameter(
            scale.column, "number", scale.description, "points", low, high,
            group="scale", form="given",
        )  # fmt: skip


def declare_parameters(
    label_sets: Sequence[LabelSet], measures: Sequence[Column], instruments: Sequence[Instrument]
) -> tuple[Parameter, ...]:
    """All parameters of a study, ordered by group."""
    declared = [
        *_FIXED,
        *(p for labels in label_sets for p in _label_parameters(labels)),
        *(p for measure in measures for p in _measure_parameters(measure)),
        *(p for instrument in instruments for p in _scale_parameters(instrument)),
    ]
    order = get_args(Group)
    return tuple(sorted(declared, key=lambda parameter: order.index(parameter.group)))
