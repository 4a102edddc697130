"""Multiple imputation of covariates by chained equations that hold the outcome.

Libraries impute one table at a time. Here each of 20,000 markers needs an imputation that holds it, so every array may
have leading axes, and all are drawn at once.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import COMPETING, POSITIVE, Cohort
from panelsmith.metrics.partial_likelihood import hazard_steps
from panelsmith.metrics.variables import batch_codes
from panelsmith.regression.hazard_weights import Hazards
from panelsmith.regression.terms import Covariate, joined, lacking, normal_scale, standardised

# There is an imputation for each percent of the patients who lack something, within these limits.
FEWEST, MOST = 10, 50
SWEEPS, SWEEPS_FROM_START = 5, 2
# Each sweep through Cox's own likelihood about halves the bias of the linear draws. It tries so many values for a gap.
COX_SWEEPS, CANDIDATES = 6, 8
# A number with so few values is drawn as a category.
MOST_CODES = 5
# In patients' worth, against predictors that determine each other.
RIDGE = 0.1


def imputations(covariates: Sequence[Covariate], patients: int, most: int = MOST) -> int:
    """How many to make; 1 where nothing is missing."""
    share = lacking(covariates, patients).mean()
    return min(max(math.ceil(100 * share), FEWEST), most) if share else 1


def impute(
    cohort: Cohort, covariates: Sequence[Covariate], helpers: Floats, count: int, seed: int, start: Sequence[Ints] = ()
) -> list[Ints]:
    """Each covariate's codes without gaps, as (..., count, patients), or as they were if they had none.

    `helpers` is (..., 1, patients, columns): what the analysis holds besides the covariates and the outcome. Problems
    along the leading axes share their random numbers, so none depends on which others there are. `start` is an earlier
    imputation to go on from.
    """
    codes, gappy = [each.codes for each in covariates], [j for j, c in enumerate(covariates) if c.codes.min() < 0]
    if not gappy:
        return codes
    rng, scales = np.random.default_rng(seed), [_scale(each) for each in covariates]
    for j in gappy:
        drawn = rng.choice(codes[j][codes[j] >= 0], (count, len(cohort)))
        codes[j] = start[j] if start else np.where(codes[j] < 0, drawn, codes[j])
    batch = batch_codes(cohort)
    fixed = joined(np.equal.outer(batch, range(1, batch.max() + 1)).astype(np.float64), helpers)
    fixed, outcome = standardised(fixed, axis=-2), standardised(_outcome(cohort), axis=-2)

    def predictors(j: int) -> Floats:
        return joined(fixed, *(scales[k][codes[k]] for k in range(len(codes)) if k != j))

    for _ in range(1 if len(gappy) == 1 else SWEEPS_FROM_START if start else SWEEPS):
        for j in gappy:
            known, x = covariates[j].codes >= 0, joined(outcome, predictors(j))
            options = _candidates(covariates[j], covariates[j].codes, x, known, (count, 1), rng)
            codes[j] = options.choose(covariates[j], rng)
    if cohort.time is None or not cohort.case.any():
        return codes
    hazards, everyone = Hazards(cohort, covariates, helpers, codes), np.ones(len(cohort), dtype=np.bool_)
    for _ in range(COX_SWEEPS):
        for j in gappy:
            options = _candidates(covariates[j], codes[j], predictors(j), everyone, (count, CANDIDATES), rng)
            weights = options.weights + hazards.gains(options.codes, j, codes, rng)
            codes[j] = options._replace(weights=weights).choose(covariates[j], rng)
    return codes


def _is_category(covariate: Covariate) -> bool:
    return covariate.categorical or len(covariate.values) <= MOST_CODES


def _scale(covariate: Covariate) -> Floats:
    """A row for each value: the indicators of a category, or the normal score of a number."""
    if _is_category(covariate):
        return np.eye(len(covariate.values))
    return normal_scale(covariate.codes[covariate.codes >= 0])[:, None]


def _outcome(cohort: Cohort) -> Floats:
    """The class; or, after White and Royston, each kind of event and its Nelson-Aalen hazard."""
    if cohort.time is None:
        return cohort.case[:, None].astype(np.float64)
    columns = [np.empty((len(cohort), 0))]
    for event in cohort.status == POSITIVE, cohort.status == COMPETING:
        times, hazards = hazard_steps(cohort.time, event)
        columns += [event, hazards.cumsum()[times.searchsorted(cohort.time)]] if event.any() else []
    return np.column_stack(columns).astype(np.float64)


class _Candidates(NamedTuple):
    """The `codes` that each gap may take, and the logs of their weights, as (..., imputations, gaps, candidates)."""

    codes: Ints
    weights: Floats

    def choose(self, covariate: Covariate, rng: np.random.Generator) -> Ints:
        best = (self.weights + rng.gumbel(size=self.weights.shape[-3:])).argmax(axis=-1, keepdims=True)
        codes = np.tile(covariate.codes, (*best.shape[:-2], 1))
        codes[..., covariate.codes < 0] = np.take_along_axis(self.codes, best, axis=-1)[..., 0]
        return codes


def _candidates(
    covariate: Covariate, codes: Ints, x: Floats, fitted: Bools, shape: tuple[int, int], rng: np.random.Generator
) -> _Candidates:
    """From the regression of `codes` on `x` in the `fitted` patients. `shape` is imputations, and draws of a number.

    Each imputation refits under a Bayesian bootstrap, which carries the fit's own error.
    """
    scale, gaps = _scale(covariate), covariate.codes < 0
    seen, wanted, y = x.compress(fitted, axis=-2), x.compress(gaps, axis=-2), scale[codes[..., fitted]]
    weights = rng.exponential(size=(shape[0], fitted.sum(), 1))
    weights /= weights.mean(axis=1, keepdims=True)
    if _is_category(covariate):
        log_odds = _levels(y, seen, wanted, weights)
        return _Candidates(np.broadcast_to(np.arange(len(scale)), log_odds.shape), log_odds)
    mean, sd = _scores(y, seen, wanted, weights)
    drawn = ((scale[1:, 0] + scale[:-1, 0]) / 2).searchsorted(
        mean + sd * rng.normal(size=(shape[0], gaps.sum(), shape[1]))
    )
    if shape[1] > 1:
        # With the present value among them, a weighted choice of a few is as right as one of infinitely many.
        drawn[..., 0] = codes[..., gaps]
    return _Candidates(drawn, np.zeros(drawn.shape))


def _levels(y: Floats, seen: Floats, wanted: Floats, weights: Floats) -> Floats:
    """The log odds of each level, by linear discriminant analysis of the indicators `y`."""
    shares = weights * y
    sizes = shares.sum(axis=-2)[..., None]
    means = shares.mT @ seen / sizes
    within = (weights * seen).mT @ seen - (sizes * means).mT @ means + RIDGE * np.eye(seen.shape[-1])
    slopes = np.linalg.solve(within / max(y.shape[-2] - y.shape[-1] - seen.shape[-1], 1), means.mT)
    return np.asarray(wanted @ slopes + np.log(sizes.mT) - (means.mT * slopes).sum(axis=-2, keepdims=True) / 2)


def _scores(y: Floats, seen: Floats, wanted: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each gap, by linear regression of the normal scores `y`."""
    seen, wanted = (joined(np.ones((rows.shape[-2], 1)), rows) for rows in (seen, wanted))
    weighted, (n, terms) = (weights * seen).mT, seen.shape[-2:]
    slopes = np.linalg.solve(weighted @ seen + RIDGE * np.eye(terms), weighted @ y)
    squares = (weights * (y - seen @ slopes) ** 2).sum(axis=-2, keepdims=True)
    return wanted @ slopes, np.sqrt(squares / max(n - 2 * terms, n / 4))
