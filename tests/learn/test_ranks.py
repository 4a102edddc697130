import numpy as np
import pytest
from scipy.stats import rankdata

from panelsmith.learn.ranks import Outcome, gehan_scores, rank_scores
from tests.cohorts import features_of


def test_rank_scores_of_a_subset_agree_with_scipy():
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.normal(size=50), rng.integers(0, 3, 50), np.ones(50), rng.random(50) > 0.9])
    keep = rng.random(50) < 0.7
    scores = rank_scores(features_of(x).take(keep), np.arange(4))
    assert np.array_equal(scores.T, 2 * rankdata(x[keep], axis=0) - keep.sum() - 1)


def test_missing_values_take_the_median_score():
    x = np.array([[0, 0, 0, 5, *[np.nan] * 4], [np.nan] * 8]).T
    assert rank_scores(features_of(x), np.arange(2)).tolist() == [[-2, -2, -2, 6, -2, -2, -2, -2], [0] * 8]


def test_gehan_scores_count_the_comparable_pairs_of_each_split():
    rng = np.random.default_rng(2)
    time, event, splits = rng.integers(0, 8, 40).astype(float), rng.random(40) < 0.6, rng.random((3, 40)) < 0.7
    worse = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    expected = [split * ((worse @ (1 * split)) - (1 * split) @ worse) for split in splits]
    assert np.array_equal(gehan_scores(Outcome(event, time), splits), expected)


def test_gehan_scores_of_classes_are_their_residuals():
    case = np.arange(10) < 3
    assert gehan_scores(Outcome(case), np.ones((1, 10), dtype=bool))[0] == pytest.approx(10 * (case - 0.3))
