import itertools
from dataclasses import replace

import numpy as np
import pytest

from panelsmith.learn.ranks import Outcome, gehan_scores
from panelsmith.metrics.association import logrank
from panelsmith.prognosis.logrank_shuffles import excess_events, two_group_p
from tests.cohorts import cohort_of, prognosis_cohort


@pytest.mark.parametrize("breslow", [False, True])
def test_a_small_group_is_judged_against_every_other_group_of_its_size(breslow):
    cohort = prognosis_cohort(0, patients=30)
    excess = excess_events(cohort, np.zeros(30, dtype=int), breslow=breslow)
    high = np.isin(np.arange(30), np.argsort(-excess)[[0, 1, 4]])
    sums = np.array([sum(three) for three in itertools.combinations(excess, 3)])
    exact = np.mean(np.abs(sums) >= excess[high].sum() - 1e-9)
    assert two_group_p(cohort, high, breslow=breslow) == pytest.approx(exact, rel=0.3)
    assert logrank(cohort, high, breslow=breslow).p < exact / 100


def test_breslow_scores_are_gehans():
    cohort = prognosis_cohort(1)
    gehan = gehan_scores(Outcome(cohort.case, cohort.time), np.ones((1, 100), dtype=bool))[0]
    assert excess_events(cohort, np.zeros(100, dtype=int), breslow=True) == pytest.approx(gehan)


def test_a_rare_marker_without_effect_is_seldom_significant():
    high = np.arange(75) < 3
    cohorts = [prognosis_cohort(seed, patients=75, markers=1, effect=0) for seed in range(1500)]
    assert np.mean([logrank(cohort, high).p < 0.005 for cohort in cohorts]) > 0.015
    assert np.mean([two_group_p(cohort, high) < 0.005 for cohort in cohorts]) < 0.008


def test_large_groups_keep_the_chi_square_and_tiny_ones_have_no_test():
    cohort = prognosis_cohort(2, informative=1)
    high = cohort.features.matrix(["m000"])[:, 0] > 0
    assert two_group_p(cohort, high) == logrank(cohort, high).p < 0.05
    assert np.isnan(two_group_p(cohort, np.arange(100) < 2))


def test_groups_that_only_follow_the_batch_do_not_differ():
    rng, late = np.random.default_rng(3), np.arange(200) < 100
    cohort = cohort_of(np.zeros((200, 1)), np.ones(200), rng.exponential(np.where(late, 5, 1)))
    high = rng.random(200) < np.where(late, 0.1, 0.9)
    assert two_group_p(cohort, high) < 1e-6
    assert two_group_p(replace(cohort, batch=np.where(late, "a", "b")), high) > 0.05
