"""The files in `schemas/`: the declarations, in formats that other tools read."""

import json
from collections.abc import Sequence
from typing import Any

from tutorlens.quality.suites import table_suite
from tutorlens.schema.columns import Column, Table
from tutorlens.schema.tables import Catalogue

_JSON_TYPES = {"text": "string", "timestamp": "string", "date": "string"}
_JSON_FORMATS = {"timestamp": "date-time", "date": "date"}
_TABLE_TYPES = {"text": "string", "timestamp": "datetime"}


def schema_files(catalogue: Catalogue, published: Sequence[Table]) -> dict[str, str]:
    """Each file's content, by its path in the repository."""
    documents = {
        **{f"inputs/{kind}": _json_schema(table) for kind, table in catalogue.inputs.items()},
        **{f"tables/{table.name}": _table_schema(table) for table in published},
        **{f"suites/{t.name}": {"name": t.name, "expectations": table_suite(t)} for t in published},
    }
    return {f"schemas/{name}.json": _compact(document) for name, document in documents.items()}


def _compact(document: dict[str, Any]) -> str:
    """JSON with a line for each column or check, so that a change shows as one line."""

    def entries(value: Any) -> str:
        if isinstance(value, dict):
            return (
                "{\n"
                + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in value.items())
                + "\n }"
            )
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in value) + "\n ]"
        return json.dumps(value)

    return (
        "{\n" + ",\n".join(f" {json.dumps(k)}: {entries(v)}" for k, v in document.items()) + "\n}\n"
    )


def _given(**entries: Any) -> dict[str, Any]:
    return {
        key: value for key, value in entries.items() if value or (value == 0 and value is not False)
    }


def _json_schema(table: Table) -> dict[str, Any]:
    """A record in its plainest spelling. The readers accept many more."""

    def described(column: Column) -> dict[str, Any]:
        kind, nullable = _JSON_TYPES.get(column.type, column.type), not column.required
        return _given(
            description=column.description,
            type=[kind, "null"] if nullable else kind,
            format=_JSON_FORMATS.get(column.type),
            enum=column.labels and [*column.labels, *[None] * nullable],
            minimum=column.minimum,
            maximum=column.maximum,
        )

    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": table.name,
        "description": table.description,
        "type": "object",
        "required": [column.name for column in table.columns if column.required],
        "properties": {column.name: described(column) for column in table.columns},
    }


def _table_schema(table: Table) -> dict[str, Any]:
    """In the Table Schema format of Frictionless Data."""
    fields = [
        _given(
            name=c.name,
            type=_TABLE_TYPES.get(c.type, c.type),
            description=c.description,
            unit=c.unit,
            constraints=_given(
                required=c.required, minimum=c.minimum, maximum=c.maximum, enum=c.labels
            ),
        )
        for c in table.columns
    ]
    # Frictionless checks only a primary key, and refuses one whose cells are all null.
    if any(table[name].required for name in table.key):
        key: dict[str, Any] = {"primaryKey": table.key}
    else:
        key = {"uniqueKeys": table.key and [table.key]}
    return _given(description=table.description, **key, fields=fields)
