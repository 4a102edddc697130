from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from panelsmith.learn.ordering import sort_patients
from panelsmith.learn.scoring import LEAF
from panelsmith.learn.tree import MIN_LEAF, fit_tree, inner_splits
from tests.learn.designs import HARD_DESIGNS, design, new_patients


def oracle_scores(x, case, seed, new, tie_break):
    """scikit-learn's tree, pruned by the same folds."""
    cart = partial(DecisionTreeClassifier, min_samples_leaf=MIN_LEAF, random_state=tie_break)
    x, controls = sort_patients(x, case)
    case = np.arange(len(x)) >= controls
    path = np.unique(cart().cost_complexity_pruning_path(x, case).ccp_alphas.round(13))
    penalties = np.r_[np.sqrt(path[:-1] * path[1:]) + 1e-13, 1][::-1]
    losses = [
        sum(
            np.sum((cart(ccp_alpha=penalty).fit(x[s], case[s]).predict_proba(x[~s])[:, 1] - case[~s]) ** 2)
            for s in inner_splits(controls, len(x) - controls, seed)[1:]
        )
        for penalty in penalties
    ]
    tree = cart(ccp_alpha=penalties[np.argmin(np.round(losses, 9))]).fit(x, case)
    size = tree.tree_.n_node_samples[tree.apply(new)]
    cases = tree.predict_proba(new)[:, 1] * size
    return np.log((cases + 0.5) / (size - cases + 0.5))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("columns", "kind"), [(1, "plain"), (3, "plain"), (3, "scores"), (4, "sparse")])
def test_the_pruned_tree_agrees_with_scikit_learn(seed, columns, kind):
    x, case = design(seed, 90, 60, columns, kind, shift=1.2)
    new = np.vstack([x, new_patients(columns)])
    scores = fit_tree(x, case, seed=seed).score(new)
    # Among equally good columns scikit-learn picks at random, and we pick the first.
    assert any(scores == pytest.approx(oracle_scores(x, case, seed, new, tie_break)) for tie_break in range(6))


@given(st.integers(0, 999), st.integers(2, 200), st.integers(2, 200), st.sampled_from(HARD_DESIGNS))
def test_each_score_is_the_log_odds_of_its_patients(seed, cases, controls, kind):
    x, case = design(seed, cases, controls, kind=kind, shift=1.5)
    tree = fit_tree(x, case, seed=seed)
    leaves = type(tree)(tree.columns, tree.thresholds, tree.above, np.arange(float(len(tree.scores)))).score(x)
    for leaf in np.flatnonzero(tree.columns == LEAF):
        reached = case[leaves == leaf]
        assert len(reached) >= min(MIN_LEAF, len(x))
        assert tree.scores[leaf] == pytest.approx(np.log((reached.sum() + 0.5) / ((~reached).sum() + 0.5)))


def test_noise_is_mostly_pruned_to_the_root():
    sizes = [len(fit_tree(*design(seed, shift=0), seed=1).scores) for seed in range(100)]
    assert sizes.count(1) > 80


def test_inner_folds_are_stratified_and_seeded():
    held_out = ~inner_splits(10, 55, 1)[1:]
    assert set(held_out.sum(axis=0)) == {1}
    assert set(held_out[:, :10].sum(axis=1)) == {2}
    assert not np.array_equal(inner_splits(10, 55, 1), inner_splits(10, 55, 2))


@pytest.mark.parametrize("unit", [1e-6, 0.1, 1 / 3, 7, 1e9])
def test_a_value_halfway_between_two_scores_falls_low_in_any_unit(unit):
    x = (np.repeat([[1.0], [3.0]], 10, axis=0) - 0.7) * unit
    assert fit_tree(x, np.arange(20) >= 10, seed=1).score(np.array([[(2 - 0.7) * unit]])) < 0
