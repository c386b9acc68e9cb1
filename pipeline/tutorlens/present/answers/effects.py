"""The answers on what each condition did to the primary outcomes."""

from collections.abc import Iterator, Sequence

from tutorlens.analysis.effects.corpora import Confounded
from tutorlens.analysis.effects.study import OutcomeSummary
from tutorlens.analysis.questionnaire.left_out import is_clear
from tutorlens.analysis.questionnaire.results import ConditionResults
from tutorlens.present.answers.lists import MOST_FACTS, highest_and_lowest
from tutorlens.present.blocks import Answer, Row, estimate
from tutorlens.present.charts import Range
from tutorlens.present.facts import Facts
from tutorlens.present.parts.effects import OUTCOME_FAMILIES, in_families
from tutorlens.schema.effect_tables import Comparison
from tutorlens.schema.names import fold
from tutorlens.wording import joined, percent, significant, written_like

_MOST_PRIMARY = 3


def on_outcomes(facts: Facts, results: ConditionResults) -> Iterator[Answer]:
    """One for each primary outcome, or else for the first test or the leading scale."""
    compared = [outcome for outcome in results.outcomes if pooled(results, outcome.name)]
    leading = [o for name in facts.leading_targets.values() for o in compared if o.name == name]
    primary = [o for o in compared if o.family == "primary"] or [*leading, *compared][:1]
    for outcome in primary[:_MOST_PRIMARY]:
        yield _effect(facts, results, outcome, has_more=len(primary) > _MOST_PRIMARY)


def pooled(results: ConditionResults, outcome: str) -> list[Comparison]:
    """An outcome's effects over all occasions. Of two adjustments, the first is the headline."""
    rows = [row for row in in_families(results, *OUTCOME_FAMILIES) if row.outcome == outcome]
    first: dict[tuple[str, str], Comparison] = {}
    for row in rows:
        first.setdefault((row.condition, row.against), row)
    return list(first.values())


def confounding(results: ConditionResults, rows: Sequence[Comparison]) -> Iterator[str]:
    """A caution if any of these comparisons is also one of corpora."""
    known = set(results.confounded)
    found = (row for row in rows if Confounded(row.outcome, row.condition, row.against) in known)
    if pairs := list({f"{row.condition} vs {row.against}": None for row in found}):
        yield f"Caution: {joined(pairs, 3)} cannot be told from a difference between corpora."


def unit_of(outcome: OutcomeSummary) -> str:
    return "percentage points" if outcome.in_percent else "points" * (outcome.kind != "parameter")


def out_of(facts: Facts, outcome: OutcomeSummary) -> str:
    """The range of an outcome's scores, to follow one of them, if it is known."""
    if outcome.kind == "scale":
        scale = facts.parameters[outcome.name]
        return f" on a scale of {significant(scale.minimum)} to {significant(scale.maximum)}"
    is_known = outcome.max_score and not outcome.in_percent
    return f" out of {significant(outcome.max_score)}" if is_known else ""


def _effect(
    facts: Facts, results: ConditionResults, outcome: OutcomeSummary, has_more: bool
) -> Answer:
    rows = sorted(pooled(results, outcome.name), key=lambda row: -(row.difference or 0))
    reference = fold(facts.settings.questionnaire.reference or "control")
    leading = [row for row in rows if fold(row.against) == reference] or rows
    others = [row for row in rows if row not in leading]
    rows = leading + others * (len(rows) <= MOST_FACTS)
    figures: list[Row] = [
        {
            "name": f"{row.condition} vs {row.against}",
            "effect": estimate(
                row.difference,
                row.low,
                row.high,
                written_like(row.difference, row.se, 1),
                is_clear(row.p_holm),
            ),
            "drawn": Range(row.difference, row.low, row.high),
        }
        for row in rows
    ]
    span = out_of(facts, outcome)
    details = [
        *confounding(results, rows),
        *_mean(leading, "%" if outcome.in_percent else span),
        *_basis(facts, rows, outcome),
        *_doubts(results, outcome.name),
    ]
    further = [row for row in in_families(results, "outcome", "scale") if is_clear(row.p_holm)]
    if titles := {facts.names.title(r.outcome): None for r in further if r.outcome != outcome.name}:
        details.append(f"Conditions clearly differ on {joined(list(titles), 3)}: see Effects.")
    if has_more or (others[-1:] and others[-1] not in rows):
        details.append("There are more comparisons under Effects.")
    return Answer(
        question=f"Do the conditions differ on {facts.names.title(outcome.name)}?",
        headline=_headline(results, leading, others, unit_of(outcome), span),
        details=details,
        anchor="effects",
        facts=highest_and_lowest(figures),
        legend="Difference, with its 95% interval",
        is_wide=True,
    )


