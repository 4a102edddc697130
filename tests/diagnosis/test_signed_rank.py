from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit

from panelsmith.cohort import Features, Schema
from panelsmith.config.methods import Screen, Selection
from panelsmith.diagnosis.matched_sets import within_sets
from panelsmith.diagnosis.screen import screen
from panelsmith.diagnosis.selection import Selector
from panelsmith.diagnosis.signed_rank import grouped_tests
from panelsmith.learn.logistic import fit_design


def features_of(x):
    return Features.from_matrix(x, Schema(tuple(f"M{j:04d}" for j in range(x.shape[1]))))


def pairs(count, markers, shift=0.0, seed=0):
    """The first five markers are higher in each case than in its control, and pairs differ much more."""
    rng, groups = np.random.default_rng(seed), np.arange(2 * count) // 2
    case = np.arange(2 * count) % 2 == 0
    x = 3 * rng.normal(size=(count, markers))[groups] + rng.normal(size=(2 * count, markers))
    x[:, :5] += shift * case[:, None]
    return x, case, groups


@pytest.mark.parametrize("whole", [False, True])
def test_pairs_give_wilcoxons_signed_rank_test_in_any_order_of_rows(whole):
    x, case, groups = pairs(30, 20, 0.7)
    x, order = x.round() if whole else x, np.random.default_rng(0).permutation(60)
    expected = stats.wilcoxon(x[case], x[~case], correction=True, method="asymptotic").pvalue
    # Tenths differ by amounts that are equal but for rounding.
    found = grouped_tests(features_of(x[order] / 10), case[order], groups[order], exact_below=0)
    np.testing.assert_allclose(found.p, expected)


def test_few_pairs_get_the_exact_p():
    x, case, groups = pairs(12, 8, 1.5)
    found = grouped_tests(features_of(x), case, groups, exact_below=1)
    np.testing.assert_allclose(found.p, stats.wilcoxon(x[case], x[~case], method="exact").pvalue)
    assert found.exact[:5].all()


def test_larger_sets_get_the_p_of_every_placing_of_their_cases():
    sizes, cases = [2, 3, 4, 4, 3], [1, 1, 2, 1, 2]
    groups = np.repeat(np.arange(5), sizes)
    case = np.concatenate([np.arange(size) < count for size, count in zip(sizes, cases, strict=True)])
    x = np.random.default_rng(2).normal(size=16) + case
    aligned = x - (np.bincount(groups, x) / sizes)[groups]
    scores = np.sign(aligned) * (stats.rankdata(np.abs(aligned).round(12)) + 0.5)
    sums = np.array(
        [sum(map(sum, way)) for way in product(*(combinations(scores[groups == g], cases[g]) for g in range(5)))]
    )
    expected = np.mean(np.abs(sums - sums.mean()) >= abs(scores[case].sum() - sums.mean()) - 1e-9)
    assert grouped_tests(features_of(x[:, None]), case, groups, exact_below=1).p[0] == pytest.approx(expected)


def test_groups_of_one_class_count_once():
    x, _, groups = pairs(30, 6)
    case, means = groups < 12, (x[::2] + x[1::2]) / 2
    expected = stats.mannwhitneyu(means[:12], means[12:], method="asymptotic").pvalue
    np.testing.assert_allclose(grouped_tests(features_of(x), case, groups, exact_below=0).p, expected)


def test_pairs_among_lone_patients_keep_the_level_and_join_their_evidence():
    x, case, groups = pairs(40, 4000, 1.5)
    groups[40:] = 100 + np.arange(40)
    x[40:] = np.random.default_rng(1).normal(size=(40, 4000)) + np.outer(case[40:], np.arange(4000) < 5)
    p = grouped_tests(features_of(x), case, groups, exact_below=0.1).p
    assert 0.035 < np.mean(p[5:] <= 0.05) < 0.06
    assert (p[:5] < stats.wilcoxon(x[:40:2, :5], x[1:40:2, :5]).pvalue).all()


def test_markers_that_show_only_within_pairs_pass_and_enter():
    x, case, groups = pairs(40, 100, 1.3)
    features, true = features_of(x), {f"M{j:04d}" for j in range(5)}
    assert screen(features, case, Screen()) == ()
    passed = screen(features, case, Screen(), groups)
    assert true <= set(passed)
    assert len(passed) <= 6
    assert len(Selector(features, case, passed, Selection(), groups).forward.panel) >= 2


def test_selection_in_pairs_fits_the_conditional_likelihood():
    x, case, groups = pairs(40, 3, 0.5)
    aligned, weights = within_sets(x, case, groups)
    fit, _ = fit_design(np.vstack([np.ones(80), aligned.T]), np.where(case, weights, -weights))
    expected = ConditionalLogit(case.astype(int), x, groups=groups).fit(method="newton", disp=False)
    np.testing.assert_allclose(fit.coefficients[1:] / 2, expected.params, rtol=1e-4)
    entry = Selector(features_of(x[:, :1]), case, ["M0000"], Selection(enter=1, stay=1), groups).forward.steps[0]
    differences = x[case, 0] - x[~case, 0]
    assert entry.chi2 == pytest.approx(differences.sum() ** 2 / (differences**2).sum())
