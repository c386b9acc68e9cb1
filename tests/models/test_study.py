"""A study's experiments, from simulated tables."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from model_studies import model, predictions, snapshot, students, trained
from tutorlens.analysis.frame import Frame
from tutorlens.analysis.paradise.derived import Target
from tutorlens.analysis.paradise.study_rows import StudyRows
from tutorlens.errors import TutorlensError
from tutorlens.present.summary import summary
from tutorlens.schema.model_tables import TABLES


@pytest.mark.parametrize(
    ("count", "message"), [(0, "No student has an outcome"), (9, "Too few students: 9 can be used")]
)
def test_too_few_students_is_a_message(tmp_path, count, message):
    made = trained(tmp_path, students({"A": 9})[:count])
    assert message in summary(made, with_tables=True)
    assert all(made.has_table(table.name) for table in TABLES)
    assert made.table("evaluations").empty


def test_any_corpus_name_is_safe(tmp_path):
    names = ["../../x", "all", "ALL", "\x1b[2J" + "é" * 300]
    made = trained(tmp_path, students(dict.fromkeys(names, 12)).drop(columns="posttest"))
    assert len(made.models()) == 2 + 4 + 4
    assert all(re.fullmatch("[a-z0-9_-]{1,90}", name) for name in made.models())
    assert "\x1b" not in summary(made, with_tables=True)


def test_many_corpora_are_tested_on_the_others_pooled(tmp_path):
    rows = students({f"v{number}": 10 + number for number in range(8)}).drop(columns="posttest")
    made = trained(tmp_path, rows, models={"most_corpora": 2})
    across = made.table("evaluations").query("kind == 'across_corpora'")
    assert across[["train", "test", "n_test"]].to_numpy().tolist() == [
        ["v6", "all but v6", 92],
        ["v7", "all but v7", 91],
    ]
    assert "Only the 2 largest corpora" in summary(made, with_tables=True)


def test_halves_never_split_a_class(tmp_path):
    rows = students({"A": 60}).assign(cluster=[f"class{n % 7}" for n in range(60)])
    data = StudyRows(Frame(snapshot(tmp_path, rows)), "student")
    for experiment in Target(data, "posttest").by_corpus({"A"}):
        train, test = (set(rows["cluster"][s.rows]) for s in (experiment.train, experiment.test))
        assert (len(train | test), train & test) == (7, set())


def test_totals_enter_per_dialogue_and_ratios_are_smoothed(tmp_path):
    rows, random = students({"A": 60}).drop(columns="posttest"), np.random.default_rng(1)
    rows["dialogues"] = random.integers(1, 9, 60)
    rows["student_turns"] *= rows["dialogues"]
    rows["correct_turns"], rows["incorrect_turns"] = np.arange(60) % 4, random.integers(0, 4, 60)
    ratio = (rows["incorrect_turns"] + 0.5) / (rows["correct_turns"] + 0.5)
    rows["satisfaction"] = 25 - 0.1 * rows["student_turns"] / rows["dialogues"] - ratio
    found = model(trained(tmp_path, rows), "satisfaction")
    weights = {term.name: term.b.value for term in found.terms}
    assert weights == pytest.approx({"student_turns": -0.1, "incorrect_to_correct": -1})
    assert found.predict(rows)["estimate"].tolist() == pytest.approx(rows["satisfaction"].tolist())
    with pytest.raises(TutorlensError, match="`incorrect_to_correct` needs `incorrect_turns` and"):
        found.predict(rows.assign(incorrect_to_correct=ratio)[found.predictors])


def test_everyone_left_out_is_accounted_for(tmp_path):
    rows = students({"A": 40}).assign(uninterpretable_percent=np.linspace(5, 9, 40))
    rows.loc[0, "exclude"], rows.loc[1, "dialogues"] = "pupil00000 crashed", 0
    rows.loc[2, "pretest"], rows.loc[3, "uninterpretable_percent"] = np.nan, 90
    made = trained(tmp_path, rows, exclusions={"outliers": "exclude"})
    reasons = [
        "excluded on the roster",
        "no dialogues",
        "pretest missing",
        "excluded as an outlier",
    ]
    assert model(made, "posttest").accounts.left_out == dict.fromkeys(reasons, 1)
    assert predictions(made, "posttest")["left_out"].dropna().tolist() == reasons
    assert predictions(made, "posttest")["not_estimated"].dropna().tolist() == reasons
    sizes = made.table("evaluations").query("target == 'posttest'").groupby("kind")["n_train"].max()
    assert (sizes["everyone"], sizes["outliers_kept"]) == (36, 37)
    assert "With the 1 outlying row kept" in summary(made, with_tables=True)


def test_doubtful_estimates_are_marked(tmp_path):
    rows = students({"A": 50})
    rows["posttest"] = np.random.default_rng(1).normal(rows["pretest"])
    rows.loc[:1, "satisfaction"] = np.nan
    rows.loc[:1, "word_error_rate"] = [0.9, np.nan]
    made = trained(tmp_path, rows)
    assert not predictions(made, "posttest")["beats_chance"].any()
    extreme, untranscribed = predictions(made, "satisfaction")[:2].itertuples()
    assert (extreme.outside_range, extreme.beats_chance) == (True, True)
    assert "word_error_rate" not in model(made, untranscribed.model).predictors
    assert untranscribed.estimate_low < untranscribed.estimate < untranscribed.estimate_high


def test_versions_are_compared_at_the_same_pretest(tmp_path):
    rows = students({"new": 100, "old": 100}).drop(columns="satisfaction")
    rows.loc[:99, "correct_percent"] += 10
    rows.loc[:99, "posttest"] = np.nan
    rows.loc[:99, "pretest"] -= 8
    made = trained(tmp_path, rows)
    (found,) = made.table("version_differences").itertuples()
    new, old = rows["correct_percent"][:100], rows["correct_percent"][100:]
    planted = stats.ttest_ind(0.2 * new, 0.2 * old).confidence_interval()
    assert (found.version, found.other) == ("new", "old")
    assert (found.difference_low, found.difference_high) == pytest.approx(planted, abs=0.25)


def test_students_without_a_condition_are_no_version(tmp_path):
    rows = students({"A": 90}).drop(columns="satisfaction").assign(condition=["A", "x", "y"] * 30)
    (found,) = trained(tmp_path, rows).table("version_differences").itertuples()
    assert {found.version, found.other} == {"x", "y"}


def test_each_scale_is_a_target_once_and_no_candidate_of_another(tmp_path):
    rows = students({"A": 15}).drop(columns="posttest")
    score = rows.pop("satisfaction") / 5
    rows = rows.assign(revu_affect=score, revu_nl=score, sus_mean=score, sus_score=25 * score - 25)
    made = trained(tmp_path, rows)
    assert set(made.table("evaluations")["target"]) == {"revu_affect", "revu_nl", "sus_score"}
    assert not made.table("coefficients")["predictor"].str.contains("revu|sus").any()


def test_ratings_of_dialogues_are_modelled_at_both_units(tmp_path):
    dialogues = students({"A": 90}).drop(columns=["posttest", "pretest"])
    ids = [f"pupil{number // 3}" for number in range(90)]
    rating = dialogues.pop("satisfaction") / 5
    dialogues = dialogues.assign(
        student_id=ids, cluster=ids, dialogue_id=list("xyz") * 30, dialogues=1,
        dstc2_understood=rating,
    )  # fmt: skip
    rows = dialogues[::3].drop(columns="dialogue_id").assign(dialogues=3)
    answers = dialogues.assign(instrument="dstc2", item="understood", answer=rating)
    made = trained(
        tmp_path, rows, dialogues=dialogues, answers=answers, models={"items": "understood"}
    )
    by_dialogue = model(made, "dstc2_understood-by-dialogue")
    assert (by_dialogue.n, by_dialogue.clusters) == (90, 30)
    assert by_dialogue.checks.chance.method == "wild_bootstrap"
    assert model(made, "understood-by-dialogue").r2 == pytest.approx(by_dialogue.r2)
    assert model(made, "understood").target_mean == pytest.approx(rating.mean())


def test_declared_experiments_run_and_a_bad_one_stops_no_other(tmp_path):
    rows = students({"A": 30, "B": 30}).assign(year=["1", "2"] * 30, learning_gain=0.5)
    experiments = {
        "typo": {"target": "satisfation"},
        "leak": {"target": "posttest", "forced": "learning_gain"},
        "nobody": {"target": "posttest", "train": "C"},
        "entry": {
            "target": "Post Test", "forced": ["pretest", "year"], "method": "enter", "test": "B",
            "candidates": ["timeouts", "learning_gain", "tutoring"],
        },
        "first years": {"target": "satisfaction", "train": {"year": "1"}, "test": {"year": "2"}},
    }  # fmt: skip
    made = trained(tmp_path, rows, carry="year", models={"experiments": experiments})
    found = made.table("evaluations").query("kind == 'declared'").set_index("experiment")
    assert found[["train", "n_train", "n_test"]].to_numpy().tolist() == [
        ["all but B", 30, 30],
        ["1", 30, 30],
    ]
    entry = model(made, found.loc["entry", "model"])
    assert set(entry.predictors) == {"pretest", "year", "timeouts", "correct_percent"}
    assert "derived" in entry.accounts.set_aside["learning_gain"]
    reasons = made.table("unfitted").set_index("experiment")["reason"]
    assert "did you mean `satisfaction`" in reasons["typo"]
    assert "cannot be forced" in reasons["leak"]
    assert "No row has the corpus `C`" in reasons["nobody"]


def test_tests_with_different_maxima_are_modelled_in_percent(tmp_path):
    rows = students({"A": 20, "B": 20}).drop(columns="satisfaction").assign(max_score=40.0)
    same = model(trained(tmp_path / "same", rows[1:]), "posttest")
    rows.loc[20:, ["pretest", "posttest", "max_score"]] *= 2.5
    rows.loc[0, "max_score"] = np.nan
    made = trained(tmp_path / "mixed", rows)
    mixed, published = model(made, "posttest"), predictions(made, "posttest")
    assert (mixed.r2, mixed.target_mean) == pytest.approx((same.r2, 2.5 * same.target_mean))
    assert mixed.equation.startswith("100 * posttest / max_score = ")
    found = model(made, published["model"].iloc[0]).predict(rows.set_index("student_id"))
    pd.testing.assert_frame_equal(found, published[found.columns])
    assert published["observed"][1:].mean() == pytest.approx(mixed.target_mean)
    assert "posttest and pretest are in percent" in summary(made, with_tables=True)
    assert "1 student with no `max_score`" in summary(made, with_tables=True)
    reasons = same.predict(rows)["not_estimated"].dropna()
    assert reasons.to_dict() == dict.fromkeys(range(20, 40), "max_score is not the model's 40")
    assert same.predict(rows)["estimate"].isna().sum() == 20


def test_predict_rescales_totals_to_the_dialogues_of_training(tmp_path):
    rows = students({"A": 15}).drop(columns="posttest")
    rows["satisfaction"] = 25 - 0.1 * rows["student_turns"]
    found = model(trained(tmp_path, rows), "satisfaction")
    assert found.equation == "satisfaction = 25 - 0.1 * student_turns"
    for count in (1, 5, 10):
        other = rows.assign(dialogues=count, student_turns=rows["student_turns"] * count / 5)
        assert found.predict(other)["estimate"].tolist() == pytest.approx(rows["satisfaction"])
    assert found.predict(rows.assign(dialogues=0))["estimate"].isna().all()
    with pytest.raises(TutorlensError, match="predictor `student_turns` needs `dialogues`"):
        found.predict(rows[found.predictors])


def test_named_candidates_that_are_set_aside_are_explained(tmp_path):
    rows = students({"A": 15}).drop(columns="satisfaction")
    rows["learning_gain"] = (rows["posttest"] - rows["pretest"]) / (40 - rows["pretest"])
    gain = {"target": "learning_gain", "candidates": ["posttest", "pretest", "affect", "generic"]}
    printed = summary(trained(tmp_path, rows, models={"experiments": {"gain": gain}}))
    assert [line for line in printed.splitlines() if line.startswith("gain: Set")] == [
        "gain: Set aside, derived from the same data as the target: posttest, pretest.",
        "gain: Set aside, not collected: affect.",
    ]


def test_text_in_a_carried_column_stops_only_experiments_that_use_its_row(tmp_path):
    rows = students({"A": 15, "B": 12}).drop(columns="satisfaction")
    rows["gpa"] = [str(number % 4) for number in range(27)]
    rows.loc[[0, 1, 20], "gpa"] = "unknown"
    rows.loc[0, "exclude"], rows.loc[1, "posttest"] = "crashed", np.nan
    asked = {"target": "posttest", "forced": ["pretest", "gpa"], "candidates": []}
    experiments = {"A": asked | {"train": "A"}, "both": asked}
    made = trained(tmp_path, rows, carry="gpa", models={"experiments": experiments})
    assert made.table("evaluations").query("kind == 'declared'")["n_train"].tolist() == [13]
    (reason,) = made.table("unfitted").query("kind == 'declared'")["reason"]
    assert re.match(r"`gpa` is not a number for 1 student .* roster", reason)
    assert not re.search("pupil|unknown", reason)


def test_one_cluster_has_no_halves(tmp_path):
    made = trained(tmp_path, students({"A": 30}).drop(columns="posttest").assign(cluster="room"))
    assert made.table("evaluations")["kind"].tolist() == ["everyone", "other_method"]
    assert made.table("unfitted")["reason"].str.contains("in one `cluster`").tolist() == [True] * 2
