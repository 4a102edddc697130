"""Ratios from out-of-fold scores, with tests and intervals from the study's permutations.

Each patient's outcome has helped to score the others, so Wald's statistic is more spread than it supposes. The same
fits to each permutation show by how much.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import NESTED
from panelsmith.metrics.intervals import Z
from panelsmith.metrics.likelihoods import Frame, count_events
from panelsmith.metrics.partial_likelihood import Ties
from panelsmith.metrics.ratios import FEWEST_PATIENTS, UNLIMITED, chi2_p
from panelsmith.metrics.variables import batch_codes
from panelsmith.names import ADJUSTED, COMPLETE, GROUP, SCORE, UNADJUSTED
from panelsmith.predictions import NO_CALL, HeldOut
from panelsmith.regression.adjusted import Adjusters, Imputed, Pooled, beyond
from panelsmith.regression.imputation import FEWEST
from panelsmith.regression.rows import Row
from panelsmith.regression.rubin import pooled_z
from panelsmith.regression.terms import joined
from panelsmith.storage import load

# One in so many permutations may pass the interval's limit.
ODDS = 20
# Statistics this close are equal but for rounding, and a tie counts against the method.
TIE = 1e-9
# A call that the covariates all but decide hardly moves among the permutations, so a trifling ratio could stand out.
# The usual p-value may therefore be at most so many times theirs.
BOLDEST = 4
WIDER = "p is from the permutations; the interval is never narrower than Wald's, and here holds 1"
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

    @classmethod
    def of(cls, model: str, cohort: Cohort, study: AnyStudy, *, calls: bool) -> "Recorder":
        """Every permutation is imputed anew, so each has the fewest imputations."""
        adjusters = Adjusters.of(cohort, cohort, study.max_missing, {}, study.seed)
        return cls(model, replace(adjusters, most=FEWEST), study.ties, calls)

    def alone(self, cohort: Cohort, models: Mapping[str, HeldOut]) -> None:
        """`cohort` has the shuffled outcomes."""
        if not (held_out := models.get(self.model)):
            return
        call, none = _calls(held_out), np.empty((1, len(cohort), 0))
        if not self.trials.calls:
            self.trials.calls.extend(call.tolist())
        self._call(UNADJUSTED, cohort, call, none)
        self._fit(UNADJUSTED, SCORE, cohort, none, beyond(by_fold(held_out), none))
        if cohort.time is not None:
            self.trials.logranks.append(_logrank(cohort.take(call != NO_CALL), call[call != NO_CALL]))

    def adjusted(self, held_out: HeldOut, baseline: HeldOut, imputed: Imputed) -> None:
        """The outcomes and covariates are the true ones in every permutation."""
        adjusters, call = self.adjusters, _calls(held_out)
        x, beside = (
            adjusters.beside_score(imputed),
            adjusters.beside_calls(imputed.codes, np.nansum(baseline.score, axis=0))[0],
        )
        self._call(ADJUSTED, adjusters.cohort, call, beside)
        self._fit(ADJUSTED, SCORE, adjusters.cohort, x, beyond(imputed.scores, x))
        if (keep := ~adjusters.lacking).any() and not keep.all():
            complete = adjusters.cohort.take(keep)
            self._call(COMPLETE, complete, call[keep], beside[:1, keep])
            self._fit(COMPLETE, SCORE, complete, x[:1, keep], beyond(imputed.scores[:1, keep], x[:1, keep]))

    def _call(self, analysis: str, cohort: Cohort, call: Ints, x: Floats) -> None:
        if self.calls:
            keep = call != NO_CALL
            self._fit(analysis, GROUP, cohort.take(keep), x[:, keep], call[keep].astype(np.float64))

    def _fit(self, analysis: str, term: str, cohort: Cohort, x: Floats, column: Floats) -> None:
        pooled, last = Pooled.of(cohort, joined(x, column[..., None]), self.ties), x.shape[-1]
        obstacle, (values, variances) = max(fit.obstacles[last] for fit in pooled.fits), pooled.log_ratios(last)
        row = Row(
            self.model,
            NESTED.name,
            analysis,
            term,
            n=len(cohort),
            events=int(cohort.case.sum()),
            events_per_variable=count_events(cohort) / pooled.terms if pooled.terms else math.nan,
            imputed=int(self.adjusters.lacking.sum()) if len(x) > 1 else 0,
            imputations=len(x) if len(x) > 1 else 0,
            strata=len(np.unique(batch_codes(cohort))),
            method=pooled.method,
            note=obstacle and f"not estimable: {obstacle}",
        )
        z = pooled_z(values, variances) if (variances > 0).all() else 0.0
        self.trials.fits.append(Trial(row, float(values.mean()), z))


def _calls(held_out: HeldOut) -> Ints:
    return np.asarray(held_out.call.max(axis=0))


def by_fold(held_out: HeldOut) -> Floats:
    """Each fold's scores have their own scale, so each is standardised."""
    pooled = np.zeros(held_out.test.shape[1])
    for score, test in zip(held_out.score, held_out.test, strict=True):
        if test.any():
            pooled[test] = beyond(score[test], np.empty((test.sum(), 0)))
    return pooled


def _logrank(cohort: Cohort, call: Ints) -> float:
    """The log-rank z, as the score test of Cox's model. It is 0 where the groups cannot be compared."""
    if min(call.sum(), (1 - call).sum()) < FEWEST_PATIENTS or not cohort.case.any():
        return 0.0
    point = Frame(cohort, "breslow").start(call[:, None].astype(np.float64))
    information = float(point.information[0, 0])
    return float(point.gradient[0]) / math.sqrt(information) if information > TIE else 0.0


def shuffled_p(z: Sequence[float]) -> float:
    """Two-sided, from the true cohort's `z` and then each permutation's."""
    if len(z) < ODDS or not z[0]:
        return math.nan
    return max(float(np.mean(np.abs(z) >= abs(z[0]) - TIE)), chi2_p(z[0] ** 2) / BOLDEST)


def nested_rows(fits: Sequence[Trial]) -> Iterator[Row]:
    """An interval is Wald's, with the permutations' critical value if larger. So it leaves out 1 only if p ≤ 0.05."""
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
                row._replace(
                    ratio=ratio, low=low, high=high, note=WIDER if row.p <= 1 / ODDS and low < 1 < high else ""
                )
                if limited
                else row._replace(note=f"not estimable: {UNLIMITED}")
            )
