"""The batched engine against statsmodels, refitted at every step."""

import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

from tutorlens.stats.accuracy import accuracy
from tutorlens.stats.cross_products import Design
from tutorlens.stats.cross_validation import fold_models
from tutorlens.stats.linked_groups import linked_groups
from tutorlens.stats.stepwise import Rules, select


def ols(x, y, columns):
    return OLS(y, np.column_stack([np.ones(len(y)), x[:, columns]])).fit()


def slow_selection(x, y, rules):
    inside, everything = list(range(rules.forced)), list(range(x.shape[1]))
    if rules.method != "stepwise":
        p = ols(x, y, everything).pvalues[1:]
        return [c for c in everything if c in inside or rules.method == "enter" or p[c] < 0.3]
    while True:
        p = ols(x, y, inside).pvalues[1 + rules.forced :]
        if len(p) and p.max() > rules.p_remove:
            del inside[rules.forced + p.argmax()]
            continue
        entering = [(ols(x, y, [*inside, c]).pvalues[-1], c) for c in everything if c not in inside]
        if not entering or min(entering)[0] >= rules.p_enter:
            return sorted(inside)
        inside.append(min(entering)[1])


@pytest.mark.parametrize("method", ["stepwise", "enter", "refit"])
@pytest.mark.parametrize("seed", range(15))
def test_each_fold_gets_the_model_that_refitting_gives(seed, method):
    random, rules = np.random.default_rng(seed), Rules(seed % 3, method, 0.3, 0.35)
    x = random.normal(size=(30, 6)) @ random.normal(size=(6, 6))
    # The refitting above has no tolerance test, so no predictor may be all but redundant.
    x += 0.3 * random.normal(size=x.shape)
    y = x[:, :3].sum(axis=1) + 3 * random.normal(size=30)
    x = x * 10.0 ** random.integers(-2, 3, 6) + 100
    folds = np.arange(30) % 3
    models = fold_models(Design(x, y), folds, rules)
    for fold in range(3):
        train, test = folds != fold, folds == fold
        columns = slow_selection(x[train], y[train], rules)
        weights = ols(x[train], y[train], columns).params
        assert np.flatnonzero(models.inside[fold]).tolist() == columns
        expected = weights[0] + x[test][:, columns] @ weights[1:]
        assert models.predict(x, folds)[test] == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("method", ["stepwise", "enter"])
def test_a_model_keeps_a_degree_of_freedom_and_no_redundant_column(method):
    random = np.random.default_rng(1)
    x = random.normal(size=(8, 30))
    x[:, 1], x[:, 2] = 100 - x[:, 0], 7
    found = select(Design(x, random.normal(size=8)).whole(), Rules(0, method, 0.9, 0.99)).inside[0]
    assert found.sum() == 6
    assert not found[1:3].any()


def test_intervals_for_test_r2_cover_the_truth_when_rows_are_clustered():
    random, clusters = np.random.default_rng(1), np.repeat(np.arange(30), 5)

    def correlated():
        return (random.normal(size=30)[clusters] + random.normal(size=150)) / np.sqrt(2)

    found = [accuracy((guess := correlated()) + correlated(), guess, clusters) for _ in range(500)]
    for ends in ([f.r2_corr_interval for f in found], [f.r2_pred_interval for f in found]):
        assert 0.92 <= np.mean([low <= 0.5 <= high for low, high in ends]) <= 0.98


def test_a_student_in_two_classes_links_them():
    linked = linked_groups(np.array([0, 1, 1, 2, 3]), np.array([0, 0, 1, 1, 2]))
    assert len(set(linked[:4])) == 1
    assert linked[4] != linked[0]
