from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from panelsmith import messages
from panelsmith.config.methods import Elimination, Grid
from panelsmith.prognosis.elimination import Step, best_step, eliminate
from tests.learn.loo.designs import best_lone_cell, design, lone_cell, standardised

COARSE = Grid(low=-4, high=8, step=3)
MODES = ["step", "candidate"]


def search(x, high_risk, names, groups=None, cost=2, **settings):
    groups = np.arange(x.shape[1]) if groups is None else np.array(groups, dtype=np.int64)
    settings = Elimination(**{"grid": COARSE, **settings})
    return eliminate(x, groups, names, high_risk, settings, false_negative_cost=cost, label="svm")


def slow_search(x, high_risk, names, groups, cost, retune):
    def columns(kept):
        return x[:, [names[group] in kept for group in groups]]

    def tuned(dropped, kept):
        cell = best_lone_cell(columns(kept), high_risk, cost, range(-4, 9, 3))
        return cell.score, Step(dropped, kept, cell.log2_sigma, cell.log2_c, cell.score.loss)

    steps = [tuned(None, tuple(names))[1]]
    while len((last := steps[-1]).kept) > 1:
        rests = {name: tuple(other for other in last.kept if other != name) for name in last.kept}
        if retune == "step":
            scores = {
                name: lone_cell(columns(rest), high_risk, cost, last.log2_sigma, last.log2_c).score
                for name, rest in rests.items()
            }
        else:
            scores = {name: tuned(name, rest)[0] for name, rest in rests.items()}
        dropped = min(sorted(scores), key=scores.get)
        steps.append(tuned(dropped, rests[dropped])[1])
    return tuple(steps)


@pytest.mark.parametrize("retune", MODES)
@pytest.mark.parametrize(("high", "low", "cost"), [(12, 25, 1), (25, 12, 2), (2, 9, 2), (14, 14, 1)])
@pytest.mark.parametrize("levels", [None, 3])
def test_the_search_is_the_obvious_one(retune, high, low, cost, levels):
    x, high_risk = design(low, high, low, 7, levels)
    x[:, 6] = 0
    # "stage" has three columns, "flat" is constant and "empty" has none.
    names, groups = ["p53", "stage", "empty", "age", "ki67", "flat"], [0, 1, 3, 1, 4, 1, 5]
    expected = slow_search(x, high_risk, names, groups, cost, retune)
    assert search(x, high_risk, names, groups, cost, retune=retune) == expected


@pytest.mark.parametrize("retune", MODES)
def test_the_order_of_columns_and_patients_does_not_matter(retune):
    x, high_risk = design(5, 15, 25, 6, 3)
    rng = np.random.default_rng(0)
    columns, rows, names = rng.permutation(6), rng.permutation(40), np.array(list("abcdef"))

    def canonical(steps):
        return [replace(step, kept=tuple(sorted(step.kept))) for step in steps]

    expected = search(x, high_risk, names.tolist(), retune=retune, grid=Grid())
    shuffled = search(x[rows][:, columns], high_risk[rows], names[columns].tolist(), retune=retune, grid=Grid())
    assert canonical(shuffled) == canonical(expected)


@pytest.mark.parametrize("retune", MODES)
def test_a_tie_in_loss_goes_to_the_lower_hinge_loss_before_the_name(retune):
    high_risk = np.arange(20) < 8
    x = standardised(high_risk[:, None] + np.random.default_rng(0).normal(size=(20, 2)) * [0.01, 0.15])
    grid = Grid(low=-1, high=0, step=1)
    assert [search(x[:, [j]], high_risk, ["one"], grid=grid)[0].loo_loss for j in (0, 1)] == [0, 0]
    assert search(x, high_risk, ["clean", "rough"], retune=retune, grid=grid)[1].dropped == "rough"


@pytest.mark.parametrize("retune", MODES)
def test_a_full_tie_goes_to_the_first_name_the_largest_sigma_and_the_smallest_c(retune):
    steps = search(np.zeros((12, 0)), np.arange(12) < 4, ["c", "a", "b"], groups=[], retune=retune)
    assert steps == (
        Step(None, ("c", "a", "b"), 8, -4, 8),
        Step("a", ("c", "b"), 8, -4, 8),
        Step("b", ("c",), 8, -4, 8),
    )


def test_the_informative_features_go_last():
    x, high_risk = design(0, 40, 60, 8, shift=2.0)
    assert search(x, high_risk, list("abcdefgh"), grid=Grid())[-2].kept == ("a", "b")


def test_the_grid_reaches_its_upper_end():
    steps = search(np.zeros((6, 1)), np.arange(6) < 2, ["a"], grid=Grid(low=0, high=0.3, step=0.1))
    assert steps[0].log2_sigma == pytest.approx(0.3)


def test_an_empty_grid_is_refused():
    with pytest.raises(ValueError, match="above `high`"):
        Grid(low=3, high=1)


def test_the_best_step_is_the_smaller_subset_on_a_tie():
    steps = [Step(None, tuple("abcd"[:size]), 0, 0, loss) for size, loss in [(4, 5), (3, 3), (2, 3), (1, 4)]]
    assert best_step(steps).kept == ("a", "b")


def test_a_class_of_one_is_refused():
    with pytest.raises(ValueError, match="two patients in each class"):
        search(np.zeros((6, 1)), np.arange(6) < 1, ["a"])


def test_a_long_search_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(messages, "PROGRESS_SECONDS", -1)
    search(*design(0, 5, 8, 3), list("abc"))
    assert "svm: 1 of 2" in capsys.readouterr().err


def test_the_search_ends_where_rounding_blows_up_a_newton_step():
    table = np.loadtxt(Path(__file__).with_name("pbc_fold.tsv"))
    steps = search(table[:, :3].copy(), table[:, 3] == 1, ["AST", "Albumin", "Bilirubin"], cost=1, grid=Grid())
    # libsvm's leave-one-out errors at the same cells.
    assert [step.loo_loss for step in steps] == [13, 11, 12]
