"""Log-rank p-values from shuffled outcomes: for a cutoff that was searched for, and for a small group."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Cohort
from panelsmith.messages import progress
from panelsmith.metrics.association import logrank
from panelsmith.metrics.ratios import FEWEST_PATIENTS, is_small_group
from panelsmith.metrics.variables import batch_codes
from panelsmith.prognosis.cutoff_search import CutoffSearch, find_cutoff, permute_search, prepare_search

# A feature's permutations stop at this many hits (Besag and Clifford), which gives its p-value to about 10%.
ENOUGH_HITS = 100
# The smallest p-value is this many times smaller than what significance needs.
RESOLUTION = 10
# Permutations × patients that take about a second. Only beyond this do the promising features share a budget.
CHEAP_WORK = 10**8
FIRST_DRAWS = 1000
# The chi-square errs in its tail, so a larger p-value than this needs no shuffles.
TAIL = 0.05


def two_group_p(cohort: Cohort, high: Bools, *, breslow: bool = False, optimistic: bool = False) -> float:
    """The log-rank or Breslow test, stratified by batch. NaN unless each group has FEWEST_PATIENTS.

    The chi-square makes far too much of an early event or two in a group whose share of the events is small, and it
    takes related rows for independent. There the p-value is never below that of the shuffles, unless the groups were
    chosen on the outcome and it is `optimistic` anyway.
    """
    smaller, batch = int(min(high.sum(), (~high).sum())), batch_codes(cohort)
    p = logrank(cohort, high, strata=batch, breslow=breslow).p if smaller >= FEWEST_PATIENTS else np.nan
    if optimistic or not p < TAIL or (cohort.groups is None and not is_small_group(smaller, cohort)):
        return p
    # With one candidate there is nothing to search for, and the classes at the horizon play no part.
    outcome = np.column_stack([np.zeros((len(cohort), 2)), excess_events(cohort, batch, breslow=breslow)])
    search = prepare_search(
        high.astype(np.float64), outcome, batch, np.array([(~high).sum()]), ordered=True, groups=cohort.groups
    )
    trial = Trial(search, np.random.default_rng(0))
    trial.extend_to(CHEAP_WORK // len(cohort))
    return max(p, trial.p)


def excess_events(cohort: Cohort, batch: Ints, *, breslow: bool = False) -> Floats:
    """Log-rank scores: the event less the batch's Nelson-Aalen hazard. A group's sum is its observed less expected.

    With `breslow`, each time is weighted by the number at risk.
    """
    excess = cohort.case.astype(np.float64)
    for members in batch == np.unique(batch)[:, None]:
        row = np.unique(cohort.follow_up[members], return_inverse=True)[1]
        at_risk = np.bincount(row)[::-1].cumsum()[::-1]
        excess[members] *= at_risk[row] if breslow else 1
        excess[members] -= (np.bincount(row, excess[members]) / at_risk).cumsum()[row]
    return excess


@dataclass
class Trial:
    """The permutations of one feature so far. A hit is one whose search reaches the observed statistic."""

    search: CutoffSearch
    rng: np.random.Generator
    hits: int = 0
    draws: int = 0

    def extend_to(self, draws: int) -> None:
        chi2 = find_cutoff(self.search).chi2
        hits, made = permute_search(self.search, chi2, self.rng, draws - self.draws, ENOUGH_HITS - self.hits)
        self.hits, self.draws = self.hits + hits, self.draws + made

    @property
    def p(self) -> float:
        return self.hits / self.draws if self.hits == ENOUGH_HITS else (self.hits + 1) / (self.draws + 1)


def permute(trials: Sequence[Trial], most: int, patients: int, threads: int = 1) -> None:
    """Permute in doubling rounds, up to the `most` draws that a lone true marker needs.

    Benjamini-Hochberg asks k markers together for a p-value only k times as large, so in a large study they can share
    those draws, and all k are still significant. Each trial has its own random stream, so `threads` change no result.
    """
    budget, done = max(most, CHEAP_WORK // patients), 0
    while trials := [trial for trial in trials if trial.hits < ENOUGH_HITS]:
        promising = sum(trial.hits < RESOLUTION for trial in trials)
        target = min(max(2 * done, FIRST_DRAWS), most, budget // max(promising, 1))
        if target <= done:
            break
        with ThreadPoolExecutor(threads) as pool:
            running = [pool.submit(trial.extend_to, target) for trial in trials]
            for each in progress(running, f"cutoffs, {target:,} permutations"):
                each.result()
        done = target
