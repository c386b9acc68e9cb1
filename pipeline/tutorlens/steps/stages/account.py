"""A build's account of itself: what it read, what it set aside, and what the study now covers."""

from datetime import UTC, datetime

import msgspec
import polars as pl

from tutorlens.measure.parameters import pool, with_rates
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DIALOGUE_KEY, Catalogue
from tutorlens.steps.stages.composition import Tabulated
from tutorlens.steps.stages.draft import Draft
from tutorlens.store.archive import PROBLEMS
from tutorlens.store.commits import BUILD_RECORD
from tutorlens.store.ledger import Delivered, Ledger
from tutorlens.store.record import BuildRecord, Coverage, ProblemGroup
from tutorlens.store.withdrawn import tag_in

_MOST_LISTED = 200


def build_record(draft: Draft, tables: dict[str, pl.DataFrame], result: Tabulated) -> BuildRecord:
    ledger, base = draft.plan.ledger, draft.base_ledger
    # Masking renames a file, which must not make it or its problems new.
    read = [
        path
        for path, file in ledger.files.items()
        if any(version.delivery >= base.next_delivery for version in file.versions)
        or (not tag_in(path) and _how_read(file) != _how_read(base.files.get(path)))
        or path in draft.order.erased_paths
    ]
    rows_read = sum(
        rows
        for segment in ledger.segments.values()
        for delivery, rows in segment.rows.items()
        if delivery >= base.next_delivery and segment.kind != PROBLEMS
    )
    problems, before = tables["problems"], draft.base_table("problems")
    new = (
        problems
        if before is None
        else problems.join(before, problems.columns, "anti", nulls_equal=True)
    )
    renamed = [path for path in ledger.files.keys() - base.files.keys() - {*read} if tag_in(path)]
    new = new.filter(~pl.col("file").is_in(renamed).fill_null(False))
    of_this_run = pl.concat([new, problems.filter(pl.col("file").is_in(read))])
    rows_in_use = dict(result.held.group_by("delivery").sum().iter_rows())
    outlived = {
        path: sum(rows_in_use.get(version.delivery, 0) for version in file.versions[:-1])
        for path, file in ledger.files.items()
    }
    notes = [
        *draft.plan.notes,
        *_lost_rows(ledger, read, rows_in_use),
        *result.notes,
        *_unused_settings(draft, ledger, tables),
    ]
    record = BuildRecord(
        built_at=datetime.now(UTC),
        files_read=len(read),
        rows_read=rows_read,
        new_problems=new.height,
        open_problems=problems.height,
        set_aside=not of_this_run.is_empty(),
        problems=problem_groups(pl.concat([of_this_run, problems]).unique(maintain_order=True)),
        notes=notes[:_MOST_LISTED],
        outlived={path: rows for path, rows in outlived.items() if rows},
        coverage=_coverage(tables, draft.settings.catalogue),
        new_dialogues=_count_new(draft, tables, "dialogues", DIALOGUE_KEY),
        new_students=_count_new(draft, tables, "students", ["student_id"]),
    )
    if record.new_dialogues:
        record.last_new_at, record.last_new_dialogues = record.built_at, record.new_dialogues
    elif key := draft.base_files.get(BUILD_RECORD):
        last = msgspec.json.decode(draft.objects.read(key), type=BuildRecord)
        record.last_new_at, record.last_new_dialogues = last.last_new_at, last.last_new_dialogues
    return record


def _how_read(file: Delivered | None) -> tuple[str, str] | None:
    return (file.digest, file.recipe) if file else None


def _count_new(draft: Draft, tables: dict[str, pl.DataFrame], name: str, key: list[str]) -> int:
    """The keys that the last build's table lacks. If that is damaged, none is called new."""
    now, before = tables[name].select(key).unique(), draft.base_table(name, key)
    if before is None:
        return 0 if draft.base.built else now.height
    return now.join(before, key, "anti").height


def problem_groups(problems: pl.DataFrame) -> list[ProblemGroup]:
    groups = problems.group_by("file", "column", "reason", maintain_order=True)
    counted = groups.agg(pl.min("line"), count=pl.len()).head(_MOST_LISTED)
    return [ProblemGroup(**group) for group in counted.iter_rows(named=True)]


def _lost_rows(ledger: Ledger, read: list[str], rows: dict[int, int]) -> list[str]:
    edited = {path: ledger.files[path].versions for path in read}
    lost = {
        path: rows.get(versions[-2].delivery)
        for path, versions in edited.items()
        if len(versions) > 1
    }
    return [
        f"{path} no longer has {count:,} of its rows, which stay in the tables. If they were "
        "removed on purpose, or now have other ids, run `tutorlens forget STUDY --file` with that "
        "path."
        for path, count in lost.items()
        if count
    ]


def _unused_settings(draft: Draft, ledger: Ledger, tables: dict[str, pl.DataFrame]) -> list[str]:
    """Names in study.yaml that nothing delivered has, as when they are misspelt."""
    settings, agreement = draft.settings, tables["agreement"]
    unused = [
        f"No file has matched `{source.files}` under `sources`"
        for source in settings.sources
        if source.kind != "ignore" and all(source.match(path) is None for path in ledger.files)
    ]
    declared = (labels for labels in settings.catalogue.label_sets if labels.group == "declared")
    shown_by = {labels.column: f"{labels.stem(labels.labels[0])}_turns" for labels in declared}
    shown_by |= {measure.name: f"{measure.name}_mean" for measure in settings.catalogue.measures}
    unused += [
        f"No file has filled `{name}` since it was declared"
        for name, column in shown_by.items()
        if not tables["students"][column].count()
    ]
    compared = set(map(fold, [*agreement["annotator_a"], *agreement["annotator_b"]]))
    if compared and settings.primary_annotator and fold(settings.primary_annotator) not in compared:
        unused.append("None of the annotators who share turns is the `primary_annotator`")
    return [f"{finding} in study.yaml." for finding in unused]


def _coverage(tables: dict[str, pl.DataFrame], catalogue: Catalogue) -> list[Coverage]:
    students = tables["students"]
    percents = [p.name for p in catalogue.parameters if p.group == "coverage"]
    scales = [
        p.name for p in catalogue.parameters if p.group == "scale" and students[p.name].count()
    ]
    scores = [*catalogue.tests, *scales]
    corpora = (
        with_rates(pool(students, ["corpus"], catalogue), catalogue)
        .join(students.group_by("corpus").agg(pl.count(*scores), students=pl.len()), "corpus")
        .join(tables["dialogues"].group_by("corpus").agg(pl.max("date")), "corpus", "left")
    )
    return [
        Coverage(
            corpus=row["corpus"],
            students=row["students"],
            dialogues=row["dialogues"],
            student_turns=row["student_turns"] or 0,
            last_day=row["date"],
            percents={name: row[name] for name in percents},
            with_scores={name: row[name] for name in scores},
        )
        for row in corpora.sort("corpus").iter_rows(named=True)
    ]
