"""The opening's cards, on studies where the short answer could mislead."""

from types import SimpleNamespace

import numpy as np
import pytest

from survey_frames import analysed, notes_of
from tutorlens.analysis.drivers.results import TargetDrivers
from tutorlens.present.answers import drivers
from tutorlens.present.answers.opening import opening
from tutorlens.present.blocks import Grid
from tutorlens.present.facts import Facts
from tutorlens.present.parts import effects, outcomes

NOISE = np.tile([-1, -1, 0, 0, 1, 1], 4)
TWO = ["A", "B"] * 12
WORKLOAD = {"instruments": {"tlx": {"items": list("abcdef"), "high": 5}}}


def facts_of(folder, settings=None, **columns):
    return Facts(analysed(folder, 24, settings, **columns)[0])


def card(facts, question):
    return next(answer for answer in opening(facts) if answer.question == question)


def learning(facts):
    return card(facts, "Are students learning?")


def scored(folder, first, second, **columns):
    """Students take turns to change by `first` and by `second`."""
    return facts_of(folder, pretest=20, posttest=20 + NOISE + [first, second] * 12, **columns)


@pytest.mark.parametrize(
    ("first", "second", "headline"),
    [
        (10, -2, "Mixed: scores rose in A but fell in B"),
        (4, -4, "Mixed: scores rose in A but fell in B"),
        (10, 0, "Yes: scores rose 5.0 points"),
        (0, 0, "No clear change in scores"),
    ],
)
def test_a_condition_that_fell_is_in_the_headline(tmp_path, first, second, headline):
    facts = scored(tmp_path, first, second, condition=TWO)
    assert learning(facts).headline == headline


def test_two_classes_are_too_few_and_what_they_did_is_said(tmp_path):
    facts = scored(tmp_path, 10, 4, condition=TWO, cluster=TWO)
    answer = learning(facts)
    assert answer.headline == "Scores rose 7.0 points, but 2 classes are too few to generalise"
    assert "Scores rose 10.0 points in A and rose 4.0 points in B." in answer.details
    assert "about one class, and no other, for A, B" in notes_of(facts.outcomes)


def test_different_maxima_give_percentage_points(tmp_path):
    answer = learning(scored(tmp_path, 4, 8, max_score=[40, 80] * 12))
    assert answer.headline == "Yes: scores rose 10.0 percentage points"


def test_people_in_two_corpora_are_not_twice_as_many(tmp_path):
    facts = scored(tmp_path, 4, 8, corpus=TWO, student_id=[f"s{n // 2}" for n in range(24)])
    assert "From 24 pairs of tests, taken by 12 students." in learning(facts).details


