"""Writing a build's tables, and putting them through the gate as their files have them."""

from pathlib import Path
from typing import Any

import polars as pl

from tutorlens.errors import TutorlensError
from tutorlens.quality.built import Tables, check_build
from tutorlens.quality.gate import check_cells, check_files
from tutorlens.quality.turns import TurnsProfile
from tutorlens.schema.columns import Table
from tutorlens.schema.tables import DIALOGUE_KEY
from tutorlens.steps.stages.draft import Draft
from tutorlens.store.archive import load_frame
from tutorlens.store.parquet import write_table
from tutorlens.store.record import Validated


def write_checked(path: Path, table: Table, rows: pl.DataFrame, provenance: dict[str, Any]) -> None:
    """Write a file in a new folder, and read it back: it must hold these rows."""
    path.parent.mkdir(parents=True)
    write_table(path, table, rows.to_arrow(), provenance)
    check_files(path.parent, table)
    check_cells(table, pl.scan_parquet(path, glob=False), rows)


def validate_tables(draft: Draft, written: Tables, turns: TurnsProfile) -> list[Validated]:
    """Check tables that passed `write_checked`, and that no dialogue is lost."""
    checked = check_build(written, turns, draft.settings.catalogue)
    _refuse_lost_dialogues(draft, written["dialogues"])
    return checked


def _refuse_lost_dialogues(draft: Draft, dialogues: pl.DataFrame) -> None:
    if (lost := draft.base_table("dialogues", DIALOGUE_KEY)) is None:
        return
    for accounted_for in (dialogues, load_frame(draft.objects, draft.plan.removed)):
        lost = lost.join(accounted_for, DIALOGUE_KEY, "anti")
    for source in draft.settings.sources if lost.height else ():
        renamed = (pl.col(name).replace(source.values_for(name)) for name in DIALOGUE_KEY)
        lost = lost.join(dialogues, how="anti", left_on=list(renamed), right_on=DIALOGUE_KEY)
    if count := lost.height:
        raise TutorlensError(
            "Nothing was published: the build failed the check that no published dialogue is "
            f"lost. {count:,} would be, since a file is now read in another way. If that is meant, "
            "run `tutorlens forget STUDY --file PATH` for the files still in the inbox whose entry "
            "you changed; otherwise mend `sources` in study.yaml."
        )
