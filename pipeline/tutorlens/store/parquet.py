"""Writing a published table's files."""

import base64
import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tutorlens.schema.columns import Table

_FREE_TEXT = {"text", "asr"}


def write_table(path: Path, table: Table, cells: pa.Table, provenance: dict[str, Any]) -> None:
    """Write under the declared schema, so that all of a table's files agree."""
    declared = table.arrow_schema()
    metadata = {**declared.metadata, b"tutorlens": json.dumps(provenance)}
    stored = pa.schema(
        field.with_type(given) if _is_text(given) and field.type == pa.string() else field
        for field, given in ((field, cells[field.name].type) for field in declared)
    )
    rising = {c.name: "DELTA_BINARY_PACKED" for c in table.columns if c.type == "timestamp"}
    with pq.ParquetWriter(
        path,
        stored,
        use_dictionary=[name for name in table.names if name not in {*_FREE_TEXT, *rising}],
        column_encoding=rising,
        write_statistics=[c.name for c in table.columns if c.type == "date" or c.name in table.key],
        store_schema=False,
        # This level is faster than Snappy, and on English text smaller too.
        compression="zstd",
        compression_level=-5,
    ) as writer:
        writer.write_table(cells.select(table.names).cast(stored))
        # Parquet stores every kind of Arrow text alike, so none was cast to the declared one.
        described = base64.b64encode(declared.with_metadata(metadata).serialize())
        writer.add_key_value_metadata({**metadata, b"ARROW:schema": described})


def _is_text(kind: pa.DataType) -> bool:
    values = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_large_string(values) or pa.types.is_string(values))
