"""The tables that training publishes about its PARADISE models."""

from dataclasses import replace
from typing import Literal, get_args

from tutorlens.schema.columns import Column, Table, lower_end, upper_end
from tutorlens.schema.inputs import STUDENT_ID
from tutorlens.schema.tables import CORPUS

Method = Literal["stepwise", "enter", "refit", "shrunk"]
Missing = Literal["auto", "listwise"]
Unit = Literal["student", "dialogue"]
Grouping = Literal["corpus", "condition"]
Kind = Literal[
    "everyone",
    "other_method",
    "across_corpora",
    "halves",
    "leave_one_out",
    "with_affect",
    "without_affect",
    "fewer_predictors",
    "outliers_kept",
    "declared",
]
Grade = Literal["holds", "fragile", "chance", "empty", "leak", "untested"]


def _text(name: str, description: str, labels: object = None) -> Column:
    return Column(name, "text", description, required=True, labels=get_args(labels))


def _share(name: str, description: str, required: bool = False) -> Column:
    return Column(name, "number", description, "ratio", minimum=0, maximum=1, required=required)


def _at_most_one(name: str, description: str) -> Column:
    return Column(name, "number", description, "ratio", maximum=1)


def _count(name: str, unit: str, description: str, required: bool = True) -> Column:
    return Column(name, "integer", description, unit, minimum=0, required=required)


def _with_interval(column: Column) -> tuple[Column, ...]:
    ends = (
        replace(
            column,
            name=f"{column.name}_{suffix}",
            description=end(column.name),
            required=False,
        )
        for suffix, end in (("low", lower_end), ("high", upper_end))
    )
    return (column, *ends)


_IN_PERCENT = "Where `max_score` varies, tests are in percent."
_TARGET = _text("target", "The column or survey item that is predicted")
_UNIT = _text("unit", "What one row of data is", Unit)
_MODEL = _text("model", "The model's file under `models/`, less `.json`")
_METHOD = _text("method", "How the model was fitted", Method)
_TRAIN = _text("train", "The training set")
_TEST = Column("test", "text", "The test set; null if the model is only cross-validated")
_KIND = _text("kind", "The experiment's design", Kind)
_EXPERIMENT = _text("experiment", "The name in `study.yaml`, else the kind")
_BEATS_CHANCE = Column("beats_chance", "boolean", "Whether the model's `p_chance` is below .05")
_GROUPING = _text("grouping", "What tells versions apart", Grouping)
_VERSION = _text("version", "The corpus or condition")
_PAPER_TABLE = Column(
    "paper_table", "integer", "The 2006 paper's table with this design", minimum=2, maximum=4
)
_HEADING = (_TARGET, _UNIT, _TRAIN, _TEST, _EXPERIMENT, _KIND)
_OF_VERSION = (_TARGET, _UNIT, _MODEL, _METHOD, _GROUPING, _VERSION)

