import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier

from panelsmith.learn.boosting import ROUNDS, fit_boosting
from tests.learn.designs import design


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["plain", "scores", "sparse", "identical"])
@pytest.mark.parametrize("shape", [(117, 18, 3), (60, 90, 6), (50, 50, 1)])
def test_votes_agree_with_scikit_learn(seed, kind, shape):
    x, case = design(seed, *shape, kind)
    oracle = AdaBoostClassifier(n_estimators=ROUNDS, random_state=0).fit(x, case)
    calls = np.array([np.where(stump.predict(x), 1, -1) for stump in oracle.estimators_])
    assert fit_boosting(x, case).score(x) == pytest.approx(oracle.estimator_weights_[: len(calls)] @ calls, abs=1e-6)


def test_a_faultless_stump_is_the_only_one():
    rule = fit_boosting(*design(1, kind="separated"))
    assert rule.columns.tolist() == [0]
    assert rule.votes == pytest.approx([np.log(199)])


def test_of_identical_columns_the_first_is_used():
    assert 3 not in fit_boosting(*design(2, kind="identical")).columns
