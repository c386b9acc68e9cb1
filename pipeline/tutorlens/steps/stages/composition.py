"""From raw rows to tables, for builds and `compute_parameters`: type, resolve, warn, measure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import polars as pl

from tutorlens.clean.problems import all_problems
from tutorlens.clean.resolve.annotations import MARK_TYPES, apply_annotations, with_machine_columns
from tutorlens.clean.resolve.occasions import newest_mentions, occasion_mentions
from tutorlens.clean.resolve.roster import read_roster
from tutorlens.clean.resolve.rules import Resolved
from tutorlens.clean.resolve.students import resolve_students
from tutorlens.clean.resolve.threads import with_whole_records
from tutorlens.clean.resolve.transcripts import join_segments, mark_hypotheses, split_hypotheses
from tutorlens.clean.resolve.turns import assign_corpora, resolve_turns
from tutorlens.clean.typed import Typed, type_rows
from tutorlens.diagnose.settings import settings_notes
from tutorlens.diagnose.students import student_warnings
from tutorlens.diagnose.transcripts import speakers_on_one_side, speech_in_two_files
from tutorlens.diagnose.turns import turn_warnings
from tutorlens.measure.agreement import agreement, count_pairs
from tutorlens.measure.counts import count_dialogues
from tutorlens.measure.hypotheses import lay_over
from tutorlens.measure.students import student_tables
from tutorlens.measure.turns import score_turns
from tutorlens.quality.accounting import check_accounted_for
from tutorlens.schema.inputs import STUDENT_LEVEL_KINDS
from tutorlens.schema.tables import DIALOGUE_KEY, STUDENT_KEY
from tutorlens.settings import Settings
from tutorlens.settings.readings import Origin

Origins = Mapping[int, Origin]


@dataclass(frozen=True)
class Summary:
    """What the study's tables need of the measured dialogues. Summaries can be concatenated."""

    counts: pl.DataFrame
    problems: pl.DataFrame
    mark_pairs: pl.DataFrame
    occasions: pl.DataFrame
    held: pl.DataFrame


@dataclass(frozen=True)
class Tabulated:
    """`tables` has every built table but `turns` and `problems`. `notes` are for the user."""

    tables: dict[str, pl.DataFrame]
    problems: pl.DataFrame
    held: pl.DataFrame
    notes: list[str]


def roster_corpora(raw: pl.DataFrame, origins: Origins, settings: Settings) -> pl.DataFrame:
    """Each student's corpus, from the roster's raw rows, as `measure_dialogues` needs it."""
    typed = type_rows(raw, "students", origins, settings)
    return read_roster(typed, settings.catalogue.inputs["students"].names).corpora


def measure_dialogues(
    log: pl.DataFrame,
    annotations: pl.DataFrame,
    roster: pl.DataFrame,
    origins: Origins,
    settings: Settings,
) -> tuple[pl.DataFrame, Summary]:
    """Rows of the `turns` table and their summary, from raw rows numbered by `dialogue`."""
    catalogue = settings.catalogue
    typed = type_rows(log, "turns", origins, settings)
    if (whole := with_whole_records(typed)) is not None:
        typed = type_rows(whole, "turns", origins, settings)
    resolved = _resolve_log(typed, origins, settings)
    resolved = replace(resolved, rows=with_machine_columns(resolved.rows, catalogue))
    steps: list[Resolved] = [resolved]
    occasions = [occasion_mentions(resolved.rows)]
    marks = pl.DataFrame(schema=MARK_TYPES)
    if not annotations.is_empty():
        notes = type_rows(annotations, "annotations", origins, settings)
        annotated, marks = apply_annotations(resolved.rows, notes, settings)
        steps.append(annotated)
        occasions.append(newest_mentions(notes.rows))
    rows, unplaced = assign_corpora(steps[-1].rows, roster)
    rows, unscored = score_turns(rows, settings)
    check_accounted_for(typed.rows, resolved.rows, rows, origins)
    with_event = typed.raw.filter(pl.col("event").is_not_null())["dialogue"].unique()
    rows = rows.with_columns(has_event=pl.col("dialogue").is_in(with_event.implode()))
    summary = Summary(
        count_dialogues(rows, settings),
        all_problems([*(step.problems for step in steps), unplaced, unscored]),
        count_pairs(marks),
        pl.concat(occasions),
        pl.concat(step.held for step in steps),
    )
    dated = rows.with_columns(pl.when(~pl.col("undated")).then(pl.col("start", "end")).name.keep())
    return dated.select(catalogue.turns.names), summary


def _resolve_log(typed: Typed, origins: Origins, settings: Settings) -> Resolved:
    """One row for each turn, from logs, transcripts and a recogniser's separate files."""
    catalogue = settings.catalogue
    labels = [*(s.column for s in catalogue.label_sets), *(m.name for m in catalogue.measures)]
    sides = [
        resolve_turns(side, catalogue.inputs["turns"].names)
        for side in split_hypotheses(typed, origins)
    ]
    problems = [speakers_on_one_side(typed, origins), *(side.problems for side in sides)]
    for side in sides:
        problems += [*turn_warnings(side), speech_in_two_files(side.rows, origins)]
    rows, *heard = (mark_hypotheses(side, typed) for side in sides)
    if heard:
        cells = ["event", "concepts", "asr_concepts", *labels]
        rows, doubts = lay_over(rows, heard[0], cells, settings.words)
        problems.append(doubts)
    rows, lost = join_segments(rows, origins, labels)
    return Resolved(rows, all_problems([*problems, lost]), pl.concat(side.held for side in sides))


def tabulate(
    summary: Summary, raw: Callable[[str], pl.DataFrame], origins: Origins, settings: Settings
) -> Tabulated:
    """The study's tables. `raw` gives the raw rows of each of STUDENT_LEVEL_KINDS."""
    catalogue = settings.catalogue
    # The unsorted counts are freed here, unless the caller keeps them.
    summary = replace(summary, counts=summary.counts.sort(*STUDENT_KEY, "dialogue_id"))
    typed = {kind: type_rows(raw(kind), kind, origins, settings) for kind in STUDENT_LEVEL_KINDS}
    logged = summary.counts.select("corpus", *DIALOGUE_KEY)
    students = resolve_students(typed, logged, summary.occasions, origins, settings)
    warnings = student_warnings(students, logged, catalogue)
    tables = student_tables(summary.counts, students.rows, settings)
    tables["agreement"] = agreement(summary.mark_pairs, catalogue.label_sets)
    return Tabulated(
        {name: rows.select(catalogue.built[name].names) for name, rows in tables.items()},
        all_problems([summary.problems, students.problems, *warnings]),
        pl.concat([summary.held, students.held]),
        settings_notes(typed, tables, settings),
    )
