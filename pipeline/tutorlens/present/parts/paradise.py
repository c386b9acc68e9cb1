"""The part on the PARADISE models: each target's model, then the 2006 paper's tables."""

from collections.abc import Iterable, Iterator

from tutorlens.analysis.paradise.model import Model
from tutorlens.analysis.paradise.results import Comparison, Evaluation, Finding, PaperTable, Results
from tutorlens.analysis.paradise.study_rows import OUTLIER
from tutorlens.analysis.paradise.verdict import percent_scores, unused_candidates
from tutorlens.present.advice import NO_DIALOGUES, NOT_TRAINED
from tutorlens.present.blocks import (
    Beside,
    Block,
    Code,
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
from tutorlens.present.parts import fitted
from tutorlens.stats.accuracy import Accuracy
from tutorlens.wording import UNKNOWN, counted, decimal, joined, number, p_value, whole

_MOST_MODELS = 24
_PURPOSE = (
    "A model predicts an outcome from several parameters at once. Its weights may only reflect the "
    "condition, or correct each other: for what goes with an outcome, read Drivers."
)
_LEGEND = (
    "Each row trains a model on one set and tests it on another. Test R² is the squared "
    "correlation, as in the paper. Predictive R² is 1 - SSE/SST on the test set, and is negative "
    "if the model does worse than that set's mean. CV R² is cross-validated on the training set. "
    "p chance is how often the same selection fits as well when nothing has an effect."
)


def parts(facts: Facts) -> list[Part]:
    blocks = list(_blocks(facts, facts.models)) if facts.models else [NOT_TRAINED]
    return [Part("models", "Models", blocks)]


def paper_table(table: PaperTable) -> Grid:
    """One of Tables 2 to 4 of the 2006 paper."""
    name = f"{table.title}: {fitted.title(table.rows[0][1])} (2006, Table {table.number})"
    return _experiments(name, table.rows)


def declared(results: Results) -> Iterator[Block]:
    """What came of the experiments in study.yaml, which the terminal always shows."""
    found = [
        (e, results.models[e.model]) for e in results.evaluations if e.heading.kind == "declared"
    ]
    yield _experiments("Declared experiments", found, named=True)
    yield from (Text(line, "note") for line in unused_candidates(results.evaluations))
    for one in results.unfitted:
        if one.heading.kind == "declared":
            yield Text(f"{one.heading.experiment} has no model. {one.reason}", "note")


def _blocks(facts: Facts, results: Results) -> Iterator[Block]:
    leading = facts.leading_targets.values()
    findings = sorted(results.findings, key=lambda f: results.models[f.model].target not in leading)
    if findings:
        yield Text(_PURPOSE, "note")
    for finding in findings[:_MOST_MODELS]:
        model = results.models[finding.model]
        blocks, badge = list(_finding(facts, finding, results)), fitted.GRADES[model.checked.grade]
        yield Folded(f"The model of {fitted.title(model)}", blocks, badge)
    yield from declared(results)
    yield from _transfer(results)
    if results.unfitted:
        yield _unfitted(results) if facts.has_dialogues else NO_DIALOGUES
    if max(len(findings), len(results.paper_tables())) > _MOST_MODELS:
        yield Text("There are more models than fit here: see `warehouse/evaluations`.", "note")
    yield from (Text(note, "note") for note in results.notes[:_MOST_MODELS])


def _transfer(results: Results) -> Iterator[Block]:
    if tables := results.paper_tables()[:_MOST_MODELS]:
        blocks: list[Block] = [Text(_LEGEND, "note"), *map(paper_table, tables)]
        yield Folded("Do the models carry over to other students?", blocks)
    others = [
        (evaluation, results.models[evaluation.model])
        for evaluation in results.evaluations
        if not evaluation.heading.paper_table
        and evaluation.heading.kind not in {"everyone", "declared"}
    ]
    if others:
        yield Folded(
            "Further experiments", [_experiments("Beyond the paper's tables", others, named=True)]
        )


def _experiments(name: str, found: Iterable[tuple[Evaluation, Model]], named: bool = False) -> Grid:
    rows: list[Row] = []
    for evaluation, model in found:
        heading, score = evaluation.heading, evaluation.score
        accuracy = score.accuracy if score else Accuracy()
        design = f"{fitted.title(model)}, {heading.experiment.replace('_', ' ')}, " * named
        row: Row = {
            "Training data": Name(heading.train, f"{design}n = {model.n:,}"),
            "R²": decimal(model.r2),
            "Predictors": Text(", ".join(model.predictors) or "none"),
            "Testing data": Name(heading.test or UNKNOWN, f"n = {score.n:,}" if score else ""),
            "Test R²": Value(decimal(accuracy.r2_corr), "r < 0" if (accuracy.r or 0) < 0 else ""),
            "Predictive R²": decimal(accuracy.r2_pred),
            "CV R²": decimal(model.checked.r2_cross_validated),
            "p chance": Value(p_value(model.p_chance), strong=model.beats_chance),
        }
        rows.append(row)
    return Grid(name, rows, source="evaluations")


def _unfitted(results: Results) -> Block:
    rows: list[Row] = [
        {
            "Target": f"{one.heading.target} by {one.heading.unit}",
            "Training data": Name(one.heading.train, one.heading.experiment.replace("_", " ")),
            "Testing data": Name(one.heading.test or UNKNOWN),
            "Why not": Text(one.reason),
        }
        for one in sorted(
            results.unfitted, key=lambda u: u.heading.kind not in {"everyone", "declared"}
        )
    ]
    grid = Grid("What stood in the way", rows, source="unfitted")
    name = f"{counted(len(rows), 'experiment')} could not be fitted"
    return Folded(name, [grid], open=not results.findings)


def _finding(facts: Facts, finding: Finding, results: Results) -> Iterator[Block]:
    model = results.models[finding.model]
    size = counted(model.students, "student")
    if model.n != model.students:
        size = f"{counted(model.n, 'dialogue' if model.unit == 'dialogue' else 'row')} of {size}"
    fit = f"Fitted on {size}, with R² {decimal(model.r2, 2)}."
    yield Text(" ".join([model.checked.verdict, fit, *percent_scores(model)]))
    if model.terms:
        yield Code(f"{model.performance_function}\n{model.equation}")
        yield fitted.weights(model, {name: p.description for name, p in facts.parameters.items()})
    scatter, chance = results.cross_validated.get(finding.model), model.checked.chance
    charts = [fitted.scatter_chart(model, scatter)] if scatter and model.terms else []
    yield Beside([*charts, fitted.chance_chart(model, chance)] if chance else charts)
    estimator = results.models[finding.estimated_by or finding.model]
    if estimator.beats_chance:
        yield from (_versions(estimator, c) for c in finding.comparisons if len(c.versions) > 1)
    yield from (Text(line, "note") for line in _remarks(finding, results))


def _versions(model: Model, comparison: Comparison) -> Grid:
    rows: list[Row] = [
        {
            comparison.grouping.capitalize(): version.name,
            "Estimate, 95% interval": estimate(mean.value, mean.low, mean.high, strong=True),
            "Drawn": Range(mean.value, mean.low, mean.high, span=()),
            "Observed": number(version.observed),
            "n": whole(version.n),
            "Outside training range": whole(version.n_outside_range),
        }
        for version in comparison.versions
        if (mean := version.estimate)
    ]
    unit = ", in percent" * (model.target in model.in_percent)
    note = (
        f"What the {model.rules.method} model, which cross-validates best, expects from the "
        "dialogues, with forced predictors held at their mean. "
        "`warehouse/version_differences` compares each pair."
    )
    name = f"Estimated {model.target} by {comparison.grouping}{unit}"
    return Grid(name, rows, note, "version_estimates")


def _remarks(finding: Finding, results: Results) -> Iterator[str]:
    model = results.models[finding.model]
    yield from fitted.remarks(model)
    if finding.outliers_kept:
        other = results.models[finding.outliers_kept]
        yield (
            f"With the {counted(model.accounts.left_out[OUTLIER], 'outlying row')} kept, selection "
            f"gives {joined(other.predictors) or 'no predictor'} (R² {decimal(other.r2, 2)}, "
            f"p chance {p_value(other.p_chance)})."
        )
    if finding.unmeasured:
        estimator = results.models[finding.estimated_by or finding.model]
        doubt = "" if estimator.beats_chance else ", which does not beat chance"
        yield (
            f"Estimated for {finding.estimated:,} of {finding.unmeasured:,} without it, by the "
            f"{estimator.rules.method} model{doubt}."
        )
    yield f"Saved as `models/{model.name}.json`."
