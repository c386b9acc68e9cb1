"""Drawing turns for people to label."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tutorlens.errors import TutorlensError
from tutorlens.schema.labels import LabelSet
from tutorlens.schema.names import fold
from tutorlens.settings import Settings
from tutorlens.settings.section import unknown_name
from tutorlens.steps.training import upgraded
from tutorlens.store import files
from tutorlens.store.published import published
from tutorlens.store.study import Study

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Drawn:
    """A draw's `record`, the `rows` of its sheet, and the number of turns it was drawn from."""

    labels: LabelSet
    record: pl.DataFrame
    rows: pl.DataFrame
    unlabelled: int


def write_sheet(study: Study, path: Path, label_set: str, count: int) -> Drawn:
    """Draw turns, record the draw, and write its sheet to a new .xlsx or .csv file."""
    from tutorlens.present.export import label_sheet

    writers = {".xlsx": label_sheet.write_workbook, ".csv": label_sheet.write_csv}
    if path.suffix.lower() not in writers:
        raise TutorlensError(f"The sheet's name must end in .xlsx or .csv, and {path} does not.")
    if path.exists():
        raise TutorlensError(f"{path} exists, and may hold labels. Name another file.")
    # A sheet may be filled in where it is read.
    if not path.resolve().is_relative_to(Path(study.folder, "inbox", "annotations").resolve()):
        study.check_destination(path.parent)
    drawn = draw(study, label_set, count)
    with files.private_files():
        path.parent.mkdir(parents=True, exist_ok=True)
        # The sheet appears only once its draw is on record.
        with files.replacing(path) as temporary:
            writers[path.suffix.lower()](drawn.rows, drawn.labels, temporary)
            record(study, drawn)
    return drawn


def draw(study: Study, label_set: str, count: int) -> Drawn:
    """A random sample of the unlabelled turns of the students whom the roster does not exclude."""
    import numpy as np
    import polars as pl

    from tutorlens.label.draws import DRAWS, draw_turns
    from tutorlens.label.sheet import sheet_rows
    from tutorlens.schema.tables import DIALOGUE_KEY

    with published(upgraded(study)) as snapshot:
        labels = _label_set(label_set, study.settings, snapshot.settings)
        excluded = snapshot.scan("dialogues").drop_nulls("exclude").select(DIALOGUE_KEY)
        turns, earlier = snapshot.scan("turns"), snapshot.kept(DRAWS)
        number = earlier["draw"].n_unique() if earlier.height else 0
        random = np.random.default_rng([study.settings.seed, number])
        cases = draw_turns(turns, labels, count, random, excluded.collect())
        if not cases["sheet_row"].count():
            raise TutorlensError(
                f"There is nothing to label: no {labels.speaker} turn that has words lacks a "
                f"{labels.column} label."
            )
        rows = sheet_rows(cases, turns, labels)
    named = cases.with_columns(draw=pl.lit(time.time_ns(), pl.Int64))
    return Drawn(labels, named, rows, int((cases["chance"] > 0).sum()))


def record(study: Study, drawn: Drawn) -> None:
    from tutorlens.label.draws import DRAWS
    from tutorlens.store.kept import keep

    keep(study, DRAWS, drawn.record)


def _label_set(name: str, today: Settings, built: Settings) -> LabelSet:
    known = {labels.column: labels for labels in today.catalogue.label_sets}
    labels = next((labels for column, labels in known.items() if fold(column) == fold(name)), None)
    if labels is None:
        raise TutorlensError(
            f"There is no label set `{name}`: {unknown_name(name, known)} Declare your own under "
            "`labels` in study.yaml."
        )
    if labels not in built.catalogue.label_sets:
        raise TutorlensError(f"`{name}` has changed in study.yaml: run `tutorlens build` first.")
    return labels
