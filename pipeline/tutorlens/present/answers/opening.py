"""The study's own questions, in order, for the report and the terminal."""

from collections.abc import Iterator

from tutorlens.analysis.satisfaction import asked_scale
from tutorlens.present.advice import NOT_TRAINED
from tutorlens.present.answers import dialogues, drivers, effects, outcomes
from tutorlens.present.blocks import Answer, Text
from tutorlens.present.facts import Facts
from tutorlens.wording import joined


def opening(facts: Facts) -> list[Answer]:
    """A trial opens with its effects, and any other study with learning and satisfaction."""
    if not facts.outcomes:
        question = "What does the study show?"
        return [Answer(question, "Not analysed yet", [NOT_TRAINED.text], "missing", "neutral")]
    results = facts.outcomes.conditions
    trial = list(effects.on_outcomes(facts, results)) if facts.has_conditions else []
    talk = [*drivers.answers(facts), *dialogues.answers(facts, results)]
    overall = [*outcomes.learning(facts, results), *outcomes.satisfaction(facts, results)]
    return [*trial, *talk, *overall] if trial else [*overall, *talk]


def scale_warning(facts: Facts) -> Iterator[Text]:
    wanted = facts.settings.report.scale
    if wanted and facts.scales and asked_scale(facts.settings) not in facts.scales:
        yield Text(
            f"`study.yaml` asks for the scale `{wanted}`, but there are scores only for "
            f"{joined([f'`{name}`' for name in facts.scales], 12)}. The opening uses the first.",
            "warning",
        )
