"""The search for the ROC point nearest (0, 1), and its repetition under permutation."""

from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.jit import inner_kernel, kernel
from panelsmith.metrics.corner import TIE, nearest_corner
from panelsmith.sampling import interchangeable

CASE, CONTROL, EXCESS = 0, 1, 2


class CutoffSearch(NamedTuple):
    """One feature's patients, in order of its value. Candidate c sets apart those before `ends[c]`: all of them if
    `ordered`, and otherwise only those from `ends[c − 1]` on, who share a level.

    `outcome` has a row for each patient: their share of the cases' weight, their share of the controls', and their
    observed less expected events. `precision` is one over the permutation variance of a candidate's summed excess.
    `slots` lists the patients batch by batch, and `batch_start` gives for each slot the first slot of its batch.

    With groups, each group's part of a batch counts as one. `group_start` then gives each group's first slot, with the
    end last, and `kind_start` the first of the groups that it may change places with.
    """

    outcome: Floats
    ends: Ints
    precision: Floats
    ordered: bool
    slots: Ints
    batch_start: Ints
    group_start: Ints
    kind_start: Ints


class Found(NamedTuple):
    """The best candidate, whether the patients that it sets apart are those at risk, and its log-rank chi-square."""

    candidate: int
    apart_at_risk: bool
    chi2: float


def prepare_search(
    values: Floats, outcome: Floats, batch: Ints, ends: Ints, *, ordered: bool, groups: Ints | None = None
) -> CutoffSearch:
    """`ends` counts patients in order of `values`. The excess in `outcome` sums to 0 within each batch."""
    order = np.argsort(values, kind="stable")
    outcome, batch = outcome[order], batch[order]
    variance = np.zeros(len(ends))
    for members in batch == np.unique(batch)[:, None]:
        size, apart = int(members.sum()), members.cumsum()[ends - 1]
        apart = apart if ordered else np.diff(apart, prepend=0)
        variance += apart * (size - apart) / max(size * (size - 1), 1) * (outcome[members, EXCESS] ** 2).sum()
    precision = np.divide(1, variance, out=np.zeros(len(ends)), where=variance > TIE)
    cell, group_start, kinds = batch, np.zeros(1, dtype=np.int64), np.empty(0, dtype=np.int64)
    if groups is not None:
        kinds, group = interchangeable(batch, groups[order])
        group, kinds = np.argsort(np.argsort(kinds, kind="stable"))[group], np.sort(kinds)
        cell, group_start = group * (batch.max() + 1) + batch, np.append(0, np.bincount(group).cumsum())
    slots = np.argsort(cell, kind="stable")
    starts = np.searchsorted(cell[slots], cell[slots]), group_start, np.searchsorted(kinds, kinds)
    return CutoffSearch(outcome, ends, precision, ordered, slots, *starts)


def find_cutoff(search: CutoffSearch) -> Found:
    """Of equally near points, the first."""
    return Found(*_nearest(search, np.arange(len(search.slots)), np.empty((3, len(search.ends)))))


@inner_kernel
def _nearest(search: CutoffSearch, patient: Ints, apart: Floats) -> tuple[int, bool, float]:
    """`apart` is room for the three sums over the patients that each candidate sets apart."""
    outcome, ends = search.outcome, search.ends
    cases = controls = excess = 0.0
    i = 0
    for candidate in range(len(ends)):
        if not search.ordered:
            cases = controls = excess = 0.0
        while i < ends[candidate]:
            row = np.uint64(patient[i])
            cases += outcome[row, CASE]
            controls += outcome[row, CONTROL]
            excess += outcome[row, EXCESS]
            i += 1
        apart[CASE, candidate], apart[CONTROL, candidate], apart[EXCESS, candidate] = cases, controls, excess
    best, apart_at_risk = nearest_corner(apart[CASE], apart[CONTROL], True)
    return best, apart_at_risk, apart[EXCESS, best] ** 2 * search.precision[best]


@inner_kernel
def _any_reaches(excess: Floats, precision: Floats, patient: Ints, chi2: float) -> bool:
    """Whether any ordered candidate does. `precision` is by the last patient set apart, and 0 where none ends."""
    total, reached = 0.0, False
    for i in range(len(patient)):
        total += excess[np.uint64(patient[i])]
        reached |= total**2 * precision[i] >= chi2
    return reached


@kernel
def permute_search(
    search: CutoffSearch, chi2: float, rng: np.random.Generator, draws: int, enough: int
) -> tuple[int, int]:
    """Shuffle outcomes within batches `draws` times, or until `enough` searches reach `chi2`: (hits, draws made)."""
    slots, batch_start = search.slots, search.batch_start
    group_start, kind_start = search.group_start, search.kind_start
    patient, apart = np.empty(len(slots), dtype=np.int64), np.empty((3, len(search.ends)))
    excess, precision = search.outcome[:, EXCESS].copy(), np.zeros(len(slots))
    precision[search.ends - 1] = search.precision
    least = chi2 - TIE * (1 + chi2)
    hits = made = 0
    while made < draws and hits < enough:
        for k in range(len(slots)):
            here = np.uint64(slots[k])
            there = np.uint64(slots[np.uint64(batch_start[k] + int(rng.random() * (k + 1 - batch_start[k])))])
            patient[here] = patient[there]
            patient[there] = here
        for group in range(len(kind_start)):
            other = kind_start[group] + int(rng.random() * (group + 1 - kind_start[group]))
            for k in range(group_start[group + 1] - group_start[group]):
                a, b = slots[group_start[group] + k], slots[group_start[other] + k]
                patient[a], patient[b] = patient[b], patient[a]
        # Most shuffles are of strong features, where no cutoff at all is a hit, and so none need be chosen.
        if not search.ordered or _any_reaches(excess, precision, patient, least):
            hits += _nearest(search, patient, apart)[2] >= least
        made += 1
    return hits, made
