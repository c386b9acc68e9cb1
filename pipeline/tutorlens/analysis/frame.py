"""The rows that every analysis works on: who counts, their clusters, and the scale of scores."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
import polars as pl

from tutorlens.analysis.estimated import with_estimates
from tutorlens.analysis.exclusions import find_exclusions
from tutorlens.clean.numbers import is_missing, parse_numbers
from tutorlens.schema.names import fold
from tutorlens.schema.outcomes import POSTTEST, PRETEST
from tutorlens.schema.parameters import Parameter
from tutorlens.schema.tables import (
    ANSWERS,
    DIALOGUE_KEY,
    OCCASION_KEY,
    SEVERAL_CONDITIONS,
    STUDENT_KEY,
)
from tutorlens.settings import Settings
from tutorlens.stats.distributions import Codes, Flags, Floats
from tutorlens.stats.linked_groups import linked_groups

NO_CONDITION = "(no condition)"
# These stand where a condition would, and are compared with nothing.
NOT_ASSIGNED = (NO_CONDITION, SEVERAL_CONDITIONS)
TESTS = (PRETEST, POSTTEST)
# Squares of larger numbers overflow.
LARGEST = 1e100

_DEFAULT_REFERENCE = "control"
# The share of the classes that must stay apart when students who moved join theirs together.
_LEAST_APART = 0.75


class Source(Protocol):
    """A study's built tables, and what the earlier tasks of this training have written."""

    @property
    def settings(self) -> Settings: ...

    def table(
        self, name: str, columns: Sequence[str] | None = None, *, categories: Sequence[str] = ()
    ) -> pd.DataFrame: ...

    def has_table(self, name: str) -> bool: ...

    def scan(self, name: str) -> pl.LazyFrame: ...

    def result(self, name: str) -> Any | None: ...

    @property
    def provenance(self) -> dict[str, Any]: ...

    def kept(self, name: str) -> pl.DataFrame: ...

    def file(self, name: str) -> bytes | None: ...

    def previous(self) -> Source: ...


