"""The list of analyses. Training, the checks, export, the dictionary and the report follow it.

This module imports no heavy library: an analysis's own module is imported when it is needed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, get_args

from tutorlens.errors import TutorlensError
from tutorlens.schema.columns import Table
from tutorlens.settings.section import unknown_name

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from tutorlens.analysis.frame import Frame, Source

# The tasks of the `tutorlens_models` DAG, in the order in which `train` runs them.
Task = Literal["label", "fit", "evaluate", "analyse_questionnaires"]
TASKS: tuple[Task, ...] = get_args(Task)


@dataclass(frozen=True)
class Output:
    """What an analysis returns.

    Each table's rows are a DataFrame, or dataclasses or dicts. `result` is a record for the
    terminal and the report, which names no student. `models` become `models/NAME.json`. `files`
    are private, and the next training finds them under `source.previous()`.
    """

    tables: Mapping[Table, pd.DataFrame | pl.DataFrame | Sequence[Any]] = field(
        default_factory=dict
    )
    result: object = None
    models: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Analysis:
    """A module that has `TABLES`, and a function `analyse` from a Frame to an Output.

    `name` is the name of its stored result, and `title` heads its part of the report.
    `declared_in` is the module that has `TABLES`, if that is another.
    """

    name: str
    title: str
    module: str
    declared_in: str | None = None
    task: Task = "evaluate"

    @property
    def tables(self) -> tuple[Table, ...]:
        return tuple(import_module(self.declared_in or self.module).TABLES)

    def run(self, frame: Frame) -> Output:
        output: Output = import_module(self.module).analyse(frame)
        return output


ANALYSES = (
    Analysis(
        name="paradise",
        title="Models",
        module="tutorlens.analysis.paradise",
        declared_in="tutorlens.schema.model_tables",
        task="fit",
    ),
    Analysis(
        name="drivers",
        title="Drivers",
        module="tutorlens.analysis.drivers",
        declared_in="tutorlens.schema.driver_tables",
    ),
    Analysis(
        name="questionnaire",
        title="Questionnaires",
        module="tutorlens.analysis.questionnaire",
        declared_in="tutorlens.schema.questionnaire_tables",
        task="analyse_questionnaires",
    ),
    Analysis(
        name="labels",
        title="Labels predicted from text",
        module="tutorlens.analysis.labels.study",
        declared_in="tutorlens.schema.label_tables",
        task="label",
    ),
)


def trained_tables() -> dict[str, Table]:
    """Every table that training publishes, by name."""
    return {table.name: table for analysis in ANALYSES for table in analysis.tables}


def published_tables(source: Source) -> dict[str, Table]:
    """The built and trained tables that a study has, by name."""
    declared = source.settings.catalogue.built | trained_tables()
    return {name: table for name, table in declared.items() if source.has_table(name)}


def find_table(source: Source, name: str) -> Table:
    """The published table of this name. Raises TutorlensError, which says why there is none."""
    tables = published_tables(source)
    if name in tables:
        return tables[name]
    if name in trained_tables():
        raise TutorlensError(f"`{name}` is written by training: run `tutorlens train` first.")
    raise TutorlensError(f"There is no table `{name}`: {unknown_name(name, tables)}")
