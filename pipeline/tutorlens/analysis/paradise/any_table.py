"""The same regression on any table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tutorlens.analysis.paradise.checking import Checker
from tutorlens.analysis.paradise.features import Feature, column_named, numbers
from tutorlens.analysis.paradise.fitting import fit_model
from tutorlens.analysis.paradise.regression import Regression, leave_one_out, performance
from tutorlens.analysis.paradise.sample import Observations, Question, draw_sample
from tutorlens.analysis.paradise.variables import DERIVED, Variables
from tutorlens.errors import TutorlensError
from tutorlens.schema.model_tables import Method, Missing
from tutorlens.schema.names import fold
from tutorlens.settings import Settings, parse_settings
from tutorlens.stats.linked_groups import linked_groups
from tutorlens.stats.stepwise import Flags, Floats, Integers

Filter = Mapping[str, object]
MOST_PREDICTORS = 200
_IDENTIFIERS = ("student_id", "dialogue_id", "cluster", "corpus", "condition")


def regress(
    table: pd.DataFrame,
    target: str,
    *,
    force: Sequence[str] = (),
    candidates: Sequence[str] | None = None,
    method: Method = "stepwise",
    p_enter: float = 0.05,
    p_remove: float = 0.10,
    tolerance: float = 0.0001,
    missing: Missing = "auto",
    train: Filter | None = None,
    test: Filter | None = None,
    cluster: str | None = None,
    strata: Sequence[str] | None = None,
    compare: str | None = None,
    loo: bool = False,
    permutations: int = 2000,
    resamples: int = 200,
    seed: int = 2006,
) -> Regression:
    """Select, fit and check a model of `target`, as SPSS's `REGRESSION /METHOD=STEPWISE` would.

    `candidates` default to the other numeric columns. `train` and `test` map a column to the values
    wanted; with `test` alone, the other rows train. Rows with one `cluster` are never split, and
    the chance test holds `strata` fixed. These default to the columns `cluster` or `student_id`,
    and `corpus` and `condition`, if the table has them. `compare` names a column whose groups are
    compared by PARADISE's performance function. `loo` adds leave-one-out predictions.
    """
    options = {
        "method": method, "p_enter": p_enter, "p_remove": p_remove, "tolerance": tolerance,
        "missing": missing, "permutations": permutations, "resamples": resamples,
    }  # fmt: skip
    settings = parse_settings({"models": options, "seed": seed}, "regress")
    table = table.rename(columns=str)
    if cluster is None:
        cluster = next(iter(_present(table, "cluster", "student_id")), "")
    strata = _present(table, "corpus", "condition") if strata is None else _named(table, strata)
    cluster = "".join(_named(table, cluster))
    roles = [cluster, *strata, compare or "", *(train or ()), *(test or ())]
    question, values = _question(table, target, force, candidates, roles, settings)
    data = _observations(table, values, cluster, strata)

    in_test = _matching(table, test) if test else np.zeros(len(table), dtype=bool)
    training = np.flatnonzero(_matching(table, train) if train else ~in_test)
    testing = np.flatnonzero(in_test)
    sample = draw_sample(data, question, training, data.complete(testing, question.needed)[0], 0)
    label = _label(train) if train else f"all but {_label(test)}" if test else "all"
    checker = Checker(sample, replace(fit_model(sample), train=label), seed)
    model, scatter = checker.checked()
    groups = _labels(column_named(table, compare)).iloc[sample.rows] if compare else None
    return Regression(
        model=model,
        test=checker.score(testing) if test else None,
        cross_validated=scatter,
        performance=performance(sample, model, groups),
        loo=leave_one_out(sample, model) if loo else None,
        cluster=cluster or None,
        strata=tuple(strata),
    )


def _present(table: pd.DataFrame, *names: str) -> list[str]:
    return [column for name in names for column in table.columns if fold(column) == fold(name)]


def _named(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """The table's own spelling of each name, once. A bare string is one name."""
    given = [names] if isinstance(names, str) else names
    return list(dict.fromkeys(str(column_named(table, name).name) for name in given if name))


def _question(
    table: pd.DataFrame,
    target: str,
    force: Sequence[str],
    candidates: Sequence[str] | None,
    roles: list[str],
    settings: Settings,
) -> tuple[Question, dict[str, Floats]]:
    target, forced = str(column_named(table, target).name), _named(table, force)
    offered = [name for name in _named(table, candidates or ()) if name not in forced]
    if target in (*forced, *offered):
        raise TutorlensError(f"`{target}` is the target, so it cannot be a predictor too.")
    values = {name: numbers(table, name) for name in (target, *forced, *offered)}
    withheld: dict[str, str] = {}
    if candidates is None:
        taken = {*values, *_named(table, roles), *_present(table, *_IDENTIFIERS)}
        others = [name for name in table.columns if name not in taken]
        found, withheld = _numeric_candidates(table, others, target, Variables(settings.catalogue))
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
            found[name] = numbers(table, name)
        except TutorlensError:
            withheld[name] = "not all numbers"
    return found, withheld


def _observations(
    table: pd.DataFrame, values: dict[str, Floats], cluster: str, strata: list[str]
) -> Observations:
    clusters = students = np.arange(len(table))
    barred = {}
    if cluster:
        unknown = _labels(table[cluster]).isna().to_numpy()
        barred[f"{cluster} missing"], clusters = unknown, _codes(table, [cluster])
        students = _codes(table, _present(table, "student_id") or [cluster])
        clusters = linked_groups(students, clusters)
    features = {name: Feature(name) for name in values}
    return Observations(values, features, clusters, students, _codes(table, strata), barred)


def _labels(column: "pd.Series[str]") -> "pd.Series[str]":
    return column.astype("str").str.strip().replace("", None)


def _codes(table: pd.DataFrame, names: list[str]) -> Integers:
    """Equal for rows that agree in these columns."""
    if not names:
        return np.zeros(len(table), dtype=np.intp)
    keys = [_labels(table[name]).reset_index(drop=True) for name in names]
    return keys[0].groupby(keys, dropna=False, sort=False).ngroup().to_numpy().astype(np.intp)


def _listed(wanted: object) -> list[object]:
    return (
        list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    )


def _label(wanted: Filter) -> str:
    return ", ".join(f"{name}={'+'.join(map(str, _listed(v)))}" for name, v in wanted.items())


def _matching(table: pd.DataFrame, wanted: Filter) -> Flags:
    matches = np.ones(len(table), dtype=bool)
    for name, values in wanted.items():
        column = column_named(table, name)
        labels, found = _labels(column), np.zeros(len(table), dtype=bool)
        for value in _listed(values):
            equal = (column.isin([value]) | (labels == str(value).strip())).to_numpy()
            if not equal.any():
                raise TutorlensError(f"No row has `{value}` in `{name}`: check its spelling.")
            found |= equal
        matches &= found
    return matches
