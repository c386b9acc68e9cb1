"""Setting aside the rows that name no student or dialogue, before anything is kept of them."""

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from tutorlens.ingest.problems import all_problems, problems_at
from tutorlens.schema.tables import DIALOGUE_KEY

BOOKKEEPING = ("origin", "line", "copy")
_ID_BYTES = 1000


def identified(rows: pa.Table, kind: str) -> tuple[pa.Table, pl.DataFrame]:
    """The rows that have an identity, with it trimmed, and a problem for each other filled row."""
    required = DIALOGUE_KEY if kind in {"turns", "annotations", "dialogues"} else ["student_id"]
    problems = []
    for name in required:
        if name not in rows.column_names:
            rows = rows.append_column(name, pa.nulls(len(rows), pa.string()))
        cells = pc.utf8_trim_whitespace(rows[name].fill_null(""))
        rows = rows.set_column(rows.column_names.index(name), name, cells)
        sizes = pc.binary_length(cells)
        named = pc.and_(pc.greater(sizes, 0), pc.less_equal(sizes, _ID_BYTES))
        if pc.all(named, min_count=0).as_py():
            continue
        nameless = pl.DataFrame(rows.filter(pc.invert(named)))
        filled = pl.any_horizontal(pl.exclude(BOOKKEEPING).str.strip_chars() != "")
        reason = f"the row is set aside: its {name} is blank, or over {_ID_BYTES:,} bytes long"
        problems.append(problems_at(nameless.filter(filled), name, reason))
        rows = rows.filter(named)
    return rows, all_problems(problems)
