"""Branch and bound over the grid of σ and C."""

from typing import NamedTuple

from panelsmith.arrays import Floats, Ints
from panelsmith.jit import inner_kernel
from panelsmith.learn.loo.distances import advance_kernel, fill_kernel
from panelsmith.learn.loo.dual import FAR, FEASIBLE, NOBODY, OPTIMAL, SLACK, Dual, coefficient, follow, new_dual
from panelsmith.learn.loo.fit import Product, is_stale, is_trusted, optimise, rebuild, start
from panelsmith.learn.loo.folds import Folds, score_cell, share_sweeps
from panelsmith.learn.loo.tableau import Tableau, new_tableau
from panelsmith.learn.loo.vectors import copy, padded


class Solver(NamedTuple):
    dual: Dual
    tableau: Tableau
    product: Product
    folds: Folds
    previous_kernel: Floats
    seed: Floats  # the coefficients at the smallest C of the last σ


def new_solver(points: int) -> Solver:
    return Solver(
        dual=new_dual(points),
        tableau=new_tableau(points),
        product=Product(*padded(points, len(Product._fields))),
        folds=Folds(*padded(points, len(Folds._fields))),
        previous_kernel=padded(points, points),
        seed=padded(points),
    )


@inner_kernel
def _majority_loss(dual: Dual, kernel: Floats, cost: Floats) -> float:
    """The loss of every cell at this σ or a smaller one, if the kernel is so near the identity that each fold provably
    calls the majority class. Otherwise 0."""
    points, surplus = len(kernel), 0.0
    for k in range(points):
        surplus += dual.label[k]
        if dual.high[k] - dual.low[k] > 1:
            return 0.0
    lead = (abs(surplus) - 1) / (points - 1)
    loss = 0.0
    for a in range(points):
        total = -1.0
        for b in range(points):
            total += kernel[a, b]
        if total >= 0.99 * lead / (4 + 2 * lead):
            return 0.0
        loss += cost[a] if dual.label[a] * surplus < 0 else 0.0
    return loss


@inner_kernel
def _has_vanished(kernel: Floats) -> bool:
    """Whether only identical rows still see one another, so that no smaller σ changes the kernel."""
    for a in range(len(kernel)):
        for b in range(a):
            if 0 < kernel[a, b] < 1:
                return False
    return True


@inner_kernel
def scan(
    solver: Solver,
    distances: Floats,
    patients: Ints,
    log2_sigmas: Floats,
    log2_cs: Floats,
    guess: Floats,
    loss: float,
    hinge: float,
) -> tuple[float, float, int, int]:
    """The least (loss, hinge units) that is no more than that given, and the first σ and C to reach it, or -1.

    σ descends and C ascends. `patients` holds one patient for each point. `guess` holds feasible coefficients for the
    first cell, and is left holding its solution.
    """
    dual, tableau, product, folds = solver.dual, solver.tableau, solver.product, solver.folds
    best = loss, hinge, -1, -1
    for s in range(log2_sigmas.size):
        if s:
            advance_kernel(tableau.kernel, solver.previous_kernel)
        # Each squaring doubles the rounding error, so some kernels are worked out afresh.
        if s % 8 < 2 or log2_sigmas[s - 2] != log2_sigmas[s] + 1:
            fill_kernel(tableau.kernel, distances, patients, 2.0 ** log2_sigmas[s])
        if _majority_loss(dual, tableau.kernel, folds.cost) > loss:
            break
        target = 0.0
        for c in range(log2_cs.size):
            before, target = target, 2.0 ** -log2_cs[c]
            if c == 0:
                start(dual, tableau, product, solver.seed if s else guess, 1.0)
                ending = FEASIBLE
            else:
                copy(dual.direction, folds.trend)
                ending = follow(dual, tableau, target - before, SLACK, NOBODY, -FAR)
            if ending != OPTIMAL or not is_trusted(tableau, target):
                optimise(dual, tableau, product, target)
            if c == 0:
                for k in range(patients.size):
                    solver.seed[k] = coefficient(dual, k)
                if s == 0:
                    copy(guess, solver.seed)
            if is_stale(tableau, tableau.tally.sweeps):
                rebuild(dual, tableau, -FAR)
            share_sweeps(dual, tableau, folds)
            cell_loss, cell_hinge, c_matters = score_cell(dual, tableau, product, folds, target, loss, hinge)
            if cell_loss < loss or (cell_loss == loss and cell_hinge <= hinge):
                best, loss, hinge = (cell_loss, cell_hinge, s, c), cell_loss, cell_hinge - 1
            if not c_matters:
                break
        if _has_vanished(tableau.kernel):
            break
    return best
