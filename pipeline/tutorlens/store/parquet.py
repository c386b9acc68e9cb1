"""Writing a published table's files."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tutorlens.schema.columns import Table


def write_table(path: Path, table: Table, cells: pa.Table, provenance: dict[str, Any]) -> None:
    """Write under the declared schema, so that all of a table's files agree."""
    schema = table.arrow_schema()
    schema = schema.with_metadata({**schema.metadata, b"tutorlens": json.dumps(provenance)})
    pq.write_table(cells.select(table.names).cast(schema), path)
