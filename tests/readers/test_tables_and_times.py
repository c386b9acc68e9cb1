"""Cells and times that a spreadsheet or statistics program stores in a way of its own."""

import io
import json
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from studies import as_csv, student_turns
from tutorlens.readers.blocks import ReadOptions, UnreadableError
from tutorlens.readers.formats import read_blocks, text
from tutorlens.schema.instruments import ITSPOKE

IDS = {"student_id": "s1", "dialogue_id": "d1", "speaker": "user"}


def workbook(*rows, **cells):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for place, cell in cells.items():
        book.active[place] = cell
    book.save(saved)
    return saved.getvalue()


def test_errors_and_uncalculated_formulas_are_problems(study):
    header = ["student_id", "pretest", "posttest"]
    study.put("tests/a.xlsx", workbook(header, ["s1", 1, 2]))
    study.put("tests/b.xlsx", workbook(header, ["s2", "#REF!", "#DIV/0!"], ["s3", 3, "=B3+1"]))
    study.put(
        "students/r.xlsx", workbook(["student_id", "condition"], ["s1", "#REF!"], ["s2", "=A1"])
    )
    study.put("turns/a.csv", student_turns({"text": "#REF!"})).build()
    assert study.column("students", "pretest") == [1, None, 3]
    assert study.column("students", "condition") == ["default"] * 3
    assert study.only("text", "turns") == "#REF!"
    assert sorted(study.problems()) == [
        ("students/r.xlsx", 2, "condition"),
        ("students/r.xlsx", 3, "condition"),
        ("tests/b.xlsx", 2, "posttest"),
        ("tests/b.xlsx", 2, "pretest"),
        ("tests/b.xlsx", 3, "posttest"),
    ]
    assert study.reasons().count("no stored value") == 2


def ods(*rows):
    """The rows' cells as XML, under the header and first row of `written/scores.ods`."""
    book = zipfile.ZipFile(Path(__file__).parent / "written/scores.ods")
    added = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows).encode()
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as new:
        for name in book.namelist():
            end = b"</table:table>"
            new.writestr(name, book.read(name).replace(end, added + end))
    return saved.getvalue()


def test_they_are_problems_in_opendocument_too(study):
    error = 'office:value-type="string" office:string-value="" calcext:value-type="error"'
    endings = [
        'office:value-type="float" office:value="3"/>',
        "><text:p/></table:table-cell>",
        "/>",
        'office:value-type="float"></table:table-cell>',
        "><office:annotation><text:p/></office:annotation></table:table-cell>",
        f"{error}><text:p>#DIV/0!</text:p></table:table-cell>",
    ]
    rows = (
        f'<table:table-cell office:value-type="string" office:string-value="s{n}"/>'
        f'<table:table-cell table:formula="of:=IF(1>0;[.B2])" {ending}'
        for n, ending in enumerate(endings)
    )
    study.put("tests/a.ods", ods(*rows)).build()
    assert study.column("students", "pretest") == [12.5, 3, *[None] * 5]
    assert sorted(study.problems()) == [("tests/a.ods", n, "pretest") for n in (5, 6, 7, 8)]
    assert study.reasons().count("no stored value") == 3


def test_an_opendocument_cell_far_from_the_table_is_refused_but_empty_rows_are_not(study):
    def repeated(cell):
        opening = '</table:table-row><table:table-row table:number-rows-repeated="1000000">'
        return f'{opening}<table:table-cell table:number-columns-repeated="90" {cell}/>'

    filled = 'office:value-type="float" office:value="1"'
    study.put("tests/far.ods", ods(repeated(""), f"<table:table-cell {filled}/>" * 90))
    study.put("tests/full.ods", ods(repeated(filled))).put("tests/sound.ods", ods(repeated("")))
    assert study.build().only("pretest") == 12.5
    assert study.reasons().count("so far from the others") == 2


def test_a_duration_has_its_own_unit(new_study):
    study = new_study("""
        measures: [latency]
        sources: {files: turns, kind: turns, duration_unit: minutes}
    """)
    long = timedelta(seconds=90)
    study.put("turns/a.xlsx", workbook([*IDS, "seconds", "latency"], [*IDS.values(), long, long]))
    typed = pd.DataFrame([{**IDS, "dialogue_id": "d2", "seconds": long}])
    study.put("turns/b.parquet", typed.to_parquet())
    written = ({"seconds": cell} for cell in ("1.5", "0:01:30", "PT1M30S"))
    study.put("turns/c.csv", student_turns(*written, dialogue_id="d3")).build()
    assert (study.column("turns", "seconds"), study.only("latency_mean")) == ([90] * 5, 90)


def test_times_and_numbers_of_stata_and_spark(new_study):
    study = new_study("timezone: America/New_York")
    began = datetime(2026, 3, 2, 10)
    since = began - datetime(1960, 1, 1)
    shown = {"%tcCCYY-NN-DD_HH:MM:SS": since.total_seconds() * 1000, "%tdDD/NN/CCYY": since.days}
    study.put("tests/a.csv", "student_id,pretest\ns1,12.1\n").put("turns/none.csv", "")
    for number, (display, start) in enumerate(shown.items()):
        rows = pd.DataFrame([{**IDS, "dialogue_id": f"d{number}", "start": float(start)}])
        path = study.path / f"inbox/turns/{number}.dta"
        pyreadstat.write_dta(rows, path, variable_format={"start": display})
    scores = pd.DataFrame({"student_id": ["s1"], "pretest": np.float32([12.1])})
    scores.to_stata(study.path / "inbox/tests/a.dta", write_index=False)
    spark = pa.Table.from_pylist([{**IDS, "dialogue_id": "d2", "start": began}])
    pq.write_table(
        spark, study.path / "inbox/turns/a.parquet", use_deprecated_int96_timestamps=True
    )
    read = [pd.read_stata(study.path / f"inbox/turns/{n}.dta")["start"][0] for n in (0, 1)]
    local = [moment.tz_localize("America/New_York") for moment in read]
    assert study.build().column("turns", "start") == [*local, pd.Timestamp(began, tz="UTC")]
    assert (study.only("pretest"), study.problems()) == (12.1, [])


