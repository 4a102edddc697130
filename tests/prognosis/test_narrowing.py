import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from panelsmith.methods.svm import search_svm
from panelsmith.prognosis.narrowing import margin_shares, narrow
from panelsmith.resampling.training import Training
from tests.cohorts import prognosis_cohort
from tests.studies import PROGNOSIS, study_of

HIGH = np.arange(80) % 2 == 1


def test_a_columns_share_is_the_slope_of_libsvms_squared_weight():
    x = np.random.default_rng(0).normal(size=(80, 6)) + HIGH[:, None] * np.linspace(0, 1, 6)
    svm = SVC(C=1, gamma=1 / 6, tol=1e-8).fit(x, HIGH)
    alpha = svm.dual_coef_[0]

    def weight(scale):
        return alpha @ rbf_kernel(svm.support_vectors_ * np.sqrt(scale), gamma=1 / 6) @ alpha

    slopes = [(weight(np.ones(6)) - weight(1 - 1e-6 * unit)) / 1e-6 for unit in np.eye(6)]
    assert margin_shares(x, HIGH) == pytest.approx(slopes, rel=0.02)


def test_up_to_fifty_features_all_reach_the_papers_search():
    assert len(narrow(np.zeros((80, 53)), np.minimum(np.arange(53), 49), HIGH)) == 50


def test_strong_features_survive_among_thousands():
    x = np.random.default_rng(1).normal(size=(80, 3000))
    x[:, [5, 700, 2999]] += 1.5 * HIGH[:, None]
    kept = narrow((x - x.mean(axis=0)) / x.std(axis=0), np.arange(3000), HIGH)
    assert len(kept) == 40
    assert {5, 700, 2999} <= set(kept)


def test_a_wide_search_says_what_it_started_from():
    search, model = search_svm("svm1", Training(prognosis_cohort(1, 60, markers=600), study_of(PROGNOSIS)))
    assert (search.candidates, len(search.steps[0].kept)) == (600, 40)
    assert set(model.names) <= set(search.steps[0].kept)
