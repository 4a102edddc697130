"""Each feature's cutoff, learnt on the training cohort, with a p-value that allows for the search."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import NEGATIVE, POSITIVE, Cohort
from panelsmith.config.methods import Cutoffs
from panelsmith.metrics.incidence import censoring_weights
from panelsmith.metrics.variables import batch_codes, values_of
from panelsmith.prognosis.cutoff_search import CASE, CONTROL, CutoffSearch, find_cutoff, prepare_search
from panelsmith.prognosis.frozen_cutoff import Cutoff
from panelsmith.prognosis.limits import fixed_cutoffs
from panelsmith.prognosis.logrank_shuffles import RESOLUTION, Trial, excess_events, permute
from panelsmith.sampling import generator


class _Patients(NamedTuple):
    """Those who have a value for a feature. `outcome` is as in `CutoffSearch`."""

    cohort: Cohort
    batch: Ints
    outcome: Floats

    @classmethod
    def of(cls, cohort: Cohort, weights: Floats) -> "_Patients":
        batch, shares = batch_codes(cohort), weights / np.maximum(weights.sum(axis=0), np.finfo(float).tiny)
        return cls(cohort, batch, np.column_stack([shares, excess_events(cohort, batch)]))


def learn_cutoffs(
    training: Cohort, settings: Cutoffs, *, horizon: float, max_missing: float, seed: int, threads: int = 1
) -> tuple[Cutoff, ...]:
    """A cutoff for each marker and covariate, from the patients who have a value for it."""
    schema = training.features.schema
    fixed = fixed_cutoffs(schema, settings.fixed)
    usable = set(training.features.usable(schema.names, max_missing))
    weights = class_weights(training, horizon)
    everyone = _Patients.of(training, weights)
    cutoffs, trials = {}, {}
    for name in schema.names:
        if name in usable:
            values = values_of(training, name)
            measured = ~np.isnan(values)
            patients = everyone if measured.all() else _Patients.of(training.take(measured), weights[measured])
            cutoffs[name], search = _learn(name, values[measured], patients, fixed.get(name))
            if search is not None:
                trials[name] = Trial(search, generator(seed, "cutoffs", name))
        else:
            cutoffs[name] = Cutoff(name, note="no cutoff: too many training patients lack a value")
    permute(list(trials.values()), math.ceil(RESOLUTION * len(usable) / settings.alpha), len(training), threads)
    for name, trial in trials.items():
        cutoffs[name] = replace(cutoffs[name], p_corrected=trial.p, permutations=trial.draws)
    return tuple(cutoffs.values())


def class_weights(cohort: Cohort, horizon: float) -> Floats:
    """(patients, 2): each one's censoring weight as a case at the horizon, and as a control."""
    is_class = cohort.labels(horizon)[:, None] == [POSITIVE, NEGATIVE]
    return np.asarray(censoring_weights(cohort, horizon)[:, None] * is_class)


def _learn(name: str, values: Floats, patients: _Patients, fixed: float | None) -> tuple[Cutoff, CutoffSearch | None]:
    cohort, batch, outcome = patients
    if fixed is not None:
        high = outcome[values >= fixed].sum(axis=0)
        return Cutoff(name, fixed, direction="high" if high[CASE] >= high[CONTROL] else "low", fixed=True), None
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return Cutoff(name, note="no cutoff: the same in every training patient"), None
    if not outcome[:, [CASE, CONTROL]].any(axis=0).all():
        return Cutoff(name, note="no cutoff: the training patients with a value all have one outcome"), None

    levels = cohort.features.schema.levels.get(name)
    ordered = levels is None or len(distinct) == 2
    search = prepare_search(
        values, outcome, batch, counts.cumsum()[: -1 if ordered else None], ordered=ordered, groups=cohort.groups
    )
    found = find_cutoff(search)
    # An ordered search sets the low patients apart, and the other a level, which then counts as high.
    first_high = float(distinct[found.candidate + ordered])
    cutoff = Cutoff(name, direction="low" if found.apart_at_risk == ordered else "high")
    if levels is None:
        return replace(cutoff, value=first_high), search
    return replace(cutoff, level=levels[int(first_high)]), search