class Rows:
    """All the rows of `students`, `occasions` or `dialogues`, in the order of their keys.

    Every array has an entry for each row of `table`. An analysis uses the rows that are `counted`.
    """

    def __init__(self, frame: Frame, table: pd.DataFrame, owners: Codes) -> None:
        self.frame, self.table = frame, table
        # Each row's place in `frame.students`.
        self.owners = owners
        self.excluded: Flags = table["exclude"].notna().to_numpy()
        self.outlier: Flags = frame.outliers[owners] & ~self.excluded
        drop_outliers = frame.settings.exclusions.outliers == "exclude"
        self.counted: Flags = ~self.excluded & ~(self.outlier & drop_outliers)

    @cached_property
    def students(self) -> Codes:
        """A number for each person, who has rows in every corpus that they were in."""
        return pd.factorize(self.table["student_id"])[0]

    @cached_property
    def clusters(self) -> Codes:
        """A number for each independent group: a class, or else a student.

        A student who changed class joins the two classes into one group. Where so many did that
        few groups would be left, each student counts in their first class instead.
        """
        classes = pd.factorize(self.table["cluster"])[0]
        linked = linked_groups(self.students, classes)
        if linked is classes:
            return classes
        order = np.argsort(~self.table["has_cluster"].to_numpy(bool), kind="stable")
        first = classes[order[np.unique(self.students[order], return_index=True)[1]]]
        enough = len(np.unique(linked)) >= _LEAST_APART * len(np.unique(first))
        return linked if enough else first[self.students]

    @cached_property
    def conditions(self) -> pd.Series[str]:
        """Each row's condition, or NO_CONDITION if it has none though others in its corpus do."""
        corpus, condition = self.table["corpus"], self.table["condition"]
        given = self.table["has_condition"] | (condition == SEVERAL_CONDITIONS)
        blank = ~given & corpus.isin(corpus[given & ~self.excluded].unique())
        return condition.mask(blank, NO_CONDITION)

    def numbers(self, name: str) -> Floats:
        """A column as numbers, with NaN for gaps and for text that spells no number.

        A test whose highest score varies is in percent of it.
        """
        column = self.table[name]
        if not pd.api.types.is_numeric_dtype(column):
            codes, cells = pd.factorize(column)
            values = np.append(parse_numbers(_as_text(cells), None).to_numpy(), np.nan)[codes]
            return np.where(np.abs(values) <= LARGEST, values, np.nan)
        if len(self.frame.maxima(name)) > 1:
            highest = self._highest_scores(name)
            column = 100 * column / highest.where(highest > 0)
        return column.to_numpy(float, na_value=np.nan)

    def is_blank(self, name: str) -> Flags:
        """The rows whose cell is empty, or holds a mark such as NA."""
        codes, cells = pd.factorize(self.table[name])
        return np.append(is_missing(_as_text(cells)).to_numpy(), True)[codes]

    def not_numbers(self, name: str) -> Flags:
        """The rows whose cell in a column of text is neither a number nor a gap."""
        return np.isnan(self.numbers(name)) & ~self.is_blank(name)

    def is_category(self, name: str) -> bool:
        """Whether a column names groups: it is declared to, or most of its cells are words."""
        if name in {
            *self.frame.settings.catalogue.categories,
            *OCCASION_KEY,
            "condition",
            "cluster",
        }:
            return True
        if pd.api.types.is_numeric_dtype(self.table[name]):
            return False
        return bool(self.not_numbers(name).sum() >= max((~np.isnan(self.numbers(name))).sum(), 1))

    def _highest_scores(self, name: str) -> pd.Series[float]:
        if name in TESTS:
            return self.table["max_score"]
        scores = self.frame.scores[self.frame.scores["outcome"] == name]
        highest = pd.Series(np.nan, self.table.index)
        for key in [OCCASION_KEY, STUDENT_KEY] if "occasion" in self.table else [STUDENT_KEY]:
            found = scores.groupby(key)["max_score"].mean()
            highest = highest.fillna(self.table[key].join(found, on=key)["max_score"])
        return highest


