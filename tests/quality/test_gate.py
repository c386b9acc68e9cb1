"""A corrupt table is not published, and the message names the check."""

from dataclasses import replace

import great_expectations as gx
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corruptions import corruptions, one_cell
from studies import student_turns
from tutorlens.analysis.registry import trained_tables
from tutorlens.quality.built import check_build
from tutorlens.quality.gate import (
    ValidationError,
    check_table,
    deciding_rows,
    failures,
)
from tutorlens.quality.suites import table_suite
from tutorlens.quality.turns import profile_turns
from tutorlens.quality.validator import load_validator
from tutorlens.schema.columns import Column, Table
from tutorlens.steps.stages import composition, validation
from tutorlens.store import parquet
from tutorlens.store.study import Study


def change(**cells):
    return lambda rows: rows.with_columns(**cells)


def nulled(name):
    return change(**{name: pl.when(False).then(name)})


def every_row_the_first(rows):
    return rows[[0] * rows.height]


# As a fault in computing would leave them: each file holds just what it was given.
MISCOMPUTED = [
    ("turns", one_cell("student_id", None), "student_id is never null"),
    ("turns", change(substitutions=pl.col("substitutions").clip(None, -5)), "substitutions"),
    ("turns", every_row_the_first, "positions that count up from 1"),
    ("turns", lambda rows: rows[:-1], "those of its dialogues"),
    ("students", change(student_words_per_turn=pl.col("student_words_per_turn") * 10), "follows"),
    ("students", nulled("word_error_rate"), "word_error_rate follows from"),
    ("students", nulled("posttest"), "posttest is the mean of the student's scores"),
    (
        "students",
        change(correct_percent="incorrect_percent", incorrect_percent="correct_percent"),
        "correct_percent follows from",
    ),
    ("students", change(learning_gain=7.0), "learning_gain follows from the tests"),
    ("students", one_cell("task_success", float("nan")), "task_success is never NaN"),
    ("students", one_cell("cluster", None), "cluster is never null"),
    ("students", one_cell("timeouts", 900), "timeouts is the sum over the row's dialogues"),
    ("students", pl.DataFrame.clear, "is the sum over the row's dialogues"),
    ("dialogues", lambda rows: pl.concat([rows, rows[1]]), "student_id, dialogue_id is unique"),
    ("dialogues", one_cell("insertions", 900), "word_errors is the sum of substitutions"),
    ("dialogues", one_cell("condition", "other"), "the groups and tests of its row of occasions"),
    ("scores", one_cell("max_score", 1.0), "score is from 0 to max_score"),
    ("answers", pl.DataFrame.clear, "has answers to it"),
    ("answers", change(answer=99.0), "from 1 to 5"),
]


@pytest.fixture(scope="module")
def demo(itspoke_demo):
    """The demo's declarations and tables."""
    declared = Study(itspoke_demo).settings.catalogue
    names = [*declared.built, *trained_tables()]
    return declared, {name: pl.read_parquet(itspoke_demo / "warehouse" / name) for name in names}


@pytest.mark.parametrize(("name", "corrupt", "check"), MISCOMPUTED, ids=[c[2] for c in MISCOMPUTED])
def test_a_miscomputed_table_is_refused(demo, name, corrupt, check):
    catalogue, published = demo
    tables = {table: published[table] for table in catalogue.built}
    tables[name] = corrupt(tables[name])
    with pytest.raises(ValidationError) as refusal:
        check_build(tables, profile_turns(tables.pop("turns"), catalogue), catalogue)
    assert check in " ".join(refusal.value.args[1])


def test_nan_is_not_a_value_of_a_column_with_no_range():
    table = Table("t", "", (Column("b", "number", "", required=True),))
    with pytest.raises(ValidationError, match="b is never NaN"):
        check_table(table, pl.DataFrame({"b": [1.0, float("nan")]}))


def test_an_interval_that_runs_backwards_is_refused(demo):
    rows = demo[1]["coefficients"].with_columns(b_low="b_high", b_high="b_low")
    with pytest.raises(ValidationError, match="b_low is at most b_high"):
        check_table(trained_tables()["coefficients"], rows)


