"""The experiments that `study.yaml` declares."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from tutorlens.analysis.paradise.experiments import (
    Experiment,
    RowSet,
    default_candidates,
    default_forced,
    everyone,
    pose,
)
from tutorlens.analysis.paradise.results import Heading
from tutorlens.analysis.paradise.study_rows import StudyData, StudyRows
from tutorlens.analysis.paradise.variables import DERIVED, GROUPS, PRETEST
from tutorlens.errors import TutorlensError
from tutorlens.schema.names import fold
from tutorlens.settings.models import DeclaredExperiment, RowFilter


def declared_heading(name: str, declared: DeclaredExperiment) -> Heading:
    test = _label(declared.test) if declared.test else None
    return Heading(declared.target, declared.unit, _train_label(declared), test, name, "declared")


def declared_experiment(study: StudyData, name: str, declared: DeclaredExperiment) -> Experiment:
    """Raises TutorlensError for a name that the study does not have."""
    data, variables = study.rows(declared.unit), study.variables
    target = resolve(declared.target, variables.names)
    forced = default_forced(data, target)
    if declared.forced is not None:
        forced = tuple(dict.fromkeys(resolve(given, variables.names) for given in declared.forced))
    for column in forced:
        # A gain may be adjusted for the pretest that it starts from.
        if column == target or (column != PRETEST and variables.overlap(column, target)):
            raise TutorlensError(f"`{column}` is {DERIVED}, so it cannot be forced.")
    named = _named(study, data, declared.candidates or ())
    offered = [column for columns in named.values() for column in columns]
    if declared.candidates is None:
        offered = default_candidates(study, data, affect=True)
    question = pose(study, data, target, forced, offered)
    if declared.method:
        settings = question.settings.model_copy(update={"method": declared.method})
        question = replace(question, settings=settings)
    test = _matching(study, data, declared.test) if declared.test else None
    train = _matching(study, data, declared.train) if declared.train else everyone(data)
    if test and not declared.train:
        train = replace(
            train, label=_train_label(declared), rows=np.setdiff1d(train.rows, test.rows)
        )
    data.require_numbers(question, np.union1d(train.rows, test.rows) if test else train.rows)
    return Experiment("declared", data, question, train, test, name=name, named=named)


def resolve(given: str, known: Sequence[str]) -> str:
    """The known name that matches, whatever the case or spacing."""
    for name in (*(name for name in known if name == given), *known):
        if fold(name) == fold(given):
            return name
    close = get_close_matches(given, known, n=1)
    hint = f"did you mean `{close[0]}`?" if close else "correct it in study.yaml."
    raise TutorlensError(f"There is no `{given}` to use here: {hint}")


def _named(study: StudyData, data: StudyRows, given: Sequence[str]) -> dict[str, list[str]]:
    """The columns that each candidate or group stands for."""
    names = [resolve(name, [*GROUPS, *study.variables.names]) for name in given]
    if data.per_dialogue and "generic" in names:
        names.append("dialogues")
    return {name: study.variables.in_groups([name]) if name in GROUPS else [name] for name in names}


def _label(wanted: RowFilter) -> str:
    return ", ".join("+".join(values) for values in wanted.values())


def _train_label(declared: DeclaredExperiment) -> str:
    if declared.train:
        return _label(declared.train)
    return f"all but {_label(declared.test)}" if declared.test else "all"


def _matching(study: StudyData, data: StudyRows, wanted: RowFilter) -> RowSet:
    matches = np.ones(len(data.table), dtype=bool)
    for given, values in wanted.items():
        name = resolve(given, ["corpus", "condition", *study.settings.catalogue.carried])
        column = data.table[name]
        if absent := sorted(set(values) - set(column.unique())):
            raise TutorlensError(f"No row has the {name} `{absent[0]}`: correct it in study.yaml.")
        matches &= column.isin(values).to_numpy()
    return RowSet(_label(wanted), np.flatnonzero(matches), ("declared",))
