"""Each feature's cutoff, learnt on the training cohort, with a p-value that allows for the search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import NEGATIVE, POSITIVE, Cohort
from panelsmith.config.methods import Cutoffs
from panelsmith.messages import InputError, progress, suggest
from panelsmith.metrics.incidence import censoring_weights
from panelsmith.metrics.variables import batch_codes, indicator, values_of
from panelsmith.prognosis.cutoff_search import CASE, CONTROL, Search, find_cutoff, permute_search, prepare_search
from panelsmith.sampling import generator

# A feature's permutations stop at this many hits (Besag and Clifford), which gives its p-value to about 10%.
ENOUGH_HITS = 100
# The smallest p-value is this many times smaller than what significance needs.
RESOLUTION = 10
# Permutations × patients that take about a second. Only beyond this do the promising features share a budget.
CHEAP_WORK = 10**8
FIRST_DRAWS = 1000


@dataclass(frozen=True)
class Cutoff:
    """A patient is high at or above `value` or, for a categorical covariate, with `level`.

    `direction` is the group at higher risk in training. `p_corrected` comes from `permutations` shuffles, and is None
    for a fixed cutoff. A feature with neither `value` nor `level` has no cutoff, and `note` says why.
    """

    marker: str
    value: float | None = None
    level: str | None = None
    direction: Literal["high", "low"] = "high"
    fixed: bool = False
    p_corrected: float | None = None
    permutations: int = 0
    note: str = ""

    @property
    def threshold(self) -> float | None:
        """The least of `measure` that is high."""
        return self.value if self.level is None else 1.0

    def measure(self, cohort: Cohort) -> Floats:
        """The feature's values, or the indicator of `level`."""
        return values_of(cohort, self.marker) if self.level is None else indicator(cohort, self.marker, self.level)


def learn_cutoffs(
    training: Cohort, settings: Cutoffs, *, horizon: float, max_missing: float, seed: int
) -> tuple[Cutoff, ...]:
    """A cutoff for each marker and covariate, from the patients who have a value for it."""
    schema = training.features.schema
    numeric = [name for name in schema.names if name not in schema.levels]
    if unknown := [name for name in settings.fixed if name not in numeric]:
        problem = "cutoffs.fixed: '{}' is not a numeric marker or covariate of this study. Correct or remove it.{}"
        raise InputError(*(problem.format(name, suggest(name, numeric)) for name in unknown))

    usable = set(training.features.usable(schema.names, max_missing))
    weights = class_weights(training, horizon)
    cutoffs, trials = {}, []
    for name in schema.names:
        if name in usable:
            cutoffs[name], search = _learn(training, name, weights, settings.fixed.get(name))
            if search is not None:
                trials.append(_Trial(name, search, find_cutoff(search).chi2, generator(seed, "cutoffs", name)))
        else:
            cutoffs[name] = Cutoff(name, note="no cutoff: too many training patients lack a value")
    _permute(trials, math.ceil(RESOLUTION * len(usable) / settings.alpha), len(training))
    for trial in trials:
        cutoffs[trial.name] = replace(cutoffs[trial.name], p_corrected=trial.p, permutations=trial.draws)
    return tuple(cutoffs.values())


def class_weights(cohort: Cohort, horizon: float) -> Floats:
    """(patients, 2): each one's censoring weight as a case at the horizon, and as a control."""
    is_class = cohort.labels(horizon)[:, None] == [POSITIVE, NEGATIVE]
    return np.asarray(censoring_weights(cohort, horizon)[:, None] * is_class)


def _learn(training: Cohort, name: str, weights: Floats, fixed: float | None) -> tuple[Cutoff, Search | None]:
    values = values_of(training, name)
    measured = ~np.isnan(values)
    cohort, values, weights = training.take(measured), values[measured], weights[measured]
    shares = weights / np.maximum(weights.sum(axis=0), np.finfo(float).tiny)
    if fixed is not None:
        high = shares[values >= fixed].sum(axis=0)
        return Cutoff(name, fixed, direction="high" if high[CASE] >= high[CONTROL] else "low", fixed=True), None
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return Cutoff(name, note="no cutoff: the same in every training patient"), None
    if not weights.any(axis=0).all():
        return Cutoff(name, note="no cutoff: the training patients with a value all have one outcome"), None

    levels, batch = training.features.schema.levels.get(name), batch_codes(cohort)
    ordered = levels is None or len(distinct) == 2
    outcome = np.column_stack([shares, _excess_events(cohort, batch)])
    search = prepare_search(values, outcome, batch, counts.cumsum()[: -1 if ordered else None], ordered=ordered)
    found = find_cutoff(search)
    # An ordered search sets the low patients apart, and the other a level, which then counts as high.
    first_high = float(distinct[found.candidate + ordered])
    cutoff = Cutoff(name, direction="low" if found.apart_at_risk == ordered else "high")
    if levels is None:
        return replace(cutoff, value=first_high), search
    return replace(cutoff, level=levels[int(first_high)]), search


def _excess_events(cohort: Cohort, batch: Ints) -> Floats:
    """Log-rank scores: the event less the batch's Nelson-Aalen hazard. A group's sum is its observed less expected."""
    excess = cohort.case.astype(np.float64)
    for members in batch == np.unique(batch)[:, None]:
        row = np.unique(cohort.follow_up[members], return_inverse=True)[1]
        at_risk = np.bincount(row)[::-1].cumsum()[::-1]
        excess[members] -= (np.bincount(row, excess[members]) / at_risk).cumsum()[row]
    return excess


@dataclass
class _Trial:
    """The permutations of one feature so far. A hit is one whose search reaches the observed `chi2`."""

    name: str
    search: Search
    chi2: float
    rng: np.random.Generator
    hits: int = 0
    draws: int = 0

    def extend_to(self, draws: int) -> None:
        hits, made = permute_search(self.search, self.chi2, self.rng, draws - self.draws, ENOUGH_HITS - self.hits)
        self.hits, self.draws = self.hits + hits, self.draws + made

    @property
    def p(self) -> float:
        return self.hits / self.draws if self.hits == ENOUGH_HITS else (self.hits + 1) / (self.draws + 1)


def _permute(trials: Sequence[_Trial], most: int, patients: int) -> None:
    """Permute in doubling rounds, up to the `most` draws that a lone true marker needs.

    Benjamini-Hochberg asks k markers together for a p-value only k times as large, so in a large study they can share
    those draws, and all k are still significant.
    """
    budget, done = max(most, CHEAP_WORK // patients), 0
    while trials := [trial for trial in trials if trial.hits < ENOUGH_HITS]:
        promising = sum(trial.hits < RESOLUTION for trial in trials)
        target = min(max(2 * done, FIRST_DRAWS), most, budget // max(promising, 1))
        if target <= done:
            break
        for trial in progress(trials, f"cutoffs, {target:,} permutations"):
            trial.extend_to(target)
        done = target
