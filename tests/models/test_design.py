"""What a study's models hold fixed, and which method estimates, from simulated tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from benchmarks.drivers import PARAMETERS

from model_studies import model, students, trained


def evaluation(made, target="posttest", kind="everyone"):
    (row,) = made.table("evaluations").query("target == @target and kind == @kind").itertuples()
    return row


def test_a_model_holds_only_if_it_beats_the_design_alone(tmp_path):
    rows = students({"A": 200}).drop(columns="satisfaction").assign(condition=["x", "y"] * 100)
    rows["posttest"] += 12 * (rows["condition"] == "y")
    row = evaluation(trained(tmp_path / "unmarked", rows))
    fit = smf.ols("posttest ~ pretest + condition", rows).fit()
    press = (fit.get_influence().resid_press ** 2).mean()
    assert row.r2_design_cross_validated == pytest.approx(1 - press / rows["posttest"].var(ddof=0))
    assert (row.grade, row.p_chance < 0.05) == ("fragile", True)
    assert "no better than the design alone" in row.verdict
    rows["tutor_words_per_turn"] += 40 * (rows["condition"] == "y")
    row = evaluation(trained(tmp_path / "marked", rows))
    assert row.grade == "holds"
    assert "versions differ so much in tutor_words_per_turn that" in row.verdict


def with_gpa():
    """GPA moves both the posttest and how much students write."""
    rows, random = students({"A": 120}).drop(columns="satisfaction"), np.random.default_rng(5)
    gpa = random.normal(3, 0.5, 120)
    return rows.assign(
        gpa=gpa.round(3).astype(str),
        student_words_per_turn=4 * gpa + random.normal(size=120),
        posttest=rows["pretest"] + 6 * gpa + random.normal(size=120),
        teacher=["Ames", "Bell", "Cole", "cole "] * 30,
    )


def test_the_baseline_is_forced_and_covariates_are_held_fixed(tmp_path):
    assert evaluation(trained(tmp_path / "plain", with_gpa())).grade == "holds"
    made = trained(tmp_path / "baseline", with_gpa(), questionnaire={"baseline": "gpa"})
    assert {t.name for t in model(made, "posttest").terms if t.forced} == {"pretest", "gpa"}
    assert "student_words_per_turn" not in evaluation(made).predictors
    made = trained(tmp_path / "adjust", with_gpa(), outcomes={"posttest": {"adjust": "gpa"}})
    assert evaluation(made).grade == "chance"


def test_a_baseline_of_text_is_forced_as_categories(tmp_path):
    rows = with_gpa()
    rows["posttest"] += 5 * (rows["teacher"] == "Bell")
    found = model(trained(tmp_path, rows, questionnaire={"baseline": "teacher"}), "posttest")
    assert [t.name for t in found.terms if t.forced] == ["pretest", "teacher=Bell", "teacher=Cole"]
    selected = " + ".join(term.name for term in found.terms if not term.forced)
    fit = smf.ols(f"posttest ~ pretest + teacher.str[:4].str.lower() + {selected}", rows)
    assert found.predict(rows)["estimate"].tolist() == pytest.approx(fit.fit().fittedvalues)
    stranger = found.predict(rows[:1].assign(teacher="Dunn"))
    assert stranger["not_estimated"].item() == "teacher missing or new"


def test_every_named_outcome_is_a_target_and_no_test_predicts_another(tmp_path):
    rows = students({"A": 40}).drop(columns="satisfaction")
    rows = rows.assign(delayed=rows["posttest"] - rows["timeouts"], exam=rows["posttest"] + 1)
    made = trained(tmp_path, rows, outcomes={"delayed": {"baseline": "pretest"}, "exam": {}})
    assert {"pretest", "correct_percent", "timeouts"} == set(model(made, "delayed").predictors)
    assert not {"pretest", "posttest", "delayed"} & set(model(made, "exam").checks.stability)
    in_tables = made.table("evaluations").dropna(subset="paper_table")
    assert set(in_tables["target"]) == {"posttest"}


def test_an_arm_without_dialogues_stays_where_none_is_needed(tmp_path):
    rows = students({"A": 40}).drop(columns="satisfaction")
    rows = rows.assign(condition=["control", "base"] * 20, base=["0", "1"] * 20)
    rows.loc[::2, "dialogues"] = 0
    asked = {"target": "posttest", "forced": ["pretest", "base"]}
    experiments = {
        "number": asked | {"candidates": []},
        "text": asked | {"forced": ["pretest", "condition"], "candidates": []},
        "needs dialogues": asked,
    }
    made = trained(tmp_path, rows, carry="base", models={"experiments": experiments})
    found = made.table("evaluations").query("kind == 'declared'")
    assert found["n_train"].tolist() == [40, 40]
    fit = smf.ols("posttest ~ pretest + base", rows).fit()
    assert found["r2_train"].tolist() == pytest.approx([fit.rsquared] * 2)
    (reason,) = made.table("unfitted").query("kind == 'declared'")["reason"]
    assert "no dialogues (20)" in reason


def sharing_a_signal():
    rows, random = students({"A": 20, "B": 20}).drop(columns="posttest"), np.random.default_rng(3)
    quality = random.normal(size=40)
    for name in PARAMETERS[1:]:
        rows[name] = np.rint(50 + 5 * quality + random.normal(0, 8, 40))
    return rows.assign(satisfaction=15 + quality + random.normal(0, 0.7, 40))


@pytest.mark.parametrize("method", ["stepwise", "shrunk"])
def test_the_method_that_cross_validates_better_estimates_and_compares(tmp_path, method):
    made = trained(tmp_path, sharing_a_signal(), models={"method": method})
    both = made.table("evaluations").query("kind in ('everyone', 'other_method')")
    assert both.set_index("kind")["method"]["everyone"] == method
    best = both.loc[both["r2_cross_validated"].idxmax()]
    assert best["method"] == "shrunk"
    for name in ("predictions", "version_estimates", "version_differences"):
        used = made.table(name)[["model", "method"]].drop_duplicates()
        assert used.to_numpy().tolist() == [[best["model"], "shrunk"]]


def test_a_better_method_does_not_cost_a_version_its_estimates(tmp_path):
    rows = sharing_a_signal()
    before = trained(tmp_path / "before", rows)
    only_shrunk = set(model(before, "satisfaction-shrunk").predictors)
    only_shrunk -= set(model(before, "satisfaction").predictors)
    new = rows[:12].assign(corpus="new", condition="new", satisfaction=np.nan)
    made = trained(
        tmp_path / "after",
        pd.concat([rows, new.drop(columns=list(only_shrunk))]).reset_index(drop=True),
    )
    assert made.table("version_estimates").set_index("version")["n"]["new"] == 12
