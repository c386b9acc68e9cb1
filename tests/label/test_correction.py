"""Kappa's interval, the draws' weights and the corrected rates, against planted truths."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from statsmodels.stats.inter_rater import cohens_kappa

from tutorlens.analysis.labels.rates import rates_of
from tutorlens.label.draws import correction_weights
from tutorlens.schema.labels import LabelSet
from tutorlens.stats.confusion import Confusion

LABELS = LabelSet("judged", ("yes", "no"), "declared")


def test_confusion_matches_scikit_learn_and_the_textbook_error():
    random = np.random.default_rng(1)
    truth, weights = random.integers(3, size=600), random.random(600)
    predicted = np.where(random.random(600) < 0.5, truth, random.integers(3, size=600))
    found, options = Confusion(truth, predicted, weights, 4), {"sample_weight": weights}
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, predicted, average=None, **options
    )
    assert [*found.precision[:3], *found.recall[:3], found.macro_f1] == pytest.approx(
        [*precision, *recall, f1.mean()]
    )
    assert found.kappa(np.arange(600)).value == pytest.approx(
        metrics.cohen_kappa_score(truth, predicted, **options)
    )
    textbook = cohens_kappa(metrics.confusion_matrix(truth, predicted)).std_kappa
    assert Confusion(truth, predicted, np.ones(600), 3).kappa(np.arange(600)).se == pytest.approx(
        textbook, rel=0.02
    )
    # Four copies of each case, in one cluster, tell no more than one.
    copies = Confusion(truth.repeat(4), predicted.repeat(4), np.ones(2400), 3)
    assert copies.kappa(np.arange(600).repeat(4)).se == pytest.approx(textbook, rel=0.02)


def record(number, turns, labelled, count, random):
    pool = np.flatnonzero(~labelled[:turns])
    drawn = random.choice(pool, count, replace=False)
    sheet_row = pl.Series([None] * turns, dtype=pl.Int64).scatter(drawn, np.arange(count) + 1)
    rows, chance = np.arange(turns, dtype=np.uint32), ~labelled[:turns] * count / len(pool)
    return pl.DataFrame(
        {"draw": number, "row": rows, "chance": chance, "sheet_row": sheet_row}
    ), drawn


def weights_of(draws, labelled):
    found = correction_weights(
        pl.concat(draws), pl.Series(np.flatnonzero(labelled), dtype=pl.UInt32)
    )
    weights = np.full(len(labelled), np.nan)
    weights[found["row"]] = found["weight"]
    return weights


def test_every_covered_turn_weighs_one_on_average():
    """Two half-finished sheets, with labels by hand before and between them, and later turns."""
    random, total = np.random.default_rng(2), np.zeros(1100)
    for _ in range(150):
        labelled = np.arange(1100) < 100
        first, drawn = record(1, 600, labelled, 120, random)
        labelled[drawn[:70]] = True
        labelled[100:150] = True
        second, drawn = record(2, 1000, labelled, 200, random)
        labelled[drawn[:90]] = True
        total += weights_of([first, second], labelled) / 150
    parts = np.split(total, [100, 150, 600, 1000])
    assert [part.mean() for part in parts[:4]] == pytest.approx([1] * 4, abs=0.1)
    assert np.isnan(parts[4]).all()


def test_a_sheet_that_was_left_supports_nothing():
    random, labelled = np.random.default_rng(3), np.zeros(1000, bool)
    left, _ = record(1, 1000, labelled, 300, random)
    labelled[:400] = True  # by hand, which takes in some drawn turns
    assert np.isnan(weights_of([left], labelled)).all()
    second, drawn = record(2, 1000, labelled, 100, random)
    labelled[drawn] = True
    weights = weights_of([left, second], labelled)
    assert [weights[:400].mean(), weights[drawn].mean()] == pytest.approx([1, 6], rel=0.05)


def test_a_sheet_may_be_filled_in_any_order():
    labelled = np.zeros(1000, bool)
    draw, drawn = record(1, 1000, labelled, 200, np.random.default_rng(4))
    labelled[drawn[1::4]] = True
    assert weights_of([draw], labelled) == pytest.approx(labelled * 20)
    assert correction_weights(draw, draw["row"].filter(labelled))["skipped"].sum() == 148


def test_the_rows_below_the_last_label_were_not_skipped():
    labelled = np.zeros(1000, bool)
    draw, drawn = record(1, 1000, labelled, 200, np.random.default_rng(4))
    labelled[drawn[2:120]] = True
    assert correction_weights(draw, draw["row"].filter(labelled))["skipped"].sum() == 2


def simulated_cases(random, effect, blind_spot):
    """In the second condition, the labeller misses `blind_spot` of the first label."""
    student = np.repeat(np.arange(72), random.integers(25, 80, 72))
    second = student % 2
    truth = random.random(len(student)) < random.uniform(0.25, 0.55, 72)[student] + effect * second
    noticed = truth & (random.random(len(student)) > blind_spot * second)
    chance = np.clip(0.2 + 0.5 * noticed + random.normal(0, 0.2, len(student)), 0, 1)
    drawn = random.permutation(len(student)) < 300
    return pl.DataFrame(
        {
            "student": student,
            "cluster": student,
            "condition": np.array(["a", "b"])[second],
            "label": pl.select(pl.when(pl.Series(drawn)).then(pl.Series(1 - truth))).to_series(),
            "weight": drawn * len(student) / 300,
            "drawn": drawn,
            "cross_fitted": np.column_stack([chance, 1 - chance]),
        }
    )


@pytest.mark.parametrize(
    ("effect", "blind_spot", "predicted"), [(0.1, 0, True), (0, 0.6, True), (0.1, 0, False)]
)
def test_the_difference_is_unbiased_and_covered(effect, blind_spot, predicted):
    random, first = np.random.default_rng(4), LabelSet("judged", ("yes",), "declared")
    found = pl.DataFrame(
        rates_of(simulated_cases(random, effect, blind_spot), first, predicted, "a").differences[0]
        for _ in range(200)
    )
    assert found["difference"].mean() == pytest.approx(100 * effect, abs=1)
    assert 0.92 <= ((found["low"] < 100 * effect) & (100 * effect < found["high"])).mean() <= 0.98


def test_too_few_drawn_labels_give_no_rate_or_no_interval():
    cases = simulated_cases(np.random.default_rng(5), 0, 0)
    cases = cases.with_columns(
        condition=pl.when(pl.col("student") < 2).then(pl.lit("tiny")).otherwise("condition")
    )
    found = rates_of(cases, LABELS, True, None)
    assert [row["condition"] for row in found.rates] == [None, "a", "b"] * 2
    assert "No rate for tiny" in found.notes[0]
    rare = rates_of(cases.with_columns(pl.col("label").clip(1)), LABELS, True, None)
    assert {row["low"] for row in (*rare.rates, *rare.differences)} == {None}
