import numpy as np
import pytest
from scipy.stats import false_discovery_control, mannwhitneyu

from panelsmith.config.methods import Screen
from panelsmith.diagnosis.screen import screen, screen_markers
from panelsmith.metrics.fdr import benjamini_hochberg
from tests.cohorts import diagnosis_cohort, features_of, filled
from tests.diagnosis.public_cohorts import public_peaks


def test_passes_what_scipy_passes():
    cohort = diagnosis_cohort(0, markers=60, informative=20, shift=0.6)
    markers = cohort.features.schema.markers
    x = cohort.features.matrix(markers)
    q = false_discovery_control(mannwhitneyu(x[cohort.case], x[~cohort.case]).pvalue)
    assert 0 < (q <= 0.05).sum() < 30
    assert screen(cohort.features, cohort.case, Screen()) == tuple(np.array(markers)[q <= 0.05])


def test_an_open_screen_passes_all_but_the_constant_and_the_mostly_missing():
    x = np.random.default_rng(0).normal(size=(20, 7))
    x[:, 0], x[:, 1], x[:11, 2], x[:10, 3] = 4, np.nan, np.nan, np.nan
    x[:, 4] = np.arange(20) % 2
    features, case = features_of(x, covariates=("age",)), np.arange(20) < 10
    assert screen(filled(features, case), case, Screen(fdr=1)) == ("m003", "m004", "m005")
    assert screen(filled(features, case, 1.0), case, Screen(fdr=1)) == ("m002", "m003", "m004", "m005")
    screened = screen_markers(filled(features, case), case, Screen())
    assert screened.tests.p[0] == screened.q[0] == 1
    assert np.isnan(screened.q[1:3]).all()


def test_a_separating_marker_passes_in_a_small_cohort():
    x, case = np.random.default_rng(0).normal(size=(16, 228)), np.arange(16) < 8
    x[:, 5] += 20 * case
    assert screen(features_of(x), case, Screen()) == ("m005",)


def test_other_patients_and_scales_change_nothing():
    rng = np.random.default_rng(1)
    x = rng.lognormal(size=(90, 30)) * (rng.uniform(size=(90, 30)) < np.linspace(0.1, 1, 30))
    x[rng.uniform(size=x.shape) < 0.2] = np.nan
    keep, case = np.arange(90) % 3 > 0, np.arange(60) < 20
    expected = screen_markers(filled(features_of(x[keep]), case, 0.25), case, Screen(fdr=0.5))
    x[~keep] = np.where(rng.uniform(size=(30, 30)) < 0.7, np.nan, 1e6)
    found = screen_markers(
        filled(features_of(x * np.tile([1e-6, 1e9], 15)).take(keep), case, 0.25), case, Screen(fdr=0.5)
    )
    assert expected.tests.exact.any()
    np.testing.assert_array_equal(found.q, expected.q)


def test_prostate_reference_values(public_data):
    cohort = public_peaks(public_data / "seldi-prostate", "cancer", "benign")
    tests = screen_markers(cohort.features, cohort.case, Screen()).tests
    smallest = np.argsort(tests.p_asymptotic)[:3]
    assert tests.constant.sum() == 66
    assert (benjamini_hochberg(tests.p_asymptotic) <= 0.05).sum() == 87
    assert [cohort.features.schema.markers[j] for j in smallest] == ["M7024.019", "M7819.751", "M7844.000"]
    np.testing.assert_allclose(tests.p_asymptotic[smallest], [3.0817643e-25, 2.3588132e-22, 1.5970940e-19], rtol=1e-7)


def test_random_labels_on_the_prostate_peaks_rarely_give_a_discovery(public_data):
    features = public_peaks(public_data / "seldi-prostate", "cancer", "benign").features
    rng = np.random.default_rng(0)
    discoveries = np.zeros(2, dtype=int)
    for _ in range(1000):
        patients = features.take(rng.permutation(len(features)) < 169)
        screened = screen_markers(patients, rng.permutation(169) < 146, Screen())
        discoveries += screened.selected.any(), (benjamini_hochberg(screened.tests.p_asymptotic) <= 0.05).any()
    print(f"Of 1,000 cohorts, {discoveries[0]} had a discovery on p and {discoveries[1]} on p_asymptotic")
    assert discoveries[0] <= 50 < discoveries[1]


@pytest.mark.parametrize("zeros", [0.3, 0.6, 0.85])
def test_putting_off_exact_p_values_changes_nobody_who_passes(zeros):
    for seed in range(10):
        rng, case = np.random.default_rng(seed), np.arange(90) < 55
        x = rng.normal(size=(90, 300)) + np.linspace(0, 0.9, 300) * case[:, None]
        features = features_of(np.maximum(x, np.quantile(x, zeros, axis=0)))
        passed = np.array(features.schema.markers)[screen_markers(features, case, Screen()).selected]
        assert screen(features, case, Screen()) == tuple(passed)


@pytest.mark.parametrize("levels", [2, 4])
def test_nor_does_it_among_markers_of_few_values(levels):
    for seed in range(10):
        rng, case = np.random.default_rng(seed), np.arange(200) < 35
        x = rng.normal(size=(200, 300)) + np.linspace(0, 0.7, 300) * case[:, None]
        features = features_of(np.clip(np.ceil(x - 0.5), 0, levels - 1))
        passed = np.array(features.schema.markers)[screen_markers(features, case, Screen()).selected]
        assert screen(features, case, Screen()) == tuple(passed)
