"""What the first build after a migration from format 1 changes in the archive."""

from collections import defaultdict

import polars as pl

from tutorlens.readers.format1_cells import may_hold_json, with_words
from tutorlens.schema.inputs import TURN_LEVEL_KINDS
from tutorlens.schema.tables import Catalogue
from tutorlens.store.archive import Archive, stacked
from tutorlens.store.ledger import Ledger


def read_json_cells(ledger: Ledger, archive: Archive, catalogue: Catalogue) -> None:
    """Put words in place of the JSON that was archived as text. Rows keep their order."""
    origins = ledger.origins()
    memories: dict[int, dict[str, bool]] = defaultdict(dict)
    for name, segment in list(ledger.segments.items()):
        if segment.kind not in TURN_LEVEL_KINDS:
            continue
        rows = archive.read(name).with_row_index("place")
        is_doubtful = pl.col("origin").is_in(may_hold_json(rows).implode())
        doubtful = rows.filter(is_doubtful).partition_by("origin", as_dict=True)
        if read := [
            with_words(some, segment.kind, origins[at], catalogue, memories[at])
            for (at,), some in doubtful.items()
        ]:
            whole = stacked([rows.filter(~is_doubtful), *read]).sort("place").drop("place")
            archive.replace(ledger, name, whole)