def test_a_date_without_marks_is_no_epoch_number(study):
    starts = {
        "20260302": "2026-03-02",
        "2026030210": "2026-03-02 10:00",
        "202603021005": "2026-03-02 10:05",
        "20260302T100509Z": "2026-03-02 10:05:09",
        "1772445600": "2026-03-02 10:00",
        "1901010100": "2030-03-29 10:21:40",
        "2603021005": None,
    }
    rows = ({"dialogue_id": f"d{n}", "start": start} for n, start in enumerate(starts))
    found = study.put("turns/a.csv", student_turns(*rows)).build().column("turns", "start")
    assert found == [time and pd.Timestamp(time, tz="UTC") for time in starts.values()]
    assert "`time_format`" in study.reasons()


@pytest.mark.parametrize("path", ["turns/a.csv", "turns/b.csv"])
def test_a_log_exported_again_with_rounded_times_counts_once(study, path):
    began = pd.Timestamp("2026-03-02 10:00:05.250750")
    ways = [("floor", "s"), ("round", "s"), ("floor", "ms"), ("round", "ms"), ("floor", "min")]

    def log(rounding):
        return as_csv(
            [
                {**IDS, "dialogue_id": f"{way} {unit}", "text": said}
                | {"start": (at := rounding(began + timedelta(seconds=after), way, unit))}
                | {"end": at + timedelta(minutes=1)}
                for way, unit in ways
                for after, said in ((0, "yes"), (0.1, "yes"), (7.6, "no"), (70, "why"))
            ]
        )

    study.put("turns/a.csv", log(lambda time, *_: time)).build()
    before = study.table("turns")
    study.put(path, log(lambda time, way, unit: getattr(time, way)(unit))).build()
    pd.testing.assert_frame_equal(study.table("turns"), before)
    assert study.problems() == []


def test_exchanges_of_one_dialogue_in_two_files_and_empty_rows(study):
    header = "student_id,dialogue_id,start,student_text,tutor_text\n"
    study.put("turns/a.csv", f"{header}s1,d1,2026-03-02 10:00,a,b\n,,,,\n , ,,,\n")
    study.put("turns/b.csv", f"{header}s1,d1,2026-03-02 10:09,e,f\ns1,d1,2026-03-02 10:05,c,d\n")
    assert (study.build().column("turns", "text"), study.problems()) == (list("abcdef"), [])


@pytest.mark.parametrize("student", ["Your code?", "Q1"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_qualtrics_columns_answer_to_their_ids_and_their_questions(new_study, student, suffix):
    study = new_study(
        f"sources: {{files: surveys, kind: surveys, columns: {{student_id: '{student}'}}}}"
    )
    ids = ["StartDate", "Status", "Q1", *(f"Q2_{n}" for n in range(5))]
    rows = [
        ["Start Date", "Response Type", "Your code?", *ITSPOKE.items.values()],
        *([[json.dumps({"ImportId": name}) for name in ids]] if suffix == "csv" else []),
        *(["2026-03-02", status, f"s{status}", *[3] * 5] for status in (0, 1, 8)),
    ]
    saved = as_csv([dict(zip(ids, row, strict=True)) for row in rows])
    study.put(f"surveys/q.{suffix}", saved if suffix == "csv" else workbook(ids, *rows)).build()
    assert (study.only("student_id"), study.only("satisfaction"), study.problems()) == (
        "s0",
        15,
        [],
    )


def test_another_table_with_qualtrics_headers_keeps_its_rows(study):
    rows = "".join(f"2026-03-02,2026-03-02,{n},s{n},{n}\n" for n in (1, 2))
    study.put("tests/t.csv", f"StartDate,RecordedDate,Status,student_id,pretest\n{rows}").build()
    assert study.column("students", "pretest") == [1, 2]


def test_nan_in_a_json_list_is_blank(study):
    scores = [{"student_id": "s1", "pretest": float("nan"), "posttest": 2}]
    study.put("tests/t.json", json.dumps(scores)).build()
    assert (study.only("pretest"), study.only("posttest"), study.problems()) == (None, 2, [])


@pytest.mark.parametrize("chunk", [1, 7, 50, 1000])
def test_a_json_document_is_the_same_wherever_its_chunks_end(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(text, "CHUNK_BYTES", chunk)
    rows = [{"a": f'é"]{n}' * n, "b": 1.5e300 * n} for n in range(1, 30)]
    page = json.dumps({"count": 1234567.5, "x.y": {"rows": rows}, "more": [1]}, ensure_ascii=False)

    def read(document):
        (tmp_path / "a.json").write_text(document)
        blocks = read_blocks(tmp_path / "a.json", ReadOptions(records='["x.y"].rows'))
        return [cell for block in blocks if len(block) for cell in block.cells(0).to_pylist()]

    assert read(f"{page}\n{page}") == [row["a"] for row in rows] * 2
    for broken in (page[:-1], page[:300], page.replace("}, {", "} {")):
        with pytest.raises(UnreadableError, match="not valid"):
            read(broken)
