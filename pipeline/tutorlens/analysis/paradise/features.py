"""How a table's columns become a model's predictors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tutorlens.errors import TutorlensError
from tutorlens.stats.stepwise import Floats


@dataclass(frozen=True)
class Feature:
    """The column `name`, or else `(numerator + smoothing) / (denominator + smoothing)`.

    It is missing in rows whose `coverage` column is below `least_coverage`.
    """

    name: str
    numerator: str | None = None
    denominator: str | None = None
    smoothing: float = 0
    coverage: str | None = None
    least_coverage: float = 0

    @property
    def formula(self) -> str:
        if self.smoothing:
            return (
                f"({self.numerator} + {self.smoothing}) / ({self.denominator} + {self.smoothing})"
            )
        return f"{self.numerator} / {self.denominator}" if self.denominator else self.name

    def values(self, table: pd.DataFrame) -> Floats:
        values = numbers(table, self.numerator or self.name)
        if self.denominator:
            below = numbers(table, self.denominator) + self.smoothing
            values = (values + self.smoothing) / np.where(below == 0, np.nan, below)
        if self.coverage:
            covered = numbers(table, self.coverage) >= self.least_coverage - 1e-9
            values = np.where(covered, values, np.nan)
        return values


def column_named(table: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """The column with this name, or else one that differs only in case or spacing."""
    if name not in table:
        from tutorlens.ingest.table import find_column

        name = find_column(table, name)
    column = table[name]
    if isinstance(column, pd.DataFrame):
        raise TutorlensError(f"Several columns are called `{name}`: rename all but one.")
    return column


def numbers(table: pd.DataFrame, name: str) -> Floats:
    """A column of numbers, or of text that spells them, with NaN for gaps."""
    column = column_named(table, name)
    if not pd.api.types.is_numeric_dtype(column):
        from tutorlens.ingest.table import numeric_column

        column = numeric_column(column.astype("str").to_frame(name), name)
    values = column.to_numpy(float, na_value=np.nan)
    if (np.abs(values) > 1e100).any():
        raise TutorlensError(f"`{name}` holds an infinite or huge value: mend it or blank it.")
    return values
