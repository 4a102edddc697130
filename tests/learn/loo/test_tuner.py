"""Warm starts, pruning and certificates against every cell solved alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from panelsmith.learn.loo.tuner import Score, Tuner
from tests.learn.loo.designs import best_lone_cell, design, distances_of, lone_cell


def assert_matches_lone_cells(x, high_risk, cost, grid):
    found = Tuner(high_risk, cost).best_cell(distances_of(x), grid[::-1].copy(), grid)
    assert found == best_lone_cell(x, high_risk, cost, grid)


@given(
    seed=st.integers(0, 1000),
    high=st.integers(2, 25),
    low=st.integers(2, 25),
    features=st.sampled_from([1, 2, 5, 20]),
    levels=st.sampled_from([None, 2, 4]),
    shift=st.sampled_from([0.0, 1.0, 4.0]),
    cost=st.integers(1, 3),
)
def test_the_search_finds_the_best_cell(seed, high, low, features, levels, shift, cost):
    assert_matches_lone_cells(*design(seed, high, low, features, levels, shift), cost, np.arange(-10.0, 11, 2))


@pytest.mark.parametrize(("features", "levels"), [(1, None), (2, None), (5, 4), (12, None)])
def test_the_default_grid_whose_kernels_come_by_squaring(features, levels):
    assert_matches_lone_cells(*design(1, 14, 26, features, levels, 0.3), 2, np.arange(-10, 10.1, 0.5))


def test_the_widest_grid_with_nearly_identical_rows():
    x, high_risk = design(2, 30, 50, 2, 4, 0.3)
    x += np.random.default_rng(0).normal(size=x.shape) * 10.0 ** -np.arange(80)[:, None].clip(0, 12)
    assert_matches_lone_cells(x, high_risk, 1, np.arange(-20.0, 16, 5))


@pytest.mark.parametrize(("high", "low"), [(8, 30), (30, 8), (10, 11), (10, 10)])
def test_a_kernel_near_the_identity_is_skipped_only_if_it_cannot_win(high, low):
    x, high_risk = design(3, high, low, 30)
    tuner, sigmas, cs = Tuner(high_risk, 2), np.array([1.0, -3.0, -10.0]), np.array([-5.0, 0.0, 5.0])
    cells = [lone_cell(x, high_risk, 2, log2_sigma, log2_c) for log2_sigma in sigmas for log2_c in cs]
    best = min(cells, key=lambda cell: cell.score)
    assert tuner.best_within(distances_of(x), sigmas, cs, best.score) == best
    assert tuner.best_within(distances_of(x), sigmas, cs, Score(best.score.loss, best.score.hinge - 1)) is None
