import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from panelsmith.learn import svm
from panelsmith.learn.svm import fit_svm
from tests.learn.designs import HARD_DESIGNS, design, new_patients

POWERS = st.integers(-20, 20).map(lambda half: 2 ** (half / 2))
SIZES = st.sampled_from([2, 9, 30])
DESIGNS = st.builds(design, st.integers(0, 999), SIZES, SIZES, st.integers(1, 6), st.sampled_from(HARD_DESIGNS))


def assert_optimal(rule, x, case, c):
    """The conditions that characterise the solution, which equal patients of a class meet together."""
    slack = 1.001 * svm.TOLERANCE * min(1, c * rule.gamma)
    rows, counts = np.unique(np.c_[x, np.where(case, 1, -1)], axis=0, return_counts=True)
    points, sign = rows[:, :-1], rows[:, -1]
    alpha = ((points[:, None] == rule.vectors).all(axis=2) & (sign[:, None] * rule.weights > 0)) @ abs(rule.weights)
    margin = sign * (rbf_kernel(points, rule.vectors, rule.gamma) @ rule.weights + rule.intercept)
    assert rule.weights.sum() == pytest.approx(0, abs=1e-9 * c)
    assert (alpha <= c * counts * (1 + 1e-12)).all()
    assert (margin[alpha > 0] <= 1 + slack).all()
    assert (margin[alpha < c * counts * (1 - 1e-12)] >= 1 - slack).all()


@pytest.mark.parametrize("kind", HARD_DESIGNS)
@pytest.mark.parametrize(("c", "gamma"), [(1, 0.25), (2**-10, 2**-10), (2**-10, 1), (32, 2**-6), (1024, 1024)])
def test_scores_agree_with_libsvm(kind, c, gamma):
    x, case = design(1, kind=kind)
    new = np.vstack([x, new_patients(4)]) if kind != "all constant" else x
    expected = SVC(C=c, gamma=gamma, tol=1e-9).fit(x, case).decision_function(new)
    assert fit_svm(x, case, c=c, gamma=gamma).score(new) == pytest.approx(expected, abs=5e-3 * min(1, c))


@settings(max_examples=200)
@given(DESIGNS, POWERS, POWERS)
def test_the_fit_is_optimal_and_the_same_in_any_row_order(drawn, c, gamma):
    x, case = drawn
    rule, order = fit_svm(x, case, c=c, gamma=gamma), np.random.default_rng(0).permutation(len(x))
    assert_optimal(rule, x, case, c)
    assert np.array_equal(fit_svm(x[order], case[order], c=c, gamma=gamma).score(x), rule.score(x))


def test_a_long_fit_that_sets_patients_aside_is_optimal():
    x, case = design(2, 300, 200, shift=0.4)
    assert_optimal(fit_svm(x, case, c=512, gamma=0.1), x, case, 512)


def test_a_fit_whose_rows_overflow_the_cache_is_optimal():
    x, case = design(3, 3500, 3000, columns=3)
    rule = fit_svm(x, case, c=1, gamma=1024)
    margin = np.where(case, 1, -1) * rule.score(x)
    free = rule.vectors[abs(rule.weights) < 1]
    assert len(rule.weights) * len(x) > svm.CACHED_VALUES
    assert abs(rule.score(free)) == pytest.approx(1, abs=svm.TOLERANCE)
    assert np.sum(margin < 1 - svm.TOLERANCE) <= len(rule.weights) - len(free)


def test_with_no_free_vector_the_intercept_is_the_midpoint():
    x, case = design(4, 20, 20)
    rule, oracle = fit_svm(x, case, c=0.01, gamma=0.25), SVC(C=0.01, gamma=0.25).fit(x, case)
    assert set(abs(rule.weights)) == {0.01}
    assert rule.intercept == pytest.approx(oracle.intercept_[0], abs=1e-8)


@pytest.mark.parametrize("c", [2**-9.5, 2**-0.5, 1, 2**9.5])
def test_a_patient_far_from_balanced_classes_is_an_exact_tie(c):
    x, case = design(5, 21, 21)
    assert not fit_svm(x, case, c=c, gamma=1024).score(new_patients(4) + 9).any()


@pytest.mark.parametrize("label", [False, True])
def test_a_single_class_is_always_called(label):
    x, _ = design(6)
    assert set(fit_svm(x, np.full(len(x), label), c=1, gamma=1).score(x) > 0) == {label}
