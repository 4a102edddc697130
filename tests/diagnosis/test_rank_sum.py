import numpy as np
import pytest
from scipy.stats import fisher_exact, hypergeom, mannwhitneyu, rankdata

from panelsmith.diagnosis.rank_sum import rank_sum_tests
from tests.cohorts import features_of
from tests.cohorts import filled as with_medians


def exact_p(x, case):
    """The slow twin: counts the subsets at each rank sum. Every column of `x` holds the same values."""
    ranks = np.rint(2 * rankdata(x, axis=0)).astype(int)
    drawn = case.sum()
    ways = np.zeros((drawn + 1, np.sort(ranks[:, 0])[-drawn:].sum() + 1))
    ways[0, 0] = 1
    for rank in ranks[:, 0]:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    centre = drawn * (len(x) + 1)
    as_far = abs(np.arange(ways.shape[1]) - centre) >= abs(ranks[case].sum(axis=0) - centre)[:, None]
    return as_far @ ways[drawn] / ways[drawn].sum()


def tilted(values, drawn, columns=150):
    """Orders of `values` in which the first `drawn` patients range from far too low to far too high."""
    rng, n = np.random.default_rng(0), len(values)
    tilt = rng.normal(size=columns) * 12 * np.sqrt(n / drawn / (n - drawn))
    keys = np.outer(rankdata(values) / n, tilt) + rng.gumbel(size=(n, columns))
    return values[np.argsort(-keys, axis=0)].astype(float), np.arange(n) < drawn


def pattern(name, n):
    share = (np.arange(n) + 0.5) / n
    return {
        "93% zeros": share * (share > 0.93),
        "80% zeros": share * (share > 0.8),
        "50% zeros": share * (share > 0.5),
        "25% zeros": share * (share > 0.25),
        "binary": share > 0.8,
        "three grades": np.digitize(share, [0.8, 0.95]),
        "four grades": np.digitize(share, [0.22, 0.5, 0.73]),
        "counts": np.floor(-2 * np.log(share)),
        "zeros and imputed": np.where(abs(share - 0.5) < 0.15, 0.5, share * (share > 0.2)),
        "15% zeros": share * (share > 0.15),
        "untied": share,
    }[name]


def test_asymptotic_p_and_auc_match_scipy_after_median_imputation():
    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(size=(70, 30)), rng.integers(4, size=(70, 30))]
    x[rng.uniform(size=x.shape) < np.tile(np.linspace(0, 0.6, 30), 2)] = np.nan
    keep = rng.uniform(size=70) < 0.7
    case, seen = rng.uniform(size=keep.sum()) < 0.4, x[keep]
    filled = np.where(np.isnan(seen), np.nanmedian(seen, axis=0), seen)
    expected = mannwhitneyu(filled[case], filled[~case], method="asymptotic")
    tests = rank_sum_tests(with_medians(features_of(x).take(keep), case), case, exact_below=0)
    np.testing.assert_allclose(tests.p_asymptotic, expected.pvalue)
    np.testing.assert_allclose(tests.auc, expected.statistic / case.sum() / (~case).sum())
    np.testing.assert_array_equal(tests.p, tests.p_asymptotic)


@pytest.mark.parametrize(("n", "drawn"), [(16, 8), (67, 9), (169, 23), (100, 50), (100, 3), (400, 12)])
@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("93% zeros", 0.15),
        ("80% zeros", 0.15),
        ("50% zeros", 0.15),
        ("25% zeros", 0.2),
        ("binary", 1e-9),
        ("three grades", 1e-9),
        ("four grades", 0.2),
        ("counts", 0.3),
        ("zeros and imputed", 0.3),
    ],
)
def test_tied_markers_get_nearly_the_exact_p(name, tolerance, n, drawn):
    x, case = tilted(pattern(name, n), drawn)
    expected = exact_p(x, case)
    for labels in (case, ~case):
        p = rank_sum_tests(features_of(x), labels, exact_below=2).p
        np.testing.assert_allclose(p[expected > 1e-7], expected[expected > 1e-7], rtol=tolerance)
        np.testing.assert_allclose(np.log(p), np.log(expected), atol=np.log(2.5))


@pytest.mark.parametrize(("n", "drawn"), [(10, 5), (16, 8), (67, 9), (100, 3)])
def test_a_small_class_gets_nearly_the_exact_p_without_ties(n, drawn):
    x, case = tilted(pattern("untied", n), drawn)
    np.testing.assert_allclose(rank_sum_tests(features_of(x), case, exact_below=2).p, exact_p(x, case), rtol=0.15)


@pytest.mark.parametrize(("n", "drawn"), [(20, 10), (169, 23), (400, 10)])
@pytest.mark.parametrize("name", ["untied", "15% zeros"])
def test_where_the_normal_approximation_is_kept_it_does_not_flatter(name, n, drawn):
    x, case = tilted(pattern(name, n), drawn)
    tests = rank_sum_tests(features_of(x), case, exact_below=2)
    assert not tests.exact.any()
    assert (tests.p > 0.97 * exact_p(x, case)).all()


def test_a_binary_marker_in_a_balanced_cohort_gets_fishers_exact_p():
    case, x = np.arange(200) < 100, np.r_[np.arange(100) < 30, np.arange(100) < 12]
    p = rank_sum_tests(features_of(x[:, None]), case, exact_below=1).p
    assert p == pytest.approx([fisher_exact([[30, 70], [12, 88]]).pvalue])


@pytest.mark.parametrize("drawn", [300, 1500])
def test_three_grades_in_thousands_of_patients(drawn):
    x, case = tilted(np.repeat([0, 1, 2], [2300, 630, 70]), drawn, columns=20)
    middle, top = np.arange(631)[:, None], np.arange(71)
    chance = hypergeom.pmf(top, 3000, 70, drawn) * hypergeom.pmf(middle, 2930, 630, drawn - top)
    sums = (drawn - middle - top) * 1150.5 + middle * 2615.5 + top * 2965.5
    observed = rankdata(x, axis=0)[case].sum(axis=0)
    expected = [chance[abs(sums - drawn * 1500.5) >= abs(total - drawn * 1500.5)].sum() for total in observed]
    np.testing.assert_allclose(rank_sum_tests(features_of(x), case, exact_below=2).p, expected, rtol=0.1)


@pytest.mark.parametrize("n", [4, 30, 300, 3000])
def test_the_most_extreme_samples_give_a_probability(n):
    rng = np.random.default_rng(n)
    grades = [np.sort(np.floor(rng.lognormal(rng.normal(), rng.uniform(0.2, 4), n))) for _ in range(40)]
    x = np.array(grades).T
    for drawn in {1, 2, n // 10 + 1, n // 2, n - 1}:
        for swaps in (0, 1, 3):
            case = np.arange(n) < drawn
            moved = rng.choice(n, swaps + 1, replace=False)
            case[moved] = np.roll(case[moved], 1)
            p = rank_sum_tests(features_of(x), case, exact_below=2).p
            assert ((p >= 0) & (p <= 1)).all()
