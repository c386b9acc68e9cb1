"""`p_chance` on simulated studies: rarely small without an effect, and small with one."""

import numpy as np
import pytest

from tutorlens.stats.chance import chance_test
from tutorlens.stats.cross_products import Design
from tutorlens.stats.stepwise import Rules


def parameters(random, rows):
    """25 of them, in five correlated blocks."""
    return random.normal(size=(rows, 5))[:, np.arange(25) % 5] + random.normal(size=(rows, 25))


def independent(random, students=28):
    x, y = parameters(random, students), random.normal(size=students)
    return x, y, np.arange(students), np.zeros(students, int), 0


def with_pretest(random, students=28):
    x, y, clusters, strata, _ = independent(random, students)
    return x, y + 0.7 * x[:, 0], clusters, strata, 1


def repeated_rows(random, students=28, most=8):
    clusters = np.repeat(np.arange(students), random.integers(1, most + 1, students))
    x = parameters(random, students)[clusters] + parameters(random, len(clusters))
    y = random.normal(size=students)[clusters] + 0.8 * random.normal(size=len(clusters))
    return x, y, clusters, np.zeros(len(clusters), int), 0


def in_conditions(x, y, clusters, _, forced):
    condition = clusters % 2
    x[:, 5:13] += 2 * condition[:, None]
    return x, y + 2 * condition, clusters, condition, forced


def two_conditions(random, students=28):
    return in_conditions(*independent(random, students))


def classes_in_two_conditions(random, students=16):
    return in_conditions(*repeated_rows(random, students, most=20))


DESIGNS = [independent, with_pretest, repeated_rows, two_conditions, classes_in_two_conditions]


def p_chance(random, x, y, clusters, strata, forced):
    return chance_test(Design(x, y), Rules(forced), clusters, strata, 100, random).p


@pytest.mark.parametrize("design", DESIGNS)
def test_false_positives_are_near_five_percent(design):
    random = np.random.default_rng(2006)
    rate = np.mean([p_chance(random, *design(random)) < 0.05 for _ in range(400)])
    print(f"{design.__name__}: {rate:.2%}")
    assert 0.02 <= rate <= 0.09


@pytest.mark.parametrize("design", DESIGNS)
def test_planted_effects_are_found_in_200_students(design):
    random = np.random.default_rng(2006)
    for _ in range(10):
        x, y, *rest = design(random, 200)
        assert p_chance(random, x, y + 0.35 * x[:, 3] - 0.3 * x[:, 14], *rest) < 0.05


def test_a_difference_between_versions_passes_for_an_effect_unless_held_fixed():
    random = np.random.default_rng(2006)
    x, y, clusters, strata, forced = two_conditions(random, 200)
    assert p_chance(random, x, y, clusters, np.zeros_like(strata), forced) < 0.05
    assert p_chance(random, x, y, clusters, strata, forced) > 0.05


def test_large_samples_keep_the_false_positive_rate():
    random = np.random.default_rng(2006)
    x = random.normal(size=(6000, 4))
    rest = np.arange(6000), np.zeros(6000, int), 0
    found = [p_chance(random, x, random.exponential(size=6000), *rest) < 0.05 for _ in range(150)]
    assert 0.01 <= np.mean(found) <= 0.10
