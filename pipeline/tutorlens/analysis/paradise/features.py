"""How a table's columns become a model's predictors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tutorlens.analysis.frame import LARGEST
from tutorlens.errors import TutorlensError
from tutorlens.readers.table import find_column, numeric_column
from tutorlens.schema.names import fold
from tutorlens.stats.distributions import Floats


@dataclass(frozen=True)
class Feature:
    """The column `name`, or else `(numerator + smoothing) / (denominator + smoothing)`.

    It is missing in rows whose `coverage` column is below `least_coverage`. A total is rescaled
    to `dialogues`, the number that every training row had. A test score in points stands for a
    test out of `max_score`. With a `category`, it is 1 where the column `numerator` has that label,
    0 where it has another of `categories`, and else missing.
    """

    name: str
    numerator: str | None = None
    denominator: str | None = None
    smoothing: float = 0
    coverage: str | None = None
    least_coverage: float = 0
    percent: bool = False
    dialogues: int | None = None
    max_score: float | None = None
    category: str | None = None
    categories: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        """Those that a table must have."""
        per = "dialogues" if self.dialogues else None
        needed = [self.numerator or self.name, self.denominator, self.coverage, per]
        return [column for column in needed if column]

    @property
    def formula(self) -> str:
        if self.smoothing:
            return (
                f"({self.numerator} + {self.smoothing}) / ({self.denominator} + {self.smoothing})"
            )
        quotient = f"{'100 * ' * self.percent}{self.numerator} / {self.denominator}"
        return quotient if self.denominator else self.name

    @property
    def gap(self) -> str:
        """Why a row has no value."""
        return f"{self.numerator} missing or new" if self.categories else f"{self.name} missing"

    def values(self, table: pd.DataFrame) -> Floats:
        if self.categories:
            given = category_keys(column_named(table, self.columns[0]))
            own, *known = category_keys(pd.Series([self.category, *self.categories]))
            return np.where(given.isin(known), given == own, np.nan)
        values = numbers(table, self.numerator or self.name)
        if self.denominator:
            above = (values + self.smoothing) * (100 if self.percent else 1)
            values = above / _divisor(numbers(table, self.denominator) + self.smoothing)
        if self.dialogues:
            values = values * (self.dialogues / _divisor(numbers(table, "dialogues")))
        if self.coverage:
            covered = numbers(table, self.coverage) >= self.least_coverage - 1e-9
            values = np.where(covered, values, np.nan)
        return values


def _divisor(values: Floats) -> Floats:
    return np.where(values == 0, np.nan, values)


def has_column(table: pd.DataFrame, name: str) -> bool:
    return any(fold(column) == fold(name) for column in table.columns)


def column_named(table: pd.DataFrame, name: str) -> pd.Series[Any]:
    """The column with this name, or else one that differs only in case or spacing."""
    column = table[name if name in table else find_column(table, name)]
    if isinstance(column, pd.DataFrame):
        raise TutorlensError(f"Several columns are called `{name}`: rename all but one.")
    return column


def labels(column: pd.Series[Any]) -> pd.Series[str]:
    """A column's cells as trimmed text, missing where blank."""
    return column.astype("str").str.strip().replace("", None)


def category_keys(column: pd.Series[Any]) -> pd.Series[str]:
    """Equal for cells that differ only in case, or that spell one number."""
    text = labels(column).str.casefold()
    return pd.to_numeric(text, errors="coerce").astype(float).astype("str").fillna(text)


def numbers(table: pd.DataFrame, name: str) -> Floats:
    """A column of numbers, or of text that spells them, with NaN for gaps."""
    column = column_named(table, name)
    if not pd.api.types.is_numeric_dtype(column):
        column = numeric_column(column.astype("str").to_frame(name), name)
    values = column.to_numpy(float, na_value=np.nan)
    if (np.abs(values) > LARGEST).any():
        raise TutorlensError(f"`{name}` holds an infinite or huge value: mend it or blank it.")
    return values