class Frame:
    """A study as the analyses see it. Each table is read when it is first needed."""

    def __init__(self, source: Source) -> None:
        self.source, self.settings = source, source.settings
        self._maxima: dict[str, tuple[float, ...]] = {}

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """The declarations of the numeric columns that all the rows have."""
        catalogue, columns = self.settings.catalogue, self.students.table.columns
        return (*catalogue.parameters, *(p for p in catalogue.estimates if p.name in columns))

    @cached_property
    def students(self) -> Rows:
        return self._rows(self._students, STUDENT_KEY)

    @cached_property
    def occasions(self) -> Rows:
        """A row for each student on each occasion. In a study with none, this is `students`."""
        named = self.source.has_table("occasions") and (
            self.source.table("occasions", ["occasion"])["occasion"].notna().any()
        )
        if not named:
            return self.students
        return self._rows(self._sorted("occasions", OCCASION_KEY), OCCASION_KEY)

    @cached_property
    def dialogues(self) -> Rows:
        """The dialogues, with the `max_score` and carried columns of their occasions."""
        key = STUDENT_KEY if self.occasions is self.students else OCCASION_KEY
        more = self.occasions.table[[*key, "max_score", *self.settings.catalogue.carried]]
        table = self._sorted("dialogues", [*STUDENT_KEY, "dialogue_id"])
        more = table[key].merge(more, on=key, how="left").drop(columns=key)
        return self._rows(pd.concat([table, more], axis=1), DIALOGUE_KEY)

    def rows_of(self, name: str) -> Rows:
        """The rows to analyse a column on: `occasions`, unless they only repeat its value."""
        rows = self.occasions
        values = rows.table[name].to_numpy(float, na_value=np.nan)
        before, after = values[:-1], values[1:]
        repeated = (before == after) | (np.isnan(before) & np.isnan(after))
        same_student = rows.owners[:-1] == rows.owners[1:]
        return self.students if same_student.any() and repeated[same_student].all() else rows

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The `answers` table. As categories, millions of rows take a fraction of the memory."""
        text = [column.name for column in ANSWERS.columns if column.type == "text"]
        return self.source.table(ANSWERS.name, categories=text)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.source.table("scores")

    @cached_property
    def exclusions(self) -> pd.DataFrame:
        """The rows of the `exclusions` table, indexed by their place in `students`."""
        return find_exclusions(self._students, self.settings)

    @cached_property
    def outliers(self) -> Flags:
        """For each row of `students`, whether the outlier rule flags it."""
        listed: Flags = self._students.index.isin(self.exclusions.index)
        return listed & self._students["exclude"].isna().to_numpy(bool)

    @cached_property
    def max_scores(self) -> pd.Series[float]:
        """The pretest's and posttest's highest score, by the id of each who took one."""
        table = self.occasions.table
        tested = table[list(TESTS)].notna().any(axis=1) & table["exclude"].isna()
        return table.loc[tested, ["student_id", "max_score"]].set_index("student_id")["max_score"]

    def maxima(self, name: str) -> tuple[float, ...]:
        """A test's distinct highest scores. With several, it is analysed in percent."""
        if name not in self.settings.catalogue.tests:
            return ()
        if name not in self._maxima:
            highest = (
                self.max_scores
                if name in TESTS
                else self.scores.loc[self.scores["outcome"] == name, "max_score"]
            )
            self._maxima[name] = tuple(sorted(highest.dropna().unique().tolist()))
        return self._maxima[name]

    @property
    def in_percent(self) -> bool:
        """Whether the pretest and posttest are analysed in percent of their highest score."""
        return len(self.maxima(POSTTEST)) > 1

    @cached_property
    def reference(self) -> str | None:
        """The condition that `questionnaire.reference` names, or else the one called control."""
        names = sorted(self.occasions.conditions.unique())
        return _named(self.settings.questionnaire.reference or _DEFAULT_REFERENCE, names)

    @cached_property
    def baseline(self) -> str | None:
        """The column that `questionnaire.baseline` names."""
        wanted = self.settings.questionnaire.baseline
        return _named(wanted, list(self._students.columns)) if wanted else None

    def _rows(self, table: pd.DataFrame, key: list[str]) -> Rows:
        if self.source.has_table("estimated_labels"):
            scans = map(self.source.scan, ("estimated_labels", "dialogues"))
            table = with_estimates(table, key, self.settings.catalogue, *scans)
        keys = pd.MultiIndex.from_frame(self._students[STUDENT_KEY])
        return Rows(self, table, keys.get_indexer(pd.MultiIndex.from_frame(table[STUDENT_KEY])))

    @cached_property
    def _students(self) -> pd.DataFrame:
        return self._sorted("students", STUDENT_KEY)

    def _sorted(self, name: str, key: list[str]) -> pd.DataFrame:
        """A built table. Most studies fill few of its parameters, and the rest take no memory."""
        declared = self.settings.catalogue.built[name]
        counts = self.source.scan(name).count().collect(engine="streaming")
        empty = [
            p.name
            for p in declared.columns
            if isinstance(p, Parameter) and not counts[p.name].item()
        ]
        table = self.source.table(
            name, [column for column in declared.names if column not in empty]
        )
        order = table[key].sort_values(key).index
        if not order.is_monotonic_increasing:
            table = table.loc[order].reset_index(drop=True)
        gaps = np.broadcast_to(np.nan, (len(table), len(empty)))
        return pd.concat([table, pd.DataFrame(gaps, columns=empty, copy=False)], axis=1)


def _named(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    return next((name for name in names if fold(name) == fold(wanted)), None)


def _as_text(cells: pd.Index[Any]) -> pl.Series:
    return pl.Series(cells.astype("str").tolist(), dtype=pl.String)
