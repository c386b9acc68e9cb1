"""Simulated trials with planted effects, from their files to the tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from benchmarks.trial import coverage, simulate
from pytest import approx  # noqa: PT013

from studies import Folder
from survey_frames import notes_of
from tutorlens.analysis import questionnaire
from tutorlens.analysis.frame import Frame
from tutorlens.store.published import published
from tutorlens.store.study import Study

WIDE = "sources: [{files: data.csv, kind: students}, {files: data.csv, kind: tests}]\n"


def analysed(folder, rows, settings="", **files):
    study = Folder(folder, WIDE + settings).put("data.csv", rows.to_csv(index=False))
    for kind, table in files.items():
        study.put(f"{kind}/{kind}.csv", table.to_csv(index=False))
    with published(Study(study.build().path)) as snapshot:
        return questionnaire.analyse(Frame(snapshot)).result.conditions


def find(rows, **wanted):
    return [row for row in rows if all(getattr(row, key) == value for key, value in wanted.items())]


def two_arms(n, seed=0, **columns):
    random = np.random.default_rng(seed)
    tutor = np.arange(n) % 2
    return pd.DataFrame(
        {
            "student_id": [f"s{number}" for number in range(n)],
            "condition": np.where(tutor, "beetle", "control"),
            "posttest": 50 + 8 * tutor + random.normal(0, 5, n),
        }
    ).assign(**columns)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """Three arms in 18 classes over three weeks. The tutors help most in week 3, and help f more.

    The control arm has no dialogues, and `hints` has a wordier tutor than `answers`.
    """
    random = np.random.default_rng(1)
    rows = simulate([12] * 18, 3, 0.1, random, arms=3)
    tutored = rows["condition"] != "control"
    rows["exam"] += tutored * (3 * (rows["occasion"] == "3") + 2 * (rows["gender"] == "f"))
    rows["gender"] = rows["gender"].where(rows["cluster"] != "c0", rows["gender"].str.upper())
    rows["age"] = rows["student_id"].str[1:].astype(int) % 7 + 10
    rows = rows.assign(school="North", arm_again=rows["condition"], email=rows["student_id"] + "@x")
    rows["practice"] = rows["practice"].mask(
        (rows["condition"] == "hints") & (rows["occasion"] == "3") & (rows["age"] < 14)
    )
    turns = pd.concat(
        [
            rows[tutored].assign(turn=1, speaker="tutor"),
            rows[tutored].assign(turn=2, speaker="student"),
        ]
    )
    words = random.integers(3, 9, len(turns)) + 6 * (
        (turns["condition"] == "hints") & (turns["turn"] == 1)
    )
    turns = turns.assign(dialogue_id=turns["occasion"], text=["so " * count for count in words])
    settings = """
categories: [grade]
outcomes:
  exam: {primary: true, adjust: [gpa, school, gap], moderators: [gender, age, school]}
  practice: {adjust: [grade, arm_again, email]}
