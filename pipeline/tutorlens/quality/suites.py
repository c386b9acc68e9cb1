"""Great Expectations suites, as plain data, from each table's declaration."""

from collections.abc import Iterator
from typing import Any

from tutorlens.schema.columns import Column, Table

Expectation = dict[str, Any]
# Room for the rounding of a mean or a percentage.
TOLERANCE = 1e-9


def expectation(description: str, kind: str, **kwargs: Any) -> Expectation:
    return {"type": f"expect_{kind}", "kwargs": kwargs, "description": description}


def table_suite(table: Table) -> list[Expectation]:
    """Columns, key, required cells, ranges and labels."""
    suite = [
        expectation(
            "the columns are as declared",
            "table_columns_to_match_ordered_list",
            column_list=table.names,
        )
    ]
    about = f"the key {', '.join(table.key)} is unique"
    if len(table.key) > 1:
        suite.append(
            expectation(about, "compound_columns_to_be_unique", column_list=list(table.key))
        )
    elif table.key:
        suite.append(expectation(about, "column_values_to_be_unique", column=table.key[0]))
    return suite + [check for column in table.columns for check in _column_checks(column)]


def _column_checks(column: Column) -> Iterator[Expectation]:
    name, low, high = column.name, column.minimum, column.maximum
    if column.required:
        yield expectation(f"{name} is never null", "column_values_to_not_be_null", column=name)
    if column.labels:
        about = f"{name} is one of its labels"
        yield expectation(
            about, "column_values_to_be_in_set", column=name, value_set=list(column.labels)
        )
    if low is not None or high is not None:
        bounds = [f"at least {low:g}"] if low is not None else []
        bounds += [f"at most {high:g}"] if high is not None else []
        slack = TOLERANCE if column.type == "number" else 0
        yield expectation(
            f"{name} is {' and '.join(bounds)}",
            "column_values_to_be_between",
            column=name,
            min_value=None if low is None else low - slack,
            max_value=None if high is None else high + slack,
        )
