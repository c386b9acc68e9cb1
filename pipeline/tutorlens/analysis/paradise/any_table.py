"""The same regression on any table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from tutorlens.analysis.paradise.checking import Checker
from tutorlens.analysis.paradise.features import (
    Feature,
    category_keys,
    column_named,
    labels,
    numbers,
)
from tutorlens.analysis.paradise.fitting import fit_model
from tutorlens.analysis.paradise.regression import Regression, leave_one_out, performance
from tutorlens.analysis.paradise.sample import MOST_PREDICTORS, Observations, Question, draw_sample
from tutorlens.analysis.paradise.variables import DERIVED, Variables
from tutorlens.clean.numbers import MISSING, parse_numbers
from tutorlens.errors import TutorlensError
from tutorlens.schema.model_tables import Method, Missing
from tutorlens.schema.names import fold
from tutorlens.settings import Settings, parse_settings
from tutorlens.stats.distributions import Codes, Flags, Floats
from tutorlens.stats.linked_groups import linked_groups
from tutorlens.stats.outliers import standard_scores

Name = str | int
Filter = Mapping[Any, object]
_IDENTIFIERS = ("student_id", "dialogue_id", "cluster", "corpus", "condition")
# The word `id` at the end of a name: `ID`, `user_id` and `userId`, but not `valid`.
_ID = re.compile(r"(?i:(?<![^\W_])id)$|(?<=[a-z])I[Dd]$")
_NUMBERING = re.compile(
    r"(case|index|participant|pupil|record|respondent|row|student|subject|user|unnamed:\d+)?"
    r"(no\.?|nr|num|number|#|id)?"
)
# Several wild values inflate the SD and hide each other, which the median's rule sees through.
_FAR_IN_SD, _FAR_IN_ROBUST_SD = 3, 6


def regress(
    table: pd.DataFrame,
    target: Name,
    *,
    force: Sequence[Name] = (),
    candidates: Sequence[Name] | None = None,
    categories: Sequence[Name] = (),
    method: Method = "stepwise",
    p_enter: float = 0.05,
    p_remove: float = 0.10,
    tolerance: float = 0.0001,
    missing: Missing = "auto",
    train: Filter | None = None,
    test: Filter | None = None,
    cluster: Name | None = None,
    strata: Sequence[Name] | None = None,
    compare: Name | None = None,
    loo: bool = False,
    permutations: int = 2000,
    resamples: int = 200,
    seed: int = 2006,
) -> Regression:
    """Select, fit and check a model of `target`, as SPSS's `REGRESSION /METHOD=STEPWISE` would.

    A forced column of text, or one named in `categories`, enters as a set of categories.
    `candidates` default to the other numeric columns, less identifiers. `train` and `test` map a
    column to the values wanted; with `test` alone, the other rows train. Rows with one `cluster`
    are never split, and the chance test holds `strata` fixed. These default to the columns
    `cluster` or `student_id`, and `corpus` and `condition`, if the table has them. `compare` names
    a column whose groups are compared by PARADISE's performance function. `loo` adds leave-one-out
    predictions.

    >>> table = pd.DataFrame({"turns": [10, 20, 30, 40, 50], "score": [3, 4, 6, 8, 9]})
    >>> regress(table, "score").model.equation
    'score = 1.2 + 0.16 * turns'
    """
    if not isinstance(table, pd.DataFrame):
        raise TutorlensError("`table` must be a pandas DataFrame.")
    options = {
        "method": method,
        "p_enter": p_enter,
        "p_remove": p_remove,
        "tolerance": tolerance,
        "missing": missing,
        "permutations": permutations,
        "resamples": resamples,
    }
    settings = parse_settings({"models": options, "seed": seed}, "regress")
    table = table.rename(columns=str)
    if cluster is None:
        cluster = next(iter(_present(table, "cluster", "student_id")), "")
    strata = _present(table, "corpus", "condition") if strata is None else _named(table, strata)
    cluster = "".join(_named(table, cluster))
    compare = "".join(_named(table, compare))
    roles = [cluster, *strata, compare, *(train or ()), *(test or ())]
    forced = _named(table, force)
    coded = _categories(table, forced, _named(table, categories))
    question, values = _question(table, str(target), forced, coded, candidates, roles, settings)
    data = _observations(table, values, coded, cluster, strata)

    in_test = _matching(table, test) if test else np.zeros(len(table), dtype=bool)
    training = np.flatnonzero(_matching(table, train) if train else ~in_test)
    testing = np.flatnonzero(in_test)
    scored = data.complete(testing, question.needed)[0]
    sample = draw_sample(data, question, training, scored, 0)
    label = _label(train) if train else f"all but {_label(test)}" if test else "all"
    checker = Checker(sample, replace(fit_model(sample), train=label), seed)
    model, scatter = checker.checked()
    groups = labels(column_named(table, compare)).iloc[sample.rows] if compare else None
    used, has_lines = np.union1d(sample.rows, scored), table.index.name == "line"
    places = (table.index.to_numpy() if has_lines else np.arange(1, len(table) + 1))[used]
    numeric = [name for name in (model.target, *model.predictors) if name in values]
    far_out = {name: _far_out(values[name][used]) for name in numeric}
    return Regression(
        model=model,
        test=checker.score(testing) if test else None,
        cross_validated=scatter,
        performance=performance(sample, model, groups),
        loo=leave_one_out(sample, model) if loo else None,
        cluster=cluster or None,
        strata=tuple(strata),
        far_out={name: places[at].tolist() for name, at in far_out.items() if len(at)},
        counted_by="line" if has_lines else "row",
    )


def _far_out(values: Floats) -> Codes:
    """Where the outlying values are, the farthest first. A rare 1 among 0s is not one."""
    if np.isin(values[~np.isnan(values)], (0, 1)).all():
        return np.empty(0, dtype=np.intp)
    plain, robust = np.abs(standard_scores(values)), np.abs(standard_scores(values, "median"))
    far = np.flatnonzero((plain > _FAR_IN_SD) | (robust > _FAR_IN_ROBUST_SD))
    return far[np.argsort(-robust[far], kind="stable")]


def _present(table: pd.DataFrame, *names: str) -> list[str]:
    return [column for name in names for column in table.columns if fold(column) == fold(name)]


def _named(table: pd.DataFrame, names: Iterable[Name] | Name | None) -> list[str]:
    """The table's own spelling of each name, once. A bare string or number is one name."""
    given = [] if names is None else map(str, _listed(names))
    return list(dict.fromkeys(str(column_named(table, name).name) for name in given if name))


