from dataclasses import replace

import numpy as np
import pytest

from panelsmith.resampling.permutation import permutation_p, permutation_statistics
from tests.cohorts import cohort_of, diagnosis_cohort
from tests.studies import DIAGNOSIS, method, study_of

STUDY = study_of(DIAGNOSIS)


def statistics(cohort, numbers, model="compact-logistic"):
    return permutation_statistics(cohort, STUDY, {model: method(model, STUDY).fit_scores}, numbers)[model]


@pytest.mark.parametrize(("values", "p"), [([0.9, 0.5, 0.6, 0.4], 1 / 4), ([0.5] * 4, 1), ([0.7, np.nan, 0.5], 2 / 3)])
def test_ties_and_undefined_statistics_count_against_the_method(values, p):
    assert permutation_p(values) == pytest.approx(p)


def test_permutations_do_not_depend_on_how_jobs_share_them():
    cohort = diagnosis_cohort(1)
    assert statistics(cohort, range(4)) == statistics(cohort, range(2)) + statistics(cohort, range(2, 4))


def test_a_planted_signal_is_found():
    assert permutation_p(statistics(diagnosis_cohort(2), range(20))) == 0.05


def test_a_signal_that_is_only_the_batch_is_no_evidence():
    rng, batch = np.random.default_rng(3), np.arange(120) % 2
    cohort = cohort_of(rng.normal(size=(120, 10)) + 2 * batch[:, None], rng.random(120) < 0.15 + 0.7 * batch)
    assert permutation_p(statistics(cohort, range(40))) == 1 / 40
    assert permutation_p(statistics(replace(cohort, batch=batch.astype(str)), range(40))) > 0.05
