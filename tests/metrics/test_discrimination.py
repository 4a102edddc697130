import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from sksurv.metrics import concordance_index_censored

from panelsmith.metrics.discrimination import auc, c_index, mean_discrimination, patient_pairs
from panelsmith.predictions import HeldOut
from tests.cohorts import cohort_of


def tied_sample(seed, levels):
    rng = np.random.default_rng(seed)
    score, time = rng.integers(levels, size=(2, 40)).astype(float)
    return score, time, rng.permutation(40) < 25


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5, 1000]))
def test_auc_agrees_with_scikit_learn(seed, levels):
    score, _, case = tied_sample(seed, levels)
    assert auc(score, case) == pytest.approx(roc_auc_score(case, score))


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5, 1000]))
def test_c_index_agrees_with_scikit_survival(seed, levels):
    score, time, event = tied_sample(seed, levels)
    expected, concordant, discordant, tied, _ = concordance_index_censored(event, time, score)
    assert c_index(score, time, event) == pytest.approx(expected)
    pairs = patient_pairs(score, time, event)
    assert pairs.concordant.sum() == 2 * concordant + tied
    assert pairs.comparable.sum() == 2 * (concordant + discordant + tied)


def test_c_index_agrees_with_r(public_data):
    table = pd.read_csv(next((public_data / "ihc-liver").glob("*.csv")))
    terms = table[["Age", "Tumorsize", "Vascularinvasion", "CXCL17T"]].to_numpy()
    score = terms @ [-0.002025444, 0.577645222, 0.722890818, 0.001203422]
    assert c_index(score, table.OS.to_numpy(float), table.Death.to_numpy(bool)) == pytest.approx(0.6732416, abs=1e-7)


@pytest.mark.parametrize("size", [0, 1, 5])
def test_no_pair_gives_nan(size):
    score, nobody = np.arange(float(size)), np.zeros(size, dtype=bool)
    assert np.isnan([auc(score, nobody), auc(score, ~nobody), c_index(score, score, nobody)]).all()


def test_splits_are_averaged_and_one_class_splits_skipped():
    cohort = cohort_of(np.zeros((6, 1)), [0, 1, 0, 1, 1, 1])
    test = np.repeat(np.eye(3, dtype=bool), 2, axis=1)
    score = np.tile([100.0, 101, 0, 0, 5, 6], (3, 1))
    assert mean_discrimination(cohort, HeldOut(test, score, score, test.astype(int), ((),) * 3)) == 0.75