EVALUATIONS = Table(
    "evaluations",
    "One row for each model and test set. " + _IN_PERCENT,
    (
        *_HEADING,
        _MODEL,
        _METHOD,
        _PAPER_TABLE,
        _count("n_train", "rows", "Training rows"),
        _count("n_test", "rows", "Test rows scored", required=False),
        _count("n_left_out", "rows", "Rows of the training set not used; the model file says why"),
        _text("predictors", "The predictors, by falling size of beta"),
        _share("r2_train", "R² on the training rows, which selection inflates", required=True),
        *_with_interval(
            _share(
                "r2_test", "Squared correlation of observed and predicted; null below 10 students"
            )
        ),
        replace(_at_most_one("r_test", "That correlation with its sign"), minimum=-1),
        *_with_interval(_at_most_one("r2_test_predictive", "1 - SSE/SST on the test rows")),
        Column("rmse_test", "number", "Root mean squared error on the test rows", "points", 0),
        _at_most_one("r2_test_baseline", "`r2_test_predictive` of the forced predictors alone"),
        Column("test_folded", "boolean", "Whether shared clusters were scored fold by fold"),
        _at_most_one("r2_cross_validated", "1 - SSE/SST, with selection redone in each fold"),
        _share("r2_baseline", "Training R² of the forced predictors alone", required=True),
        _at_most_one("r2_baseline_cross_validated", "The same, cross-validated"),
        _at_most_one("r2_design_cross_validated", "The same with versions and covariates added"),
        _share("r2_chance", "Mean training R² when no candidate has an effect"),
        _share("p_chance", "How often the same selection does as well when none has an effect"),
        _text("grade", "The model's verdict in a word", Grade),
        _text("verdict", "Whether to believe the model and its test"),
    ),
    key=("experiment", "model", "test"),
)
COEFFICIENTS = Table(
    "coefficients",
    "One row for each predictor of each model. Intervals and p take the selection as given. "
    + _IN_PERCENT,
    (
        _TARGET,
        _UNIT,
        _TRAIN,
        _MODEL,
        _text("predictor", "The parameter"),
        _text("formula", "How it enters, from the table's columns"),
        Column("forced", "boolean", "Whether it was entered before selection", required=True),
        *_with_interval(
            Column("b", "number", "Points of the target for each unit of `formula`", required=True)
        ),
        *_with_interval(Column("beta", "number", "The standardised weight", "SD", required=True)),
        _share("p", "Two-sided p of the weight; null in a shrunk model"),
        _share("stability", "The share of resamples in which it is selected"),
    ),
    key=("model", "predictor"),
)
PREDICTIONS = Table(
    "predictions",
    "Each student's estimated targets, from the models trained on everyone. " + _IN_PERCENT,
    (
        _TARGET,
        _UNIT,
        CORPUS,
        STUDENT_ID,
        Column("dialogue_id", "text", "The dialogue, where that is the unit"),
        _MODEL,
        _METHOD,
        Column("observed", "number", "The target as measured, if it was", "points"),
        *_with_interval(Column("estimate", "number", "The target as predicted", "points")),
        _BEATS_CHANCE,
        Column("outside_range", "boolean", "Whether a predictor lies outside its training range"),
        Column("not_estimated", "text", "Why there is no estimate"),
        Column("left_out", "text", "Why the row did not train the model; null if it did"),
    ),
    key=("target", "unit", "corpus", "student_id", "dialogue_id"),
)
VERSION_ESTIMATES = Table(
    "version_estimates",
    "Each system version's mean estimated target, with forced predictors held at their mean. "
    + _IN_PERCENT,
    (
        *_OF_VERSION,
        _count("n", "rows", "Rows with an estimate"),
        _count("n_outside_range", "rows", "Of those, rows outside the training range"),
        _count("n_not_estimated", "rows", "Rows that are excluded or lack a predictor"),
        *_with_interval(Column("estimate", "number", "The mean estimate", "points")),
        Column("performance", "number", "The mean of PARADISE's performance function", "SD"),
        Column("observed", "number", "The mean of the target where it was measured", "points"),
        _BEATS_CHANCE,
    ),
    key=("model", "grouping", "version"),
)
VERSION_DIFFERENCES = Table(
    "version_differences",
    "Differences between system versions' mean estimates. " + _IN_PERCENT,
    (
        *_OF_VERSION,
        _text("other", "The version that it is compared with"),
        *_with_interval(Column("difference", "number", "`version` less `other`", "points")),
        _BEATS_CHANCE,
    ),
    key=("model", "grouping", "version", "other"),
)
UNFITTED = Table(
    "unfitted",
    "Experiments that could not be fitted.",
    (
        *_HEADING,
        _text("reason", "What stood in the way"),
    ),
)
TABLES = (EVALUATIONS, COEFFICIENTS, PREDICTIONS, VERSION_ESTIMATES, VERSION_DIFFERENCES, UNFITTED)
