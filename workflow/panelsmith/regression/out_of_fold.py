"""Ratios from out-of-fold scores, with tests and intervals from the study's permutations.

Each patient's outcome has helped to score the others, so Wald's statistic is more spread than it supposes. The same
fits to each permutation show by how much.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import Cohort
from panelsmith.evaluation_sets import NESTED
from panelsmith.metrics.intervals import Z
from panelsmith.metrics.likelihoods import Frame, count_events
from panelsmith.metrics.partial_likelihood import Ties
from panelsmith.metrics.ratios import FEWEST_PATIENTS, UNLIMITED, chi2_p, fit_ratios
from panelsmith.metrics.variables import batch_codes
from panelsmith.names import ADJUSTED, COMPLETE, GROUP, SCORE, UNADJUSTED
from panelsmith.predictions import NO_CALL, HeldOut
from panelsmith.regression.adjusted import Adjusters, beyond
from panelsmith.regression.rows import Row
from panelsmith.regression.terms import joined
from panelsmith.storage import load

# One in so many permutations may pass the interval's limit.
ODDS = 20
# Statistics this close are equal but for rounding, and a tie counts against the method.
TIE = 1e-9
UNTESTED = f"a test and an interval need at least {ODDS - 1} permutations"


class Trial(NamedTuple):
    """One fit to one permutation. Its `row` has no ratio yet. `z` is 0 without an estimate."""

    row: Row
    log_ratio: float
    z: float


@dataclass(frozen=True)
class Trials:
    """Of the headline model, in the order of the permutations. `calls` are those of number 0, the true cohort."""

    fits: list[Trial] = field(default_factory=list)
    logranks: list[float] = field(default_factory=list)
    calls: list[int] = field(default_factory=list)


def load_trials(paths: Iterable[Path]) -> Trials:
    """Those of all the jobs, as one."""
    parts = [part for path in paths if (part := load(path, Trials)).fits]
    fits, logranks = [fit for part in parts for fit in part.fits], [z for part in parts for z in part.logranks]
    return Trials(fits, logranks, parts[0].calls if parts else [])


@dataclass(frozen=True, eq=False)
class Recorder:
    """Makes the `trials` of one job. Without `calls`, the permutations' calls are not the model's, and are ignored."""

    model: str
    adjusters: Adjusters
    ties: Ties
    calls: bool
    trials: Trials = field(default_factory=Trials)

    def alone(self, cohort: Cohort, models: Mapping[str, HeldOut]) -> None:
        """`cohort` has the shuffled outcomes."""
        if not (held_out := models.get(self.model)):
            return
        call, none = _calls(held_out), np.empty((len(cohort), 0))
        if not self.trials.calls:
            self.trials.calls.extend(call.tolist())
        self._fit(UNADJUSTED, cohort, call, by_fold(held_out), none)
        if cohort.time is not None:
            self.trials.logranks.append(_logrank(cohort.take(call != NO_CALL), call[call != NO_CALL]))

    def adjusted(self, held_out: HeldOut, baseline: HeldOut) -> None:
        """Only the markers of patients who have every covariate were shuffled, so only they count."""
        adjusters = self.adjusters
        keep, call = ~adjusters.lacking, _calls(held_out)
        x = adjusters.design([each.codes for each in adjusters.covariates])[0, keep]
        score = by_fold(held_out, baseline)[keep]
        # The call holds the clinical score of its own fold. The score has been cleared of it already.
        clinical = beyond(np.nansum(baseline.score, axis=0)[keep], x)
        analysis = ADJUSTED if keep.all() else COMPLETE
        self._fit(analysis, adjusters.cohort.take(keep), call[keep], score, joined(x, clinical[:, None]))

    def _fit(self, analysis: str, whole: Cohort, call: Ints, score: Floats, x: Floats) -> None:
        called = call != NO_CALL
        subjects = {GROUP: (called, call.astype(np.float64))} if self.calls else {}
        for term, (keep, column) in (subjects | {SCORE: (np.ones_like(called), beyond(score, x))}).items():
            cohort, last = whole.take(keep), x.shape[1]
            fit = fit_ratios(cohort, np.column_stack([x, column])[keep], self.ties)
            value, variance = fit.log_ratio(last)
            row = Row(
                self.model,
                NESTED.name,
                analysis,
                term,
                n=len(cohort),
                events=int(cohort.case.sum()),
                events_per_variable=count_events(cohort) / len(fit.columns) if fit.columns else math.nan,
                strata=len(np.unique(batch_codes(cohort))),
                method=fit.method,
                note=fit.obstacles[last] and f"not estimable: {fit.obstacles[last]}",
            )
            self.trials.fits.append(Trial(row, value, value / math.sqrt(variance) if variance > 0 else 0.0))


def _calls(held_out: HeldOut) -> Ints:
    return np.asarray(held_out.call.max(axis=0))


def by_fold(held_out: HeldOut, baseline: HeldOut | None = None) -> Floats:
    """Each fold's scores have their own scale. So each is standardised, after any `baseline` is taken out of it."""
    pooled = np.zeros(held_out.test.shape[1])
    for fold, test in enumerate(held_out.test):
        if test.any():
            x = baseline.score[fold, test, None] if baseline else np.empty((test.sum(), 0))
            pooled[test] = beyond(held_out.score[fold, test], x)
    return pooled


def _logrank(cohort: Cohort, call: Ints) -> float:
    """The log-rank z, as the score test of Cox's model. It is 0 where the groups cannot be compared."""
    if min(call.sum(), (1 - call).sum()) < FEWEST_PATIENTS or not cohort.case.any():
        return 0.0
    point = Frame(cohort, "breslow").start(call[:, None].astype(np.float64))
    information = float(point.information[0, 0])
    return float(point.gradient[0]) / math.sqrt(information) if information > TIE else 0.0


def shuffled_p(z: Sequence[float]) -> float:
    """Two-sided, from the true cohort's `z` and then each permutation's. It is never below the usual p-value."""
    if len(z) < ODDS or not z[0]:
        return math.nan
    return max(float(np.mean(np.abs(z) >= abs(z[0]) - TIE)), chi2_p(z[0] ** 2))


def nested_rows(fits: Sequence[Trial]) -> Iterator[Row]:
    """An interval is Wald's with the permutations' critical value, so it leaves out 1 just when p ≤ 0.05."""
    by_fit: dict[tuple[str, str], list[Trial]] = {}
    for trial in fits:
        by_fit.setdefault((trial.row.analysis, trial.row.term), []).append(trial)
    for trials in by_fit.values():
        (row, value, z), null = trials[0], np.sort([abs(trial.z) for trial in trials[1:]])
        if not z:
            yield row
        elif len(trials) < ODDS:
            yield row._replace(ratio=math.exp(value), note=UNTESTED)
        else:
            reach = max(null[-(len(trials) // ODDS)] + TIE, Z) * value / z
            row = row._replace(p=shuffled_p([trial.z for trial in trials]))
            with np.errstate(over="ignore"):
                ratio, low, high = np.exp([value, value - reach, value + reach]).tolist()
            limited = low > 0 and high < math.inf
            yield (
                row._replace(ratio=ratio, low=low, high=high)
                if limited
                else row._replace(note=f"not estimable: {UNLIMITED}")
            )