"""
    log = turns[["student_id", "dialogue_id", "occasion", "turn", "speaker", "text"]]
    results = analysed(tmp_path_factory.mktemp("trial"), rows, settings, turns=log)
    return rows.assign(gender=rows["gender"].str.lower(), gap=rows["gpa"].isna()).fillna(
        {"gpa": 0}
    ), results


def test_the_pooled_effect_is_of_everyone_assigned_and_against_control(trial):
    rows, results = trial
    formula = "exam ~ C(condition, Treatment('control')) + gpa + gap + occasion"
    expected = smf.ols(formula, rows).fit().params.filter(like="hints").item()
    (row,) = find(results.comparisons, family="primary", condition="hints", against="control")
    control = rows.loc[rows["condition"] == "control", "exam"]
    assert (row.difference, row.n_against, row.adjusted_for) == (
        approx(expected),
        len(control),
        "gpa",
    )
    assert row.low < 3 < row.high
    assert row.percent_of_against == approx(100 * expected / control.mean())
    assert (row.test, row.against_median) == ("clustered", approx(control.median()))
    assert [outcome.name for outcome in results.outcomes] == ["exam", "practice"]


def test_effects_by_occasion_find_the_week_that_differs(trial):
    rows = find(
        trial[1].comparisons,
        family="occasion",
        outcome="exam",
        condition="hints",
        against="control",
    )
    assert [row.occasion for row in rows] == ["1", "2", "3"]
    assert [row.difference for row in rows] == approx([2, 2, 5], abs=0.7)


def test_a_moderator_is_tested_by_its_interaction_and_a_decoy_is_not_found(trial):
    rows, results = trial
    found = {
        row.subgroup: row for row in find(results.comparisons, condition="hints", against="control")
    }
    formula = "exam ~ C(condition, Treatment('control')) * {} + gpa + gap + occasion"
    for name, subgroup in (("gender", "gender = m less f"), ("age", "age, per unit")):
        expected = smf.ols(formula.format(name), rows).fit().params.filter(like=f"hints]:{name}")
        assert (found[subgroup].family, found[subgroup].difference) == (
            "moderator",
            approx(expected.item()),
        )
    assert found["gender = m less f"].p_holm < 0.01 < 0.05 < found["age, per unit"].p_holm
    assert (found["gender = f"].difference, found["gender = f"].p_holm) == (
        approx(4, abs=0.7),
        None,
    )


def test_conditions_with_dialogues_are_compared_on_them(trial):
    rows = {row.outcome: row for row in find(trial[1].comparisons, family="parameter")}
    assert {(row.condition, row.against) for row in rows.values()} == {("hints", "answers")}
    wordy = rows["tutor_words_per_turn"]
    assert (wordy.against_mean, wordy.difference) == approx((5.5, 6), abs=0.4)
    assert wordy.p_holm < 0.001 < 0.05 < rows["student_words_per_turn"].p_holm


@pytest.mark.parametrize(
    "text",
    [
        "`exam` is not adjusted for `school`: it is the same for everyone",
        "`exam` is not adjusted for `gap`: no student with that outcome has a value",
        "`school` is not tested as a moderator of `exam`: it is the same for everyone",
        "`practice` is not adjusted for `arm_again`: its values",
        "`practice` is not adjusted for `email`",
        "lost different shares of their students on `practice`:",
    ],
)
def test_what_cannot_be_used_is_named_with_its_cause(trial, text):
    assert text in notes_of(trial[1])
    assert all(row.p for row in find(trial[1].comparisons, family="outcome"))


def test_balance_and_attrition_count_students(trial):
    rows, results = trial
    hints = rows[rows["condition"] == "hints"]
    first = hints.drop_duplicates("student_id")
    (gpa,) = find(results.balance, variable="gpa", condition="hints")
    assert (gpa.n, gpa.missing, gpa.against) == (
        (~first["gap"]).sum(),
        first["gap"].sum(),
        "control",
    )
    assert gpa.mean == approx(first.loc[~first["gap"], "gpa"].mean())
    assert [row.mean for row in find(results.balance, variable="gender", condition="hints")] == [
        0.5,
        0.5,
    ]
    lost = find(results.attrition, outcome="practice", condition="hints")
    stayed = hints.loc[hints["occasion"] == "3", "practice"].count()
    assert [(row.occasion, row.assigned, row.measured) for row in lost] == [
        (None, 72, 72),
        ("1", 72, 72),
        ("2", 72, 72),
        ("3", 72, stayed),
    ]


def test_a_posttest_alone_gives_the_effect_for_a_condition_named_like_its_corpus(tmp_path):
    rows = two_arms(80, corpus="beetle")
    results = analysed(tmp_path, rows)
    (row,) = results.comparisons
    means = rows.groupby("condition")["posttest"].mean()
    assert (row.condition, row.against) == ("beetle", "control")
    assert row.difference == approx(means["beetle"] - means["control"])


def test_a_baseline_of_text_is_a_category_and_a_carried_column_may_be_the_corpus(tmp_path):
    rows = two_arms(60, teacher=["Ames"] * 21 + ["Bell"] * 39, Week=[1] * 31 + [2] * 29)
    rows["posttest"] += 10 * (rows["teacher"] == "Bell")
    study = Folder(tmp_path, """
        carry: [Week]
        questionnaire: {baseline: teacher}
        outcomes: {posttest: {adjust: [Week]}}
        sources:
          - {files: data.csv, kind: students, columns: {corpus: Week}}
          - {files: data.csv, kind: tests, columns: {corpus: Week}}
    """).put("data.csv", rows.to_csv(index=False))  # fmt: skip
    with published(Study(study.build().path)) as snapshot:
        (row,) = questionnaire.analyse(Frame(snapshot)).result.conditions.comparisons
    expected = smf.ols("posttest ~ condition + teacher + Week", rows).fit().params.iloc[1]
    assert (row.adjusted_for, row.difference) == ("teacher, Week, corpus", approx(-expected))


@pytest.mark.parametrize(
    ("gain", "mean", "of_means"),
    [("hake", -0.187, 0.174), ("normalised_change", 0.169, 0.174), ("raw", 0.8, 0.8)],
)
def test_the_gain_of_the_means_has_the_sign_of_the_change(tmp_path, gain, mean, of_means):
    rows = two_arms(
        15,
        condition="one",
        max_score=10,
        pretest=[4] * 6 + [5] * 6 + [9] * 3,
        posttest=[6] * 12 + [7] * 3,
    )
    results = analysed(tmp_path, rows, f"gain: {gain}")
    (row,) = results.learning
    assert (row.change, row.gain, row.gain_of_means) == approx((0.8, mean, of_means), abs=0.001)
    assert ("opposite signs" in notes_of(results)) == (gain == "hake")


def test_a_delayed_test_is_adjusted_for_an_earlier_one_and_tests_of_two_lengths_are_in_percent(
    tmp_path,
):
    first = two_arms(40, occasion=1, max_score=100)
    later = first.assign(
        occasion=2,
        delayed=first["posttest"] + np.random.default_rng(1).normal(size=40),
        posttest=None,
    )
    short = later.index < 10
    given = later.assign(
        delayed=later["delayed"] / np.where(short, 2, 1), max_score=np.where(short, 50, 100)
    )
    results = analysed(
        tmp_path, pd.concat([first, given]), "outcomes: {delayed: {baseline: posttest}}"
    )
    (row,) = find(results.comparisons, outcome="delayed")
    expected = smf.ols(
        "delayed ~ condition + posttest", later.assign(posttest=first["posttest"])
    ).fit()
    assert (row.n, row.adjusted_for, row.difference) == (
        20,
        "posttest",
        approx(-expected.params.iloc[1]),
    )


def test_a_score_with_no_occasion_counts_once_and_not_at_all_in_a_crossover(tmp_path):
    weeks = pd.concat(
        [two_arms(30, occasion=week, seed=week) for week in (1, 2)], ignore_index=True
    )
    final = two_arms(30, seed=3).rename(columns={"posttest": "final"})[["student_id", "final"]]
    settings = "outcomes: {final: {}}"
    (row,) = find(
        analysed(tmp_path / "a", weeks, settings, tests=final).comparisons, outcome="final"
    )
    assert (row.n, row.test) == (15, "welch")
    weeks.loc[32:, "condition"] = weeks.loc[32:, "condition"].map(
        {"beetle": "control", "control": "beetle"}
    )
    results = analysed(tmp_path / "b", weeks, settings, tests=final)
    assert not find(results.comparisons, outcome="final")
    assert "no occasion for 28 students who had several conditions" in notes_of(results)
    assert "The roster gives no condition" not in notes_of(results)


def test_students_who_change_class_do_not_merge_all_the_classes(tmp_path):
    rows = simulate([10] * 12, 2, 0.2, np.random.default_rng(0))
    moved = rows.index % 20 == 1
    rows.loc[moved, "cluster"] = np.roll(rows.loc[moved, "cluster"], 1)
    results = analysed(tmp_path, rows, "outcomes: {exam: {}}")
    assert results.comparisons[0].df == approx(10)
    assert "12 students changed `cluster`" in notes_of(results)


def test_a_condition_that_was_not_asked_has_no_attrition(tmp_path):
    rows = two_arms(30, condition=["a", "b", "control"] * 10)
    results = analysed(tmp_path, rows.assign(posttest=rows["posttest"].mask(rows.index % 3 == 2)))
    assert [(row.condition, row.against) for row in results.attrition] == [("a", None), ("b", "a")]
    assert "`posttest` is not compared in control" in notes_of(results)


def test_arms_that_differ_at_the_start_get_a_warning(tmp_path):
    rows = two_arms(80)
    results = analysed(tmp_path, rows.assign(pretest=rows["posttest"] - np.arange(80) % 5))
    assert "differed from the start in `pretest`" in notes_of(results)


def test_intervals_cover_the_planted_effect_with_eight_unequal_classes():
    assert coverage("8 unequal classes", 40) >= 0.9


def test_a_category_that_few_share_is_never_named(tmp_path):
    rows = two_arms(16, home=["town"] * 7 + ["farm"] * 7 + ["the Okafors", "lighthouse"])
    results = analysed(
        tmp_path, rows, "outcomes: {posttest: {adjust: [student_id], moderators: [home]}}"
    )
    assert {row.level for row in results.balance} == {"farm", "town"}
    assert {row.subgroup for row in results.comparisons} == {
        None,
        "home = farm",
        "home = town",
        "home = town less farm",
    }


def test_a_shared_baseline_that_is_also_a_covariate_joins_the_pretest(tmp_path):
    rows = two_arms(30, pretest=np.arange(30) % 7, gpa=np.arange(30) % 5)
    settings = "questionnaire: {baseline: gpa}\noutcomes: {posttest: {adjust: [gpa], model: mixed}}"
    results = analysed(tmp_path, rows, settings)
    assert [(row.adjusted_for, row.test) for row in results.comparisons] == [
        ("pretest, gpa", "robust")
    ]
    assert "`posttest` has no mixed model" in notes_of(results)


@pytest.mark.parametrize(("strays", "adjusted_for"), [(8, "corpus"), (1, None), (0, None)])
def test_conditions_that_share_corpora_are_compared_within_them(tmp_path, strays, adjusted_for):
    """Spring scores 20 points higher, and has all but `strays` of the tutor's students."""
    rows = two_arms(80)
    spring = (rows["condition"] == "beetle") ^ (rows.index < 2 * strays)
    rows = rows.assign(
        corpus=np.where(spring, "spring", "fall"), posttest=rows["posttest"] + 20 * spring
    )
    results = analysed(tmp_path, rows)
    (row,) = results.comparisons
    assert ("Confounded with corpus: beetle against" in notes_of(results)) != bool(adjusted_for)
    expected = smf.ols(f"posttest ~ condition + {adjusted_for or 1}", rows).fit().params.iloc[1]
    assert (row.adjusted_for, row.difference) == (adjusted_for, approx(-expected))
    assert (row.low < 8 < row.high) == bool(adjusted_for)


