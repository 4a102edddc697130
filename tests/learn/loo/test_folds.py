"""Leave-one-out margins against libsvm, refitted without each patient."""

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import _libsvm

from panelsmith.learn.loo.folds import HINGE_UNIT
from panelsmith.learn.loo.tuner import Tuner
from tests.learn.loo.designs import design, distances_of, standardised

# libsvm holds the kernel in single precision.
BAND = 2e-3
CELLS = [(log2_sigma, log2_c) for log2_sigma in (-8, -2, 1, 4, 8) for log2_c in (-6, -1, 0, 2, 6)]


def libsvm_margins(x, high_risk, log2_sigma, log2_c):
    _libsvm.set_verbosity_wrap(0)
    kernel, margins = np.exp(-distances_of(x) / 2.0**log2_sigma), np.empty(len(x))
    label = np.where(high_risk, 1, -1)
    for patient in range(len(x)):
        rest = np.delete(np.arange(len(x)), patient)
        support, _, _, coefficients, intercept, *_ = _libsvm.fit(
            kernel[np.ix_(rest, rest)],
            1.0 * high_risk[rest],
            kernel="precomputed",
            C=2.0**log2_c,
            tol=1e-6,
            max_iter=20_000,
        )
        score = -kernel[:, rest[support]] @ coefficients[0]
        share = np.zeros(len(x))
        share[rest[support]] = np.abs(coefficients[0]) / 2.0**log2_c
        bias = -intercept[0]
        if np.abs(share - share.round()).max() < 1e-12:
            # libsvm misses the midpoint when rounding leaves a coefficient a hair off its bound.
            ends, is_floor = (label - score)[rest], (high_risk == (share < 0.5))[rest]
            bias = (ends[is_floor].max() + ends[~is_floor].min()) / 2
        margins[patient] = label[patient] * (score[patient] + bias)
    return margins


def assert_matches_libsvm(x, high_risk, cells):
    cost = np.where(high_risk, 2, 1)
    firsts = np.sort(np.unique(np.column_stack([x, high_risk]), axis=0, return_index=True)[1])
    for log2_sigma, log2_c in cells:
        tuner = Tuner(high_risk, 2)
        score = tuner.best_cell(distances_of(x), np.array([1.0 * log2_sigma]), np.array([1.0 * log2_c])).score
        expected = libsvm_margins(x, high_risk, log2_sigma, log2_c)
        margins = tuner._solver.folds.margin[: len(firsts)]
        np.testing.assert_allclose(np.minimum(margins, 1), np.minimum(expected[firsts], 1), atol=BAND)
        assert cost @ (expected < -BAND) <= score.loss <= cost @ (expected < BAND)
        assert score.hinge * HINGE_UNIT == pytest.approx(cost @ np.maximum(1 - expected, 0), abs=10 * BAND)


@pytest.mark.parametrize(("high", "low"), [(12, 24), (24, 12), (15, 15), (15, 16), (2, 20), (20, 2), (2, 2)])
@pytest.mark.parametrize(("features", "levels"), [(8, None), (1, None), (6, 4), (2, 3), (1, 2)])
def test_margins_are_libsvms(high, low, features, levels):
    assert_matches_libsvm(*design(high, high, low, features, levels), CELLS)


def test_margins_are_libsvms_when_all_rows_are_the_same():
    assert_matches_libsvm(np.zeros((11, 1)), np.arange(11) < 5, CELLS)


def test_margins_are_libsvms_on_the_liver_cohort(public_data):
    patients = pd.read_csv(public_data / "ihc-liver" / "patients.csv").dropna()
    high_risk = ((patients["Death"] == 1) & (patients["OS"] <= 36)).to_numpy()
    labelled = high_risk | (patients["OS"] >= 36).to_numpy()
    x = standardised(patients.loc[labelled, "CXCL17T":].to_numpy())
    assert_matches_libsvm(x, high_risk[labelled], CELLS[5:])


def test_a_decision_value_of_zero_is_low_risk():
    # Without one of the three high-risk patients the fold is balanced, and no patient is near another.
    x, high_risk = np.arange(5.0)[:, None], np.arange(5) < 3
    cell = Tuner(high_risk, 10).best_cell(distances_of(x), np.array([-10.0]), np.array([3.0]))
    assert cell.score.loss == 3 * 10 + 2
