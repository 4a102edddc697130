"""The AUC and Harrell's C-index. A larger score speaks for a case or an earlier event, and a tie counts a half."""

import math
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Cohort
from panelsmith.jit import inner_kernel, kernel
from panelsmith.predictions import HeldOut


class Pairs(NamedTuple):
    """For each patient, the comparable pairs that they are in, and how many of those the score orders rightly."""

    concordant: Floats
    comparable: Floats


def auc(score: Floats, case: Bools) -> float:
    """NaN without both classes."""
    order = score.argsort()
    return _sorted_auc(score[order], case[order])


def c_index(score: Floats, time: Floats, event: Bools) -> float:
    """NaN without a comparable pair. An event comes before a censoring at the same time, as in R's `concordance`."""
    pairs = _pairs_with_earlier(score, -exit_order(time, event), np.ones(len(score), dtype=np.bool_))
    comparable = float(pairs.comparable @ event)
    return float(pairs.concordant @ event) / comparable if comparable else math.nan


def patient_pairs(score: Floats, time: Floats, event: Bools) -> Pairs:
    """The pairs behind `c_index`, each counted for both of its patients."""
    exits = exit_order(time, event)
    first = _pairs_with_earlier(score, -exits, np.ones(len(score), dtype=np.bool_))
    second = _pairs_with_earlier(-score, exits, event)
    return Pairs(event * first.concordant + second.concordant, event * first.comparable + second.comparable)


def discrimination(score: Floats, case: Bools, time: Floats | None) -> float:
    """The AUC, or the C-index where there is follow-up."""
    return auc(score, case) if time is None else c_index(score, time, case)


def mean_discrimination(cohort: Cohort, held_out: HeldOut) -> float:
    """Averaged over splits, since the scores of different splits are not on one scale to be pooled."""
    case, time, splits = cohort.case, cohort.time, zip(held_out.score, held_out.test, strict=True)
    values = [discrimination(score[test], case[test], None if time is None else time[test]) for score, test in splits]
    return mean_over_splits(np.array(values), held_out.test.sum(axis=1))


def mean_over_splits(values: Floats, sizes: Ints) -> float:
    """Each split that has an estimate counts in proportion to its number of test patients."""
    defined = ~np.isnan(values)
    # Rounded so that equal means are equal numbers, whatever the order of their terms.
    return round(float(values[defined] @ sizes[defined] / sizes[defined].sum()), 12) if defined.any() else math.nan


def _ranks(values: Floats) -> Ints:
    return np.sort(values).searchsorted(values)


def exit_order(time: Floats, event: Bools) -> Ints:
    """Rises with time. At one time, events leave before the censored."""
    return 2 * _ranks(time) + ~event


def _pairs_with_earlier(score: Floats, stage: Ints, partner: Bools) -> Pairs:
    """Each patient against the `partner` patients of a lower `stage`; concordant where their own score is larger."""
    pairs = Pairs(np.empty(len(score)), np.empty(len(score)))
    _count_pairs(_ranks(score), stage, stage.argsort(), partner.copy(), np.zeros(len(score) + 1), *pairs)
    return pairs


@kernel
def _sorted_auc(score: Floats, case: Bools) -> float:
    wins = cases = controls = tied_cases = tied_controls = 0.0
    for i in range(len(score)):
        tied_cases += case[i]
        tied_controls += 1.0 - case[i]
        if i + 1 == len(score) or score[i + 1] != score[i]:
            wins += tied_cases * (controls + 0.5 * tied_controls)
            cases += tied_cases
            controls += tied_controls
            tied_cases = tied_controls = 0.0
    return wins / (cases * controls)


@inner_kernel
def _count_below(tree: Floats, rank: int) -> float:
    count = 0.0
    while rank > 0:
        count += tree[rank]
        rank &= rank - 1
    return count


@kernel
def _count_pairs(
    rank: Ints, stage: Ints, order: Ints, partner: Bools, tree: Floats, concordant: Floats, comparable: Floats
) -> None:
    """`tree` is a Fenwick tree over the ranks of the partners passed so far."""
    passed, partners = 0, 0.0
    for patient in order:
        while stage[order[passed]] < stage[patient]:
            if partner[order[passed]]:
                partners += 1
                node = rank[order[passed]] + 1
                while node < len(tree):
                    tree[node] += 1
                    node += node & -node
            passed += 1
        concordant[patient] = 0.5 * (_count_below(tree, rank[patient]) + _count_below(tree, rank[patient] + 1))
        comparable[patient] = partners