@pytest.mark.slow
def test_each_column_of_each_table_corrupted_as_it_is_written_is_refused(
    demo, tmp_path, monkeypatch
):
    catalogue, published = demo
    write_table, passed, tried = validation.write_table, [], 0
    for name, table in (catalogue.built | trained_tables()).items():
        rows = published[name][:: max(1, len(published[name]) // 20)]
        for fault, corrupt in corruptions(rows):
            # Only the columns at fault are written, which is many times faster.
            cells = corrupt(rows)
            changed = [c for c in table.columns if not cells[c.name].equals(rows[c.name])]
            part = replace(table, columns=tuple(changed))

            def write_corrupted(path, table, _, provenance, cells=cells):
                write_table(path, table, cells.to_arrow(), provenance)

            monkeypatch.setattr(validation, "write_table", write_corrupted)
            tried += 1
            try:
                validation.write_checked(tmp_path / f"{tried}/file.parquet", part, rows, {})
                passed.append((name, fault))
            except ValidationError:
                pass
    assert tried > 1000
    assert passed == []


@pytest.mark.parametrize(
    ("name", "corrupt"),
    [("turns", one_cell("text", "other")), ("students", one_cell("pretest", 3.0))],
)
def test_a_build_that_writes_a_wrong_cell_publishes_nothing(study, monkeypatch, name, corrupt):
    study.put("turns/a.csv", student_turns({})).build()
    turns = ({"text": "a", "student_id": f"secret{n}"} for n in range(4))
    study.put("turns/b.csv", student_turns(*turns))
    write_table = validation.write_table

    def write_corrupted(path, table, cells, provenance):
        cells = corrupt(pl.DataFrame(cells)).to_arrow() if table.name == name else cells
        write_table(path, table, cells, provenance)

    monkeypatch.setattr(validation, "write_table", write_corrupted)
    result = study.cli("build")
    assert result.exit_code == 1
    assert f"the {name} table failed" in result.stderr
    assert "secret" not in result.output
    assert len(study.table("students")) == 1


def test_a_training_that_writes_a_wrong_cell_publishes_nothing(study, monkeypatch):
    study.put("tests/t.csv", "student_id,pretest,posttest\na,1,2\nb,2,4\nc,3,7\n").build()
    write_table = parquet.write_table

    def write_corrupted(path, table, cells, provenance):
        if table.name == "learning":
            cells = change(change=pl.col("change") * 10)(pl.DataFrame(cells)).to_arrow()
        write_table(path, table, cells, provenance)

    monkeypatch.setattr(parquet, "write_table", write_corrupted)
    assert "the learning table failed" in study.cli("train").stderr
    assert not (study.path / "warehouse/learning").exists()


@pytest.mark.parametrize("stage", ["join_segments", "assign_corpora"])
def test_a_row_lost_on_the_way_stops_the_build(study, monkeypatch, stage):
    whole = getattr(composition, stage)
    monkeypatch.setattr(composition, stage, lambda rows, *others: whole(rows[1:], *others))
    result = study.put("turns/a.csv", student_turns({"text": "a"}, {"text": "b"})).cli("build")
    assert "every archived row is published or accounted for" in result.stderr


SMALL = Table(
    "small",
    "",
    (
        Column("a", "integer", "", minimum=0, maximum=8, required=True),
        Column("b", "text", "", labels=("x", "y")),
        *(Column(name, "number", "", maximum=1) for name in "cde"),
    ),
    key=("a", "b"),
)


def mostly(usual, *faults):
    return st.sampled_from([*usual] * 5 + [*faults])


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            mostly(range(9), None, -1, 9),
            mostly(["x", "y", None], "z"),
            *[mostly([-3.5, 0.0, 1.0, None], 1.5, float("inf"))] * 3,
        ),
        min_size=3,
        max_size=12,
    )
)
def test_the_deciding_rows_give_the_whole_tables_verdict(cells):
    rows = pl.DataFrame(cells, pl.Schema(SMALL.arrow_schema()), orient="row")
    suite = table_suite(SMALL)[1:]
    batch = load_validator().get_batch({"dataframe": rows.to_pandas()})
    whole = batch.validate(gx.ExpectationSuite("whole", suite)).results
    failed = {check.expectation_config.description for check in whole if not check.success}
    assert set(failures(deciding_rows(rows, SMALL), suite)) == failed
