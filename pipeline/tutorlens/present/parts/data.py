"""The part on the data: what there is, how complete it is, and what is wrong with it."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from tutorlens.analysis.overview import corpus_sizes, problem_groups
from tutorlens.present.blocks import Badge, Block, Folded, Grid, Heading, Name, Part, Row, Text
from tutorlens.present.coverage import coverage
from tutorlens.present.facts import Facts
from tutorlens.wording import UNKNOWN, coefficient, counted, day, percent, sentence_case, whole

_MOST_NOTES = 5


def part(facts: Facts) -> Part:
    blocks = [*_corpora(facts), *_problems(facts), *_agreement(facts), _validation(facts)]
    return Part("data", "Data", blocks)


def corpus_summary(facts: Facts) -> Grid:
    """Table 1 of the 2006 paper."""
    corpora = corpus_sizes(facts.students, facts.snapshot.scan("dialogues"), facts.settings)
    rows: list[Row] = [
        {
            "Corpus": row["corpus"],
            "Dialogues": whole(row["dialogues"]),
            "Student turns": whole(row["student_turns"]),
            "Students": whole(row["students"]),
            **{f"With {kind}": whole(row[kind]) for kind in ("survey", "tests", "affect")},
            "First day": day(row["first"]),
            "Last day": day(row["last"]),
        }
        for row in corpora.iter_rows(named=True)
    ]
    note = "A student in several corpora counts in each. Excluded students are counted here."
    return Grid("Corpus summary (2006, Table 1)", rows, note, "students")


def _corpora(facts: Facts) -> Iterator[Block]:
    yield corpus_summary(facts)
    if facts.has_dialogues:
        yield coverage(facts.record.coverage)


def _problems(facts: Facts) -> Iterator[Block]:
    """Files and sheets are often named after students, so they are named only on request."""
    record, named = facts.record, facts.settings.report.file_names
    yield Heading("Problems")
    yield from (Text(note, "warning") for note in _notes(facts))
    if not record.open_problems:
        yield Text("No open problems: every row and cell of the input was taken.")
        return
    yield Text(
        f"{counted(record.open_problems, 'open problem')}, {record.new_problems:,} of them new. "
        "`tutorlens status` names the files, and `warehouse/problems` has the line of each."
    )
    rows: list[Row] = [
        {
            "Where": _place(row),
            "Column": Name(row["column"] or UNKNOWN),
            "Count": whole(row["count"]),
            "What is wrong": Text(f"{sentence_case(row['reason'])}."),
        }
        for row in problem_groups(facts.snapshot.scan("problems"), named).iter_rows(named=True)
    ]
    yield Grid("Open problems, commonest first", rows, source="problems")


def _place(group: dict[str, Any]) -> Name:
    folder = f" in inbox/{group['folder']}/" if group.get("folder") else ""
    line = f"from line {group['line']}" if group["line"] else ""
    return Name(group.get("file") or counted(group["files"], "file") + folder, line)


def _notes(facts: Facts) -> list[str]:
    notes = facts.record.notes[:_MOST_NOTES]
    if notes and not facts.settings.report.file_names:
        for path in sorted(facts.snapshot.input_paths(), key=len, reverse=True):
            notes = [note.replace(path, "A file (the build's output names it)") for note in notes]
    more = len(facts.record.notes) - len(notes)
    return [*notes, f"The build has {counted(more, 'more note')} like these."] if more else notes


def _agreement(facts: Facts) -> Iterator[Block]:
    pairs = facts.snapshot.scan("agreement").sort(
        pl.col("label").is_not_null(), maintain_order=True
    )
    rows: list[Row] = [
        {
            "Label set": label_set,
            "Label": Name(label or "all labels"),
            "Annotators": Name(f"{first} and {second}"),
            "Turns": whole(turns),
            "Agreement": percent(alike),
            "Cohen's κ": coefficient(kappa),
        }
        for label_set, label, first, second, turns, alike, kappa in pairs.collect().iter_rows()
    ]
    if not rows:
        yield Text(
            "Agreement needs two people's labels for the same turns in `inbox/annotations/`, with "
            "an `annotator` column.",
            "supply",
        )
    note = "κ is 0 for agreement by chance and 1 for full agreement; – if neither varied."
    yield Grid("Annotator agreement", rows, note, "agreement")


def _validation(facts: Facts) -> Block:
    tables = facts.record.validated
    rows = [{"Table": t.table, "Rows": whole(t.rows), "Passed": whole(t.checks)} for t in tables]
    note = (
        "The checks cover types, keys, ranges and totals that must agree. If one fails, nothing "
        "is published, and the tables from before stand."
    )
    passed = Badge(f"{counted(sum(table.checks for table in tables), 'check')} passed", "good")
    return Folded("Validation", [Grid("Checks on the published tables", rows, note)], passed)
