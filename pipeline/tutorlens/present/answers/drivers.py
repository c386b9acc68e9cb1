"""The answers on what in the dialogues goes with each outcome, from the `drivers` table alone."""

from collections.abc import Iterator

from tutorlens.analysis.drivers import TargetDrivers
from tutorlens.present.answers.lists import MOST_FACTS
from tutorlens.present.blocks import Answer, Row, estimate
from tutorlens.present.charts import Range
from tutorlens.present.facts import Facts
from tutorlens.present.parts.drivers import anchor, basis
from tutorlens.schema.driver_tables import Driver
from tutorlens.wording import coefficient, counted, in_words, joined, sentence_case

_MOST_IN_HEADLINE = 2


def answers(facts: Facts) -> Iterator[Answer]:
    """One for each leading outcome. A study with no dialogues has none."""
    if facts.drivers and facts.has_dialogues:
        for topic, target in facts.leading_targets.items():
            if found := facts.drivers.of(target):
                yield _answer(facts, f"What predicts {topic}?", found)


def _answer(facts: Facts, question: str, found: TargetDrivers) -> Answer:
    if found.not_tested:
        return Answer(question, "Not tested yet", [found.not_tested], anchor(found), "neutral")
    leaders = [leader for leader, *_ in found.findings]
    details = list(_details(found))
    if not leaders:
        return Answer(
            question, "Nothing dependable in the dialogues", details, anchor(found), "neutral"
        )
    headline = joined([_direction(facts, driver) for driver in leaders], _MOST_IN_HEADLINE)
    figures: list[Row] = [
        {
            "name": in_words(d.parameter),
            "beta": estimate(d.beta, d.low, d.high, coefficient),
            "drawn": Range(d.beta, d.low, d.high),
        }
        for d in leaders[:MOST_FACTS]
    ]
    if len(leaders) > MOST_FACTS:
        details.insert(
            0, f"These are the strongest {MOST_FACTS} of {counted(len(leaders), 'finding')}."
        )
    legend = f"Link with {facts.names.title(found.target)}, in SDs, with 95% interval"
    return Answer(question, sentence_case(headline), details, anchor(found), None, figures, legend)


def _details(found: TargetDrivers) -> Iterator[str]:
    for leader, *twins in found.findings[:_MOST_IN_HEADLINE]:
        if twins:
            others = joined([in_words(twin.parameter) for twin in twins], 2)
            yield sentence_case(f"{in_words(leader.parameter)} cannot be told apart from {others}.")
    yield basis(found)
    if marks := [in_words(driver.parameter) for driver in found.condition_differences]:
        marked = "condition or corpus" if "corpus" in found.held_fixed else "condition"
        yield f"Not tested, as they mostly mark the {marked}: {joined(marks, 2)}."
    if found.findings:
        yield "These are associations, not causes."
    else:
        tested = counted(sum(not driver.not_tested for driver in found.drivers), "parameter")
        yield f"Of {tested} tested, none has a clear link, though a weak one could be missed."


def _direction(facts: Facts, driver: Driver) -> str:
    """The change in a parameter that goes with a higher outcome, such as "fewer timeouts"."""
    parameter, down, up = facts.parameters.get(driver.parameter), "lower", "higher"
    if parameter and parameter.type == "integer":
        down, up = "fewer", "more"
    elif driver.parameter.endswith("_reply_seconds"):
        down, up = "shorter", "longer"
    elif parameter and parameter.form == "total":
        down, up = "less", "more"
    return f"{up if (driver.beta or 0) > 0 else down} {in_words(driver.parameter)}"
