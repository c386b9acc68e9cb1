"""From `tutorlens label` to the published tables, as a user goes about it."""

import re
import stat

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from benchmarks.label_studies import exchanges, simulated_answers

from studies import as_csv
from tutorlens.label.cases import TURN_KEY
from tutorlens.label.labeller import Labeller

LOGGED = ["student_id", "dialogue_id", "speaker", "text", "question_id", "expected_answer"]


def deliver(study, name, count, seed):
    """A log without turn numbers, and its true labels."""
    answers = simulated_answers(count, np.random.default_rng(seed))
    turns = exchanges(answers.with_columns(pl.col("dialogue_id") + name))
    study.put(f"turns/{name}.csv", turns.select(LOGGED).write_csv())
    return turns.drop_nulls("truth").select(*TURN_KEY, "truth")


def test_the_opening_names_a_difference_that_only_the_estimated_labels_show(study):
    random = np.random.default_rng(5)
    rows = [
        {"student_id": f"s{n}", "dialogue_id": "d", "speaker": "student"}
        | {"text": f"it is {'gravity' if random.random() < [0.7, 0.4][n % 2] else 'magic'} {at}"}
        for n in range(40)
        for at in range(20)
    ]
    roster = [{"student_id": f"s{n}", "condition": "ab"[n % 2]} for n in range(40)]
    study.put("turns/a.csv", as_csv(rows)).put("students/roster.csv", as_csv(roster)).build()
    sheet = study.path / "sheet.csv"
    study.cli("label", str(sheet), "--set", "correctness", "--count", "200")
    drawn = pd.read_csv(sheet, dtype=str)
    is_right = drawn.iloc[:, 1].str.contains("gravity")
    labelled = drawn.assign(correctness=np.where(is_right, "correct", "incorrect"))
    printed = study.put("annotations/a.csv", labelled.to_csv(index=False)).cli("run").stdout
    found = re.search(r"dialogues\? Estimated correct turns: (.*)% in b, (.*)% in a", printed)
    assert [float(share) for share in found.groups()] == pytest.approx([40, 70], abs=6)


def test_a_half_finished_sheet_labels_the_rest_night_after_night(study, tmp_path, monkeypatch):
    truth = deliver(study, "monday", 1200, 1)
    roster = [{"student_id": f"s{n}", "condition": "ab"[n % 2]} for n in range(60)]
    study.put("students/roster.csv", as_csv(roster)).build()
    sheet = study.path / "inbox/annotations/sheet.xlsx"
    said = study.cli("label", str(sheet), "--set", "Correctness", "--count", "400").output
    assert "400 of 1,200 unlabelled student turns" in said
    assert not sheet.stat().st_mode & stat.S_IRWXO

    book = openpyxl.load_workbook(sheet)
    header, *rows = book.active.rows
    at = {cell.value: n for n, cell in enumerate(header)}
    (choice,) = book.active.data_validations.dataValidation
    assert (choice.formula1, str(choice.sqref)) == ("labels!$A$1:$A$3", "D2:D401")
    assert list(book["labels"].values) == [("correct",), ("incorrect",), ("partial",)]
    known = {row[:3]: row[3] for row in truth.iter_rows()}
    for row in rows[:200]:
        row[at["correctness"]].value = known[tuple(row[at[name]].value for name in TURN_KEY)]
    book.save(sheet)
    built = study.build().table("turns")
    assert study.problems() == []
    assert "Estimated correctness" in study.cli("train", "--tables").output

    labeller = study.table("labellers").iloc[0]
    assert list(labeller[["labels", "drawn_labels", "unlabelled_turns", "used"]]) == [
        200,
        200,
        1000,
        True,
    ]
    predicted = pl.DataFrame(study.table("predicted_labels")).join(truth, TURN_KEY)
    assert predicted.height == 1000
    assert (predicted["label"] == predicted["truth"]).mean() > 0.75
    pd.testing.assert_frame_equal(study.table("turns"), built)
    assert study.table("students")["correctness_labelled_turns"].sum() == 200
    rates = study.table("label_rates").query("label == 'correct'")
    assert rates["condition"].fillna("all").tolist() == ["all", "a", "b"]
    assert rates.iloc[0]["low"] < 100 * (truth["truth"] == "correct").mean() < rates.iloc[0]["high"]
    assert study.table("label_differences")["difference"][0] == pytest.approx(
        -rates["percent"].diff().iloc[2]
    )

    counts, predict = [], Labeller.predict
    monkeypatch.setattr(
        Labeller,
        "predict",
        lambda self, cases, encoder: counts.append(cases.height) or predict(self, cases, encoder),
    )
    deliver(study, "tuesday", 50, 2)
    study.build().cli("train")
    assert (sum(counts), len(study.table("predicted_labels"))) == (50, 1050)
    assert "leave out 50 turns of 1,250" in study.only("note", "labellers")
    assert study.table("label_rates")["percent"][0] == rates["percent"][0]

    counts.clear()
    theirs = int(built.query("student_id == 's17'")["correctness"].count())
    study.cli("forget", "--student", "s17")
    assert study.only("labels", "labellers") == 200 - theirs < 200
    assert sum(counts) == 1230
    assert "'s17'" not in study.everything_kept()

    study.configure(f"labelling: {{least_kappa: 0.99, embeddings: {tmp_path}}}")
    said = " ".join(study.cli("train").output.split())
    assert "estimates are withheld" in said
    assert "encoder under `labelling` was not tried" in study.only("note", "labellers")
    assert study.table("predicted_labels").empty
    assert study.table("estimated_labels").empty
    assert set(study.column("label_rates", "method")) == {"drawn_labels"}


