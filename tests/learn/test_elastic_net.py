import numpy as np
import pytest
from sklearn.linear_model import ElasticNet, Ridge

from panelsmith.learn.elastic_net import STEP_TOLERANCE, elastic_nets, imitate


def correlated(seed, columns=12):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(80, columns)) + 0.7 * rng.normal(size=(80, 1))
    return x - x.mean(axis=0), rng.normal(size=columns), rng.normal(size=80)


@pytest.mark.parametrize("seed", range(3))
def test_nets_agree_with_scikit_learn(seed):
    x, beta, noise = correlated(seed)
    y, lassos, ridges = x @ beta + noise, np.array([1, 0.3, 0.01]), np.array([0.1, 2])
    fits = elastic_nets(x.T @ x / 80, x.T @ y / 80, lassos, ridges)
    for fit, (ridge, lasso) in zip(fits.coefficients, [(r, s) for r in ridges for s in lassos], strict=True):
        oracle = ElasticNet(alpha=lasso + ridge, l1_ratio=lasso / (lasso + ridge), tol=1e-10).fit(x, y)
        assert fit == pytest.approx(oracle.coef_, abs=2 * STEP_TOLERANCE * lasso)
    assert fits.variances == pytest.approx((x @ fits.coefficients.T).var(axis=0))


@pytest.mark.parametrize("seed", range(3))
def test_imitation_is_forward_ridge_regression(seed):
    x, beta, _ = correlated(seed)

    def ridge(columns):
        fit = Ridge(alpha=8).fit(x[:, columns], x @ beta).coef_
        return fit, np.sum((x @ beta - x[:, columns] @ fit) ** 2) + 8 * fit @ fit

    fits, entered = imitate(x.T @ x / 80, beta, ridge=0.1, count=5, min_gain=0.0)
    chosen = []
    for fit in fits:
        chosen.append(min(set(range(12)) - set(chosen), key=lambda j: ridge([*chosen, j])[1]))
        assert fit[chosen] == pytest.approx(ridge(chosen)[0])
        assert np.count_nonzero(fit) == len(chosen)
    assert entered.tolist() == chosen
    assert len(chosen) == 5


def test_copies_constants_and_trifles_stay_out():
    x, _, _ = correlated(5, columns=2)
    x = np.column_stack([np.zeros(80), x[:, 0], x[:, 0], -x[:, 0], x[:, 1]])
    _, entered = imitate(x.T @ x, np.array([0, 1, 1, -1, 0.01]), ridge=1.0, count=5, min_gain=0.002)
    assert entered.tolist() == [1]
