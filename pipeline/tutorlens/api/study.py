"""A study's folder, from Python."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

from tutorlens import steps
from tutorlens.analysis.registry import find_table, published_tables
from tutorlens.errors import TutorlensError
from tutorlens.schema.columns import Table
from tutorlens.schema.names import fold
from tutorlens.settings.section import unknown_name
from tutorlens.store import study
from tutorlens.store.published import read_published

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow.compute as pc

    from tutorlens.analysis.paradise import Model
    from tutorlens.store.snapshot import Snapshot

Day = date | str


class Study:
    """A study's folder or s3:// address. Every call reads `study.yaml` and the tables afresh.

    The examples use the simulated study that `tutorlens demo demo-study` writes.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = study.Study(folder).folder

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def _now(self) -> study.Study:
        return study.Study(self.folder)

    def build(
        self, first_day: Day | None = None, last_day: Day | None = None
    ) -> steps.BuildOutcome:
        """Take what has arrived in the inbox. Given days, also recompute their dialogues.

        >>> Study("demo-study").build().open_problems
        0
        """
        days = None if first_day is last_day is None else _days(first_day, last_day)
        return steps.build(self._now(), days)

    def train(self) -> str:
        """Fit the models and analyse the questionnaires, if they are behind. Gives a summary.

        >>> "Are students learning?" in Study("demo-study").train()
        True
        """
        return steps.train(self._now())

    def report(self) -> Path | str:
        """Write `report/index.html`, and give its path, or its address in a bucket.

        >>> Study("demo-study").report().name
        'index.html'
        """
        return steps.report(self._now())

    def status(self) -> steps.Status:
        """The files that wait in the inbox, and whether the models are behind the tables.

        >>> Study("demo-study").status().waiting
        []
        """
        return steps.status(self._now())

    def tables(self) -> list[str]:
        """The names of the published tables.

        >>> Study("demo-study").tables()[:3]
        ['turns', 'dialogues', 'occasions']
        """
        return list(read_published(self._now(), published_tables))

    def table(
        self,
        name: str,
        columns: Sequence[str] | None = None,
        *,
        where: Mapping[str, object] | None = None,
        first_day: Day | None = None,
        last_day: Day | None = None,
    ) -> pd.DataFrame:
        """A published table. Only the columns and rows asked for are read.

        `where` maps a column to the value, or the list of values, to keep; None or NaN keeps the
        missing. The days are inclusive, apply to `turns` and `dialogues`, and leave out undated
        rows.

        >>> Study("demo-study").table("students", ["student_id", "posttest"]).shape
        (77, 2)
        """

        def read(snapshot: Snapshot) -> pd.DataFrame:
            table = find_table(snapshot, name)
            wanted = None if columns is None else _known(table, columns)
            conditions = [_is_among(snapshot, table, *entry) for entry in (where or {}).items()]
            if first_day is not None or last_day is not None:
                conditions.append(_is_within(table, *_days(first_day, last_day)))
            keep = reduce(operator.and_, conditions) if conditions else None
            return snapshot.table(name, wanted, where=keep)

        return read_published(self._now(), read)

    def models(self) -> list[str]:
        """The names of the published models. A target's main model is named after the target.

        >>> "posttest" in Study("demo-study").models()
        True
        """
        return list(read_published(self._now(), lambda snapshot: snapshot.models()))

    def model(self, name: str) -> Model:
        """A published model, whose `predict` takes rows like those of `students`.

        >>> "word_error_rate" in Study("demo-study").model("satisfaction").predictors
        True
        """
        import msgspec

        from tutorlens.analysis.paradise import Model

        saved = read_published(self._now(), lambda snapshot: snapshot.models())
        if name not in saved:
            hint = unknown_name(name, saved) if saved else "none has been trained."
            raise TutorlensError(f"There is no model `{name}`: {hint}")
        return msgspec.convert(saved[name], Model)


def _known(table: Table, columns: Sequence[str]) -> list[str]:
    names = [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))
    for name in names:
        if name not in table.names:
            hint = unknown_name(str(name), table.names)
            raise TutorlensError(f"`{table.name}` has no column `{name}`: {hint}")
    return names


def _is_among(snapshot: Snapshot, table: Table, column: str, wanted: object) -> pc.Expression:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = table.arrow_schema().field(_known(table, column)[0]).type
    listed = (
        list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    )
    listed = [None if pd.api.types.is_scalar(v) and pd.isna(v) else v for v in listed]
    labels = table[column].labels
    if column in {"corpus", "condition"}:
        labels = tuple(snapshot.table("students", [column])[column].dropna().unique())
    if labels:
        listed = [_label(v, labels, column) if isinstance(v, str) else v for v in listed]
    try:
        # Text is never made from a number, as 7 is not 007.
        values = pa.array(listed, kind if kind == pa.string() else None).cast(kind)
    except pa.ArrowException, TypeError, OverflowError:
        holds = table[column].type
        raise TutorlensError(f"`where` must give {holds} values for `{column}`.") from None
    return pc.field(column).isin(values)


def _label(given: str, labels: Sequence[str], column: str) -> str:
    """The table's own spelling, since a misspelt label would match no row without a word."""
    if given in labels:
        return given
    alike = [label for label in labels if fold(label) == fold(given)]
    if len(alike) != 1:
        raise TutorlensError(f"`{column}` is never `{given}`: {unknown_name(given, labels)}")
    return alike[0]


def _is_within(table: Table, first: date, last: date) -> pc.Expression:
    import pyarrow.compute as pc

    if "date" not in table.names:
        raise TutorlensError(f"`{table.name}` has no dates: only `turns` and `dialogues` do.")
    return (pc.field("date") >= first) & (pc.field("date") <= last)


def _days(first: Day | None, last: Day | None) -> tuple[date, date]:
    days = date.min if first is None else _day(first), date.max if last is None else _day(last)
    if days[0] > days[1]:
        raise TutorlensError(f"The first day, {days[0]}, is after the last, {days[1]}.")
    return days


def _day(given: Day) -> date:
    try:
        return given.date() if isinstance(given, datetime) else date.fromisoformat(str(given))
    except ValueError:
        raise TutorlensError(f"`{given}` is not a day: write it like 2026-03-31.") from None