def test_a_condition_in_a_corpus_of_its_own_leaves_the_others_compared_within_theirs(tmp_path):
    rows = two_arms(80)
    spring = (rows["condition"] == "beetle") ^ (rows.index < 16)
    rows = rows.assign(corpus=np.where(spring, "spring", "fall"))
    rows["posttest"] += 20 * spring
    later = two_arms(20, 1, student_id=range(20), condition="new", corpus="summer")
    results = analysed(tmp_path, pd.concat([rows, later]))
    (row,) = find(results.comparisons, adjusted_for="corpus")
    expected = smf.ols("posttest ~ condition + corpus", rows).fit().params.iloc[1]
    assert (row.condition, row.against, row.difference) == ("beetle", "control", approx(-expected))
    assert [(r.condition, r.against) for r in results.confounded] == [
        ("new", "beetle"),
        ("new", "control"),
    ]


def test_a_misspelt_baseline_or_covariate_gets_a_guess(tmp_path):
    settings = "outcomes: {posttest: {baseline: pretst, adjust: [grdae]}}"
    results = analysed(tmp_path, two_arms(20, pretest=range(20), Grade=7), settings)
    assert "Did you mean `pretest`?" in notes_of(results)
    assert "Did you mean `pretest`?" in Folder(tmp_path).cli("status").stdout
    said = Folder(tmp_path).cli("check").stdout
    assert "`grdae`, which none of these files has. Did you mean `Grade`?" in said


def test_a_test_given_once_is_not_said_to_be_adjusted_for_the_occasion(tmp_path):
    weeks = [two_arms(20, occasion=1, quiz=range(20)), two_arms(20, occasion=2, seed=1)]
    outcomes = analysed(tmp_path, pd.concat(weeks), "outcomes: {quiz: {}}").outcomes
    assert [one.name for one in outcomes if one.by_occasion] == ["posttest"]
