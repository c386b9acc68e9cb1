"""Drivers, on simulated studies with a planted truth."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from benchmarks import drivers as simulated
from benchmarks.drivers import DECOY, DRIVER, only_the_arm, planted, students
from benchmarks.trial import frame_of

from tutorlens.analysis import drivers
from tutorlens.analysis.paradise.study_rows import StudyRows
from tutorlens.settings import parse_settings
from tutorlens.simulate import trial
from tutorlens.stats.associations import Adjustment
from tutorlens.stats.linear import LinearModel


@pytest.fixture
def random():
    return np.random.default_rng(1)


def find(rows, target="posttest", tables=None, **settings):
    frame = frame_of(parse_settings(settings), students=rows, **(tables or {}))
    return drivers.analyse(frame).result.of(target)


def names(found):
    return [[driver.parameter for driver in finding] for finding in found.findings]


def row(found, parameter):
    return next(driver for driver in found.drivers if driver.parameter == parameter)


@pytest.mark.parametrize("study", simulated.NULL_STUDIES)
def test_nothing_is_named_where_only_the_design_acts(study):
    assert simulated.false_findings(study, 20) <= 0.15


def test_a_planted_driver_is_named_and_its_decoy_is_not():
    assert simulated.right_findings(only_the_arm, 20) >= 0.8


def test_a_wordier_arm_is_a_difference_between_conditions(random):
    rows = students(random)
    is_new = rows["condition"] == "new"
    rows[DECOY] = np.where(is_new, 50, 20) + random.normal(0, 3, 200)
    rows["posttest"] += 6 * is_new + 0.35 * rows[DRIVER] * 2
    found = find(rows)
    assert names(found) == [[DRIVER]]
    assert [driver.parameter for driver in found.condition_differences] == [DECOY]
    assert row(found, DECOY).not_tested == "a difference between conditions"
    assert found.held_fixed == ("condition", "pretest")


def test_a_row_agrees_with_statsmodels(random):
    rows = planted(simulated.only_the_class(random)).assign(grader=random.choice(list("xyz"), 200))
    rows.loc[:9, "gpa"] = np.nan
    found = find(rows, outcomes={"posttest": {"adjust": ["gpa", "grader"]}})
    used = rows[10:]
    formula = f"posttest ~ pretest + gpa + grader + cluster + {DRIVER}"
    fit, driver = smf.ols(formula, used).fit(cov_type="HC2"), row(found, DRIVER)
    to_beta = used[DRIVER].std() / used["posttest"].std()
    assert (driver.n, driver.b) == (190, pytest.approx(fit.params[DRIVER]))
    assert driver.beta == pytest.approx(fit.params[DRIVER] * to_beta)
    assert (driver.low, driver.high) == pytest.approx(
        fit.conf_int().loc[DRIVER] * to_beta, abs=0.005
    )


@pytest.mark.parametrize(("rows_each", "within"), [(1, 1e-9), (4, 0.02)])
def test_errors_are_those_of_cr2(random, rows_each, within):
    clusters = np.repeat(np.arange(60), rows_each)
    cells, graders = clusters % 5, random.integers(3, size=len(clusters))
    z, x, y = random.normal(size=(3, 60))[:, clusters] + random.normal(size=(3, len(clusters)))
    found = Adjustment(y, clusters, cells, [z], [graders]).association(x).slope
    dense = np.column_stack([np.eye(5)[cells], np.eye(3)[graders], z, x])
    exact = LinearModel(dense, clusters).fit(y).coefficient(-1)
    assert (found.value, found.se) == pytest.approx((exact.value, exact.se), rel=within)


def test_the_baseline_setting_explains_a_proxy_away(random):
    rows = simulated.only_a_covariate(random)
    assert "student_words" in names(find(rows))[0]
    assert names(find(rows, questionnaire={"baseline": "gpa"})) == []


def test_copies_are_one_finding_and_a_second_must_add_to_the_first(random):
    rows = students(random, 1000)
    rows["tutor_turns"] = rows[DRIVER] + 1
    rows["tutor_words"] = 2 * rows[DRIVER] + random.normal(size=1000)
    rows["posttest"] += rows[DRIVER] - 0.5 * rows["timeouts"]
    found = find(rows)
    assert names(found) == [[DRIVER, "tutor_turns"], ["timeouts"]]
    # One only follows the driver closely, and the other shares a quarter of its variance.
    assert (row(found, "tutor_words").group, row(found, "tutor_words").named) == (DRIVER, False)
    assert row(found, "student_words").p_adjusted < 0.05


def test_nothing_is_named_against_its_own_association(random):
    rows = students(random, 1000)
    rows["word_error_rate"] = -0.6 * rows["concept_accuracy"] + 0.8 * random.normal(size=1000)
    rows["posttest"] += 2 * rows["concept_accuracy"] + 0.5 * rows["word_error_rate"]
    found = find(rows)
    assert names(found) == [["concept_accuracy"]]
    assert row(found, "word_error_rate").high < 0


def test_affect_is_tested_on_those_who_have_it(random):
    rows = students(random, 300).assign(uncertain_percent=random.normal(20, 1, 300))
    rows["certainness_labelled_percent"] = np.where(np.arange(300) < 80, 100, 10)
    rows["posttest"] -= rows["uncertain_percent"]
    found = find(rows)
    assert names(found) == [["uncertain_percent"]]
    assert (row(found, "uncertain_percent").n, row(found, DRIVER).n) == (80, 300)
    assert "90% of their turns" in row(find(rows[80:]), "uncertain_percent").not_tested


def test_what_cannot_be_tested_says_why(random):
    rows = students(random).assign(essays=3, cluster=np.arange(200) % 10, has_cluster=True)
    rows["timeouts"], rows["rejections"] = rows["cluster"] ** 2, np.arange(200) == 5
    rows.loc[7:, "task_success"] = np.nan
    reasons = {driver.parameter: driver.not_tested for driver in find(rows).drivers}
    assert reasons.items() >= {
        ("essays", "the same for everyone"),
        ("timeouts", "fixed by the design"),
        ("rejections", "varies in only one student or cluster"),
        ("task_success", "known for only 7 students"),
        ("uncertain_percent", "not collected"),
    }
    assert not reasons.keys() & {"pretest", "posttest", "learning_gain"}
    assert "the study has 9" in find(rows[:9]).not_tested


def test_an_arm_without_dialogues_and_excluded_students_do_not_count(random):
    rows = planted(students(random, 600))
    rows.loc[400:, ["condition", "dialogues", DRIVER, "posttest"]] = ["control", 0, 0, 0]
    rows.loc[:9, "exclude"] = "absent"
    found = find(rows)
    assert (found.n, names(found)[0][0]) == (390, DRIVER)


@pytest.mark.parametrize("members", ["ab", "abcd"])
def test_teams_who_share_their_dialogues_count_once(random, members):
    teams = students(random, 150)
    teams["posttest"] += teams[DRIVER]
    rows = pd.concat(teams.assign(student_id=teams["student_id"] + one) for one in members)
    once, twice = row(find(teams), DRIVER), row(find(rows.assign(has_cluster=True)), DRIVER)
    assert (twice.low, twice.high) == pytest.approx((once.low, once.high), abs=0.005)


def test_a_weekly_exam_goes_with_its_week_and_a_final_test_with_all(random):
    weeks = pd.concat(
        students(random, 120).assign(occasion=str(week), week=week) for week in range(1, 5)
    ).reset_index(drop=True)
    weeks = weeks.assign(cluster=(weeks.index % 6).astype(str), has_cluster=True)
    # Each class has good and bad weeks, which show in its parameters too.
    mood = random.normal(size=(6, 5))[weeks.index % 6, weeks["week"]]
    weeks[DECOY] += 2 * mood + weeks["week"]
    weeks["exam"] = weeks[DRIVER] / 2 + 2 * mood + weeks["week"] + random.normal(size=480)
    of_students = weeks.groupby("student_id")["timeouts"].transform("mean")
    weeks["posttest"] = (2 * of_students + random.normal(size=480)).where(weeks["week"] == 4)
    numbers = [*simulated.PARAMETERS, "exam", "posttest"]
    rows = weeks[:120].assign(**weeks.groupby("student_id")[numbers].mean().reset_index(drop=True))
    given = {"tables": {"occasions": weeks}, "outcomes": {"exam": {}}}
    exam, final = find(rows, "exam", **given), find(rows, **given)
    assert (exam.unit, exam.n, exam.students, names(exam)) == ("occasion", 480, 120, [[DRIVER]])
    assert (final.unit, final.n, names(final)) == ("student", 120, [["timeouts"]])


def test_the_trial_demo_names_its_planted_drivers_and_not_its_decoy(trial_demo):
    table = pd.read_parquet(trial_demo / "warehouse" / "drivers")
    leaders = table.query("named and group == parameter").groupby("target")["parameter"].agg(list)
    truth = {"exam": [trial.DRIVER], "satisfaction": [trial.SATISFACTION_DRIVER]}
    assert leaders.to_dict() == truth
    assert not table.query("parameter == @trial.DECOY")["named"].any()
    assert "estimated_correct_percent" in set(table["parameter"])
    assert "correct_turns" not in set(table["parameter"])


@pytest.mark.parametrize(("coverage", "is_sparse"), [([0, 100], False), ([0, 4], True)])
def test_estimates_replace_only_labels_that_are_spread_thin(random, coverage, is_sparse):
    rows = students(random).assign(correctness_labelled_percent=coverage * 100)
    frame = frame_of(parse_settings({}), students=rows)
    frame.students.table["estimated_correct_percent"] = random.normal(size=200)
    of_models = StudyRows(frame, "student").default_candidates("posttest")
    of_drivers = [one.parameter for one in drivers.analyse(frame).result.targets[0].drivers]
    assert "estimated_correct_percent" in of_drivers
    assert ("estimated_correct_percent" in of_models) == is_sparse
    assert ("correct_turns" in of_models) == ("correct_turns" in of_drivers) == (not is_sparse)
