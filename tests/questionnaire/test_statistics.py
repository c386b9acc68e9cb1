"""Each statistic against SciPy, statsmodels, or its textbook formula written out in full."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx  # noqa: PT013
from scipy import stats
from statsmodels.multivariate.factor_rotation import rotate_factors
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from survey_frames import likert
from tutorlens.stats import comparisons, factors, reliability, rotation
from tutorlens.stats.clustered import clustered_coefficient
from tutorlens.stats.distributions import benjamini_hochberg, holm
from tutorlens.stats.item_correlations import pairwise_correlations, resampled_correlations
from tutorlens.stats.outliers import standard_scores


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def test_t_tests_match_scipy(random):
    first, second = random.normal(size=9), random.normal(1, 3, 23)
    for ours, equal in ((comparisons.student_t, True), (comparisons.welch_t, False)):
        found, expected = ours(first, second), stats.ttest_ind(first, second, equal_var=equal)
        assert (found.t, found.df, found.p) == approx((expected[0], expected.df, expected[1]))
        assert found.interval == approx(tuple(expected.confidence_interval()))


def test_analyses_of_variance_match_statsmodels(random):
    groups = [random.normal(at / 3, 1 + at, 8 + 3 * at) for at in range(4)]
    for ours, kind in ((comparisons.anova, "equal"), (comparisons.welch_anova, "unequal")):
        expected = anova_oneway(groups, use_var=kind)
        assert (ours(groups).f, ours(groups).p) == approx((expected.statistic, expected.pvalue))
    covariates = [group / 2 + random.normal(size=len(group)) for group in groups]
    y, x = np.concatenate(groups), np.concatenate(covariates)
    dummies = np.repeat(np.eye(4), [len(group) for group in groups], axis=0)
    full = sm.OLS(y, np.column_stack([dummies, x])).fit()
    f, p, _ = full.compare_f_test(sm.OLS(y, sm.add_constant(x)).fit())
    found = comparisons.anova(groups, covariates)
    assert (found.f, found.p) == approx((f, p))


def test_correlation_matches_scipy(random):
    x, y = random.normal(size=(2, 25))
    found, expected = comparisons.pearson(x, y), stats.pearsonr(x, y)
    assert (found.value, found.p) == approx(tuple(expected))
    assert comparisons.fisher_interval(found.value, 25) == approx(expected.confidence_interval())


def test_the_papers_two_correlations_do_not_differ():
    assert comparisons.p_correlations_differ([(-0.58, 35), (-0.29, 37)]) == approx(0.14, abs=0.005)


def test_the_effect_size_interval_is_near_the_exact_one(random):
    first, second = random.normal(0.8, 1, 35), random.normal(size=37)
    test = comparisons.student_t(first, second)
    d = comparisons.effect_size(test, comparisons.pooled_deviation(first, second), 70)
    low, high = np.array(d.interval) / np.sqrt(1 / 35 + 1 / 37)
    assert stats.nct.cdf(test.t, 70, [low, high]) == approx([0.975, 0.025], abs=0.004)


def test_adjusted_p_values_match_statsmodels_and_skip_gaps(random):
    p = random.uniform(size=12) ** 3
    for ours, method in ((holm, "holm"), (benjamini_hochberg, "fdr_bh")):
        expected = np.insert(multipletests(p, method=method)[1], 4, np.nan)
        assert ours(np.insert(p, 4, np.nan)) == approx(expected, nan_ok=True)


def test_cluster_robust_error_matches_its_definition(random):
    clusters = np.repeat(np.arange(7), [2, 9, 4, 1, 6, 3, 8])
    n = len(clusters)
    design = np.column_stack([np.ones(n), random.normal(size=n), clusters % 2])
    y = random.normal(size=n) + random.normal(size=7)[clusters]
    projection = np.linalg.pinv(design)
    residual_maker = np.eye(n) - design @ projection
    columns = []
    for cluster in range(7):
        rows = clusters == cluster
        values, vectors = np.linalg.eigh(residual_maker[np.ix_(rows, rows)])
        root = vectors / np.sqrt(values) @ vectors.T
        columns.append(residual_maker[:, rows] @ root @ projection[-1, rows])
    alike = 0.75 * np.eye(n) + 0.25 * (clusters[:, None] == clusters)
    spreads = [
        np.linalg.eigvalsh(columns @ among @ np.transpose(columns)) for among in (np.eye(n), alike)
    ]

    found = clustered_coefficient(y, design[:, 1:], clusters)
    assert found.value == approx(projection[-1] @ y)
    assert found.se == approx(np.linalg.norm(np.array(columns) @ y))
    assert found.df == approx(min(spread.sum() ** 2 / (spread**2).sum() for spread in spreads))


def test_cluster_robust_error_reduces_to_the_familiar_tests(random):
    y, group = random.normal(size=40), np.repeat([1.0, 0], 20)
    by_row = clustered_coefficient(y, group, np.arange(40))
    assert by_row.se == approx(sm.OLS(y, sm.add_constant(group)).fit(cov_type="HC2").bse[1])
    by_pair = clustered_coefficient(y, group, np.arange(40) % 20)
    assert by_pair.p == approx(stats.ttest_rel(y[:20], y[20:]).pvalue)
    means = y.reshape(8, 5).mean(axis=1)
    by_class = clustered_coefficient(y, group, np.arange(40) // 5)
    assert by_class.p == approx(stats.ttest_ind(means[:4], means[4:]).pvalue)


def test_a_condition_that_is_one_cluster_has_no_test(random):
    clusters = np.repeat([0, 1, 2, 3], 10)
    found = clustered_coefficient(random.normal(size=40), 1.0 * (clusters == 0), clusters)
    assert np.isfinite(found.value)
    assert np.isnan(found.p)


def test_pairwise_correlations_match_pandas(random):
    answers = likert(60, [4, 3]).mask(random.uniform(size=(60, 7)) < 0.2)
    correlations, counts = pairwise_correlations(answers.to_numpy())
    assert correlations == approx(answers.corr().to_numpy())
    assert counts[0, 5] == len(answers[["a1", "b2"]].dropna())


@pytest.mark.parametrize(("people", "copies"), [(150, 1), (3000, 1), (150, 4)])
def test_resamples_spread_as_the_number_of_people_says(people, copies):
    random = np.random.default_rng(1)
    answers = np.repeat(random.normal(size=(people, 6)), copies, axis=0)
    batches = resampled_correlations(answers, np.arange(len(answers)) // copies, 300, random)
    spread = np.concatenate(list(batches)).std(axis=0)[np.triu_indices(6, 1)]
    assert spread.mean() == approx(people**-0.5, rel=0.1)


def test_varimax_matches_statsmodels_on_normalised_rows():
    loadings = factors.components(likert(200, [5, 4, 3]).corr().to_numpy(), 3)
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    expected = rotate_factors(loadings / lengths, "varimax", tol=1e-8)[0] * lengths
    expected = expected[:, np.argsort(-(expected**2).sum(axis=0))]
    found = rotation.rotate(loadings[None], "varimax")[0][0]
    assert found == approx(expected * np.sign(expected.sum(axis=0)), abs=1e-4)


def test_varimax_reaches_the_optimum_of_one_pair_at_a_time(random):
    loadings = factors.components(np.corrcoef(random.normal(size=(20, 40))), 7)
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    turned = loadings / lengths
    for _ in range(150):
        for i, j in combinations(range(7), 2):
            u, v = turned[:, i] ** 2 - turned[:, j] ** 2, 2 * turned[:, i] * turned[:, j]
            top = 2 * (u @ v - u.sum() * v.sum() / 20)
            angle = np.arctan2(top, u @ u - v @ v - (u.sum() ** 2 - v.sum() ** 2) / 20) / 4
            cos, sin = np.cos(angle), np.sin(angle)
            turned[:, [i, j]] = turned[:, [i, j]] @ [[cos, -sin], [sin, cos]]
    assert rotation.varimax(loadings[None])[0] == approx(turned * lengths, abs=1e-6)


def test_promax_recovers_correlated_factors():
    pattern = np.repeat(np.diag([0.9, 0.8, 0.7]), [5, 4, 3], axis=0)
    among = np.array([[1, 0.5, 0.3], [0.5, 1, -0.2], [0.3, -0.2, 1]])
    unrotated = factors.components(pattern @ among @ pattern.T, 3)
    (found,), (correlations,) = rotation.rotate(unrotated[None], "promax")
    assert found == approx(pattern, abs=0.02)
    assert correlations == approx(among, abs=0.03)
    assert found @ correlations @ found.T == approx(unrotated @ unrotated.T)


def test_the_noise_line_is_that_of_real_noise():
    random = np.random.default_rng(0)
    noise = [np.linalg.eigvalsh(np.corrcoef(random.normal(size=(12, 30)))) for _ in range(2000)]
    expected = np.quantile(noise, 0.95, axis=0)[::-1]
    assert factors.noise_eigenvalues(30, 12, random) == approx(expected, abs=0.05)


def test_noise_of_the_papers_size_gives_no_factor_but_many_eigenvalues_above_1():
    random = np.random.default_rng(0)
    line = factors.noise_eigenvalues(72, 35, random)
    runs = [
        factors.eigenvalues_of(np.corrcoef(random.integers(1, 6, (35, 72)))) for _ in range(400)
    ]
    assert np.mean([factors.count_above(run, line) == 0 for run in runs]) >= 0.9
    assert np.median([factors.count_above(run, 1) for run in runs]) in {14, 15}


def test_alpha_and_item_totals_match_their_definitions():
    def alpha(frame):
        return (
            frame.shape[1]
            / (frame.shape[1] - 1)
            * (1 - frame.var().sum() / frame.sum(axis=1).var())
        )

    answers = likert(50, [5])
    found = reliability.cronbach(answers.to_numpy(), 50)
    rests = [answers.drop(columns=item) for item in answers]
    assert found.alpha == approx(alpha(answers))
    assert found.alpha_without == approx([alpha(rest) for rest in rests])
    totals = [
        answers[item].corr(rest.sum(axis=1)) for item, rest in zip(answers, rests, strict=True)
    ]
    assert found.item_total == approx(totals)


def test_alphas_interval_covers_the_truth():
    random, truth = np.random.default_rng(0), 4 / 5
    samples = random.normal(size=(1000, 30, 1)) + random.normal(size=(1000, 30, 4))
    found = [reliability.cronbach(sample, 30) for sample in samples]
    assert np.mean([one.low < truth < one.high for one in found]) == approx(0.95, abs=0.02)


def test_standard_scores_match_scipy(random):
    values = np.append(random.normal(size=30), np.nan)
    expected = stats.zscore(values, ddof=1, nan_policy="omit")
    assert standard_scores(values) == approx(expected, nan_ok=True)
    spread = stats.median_abs_deviation(values, scale="normal", nan_policy="omit")
    robust = (values - pd.Series(values).median()) / spread
    assert standard_scores(values, "median") == approx(robust, nan_ok=True)
