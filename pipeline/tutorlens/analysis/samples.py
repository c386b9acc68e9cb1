"""Rows by condition, and the tests that suit how their students are related."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tutorlens.analysis.frame import NOT_ASSIGNED, Rows
from tutorlens.stats.distributions import Codes, Flags, Floats, adjust_p
from tutorlens.stats.estimate import Estimate
from tutorlens.stats.linear import LinearModel


@dataclass(frozen=True)
class Sample:
    """Values `y`, with the number of each one's row, student and cluster."""

    y: Floats
    rows: Codes
    students: Codes
    clusters: Codes

    def __len__(self) -> int:
        return len(self.y)

    @classmethod
    def of(cls, *samples: Sample) -> Sample:
        """Several samples, end to end."""
        return cls(*map(np.concatenate, zip(*(vars(s).values() for s in samples), strict=True)))

    @property
    def dependence(self) -> Codes | None:
        """What the rows are clustered by, or None if they are independent.

        A cluster that holds every row tells none apart, which leaves only repeated students.
        """
        if 1 < count_distinct(self.clusters) < len(self):
            return self.clusters
        return self.students if count_distinct(self.students) < len(self) else None

    def where(self, keep: Flags) -> Sample:
        return Sample(*(values[keep] for values in vars(self).values()))

    def mean(self, usual: bool = False) -> Estimate:
        """The mean, by R's `t.test(y)`. Clustered rows have a CR2 error, or if `usual` CR1."""
        model = LinearModel(np.empty((len(self), 0)), self.dependence)
        found = model.fit(self.y).contrast(np.ones(1), model.usual_errors if usual else "CR2")
        return replace(found, value=float(self.y.mean()))

    def less(self, other: Sample) -> Estimate:
        """The difference in means, with a CR2 error."""
        both, in_this = Sample.of(self, other), np.repeat([1.0, 0], [len(self), len(other)])
        return LinearModel(in_this, both.dependence).fit(both.y).coefficient(0)


@dataclass(frozen=True)
class Groups:
    """The row numbers in each condition. `numbers` gives a column, with an entry for every row."""

    numbers: Callable[[str], Floats]
    rows: dict[str, Codes]
    students: Codes
    clusters: Codes

    @classmethod
    def by_condition(cls, rows: Rows, used: Flags) -> Groups:
        """The `used` rows, with the conditions in the order of their names."""
        places, conditions = np.flatnonzero(used), rows.conditions[used]
        found = {
            str(name): places[at] for name, at in conditions.groupby(conditions).indices.items()
        }
        order = sorted(found, key=lambda name: (name in NOT_ASSIGNED, name))
        return cls(
            rows.numbers, {name: found[name] for name in order}, rows.students, rows.clusters
        )

    @property
    def everyone(self) -> Groups:
        """The same rows as one group."""
        rows = np.sort(np.concatenate([np.empty(0, np.intp), *self.rows.values()]))
        return replace(self, rows={"": rows})

    def reversed(self) -> Groups:
        return replace(self, rows=dict(reversed(self.rows.items())))

    def samples(self, outcome: str, *needed: str) -> dict[str, Sample]:
        """Each condition's values of the outcome, in the rows that also have the `needed` ones."""
        y = self.numbers(outcome)
        known = ~np.isnan(sum(map(self.numbers, needed), y))
        chosen = {name: rows[known[rows]] for name, rows in self.rows.items()}
        return {
            name: Sample(y[rows], rows, self.students[rows], self.clusters[rows])
            for name, rows in chosen.items()
            if len(rows)
        }


def count_distinct(codes: Codes) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def with_holm[Row: Any](rows: Sequence[Row]) -> tuple[Row, ...]:
    """The records of one family of tests, each with its `p` adjusted in `p_holm`."""
    adjusted = adjust_p(np.array([row.p for row in rows], dtype=float))
    return tuple(replace(row, p_holm=float(p)) for row, p in zip(rows, adjusted, strict=True))
