"""The part on each condition's effect: pooled, by occasion and subgroup, and who was compared."""

from collections.abc import Iterator, Sequence

from tutorlens.analysis.notes import Note
from tutorlens.analysis.questionnaire.left_out import is_clear
from tutorlens.analysis.questionnaire.results import ConditionResults
from tutorlens.present.blocks import (
    MOST_ROWS,
    Block,
    Folded,
    Grid,
    Name,
    Part,
    Row,
    Text,
    Value,
    estimate,
)
from tutorlens.present.charts import Range
from tutorlens.present.facts import Facts
from tutorlens.present.names import Names
from tutorlens.schema.effect_tables import Comparison
from tutorlens.wording import (
    UNKNOWN,
    coefficient,
    counted,
    number,
    p_value,
    percent,
    share,
    whole,
    written_like,
)

MOST_NOTES = 20
HOLM = "Holm p is adjusted for the number of tests; below .05 counts as clear."
OUTCOME_FAMILIES = ("primary", "outcome", "scale")
_MODERATORS = (
    "A moderator is tested by the difference between its subgroups' effects. That one subgroup's "
    "effect is clear and another's is not shows nothing."
)


def part(facts: Facts) -> Part:
    blocks = list(_blocks(facts.outcomes.conditions, facts.names)) if facts.outcomes else []
    return Part("effects", "Effects", blocks)


def in_families(results: ConditionResults, *families: str) -> list[Comparison]:
    """The comparisons that have an estimate, family by family."""
    known = [row for row in results.comparisons if row.difference is not None]
    return [row for family in families for row in known if row.family == family]


def note_texts(notes: Sequence[Note]) -> list[Text]:
    return [Text(note.text, "warning" if note.kind == "warning" else "note") for note in notes]


def holm(p: float | None) -> Value:
    return Value(p_value(p), strong=is_clear(p))


def comparisons(title: str, found: Sequence[Comparison], names: Names, note: str = "") -> Grid:
    """Differences between conditions. Of too many to show, the clearest come first."""
    if len(found) > MOST_ROWS:
        found = sorted(found, key=lambda row: 2 if row.p is None else row.p)
    rows: list[Row] = []
    for row in found:
        written = written_like(row.difference, row.se)
        within = row.subgroup or (row.occasion and f"occasion {row.occasion}")
        about = within or _adjustment(row.adjusted_for)
        sizes = f"n = {row.n:,} and {row.n_against:,}"
        cells: Row = {
            "Outcome": Name(names.title(row.outcome), about),
            "Conditions": Name(
                f"{row.condition} minus {row.against}",
                counted(row.n_paired, "pair") if row.test.startswith("paired") else sizes,
            ),
            "Reference mean": written(row.against_mean),
            "Effect, 95% interval": estimate(
                row.difference, row.low, row.high, written, is_clear(row.p_holm)
            ),
            "d": number(row.cohen_d),
            "Drawn": Range(row.cohen_d, row.d_low, row.d_high),
            "p": p_value(row.p),
            "Holm p": holm(row.p_holm),
        }
        rows.append(cells)
    if any(row.test.startswith("paired") for row in found):
        note += " Pairs are students who had both conditions, and only they are compared."
    if any(row.test in ("clustered", "mixed") for row in found):
        note += " n counts a student once on each occasion."
    return Grid(
        title, rows, f"d is the effect in standard deviations. {HOLM} {note}".strip(), "comparisons"
    )


def _adjustment(covariates: str | None) -> str:
    return f"adjusted for {covariates}" if covariates else ""


def _blocks(results: ConditionResults, names: Names) -> Iterator[Block]:
    effects = in_families(results, *OUTCOME_FAMILIES)
    yield comparisons("The effect of each condition", effects, names)
    if effects:
        yield from note_texts(results.notes[:MOST_NOTES])
        yield Folded(
            "Standard errors, medians and rank tests",
            [_further(effects, names), _omnibus(results, names)],
        )
    if rows := in_families(results, "occasion"):
        yield Folded(
            "Effects by occasion", [comparisons("The effect on each occasion", rows, names)]
        )
    if rows := in_families(results, "moderator", "subgroup"):
        grid = comparisons("Moderators, then each subgroup's effect", rows, names, _MODERATORS)
        yield Folded("Does the effect differ between students?", [grid])
    if rows := in_families(results, "parameter"):
        rows.sort(key=lambda row: (not is_clear(row.p_holm), -abs(row.cohen_d or 0)))
        grid = comparisons("Dialogue parameters, the largest differences first", rows, names)
        yield Folded("What changed in the dialogues", [grid], anchor="dialogues")
    if results.balance:
        yield Folded("Were the conditions alike at the start?", [_balance(results)])
    if results.attrition:
        yield Folded("Who was lost from each condition?", [_attrition(results, names)])


def _further(effects: Sequence[Comparison], names: Names) -> Grid:
    rows: list[Row] = []
    for row in effects:
        written = written_like(row.difference, row.se)
        cells: Row = {
            "Outcome": Name(names.title(row.outcome), f"{row.condition} minus {row.against}"),
            "Test": Name(row.test.replace("_", " "), _adjustment(row.adjusted_for)),
            "SE": written(row.se),
            "Usual SE": written(row.se_usual),
            "As % of the reference mean": percent(row.percent_of_against),
            "Medians": f"{written(row.median)} and {written(row.against_median)}",
            "Rank test p": p_value(row.p_rank),
        }
        rows.append(cells)
    note = "Tests use SE. The usual SE, which most papers print, is too small with few classes."
    return Grid("More on each effect", rows, note, "comparisons")


def _omnibus(results: ConditionResults, names: Names) -> Grid:
    rows: list[Row] = [
        {
            "Outcome": Name(names.title(row.outcome), _adjustment(row.adjusted_for)),
            "Conditions": whole(row.conditions),
            "n": whole(row.n),
            "η²": coefficient(row.eta_squared),
            "p": p_value(row.p),
            "Holm p": holm(row.p_holm),
        }
        for row in results.omnibus
    ]
    return Grid("Do the conditions differ at all?", rows, source="omnibus_tests")


def _balance(results: ConditionResults) -> Grid:
    rows: list[Row] = [
        {
            "Variable": Name(row.variable, row.level or ""),
            "Condition": Name(row.condition),
            "n": Value(whole(row.n), f"{row.missing:,} missing" * bool(row.missing)),
            "Mean or share": share(row.mean) if row.level else number(row.mean),
            "d": Value(number(row.cohen_d), f"against {row.against}" if row.against else ""),
            "Holm p": holm(row.p_holm),
        }
        for row in results.balance
    ]
    return Grid("Balance", rows, HOLM, "balance")


def _attrition(results: ConditionResults, names: Names) -> Grid:
    rows: list[Row] = [
        {
            "Outcome": Name(
                names.title(row.outcome), f"occasion {row.occasion}" if row.occasion else ""
            ),
            "Condition": Name(row.condition),
            "Assigned": whole(row.assigned),
            "Excluded": whole(row.excluded),
            "Measured": whole(row.measured),
            "Lost": percent(row.lost_percent, 0),
            "Holm p": holm(row.p_holm) if row.against else UNKNOWN,
        }
        for row in results.attrition
    ]
    note = "If one condition loses more students, its effect may only reflect who stayed."
    return Grid("Attrition", rows, note, "attrition")
