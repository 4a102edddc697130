import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import survdiff

from panelsmith.predictions import NO_CALL, HeldOut
from panelsmith.regression.adjusted import Adjusters
from panelsmith.regression.out_of_fold import Recorder, Trial, nested_rows
from panelsmith.regression.rows import Row
from tests.cohorts import prognosis_cohort


def row_of(z):
    [row] = nested_rows([Trial(Row("compact", "nested", "unadjusted", "high risk"), 0.3 * each, each) for each in z])
    return row


@pytest.mark.parametrize("permutations", [19, 30, 199])
def test_the_test_keeps_its_level_and_the_interval_agrees_with_it(permutations):
    z = 1.6 * np.random.default_rng(0).normal(size=permutations + 1)
    rows = [row_of(np.roll(z, true)) for true in range(len(z))]
    assert all((row.p <= 0.05) == (not row.low <= 1 <= row.high) for row in rows)
    assert sum(row.p <= 0.05 for row in rows) == len(z) // 20


def test_a_call_that_hardly_moves_keeps_walds_interval_and_a_trifle_does_not_pass():
    null = 0.3 * np.random.default_rng(0).normal(size=199)
    trifle, near = row_of([1.0, *null]), row_of([1.8, *null])
    assert trifle.p > 0.05 > near.p
    assert near.low == pytest.approx(np.exp(0.3 * (1.8 - 1.959964)))
    assert "holds 1" in near.note


def test_too_few_permutations_give_a_ratio_alone():
    row = row_of(np.linspace(4, 0, 10))
    assert row.ratio == pytest.approx(np.exp(1.2))
    assert np.isnan([row.low, row.high, row.p]).all()


def test_the_statistics_are_those_of_the_pooled_folds():
    cohort = prognosis_cohort(0)
    marker, test = cohort.features.matrix(["m000"])[:, 0], np.arange(100) % 2 == np.arange(2)[:, None]
    scores = np.where(test, [marker, 100 * marker + 7], np.nan)
    recorder = Recorder("own", Adjusters(cohort, (), 0), "efron", calls=True)
    recorder.alone(cohort, {"own": HeldOut(test, scores, scores, np.where(test, marker > 0, NO_CALL), ())})
    call, score = recorder.trials.fits
    assert call.z == pytest.approx(PHReg(cohort.time, (marker > 0) * 1.0, cohort.case).fit().tvalues[0])
    assert score.z == pytest.approx(PHReg(cohort.time, marker, cohort.case).fit().tvalues[0], rel=0.1)
    assert recorder.trials.logranks[0] ** 2 == pytest.approx(survdiff(cohort.time, cohort.case, marker > 0)[0])