def _categories(
    table: pd.DataFrame, forced: list[str], declared: list[str]
) -> dict[str, pd.Categorical]:
    """The forced columns that are categories. A column of numbers with a slip in it is none."""
    if others := [name for name in declared if name not in forced]:
        raise TutorlensError(f"`{others[0]}` is a category, so it can only enter if it is forced.")
    found = {}
    for name in forced:
        column = column_named(table, name)
        cells = labels(column).mask(lambda text: text.str.lower().isin(MISSING))
        if name in declared or column.dtype == "category" or _is_text(column, cells):
            spelled_alike = cells.groupby(category_keys(cells).to_numpy()).transform("first")
            found[name] = pd.Categorical(spelled_alike)
    return found


def _is_text(column: pd.Series[Any], cells: pd.Series[str]) -> bool:
    """Whether at least half of the filled cells are words, as in a study."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    filled = pl.Series(cells.dropna().tolist(), dtype=pl.String)
    return 0 < len(filled) <= 2 * parse_numbers(filled, decimal_comma=True).null_count()


def _question(
    table: pd.DataFrame,
    target: str,
    forced: list[str],
    coded: Mapping[str, pd.Categorical],
    candidates: Sequence[Name] | None,
    roles: list[str],
    settings: Settings,
) -> tuple[Question, dict[str, Floats]]:
    target = str(column_named(table, target).name)
    offered = [name for name in _named(table, candidates) if name not in forced]
    if target in (*forced, *offered):
        raise TutorlensError(f"`{target}` is the target, so it cannot be a predictor too.")
    values = {
        name: numbers(table, name) for name in (target, *forced, *offered) if name not in coded
    }
    withheld: dict[str, str] = {}
    if candidates is None:
        taken = {*values, *coded, *_named(table, roles), *_present(table, *_IDENTIFIERS)}
        others = [name for name in table.columns if name not in taken]
        variables = Variables(settings.catalogue, settings.catalogue.parameters)
        found, withheld = _numeric_candidates(table, others, target, variables)
        offered, values = list(found), values | found
    if len(values) - 1 > MOST_PREDICTORS:
        raise TutorlensError(
            f"{len(values) - 1} predictors are more than the limit of {MOST_PREDICTORS}: "
            "name fewer candidates."
        )
    return Question(target, tuple(forced), tuple(offered), settings.models, withheld), values


def _numeric_candidates(
    table: pd.DataFrame, names: list[str], target: str, variables: Variables
) -> tuple[dict[str, Floats], dict[str, str]]:
    found, withheld = {}, {}
    for name in names:
        if variables.overlap(name, target):
            withheld[name] = DERIVED
            continue
        try:
            values = numbers(table, name)
        except TutorlensError:
            withheld[name] = "not all numbers"
            continue
        if _is_identifier(name, values):
            withheld[name] = "an identifier"
        else:
            found[name] = values
    return found, withheld


def _is_identifier(name: str, values: Floats) -> bool:
    """Whether the column numbers its rows. Values alone cannot tell: 1, 2, 3 may be weeks."""
    known = values[~np.isnan(values)]
    if not len(known) or (known % 1).any():
        return False
    if _ID.search(name):
        return True
    return bool(_NUMBERING.fullmatch(fold(name))) and len(np.unique(known)) == len(known)


def _observations(
    table: pd.DataFrame,
    values: dict[str, Floats],
    coded: Mapping[str, pd.Categorical],
    cluster: str,
    strata: list[str],
) -> Observations:
    clusters = students = np.arange(len(table))
    barred = {}
    if cluster:
        unknown = labels(table[cluster]).isna().to_numpy()
        barred[f"{cluster} missing"], clusters = unknown, _codes(table, [cluster])
        students = _codes(table, _present(table, "student_id") or [cluster])
        clusters = linked_groups(students, clusters)
    codes = {name: np.where(one.isna(), np.nan, one.codes) for name, one in coded.items()}
    return Observations(
        values=values | codes,
        features={name: Feature(name) for name in (*values, *coded)},
        clusters=clusters,
        students=students,
        strata=_codes(table, strata),
        barred=barred,
        categories={name: tuple(one.categories) for name, one in coded.items()},
    )


def _codes(table: pd.DataFrame, names: list[str]) -> Codes:
    """Equal for rows that agree in these columns."""
    if not names:
        return np.zeros(len(table), dtype=np.intp)
    keys = pd.DataFrame({name: labels(table[name]).array for name in names})
    return np.asarray(keys.groupby(names, dropna=False, sort=False).ngroup())


def _listed(wanted: object) -> list[object]:
    return (
        list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    )


def _label(wanted: Filter) -> str:
    return ", ".join(f"{name}={'+'.join(map(str, _listed(v)))}" for name, v in wanted.items())


def _matching(table: pd.DataFrame, wanted: Filter) -> Flags:
    matches = np.ones(len(table), dtype=bool)
    for name, values in wanted.items():
        column = column_named(table, str(name))
        cells, found = labels(column), np.zeros(len(table), dtype=bool)
        for value in _listed(values):
            equal = (column.isin([value]) | (cells == str(value).strip())).to_numpy()
            if not equal.any():
                raise TutorlensError(f"No row has `{value}` in `{name}`: check its spelling.")
            found |= equal
        matches &= found
    return matches
