import numpy as np
import pytest

from panelsmith.learn.linalg import axpy, cholesky, cholesky_solve, dot, forward_solve


@pytest.mark.parametrize("size", [1, 4, 7])
def test_matches_numpy(size):
    rng = np.random.default_rng(size)
    x, b, c = rng.normal(size=(20, size)), rng.normal(size=size), rng.normal(size=size)
    a = x.T @ x
    lower, half, whole, total = a.copy(), b.copy(), b.copy(), b.copy()
    assert cholesky(lower)
    forward_solve(lower, half)
    cholesky_solve(lower, whole)
    axpy(total, 2.0, c)
    np.testing.assert_allclose(np.tril(lower), np.linalg.cholesky(a))
    np.testing.assert_allclose(half, np.linalg.solve(np.tril(lower), b))
    np.testing.assert_allclose(whole, np.linalg.solve(a, b))
    np.testing.assert_allclose(total, b + 2 * c)
    assert dot(b, c) == pytest.approx(b @ c)


def test_singularity_is_judged_whatever_the_scale():
    x = np.random.default_rng(0).normal(size=(20, 3)) * [1e-6, 1, 1e9]
    assert cholesky(x.T @ x)
    x[:, 2] = 3e9 * x[:, 1]
    assert not cholesky(x.T @ x)
    assert not cholesky(np.zeros((1, 1)))
    assert not cholesky(np.full((1, 1), np.nan))