def test_labels_that_were_not_drawn_train_but_correct_nothing(new_study):
    study = new_study("labels: {move: {values: [correct, incorrect, partial], speaker: tutor}}")
    turns = exchanges(simulated_answers(400, np.random.default_rng(1)))
    swapped = pl.col("speaker").replace({"tutor": "student", "student": "tutor"})
    log = turns.with_columns(swapped, move=pl.when(pl.int_range(800) < 400).then("truth"))
    study.put("turns/a.csv", log.select(*LOGGED, "move").write_csv()).build().cli("train")
    assert study.table("predicted_labels")["label_set"].tolist() == ["move"] * 200
    assert study.table("label_rates").empty
    assert "no corrected rates" in study.only("note", "labellers")


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_words_stay_text_and_any_id_finds_its_way_back(study, tmp_path, name):
    ids = ["007", "7", "-Nx3", "=1+1", "12345678901234567890", "left"]
    log = [
        {"student_id": who, "dialogue_id": "1e3", "speaker": speaker, "text": text}
        for who in ids
        for speaker, text in [
            ("tutor", "<think>secret</think>Why?"),
            ("student", '=HYPERLINK("x")\nné'),
        ]
    ]
    roster = [
        {"student_id": who, "condition": "hints", "exclude": "no consent" * (who == "left")}
        for who in ids
    ]
    study.put("turns/a.csv", as_csv(log)).put("students/a.csv", as_csv(roster)).build()
    sheet, filled = tmp_path / name, study.path / "inbox/annotations" / name
    assert study.cli("label", str(sheet), "--set", "correctness").exit_code == 0
    filled.parent.mkdir()
    if sheet.suffix == ".csv":
        rows = pl.read_csv(sheet, infer_schema=False)
        cells = rows.rows()
        assert set(rows["the turn to label"]) == {'\'=HYPERLINK("x")\nné'}
        rows.with_columns(correctness=pl.lit("Correct")).write_csv(filled)
    else:
        book = openpyxl.load_workbook(sheet)
        cells = list(book.active.values)[1:]
        assert {row[1].data_type for row in book.active.rows} == {"s"}
        for row in list(book.active.rows)[1:]:
            row[2].value = "Correct"
        book.save(filled)
    assert {row[0] for row in cells} == {"Tutor: Why?"}
    assert "hints" not in str(cells)
    turns = study.build().table("turns")
    assert sorted(turns.dropna(subset="correctness")["student_id"]) == sorted(ids[:5])
    assert turns["text"].nunique() == 2
    assert study.problems() == []


def test_what_cannot_be_drawn_is_refused_by_its_cause(study, tmp_path):
    def refusal(sheet, name="correctness"):
        result = study.cli("label", str(sheet), "--set", name)
        assert result.exit_code == 1
        return result.output

    assert "Nothing has been built" in refusal(tmp_path / "a.csv")
    study.put(
        "turns/a.csv", "student_id,dialogue_id,speaker,text,correctness\ns,d,student,x,correct\n"
    ).build()
    assert "nothing to label" in refusal(tmp_path / "a.csv")
    assert "did you mean `certainness`" in refusal(tmp_path / "a.csv", "certain")
    assert ".xlsx or .csv" in refusal(tmp_path / "a.txt")
    assert "inbox" in refusal(study.path / "inbox/a.csv", "certainness")
    (tmp_path / "b.csv").write_text("hours of work")
    assert "may hold labels" in refusal(tmp_path / "b.csv", "certainness")
    study.configure("labels: {move: [ask, tell]}")
    assert "`tutorlens build` first" in refusal(tmp_path / "a.csv", "move")
    assert not (tmp_path / "a.csv").exists()


def test_the_trial_demo_s_rates_cover_the_simulated_truth(trial_demo):
    from tutorlens.simulate import trial

    labeller, machine, rates, students = (
        pl.read_parquet(trial_demo / "warehouse" / name)
        for name in ("labellers", "machine_accuracy", "label_rates", "students")
    )
    assert labeller.select("drawn_labels", "used", "note").row(0) == (300, True, None)
    assert machine["kappa"].item() < labeller["kappa"].item() < 0.95
    assert 0.7 < labeller["human_kappa"].item() < 1
    share = (100 * (pl.col("correctness") == "correct")).mean()
    truth = trial.true_labels(trial.STUDENTS, 1).group_by("student_id").agg(share=share)
    arms = truth.join(students, "student_id").group_by("condition").agg(pl.mean("share"))
    found = rates.filter(label="correct").join(arms, "condition")
    assert (
        found.select(pl.col("share").is_between("low", "high")).to_series().to_list() == [True] * 2
    )