@pytest.mark.parametrize(
    ("respondents", "asked", "headline"),
    [
        (24, None, "Below the midpoint: 8.0"),
        (21, None, "Below the midpoint: 8.0"),
        (6, None, "The mean of all tlx items is above the midpoint: 4.0"),
        (24, "TLX mean", "The mean of all tlx items is above the midpoint: 4.0"),
        (24, "sus_mean", "System Usability Scale score is 90.0"),
    ],
)
def test_which_scale_stands_for_satisfaction(tmp_path, respondents, asked, headline):
    facts = facts_of(
        tmp_path, {**WORKLOAD, "report": {"scale": asked}}, tlx_mean=4 + NOISE / 2,
        satisfaction=[7, 8, 9] * (respondents // 3) + [None] * (24 - respondents),
        sus_score=[80, 100] + [None] * 22,
    )  # fmt: skip
    answer = card(facts, "Are they satisfied?")
    assert answer.headline.startswith(headline)
    if asked == "sus_mean":
        assert "0.00 to 100.00" in str(answer.facts)
    assert facts.scales[0] in facts.leading_targets.values()


def test_a_scale_that_nobody_answered_is_not_silently_replaced(study):
    answers = "student_id,understood\na,4\nb,5\n"
    study.configure("report: {scale: sus_scor}").put("surveys/a.csv", answers).build().cli("report")
    assert "asks for the scale" in (study.path / "report/index.html").read_text()


def trial(folder, effects, settings=None, n=120, **columns):
    """Arms that add `effects` to an exam out of 40, the first being the control."""
    arms = ["control", *(f"arm{number}" for number in range(1, len(effects)))]
    scores = 20 + np.random.default_rng(1).normal(size=n) + np.resize(effects, n)
    columns = {"condition": np.resize(arms, n), "posttest": scores, "max_score": 40} | columns
    return Facts(analysed(folder, n, settings, **columns)[0]), scores


def test_a_trial_with_no_pretest_opens_with_its_effect_in_plain_words(tmp_path):
    facts, scores = trial(tmp_path, [0, -8])
    first, gap = opening(facts)[0], scores[::2].mean() - scores[1::2].mean()
    assert first.question == "Do the conditions differ on posttest?"
    assert first.headline == f"Yes: arm1 scored {gap:.2f} points below control, out of 40"
    assert f"The mean in control is {scores[::2].mean():.2f} out of 40." in first.details
    assert "95% interval" in first.legend


def test_no_clear_effect_is_not_called_no_effect(tmp_path):
    first = opening(trial(tmp_path, [0, 0])[0])[0]
    assert first.headline == "No clear difference between arm1 and control"
    assert "An unclear difference may still be real" in " ".join(first.details)


def test_arms_that_differ_only_from_each_other_are_not_a_yes(tmp_path):
    noise = np.repeat(np.resize([-1, 1], 40), 3)
    facts, _ = trial(tmp_path, [0, 0, 0], posttest=20 + noise + np.resize([0, 0.35, -0.35], 120))
    assert opening(facts)[0].headline.startswith("None clearly differs from control, but arm")


def test_unequal_attrition_is_on_the_card(tmp_path):
    scores = [None if n % 2 and n < 60 else 20 + n % 7 for n in range(120)]
    first = opening(trial(tmp_path, [0, 0], posttest=scores)[0])[0]
    assert "lost different shares of students (50% of arm1)" in " ".join(first.details)


def test_a_long_list_keeps_its_best_and_worst_and_says_what_it_cuts(tmp_path):
    effects = [0, 2, 9, 3, -7, 4, 5, 1]
    facts, _ = trial(
        tmp_path, effects, satisfaction=np.resize(effects, 120) + 14 + np.tile(NOISE, 5)
    )
    cards = {answer.question: [row["name"] for row in answer.facts] for answer in opening(facts)}
    assert cards["Are they satisfied?"] == [
        "arm2",
        "arm6",
        "… 4 more between these",
        "control",
        "arm4",
    ]
    best, _, cut, _, worst = cards["Do the conditions differ on posttest?"]
    assert (best, cut, worst) == (
        "arm2 vs control",
        "… 3 more between these",
        "arm4 vs control",
    )


def test_a_change_in_the_dialogues_is_given_in_its_own_unit(tmp_path):
    errors = np.resize([0.33, 0.23], 120) + np.repeat(np.resize([-0.02, 0.02], 60), 2)
    facts, _ = trial(tmp_path, [0, 0], word_error_rate=errors, dialogues=1)
    changed = next(a for a in opening(facts) if a.question == "What changed in the dialogues?")
    assert changed.headline == "Word error rate: 33% in control, 23% in arm1"


def test_the_gain_beside_a_rise_is_never_a_loss(tmp_path):
    before, after = [4, 5] * 6 + [9] * 3, [6] * 12 + [7] * 3
    gain = [(b - a) / (10 - a) for a, b in zip(before, after, strict=True)]
    snapshot, _ = analysed(
        tmp_path, 15, pretest=before, posttest=after, max_score=10, learning_gain=gain
    )
    grids = [block for block in outcomes.part(Facts(snapshot)).blocks if isinstance(block, Grid)]
    assert (grids[0].rows[0]["Change, 95% interval"].text, grids[0].rows[0]["Gain"]) == (
        "0.80",
        "0.17",
    )


def test_a_pair_that_cannot_be_adjusted_stays_in_the_opening_and_is_named(tmp_path):
    """Only arm2 lacks the pretest, so that its being missing gives that arm away."""
    pretest = np.where(np.arange(120) % 3 == 2, np.nan, np.arange(120) % 7)
    facts = trial(tmp_path, [0, 0, 8], pretest=pretest)[0]
    first = opening(facts)[0]
    assert first.headline.startswith("Yes: arm2 scored")
    assert len(first.facts) == 3
    assert "Adjusted for pretest." in first.details
    assert "could be held fixed in arm2 vs control and arm2 vs arm1." in " ".join(first.details)
    assert notes_of(facts.outcomes.conditions).count("`pretest`") == 1
    assert "Only students in arm1 and control have both." in learning(facts).details
    assert "Conditions differ on posttest: arm2 above" in learning(facts).details[-1]


@pytest.mark.parametrize("columns", [{}, {"cluster": np.arange(120) % 10}])
def test_the_opening_says_whether_classes_were_allowed_for(tmp_path, columns):
    facts = trial(tmp_path, [0, 3], **columns)[0]
    details = opening(facts)[0].details
    assert ("once on each occasion" in str(effects.part(facts))) == bool(columns)
    allowed = "The intervals allow for students sharing a class, of which the study has 10."
    assert (allowed in details) == bool(columns)


def test_an_unclear_difference_beside_a_clear_one_is_not_called_absent(tmp_path):
    caveat = "An unclear difference may still be real"
    assert caveat in " ".join(opening(trial(tmp_path / "one", [0, 0, 8])[0])[0].details)
    assert caveat not in " ".join(opening(trial(tmp_path / "all", [0, 8, 16])[0])[0].details)


@pytest.mark.parametrize(
    ("held", "marked"), [("condition", "the condition:"), ("corpus", "the condition or corpus:")]
)
def test_a_parameter_that_marks_the_corpus_is_not_blamed_on_the_condition(held, marked):
    decoy = SimpleNamespace(
        parameter="tutor_words", between_conditions=0.99, named=False, not_tested="a difference"
    )
    found = TargetDrivers(
        target="posttest",
        unit="student",
        n=9,
        students=9,
        held_fixed=(held,),
        not_tested=None,
        drivers=(decoy,),
    )
    assert f"mostly mark {marked} tutor words" in " ".join(drivers._details(found))


@pytest.mark.parametrize(
    ("corpora", "is_confounded"),
    [(["fall", "spring"], True), (["A", "B"], False), (["logs", "default"], False)],
)
def test_an_effect_that_may_be_the_corpus_is_not_a_yes(tmp_path, corpora, is_confounded):
    facts = scored(tmp_path, 10, 0, condition=TWO, corpus=corpora * 12)
    effect = opening(facts)[0]
    assert effect.headline.startswith("Yes") != is_confounded
    assert effect.headline.endswith("but the corpus may explain that") == is_confounded
    assert ("between corpora" in " ".join(learning(facts).details)) == is_confounded
