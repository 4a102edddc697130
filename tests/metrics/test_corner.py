import numpy as np
import pytest
from sklearn.metrics import roc_curve

from panelsmith.metrics.corner import corner_threshold


@pytest.mark.parametrize("seed", range(20))
def test_no_point_of_scikit_learns_curve_is_nearer(seed):
    rng = np.random.default_rng(seed)
    case = np.arange(40) < 10 + seed
    scores = (rng.normal(size=40) + case).round(1)
    called, (fpr, tpr, _) = scores > corner_threshold(scores, case), roc_curve(case, scores, drop_intermediate=False)
    assert np.hypot(called[~case].mean(), 1 - called[case].mean()) == pytest.approx(np.hypot(fpr, 1 - tpr).min())
