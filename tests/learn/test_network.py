import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit

from panelsmith.learn.network import DECAY, fit_network
from tests.learn.designs import HARD_DESIGNS, design

SIZES = st.sampled_from([2, 9, 58, 117])


def loss_and_gradient(weights, x, case):
    output = expit(weights[0] + x @ weights[1:])
    slope = 2 * (output - case) * output * (1 - output)
    loss = np.sum((output - case) ** 2) + DECAY * weights[1:] @ weights[1:]
    return loss, np.r_[slope.sum(), slope @ x + 2 * DECAY * weights[1:]]


def fitted_weights(x, case):
    rule = fit_network(x, case)
    return np.r_[rule.intercept, rule.coefficients]


@pytest.mark.parametrize("kind", HARD_DESIGNS)
def test_weights_agree_with_scipy(kind):
    x, case = design(1, 120, 80, kind=kind)
    oracle = minimize(loss_and_gradient, np.zeros(5), args=(x, case), jac=True, tol=1e-10)
    assert fitted_weights(x, case) == pytest.approx(oracle.x, abs=1e-5)


@settings(max_examples=200)
@given(st.builds(design, st.integers(0, 999), SIZES, SIZES, st.integers(1, 12), st.sampled_from(HARD_DESIGNS)))
def test_the_fit_is_a_minimum(drawn):
    weights = fitted_weights(*drawn)
    loss, gradient = loss_and_gradient(weights, *drawn)
    assert abs(gradient).max() < 1e-5
    assert minimize(loss_and_gradient, weights + 1e-3, args=drawn, jac=True).fun > loss - 1e-8