def _headline(
    results: ConditionResults,
    leading: list[Comparison],
    others: list[Comparison],
    unit: str,
    span: str,
) -> str:
    """It speaks of the comparisons with the reference, unless only others are clear."""

    def size(row: Comparison, unit: str) -> str:
        amount = written_like(row.difference, row.se, 1)(abs(row.difference or 0))
        side = "above" if (row.difference or 0) > 0 else "below"
        return " ".join(filter(None, [row.condition, "scored", amount, unit, side, row.against]))

    rows = leading + others
    clear = [row for row in leading if is_clear(row.p_holm)]
    verdict = "Yes:" if clear else f"None clearly differs from {rows[0].against}, but"
    clear = clear or [row for row in others if is_clear(row.p_holm)]
    if clear:
        ends = [size(clear[0], unit), *(size(row, "") for row in clear[1:][-1:])]
        more = f"; {len(clear):,} differences are clear" * (len(clear) > 2)
        if any(confounding(results, [clear[0], clear[-1]])):
            verdict, more = verdict.removesuffix("Yes:"), ", but the corpus may explain that"
        return f"{verdict} {', and '.join(ends)}{f',{span}' if span else ''}{more}".lstrip()
    if all(row.p is None for row in rows):
        return "Too few students or classes to tell"
    between = f"{rows[0].condition} and {rows[0].against}" if len(rows) == 1 else "the conditions"
    return f"No clear difference between {between}"


def _mean(rows: Sequence[Comparison], unit: str) -> Iterator[str]:
    first = rows[0]
    if len({row.against for row in rows}) == 1:
        mean = written_like(first.difference, first.se, 1)(first.against_mean)
        yield f"The mean in {first.against} is {mean}{unit}."


def _basis(facts: Facts, rows: Sequence[Comparison], outcome: OutcomeSummary) -> Iterator[str]:
    fullest = max((row.adjusted_for or "" for row in rows), key=len)
    held = [
        *filter(None, fullest.split(", ")),
        *["occasion"] * outcome.by_occasion,
    ]
    yield f"Adjusted for {joined(held, 8)}." if held else "Not adjusted for any baseline."
    if less := [f"{r.condition} vs {r.against}" for r in rows if (r.adjusted_for or "") != fullest]:
        yield f"Caution: not all of that could be held fixed in {joined(less, 3)}."
    classes = facts.students["cluster"].filter(facts.students["has_cluster"])
    if classes.n_unique() > 1 and any(row.test.endswith(("clustered", "mixed")) for row in rows):
        count = classes.n_unique()
        yield f"The intervals allow for students sharing a class, of which the study has {count:,}."
    if any(is_clear(row.p) and not is_clear(row.p_holm) for row in rows):
        yield "An interval that misses 0 is not clear here unless bold, as several tests were made."
    if any(row.low is not None and not is_clear(row.p_holm) for row in rows):
        yield "An unclear difference may still be real: its interval has the sizes still possible."
    yield "A difference shows a cause only if conditions were assigned at random."


def _doubts(results: ConditionResults, outcome: str) -> Iterator[str]:
    if unequal := [
        row for row in results.attrition if row.outcome == outcome and is_clear(row.p_holm)
    ]:
        lost = f"{percent(unequal[0].lost_percent, 0)} of {unequal[0].condition}"
        yield f"Caution: the conditions lost different shares of students ({lost})."
    if uneven := {row.variable: None for row in results.balance if is_clear(row.p_holm)}:
        yield f"Caution: the conditions differed at the start in {joined(list(uneven))}."
    moderators = in_families(results, "moderator")
    if varies := [
        row.subgroup or "" for row in moderators if row.outcome == outcome and is_clear(row.p_holm)
    ]:
        yield f"The effect varies with {joined(list(dict.fromkeys(varies)), 2)}."
