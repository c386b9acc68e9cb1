"""Showing and exporting what a study has published, and analysing a table that is no study's."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tutorlens.steps.training import upgraded
from tutorlens.store.published import published
from tutorlens.store.study import Study

if TYPE_CHECKING:
    from tutorlens.analysis.paradise import Regression
    from tutorlens.analysis.questionnaire.results import TableResults
    from tutorlens.measure.trends import UnusualDay


def transcript(study: Study, student: str, dialogue: str | None, width: int) -> Iterator[str]:
    """A student's dialogues, as lines of at most `width` characters."""
    from tutorlens.present.transcript import transcript

    with published(upgraded(study)) as snapshot:
        yield from transcript(snapshot, student, dialogue, width)


def every_table(study: Study) -> str:
    """The short answers that training prints, followed by all the tables behind them."""
    from tutorlens.present.summary import summary

    with published(study) as snapshot:
        return summary(snapshot, with_tables=True)


def unusual_days(study: Study) -> list[UnusualDay]:
    """The days that the report calls unusual, the latest first. Each names its corpus."""
    from tutorlens.present.facts import Facts

    with published(study) as snapshot:
        return Facts(snapshot).unusual_days


def export(
    study: Study, folder: Path, formats: Sequence[str], tables: Sequence[str], overwrite: bool
) -> tuple[list[Path], str]:
    """Write the tables into `folder`. Gives the files, and a warning if the analyses are old."""
    from tutorlens.present.export import export

    with published(upgraded(study)) as snapshot:
        study.check_destination(folder)
        paths = export(snapshot, folder, formats, tables, overwrite)
        state = "are behind the tables" if snapshot.trained_at() else "have not run"
        warning = f"The analyses {state}: run `tutorlens train`, and export again."
        return paths, warning if snapshot.needs_training() else ""


def regress_file(path: Path, encoding: str, target: str, **options: Any) -> Regression:
    """`options` are those of `tutorlens.regress`."""
    from tutorlens.analysis.paradise import regress
    from tutorlens.readers.table import read_table

    groups = [group for side in ("train", "test") for group in (options[side] or {}).items()]
    return regress(read_table(path, [target], encoding, groups), target, **options)


def factor_file(path: Path, encoding: str, items: list[str], **options: Any) -> TableResults:
    """`options` are those of `tutorlens.analyse_table`."""
    from tutorlens.analysis.questionnaire import analyse_table
    from tutorlens.readers.table import read_table

    groups = [(options["group"] or "", options["group_values"])]
    return analyse_table(read_table(path, items, encoding, groups), items, **options)
