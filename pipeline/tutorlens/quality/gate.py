"""Running a table's checks through Great Expectations. What fails here is never published."""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from tutorlens.errors import TutorlensError
from tutorlens.quality import validator
from tutorlens.quality.identities import Identities, declared_identities
from tutorlens.quality.suites import Expectation, expectation, table_suite
from tutorlens.schema.columns import Table
from tutorlens.store.record import Validated

_MOST_NAMED = 5
_CELLS_AT_ONCE = 600_000


class ValidationError(TutorlensError):
    """A table failed some checks. Its arguments are the table's name and theirs."""

    def __init__(self, table: str, checks: list[str]) -> None:
        super().__init__(table, checks)

    def __str__(self) -> str:
        table, checks = self.args
        failed = "; and that ".join(checks[:_MOST_NAMED])
        more = f" ({len(checks) - _MOST_NAMED} more failed)" if len(checks) > _MOST_NAMED else ""
        return f"Nothing was published: the {table} table failed the check that {failed}{more}."


def check_files(folder: Path, table: Table) -> None:
    """Refuse a table's folder unless it has files, all with the declared schema."""
    schemas = [pq.read_schema(path) for path in folder.glob("*.parquet")]
    if not schemas or any(schema != table.arrow_schema() for schema in schemas):
        raise ValidationError(table.name, ["every file has the declared columns and types"])


def check_cells(table: Table, written: pl.LazyFrame, computed: pl.DataFrame) -> None:
    """Refuse a file unless it holds the rows computed. It is read some columns at a time."""
    changed, step = [], max(1, _CELLS_AT_ONCE // max(1, computed.height))
    for start in range(0, len(table.names), step):
        columns = written.select(table.names[start : start + step]).collect(engine="in-memory")
        if columns.height != computed.height:
            raise ValidationError(table.name, ["its file holds every row, once"])
        changed += [
            f"its file holds the {cells.name} that was computed"
            for cells in columns
            if not cells.equals(computed[cells.name].cast(cells.dtype))
        ]
    if changed:
        raise ValidationError(table.name, changed)


def count_breaks(rows: pl.DataFrame, identities: Identities) -> dict[str, int]:
    """How many rows break each identity."""
    if not identities:
        return {}
    counts = rows.select(**{name: broken.sum() for name, broken in identities.items()})
    return counts.row(0, named=True)


def check_table(
    table: Table, rows: pl.DataFrame, breaks: Mapping[str, int] | None = None
) -> Validated:
    """Run a table's suite and declared identities. `breaks` has the counts of further ones."""
    breaks = count_breaks(rows, declared_identities(table)) | dict(breaks or {})
    suite = table_suite(table)[1:]  # the first, on the columns, is that of `check_files`
    failed = failures(deciding_rows(rows, table), suite) + _broken(breaks)
    if failed:
        raise ValidationError(table.name, failed)
    return Validated(table.name, rows.height, len(suite) + len(breaks) + 1)


def deciding_rows(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """The few rows that decide the table's suite: if any row fails a check, one of these does.

    They hold each column's extremes, a null, a label that is not declared, and a repeated key.
    """
    if rows.is_empty():
        return rows
    suspects = []
    for column in table.columns:
        cells = pl.col(column.name)
        if column.minimum is not None or column.maximum is not None:
            suspects += [cells.arg_min(), cells.arg_max()]
        if column.required:
            suspects.append(cells.is_null().arg_max())
        if column.labels:
            suspects.append((~cells.is_in(column.labels)).arg_max())
    places = rows.select(suspect.alias(str(at)) for at, suspect in enumerate(suspects))
    found = {place.item() for place in places} - {None}
    if table.key and rows.select(table.key).is_duplicated().any():
        keys = rows.select(key=pl.struct(table.key))["key"]
        repeat = keys.filter(~keys.is_first_distinct())[:1]
        found.update(keys.eq_missing(repeat).arg_true()[:2])
    return rows[sorted(found)]


def failures(rows: pl.DataFrame, suite: list[Expectation]) -> list[str]:
    """The descriptions of the expectations that these rows fail.

    Each takes milliseconds, so those that ask the same of several columns are first run as one,
    on all those columns' cells.
    """
    types, failed = rows.schema, []
    alike: dict[str, list[Expectation]] = defaultdict(list)
    for check in suite:
        columns = [types[name] for name in _columns(check)]
        alike[f"{_asked(check)} {columns}"].append(check)
    for checks in alike.values():
        cells = [rows.select(_columns(check)) for check in checks]
        if len(checks) > 1 and "unique" not in checks[0]["type"]:
            every = pl.concat(one.to_series() for one in cells).unique().sort()
            if _passes(every.to_frame(), checks[0]):
                continue
        failed += [
            check["description"]
            for check, own in zip(checks, cells, strict=True)
            if not _passes(own, check)
        ]
    return failed


def _columns(check: Expectation) -> list[str]:
    return list(check["kwargs"].get("column_list") or [check["kwargs"]["column"]])


def _asked(check: Expectation) -> str:
    """An expectation as JSON, less the columns that it is about."""
    arguments = {key: value for key, value in check["kwargs"].items() if "column" not in key}
    return json.dumps([check["type"], arguments])


def _passes(cells: pl.DataFrame, check: Expectation) -> bool:
    return cells.is_empty() or _verdict(_asked(check), tuple(cells.rows()))


@lru_cache(maxsize=1024)
def _verdict(asked: str, rows: tuple[tuple[Any, ...], ...]) -> bool:
    """Great Expectations' verdict. It is remembered, as tables share many columns."""
    kind, arguments = json.loads(asked)
    columns = [str(at) for at in range(len(rows[0]))]
    about = {"column_list": columns} if "compound" in kind else {"column": "0"}
    return validator.passes(kind, arguments | about, rows)


def _broken(breaks: Mapping[str, int]) -> list[str]:
    """The identities that fail. They are hundreds, so one expectation judges all their counts."""
    counts = pl.DataFrame({"rows": sorted(set(breaks.values()))}, {"rows": pl.Int64})
    none = expectation("none is broken", "column_values_to_be_in_set", column="rows", value_set=[0])
    return [name for name, rows in breaks.items() if rows] if failures(counts, [none]) else []
