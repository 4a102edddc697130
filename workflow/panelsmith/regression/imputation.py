"""Multiple imputation of covariates by chained equations that hold the outcome, and Rubin's rules.

Libraries impute one table at a time. Here each of 20,000 markers needs an imputation that holds it, so every array may
have leading axes, and all are drawn at once.
"""

import math
from collections.abc import Sequence

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import COMPETING, POSITIVE, Cohort
from panelsmith.metrics.intervals import Z
from panelsmith.metrics.partial_likelihood import hazard_steps
from panelsmith.metrics.variables import batch_codes
from panelsmith.regression.terms import Covariate, joined, lacking, normal_scale, standardised

# There is an imputation for each percent of the patients who lack something, within these limits.
FEWEST, MOST = 10, 50
SWEEPS, SWEEPS_FROM_START = 5, 2
# A number with so few values is drawn as a category.
MOST_CODES = 5
# In patients' worth, against predictors that determine each other.
RIDGE = 0.1


def imputations(covariates: Sequence[Covariate], patients: int) -> int:
    """How many to make; 1 where nothing is missing."""
    share = lacking(covariates, patients).mean()
    return min(max(math.ceil(100 * share), FEWEST), MOST) if share else 1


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
    fixed = [standardised(block, axis=-2) for block in (_outcome(cohort), helpers)]
    for _ in range(1 if len(gappy) == 1 else SWEEPS_FROM_START if start else SWEEPS):
        for j in gappy:
            others = (scales[k][codes[k]] for k in range(len(codes)) if k != j)
            codes[j] = _draw(covariates[j], scales[j], joined(*fixed, *others), count, rng)
    return codes


def _is_category(covariate: Covariate) -> bool:
    return covariate.categorical or len(covariate.values) <= MOST_CODES


def _scale(covariate: Covariate) -> Floats:
    """A row for each value: the indicators of a category, or the normal score of a number."""
    if _is_category(covariate):
        return np.eye(len(covariate.values))
    return normal_scale(covariate.codes[covariate.codes >= 0])[:, None]


def _outcome(cohort: Cohort) -> Floats:
    """The batch and the class; or, after White and Royston, each kind of event and its Nelson-Aalen hazard."""
    batch = batch_codes(cohort)
    columns = [batch == code for code in range(1, batch.max() + 1)]
    if cohort.time is None:
        return np.column_stack([*columns, cohort.case]).astype(np.float64)
    for event in cohort.status == POSITIVE, cohort.status == COMPETING:
        times, hazards = hazard_steps(cohort.time, event)
        columns += [event, hazards.cumsum()[times.searchsorted(cohort.time)]] if event.any() else []
    return np.column_stack([np.empty((len(cohort), 0)), *columns]).astype(np.float64)


def _draw(covariate: Covariate, scale: Floats, x: Floats, count: int, rng: np.random.Generator) -> Ints:
    """New codes for the gaps. Each imputation refits under a Bayesian bootstrap, which carries the fit's own error."""
    known = covariate.codes >= 0
    seen, wanted, y = x.compress(known, axis=-2), x.compress(~known, axis=-2), scale[covariate.codes[known]]
    weights = rng.exponential(size=(count, len(y), 1))
    weights /= weights.mean(axis=1, keepdims=True)
    draw = _levels if _is_category(covariate) else _scores
    drawn = draw(y, seen, wanted, weights, rng)
    codes = np.tile(covariate.codes, (*drawn.shape[:-1], 1))
    codes[..., ~known] = drawn if _is_category(covariate) else ((scale[1:, 0] + scale[:-1, 0]) / 2).searchsorted(drawn)
    return codes


def _levels(y: Floats, seen: Floats, wanted: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """Linear discriminant analysis of the indicators `y`, and a draw from its probabilities."""
    shares = weights * y
    sizes = shares.sum(axis=-2)[..., None]
    means = shares.mT @ seen / sizes
    within = (weights * seen).mT @ seen - (sizes * means).mT @ means + RIDGE * np.eye(seen.shape[-1])
    slopes = np.linalg.solve(within / max(len(y) - y.shape[1] - seen.shape[-1], 1), means.mT)
    log_odds = wanted @ slopes + np.log(sizes.mT) - (means.mT * slopes).sum(axis=-2, keepdims=True) / 2
    return np.asarray((log_odds + rng.gumbel(size=log_odds.shape[-3:])).argmax(axis=-1))


def _scores(y: Floats, seen: Floats, wanted: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """Linear regression of the normal scores `y`, and a draw about its line."""
    seen, wanted = (joined(np.ones((rows.shape[-2], 1)), rows) for rows in (seen, wanted))
    weighted = (weights * seen).mT
    slopes = np.linalg.solve(weighted @ seen + RIDGE * np.eye(seen.shape[-1]), weighted @ y)
    variance = (weights * (y - seen @ slopes) ** 2).sum(axis=-2) / max(len(y) - 2 * seen.shape[-1], len(y) / 4)
    return np.asarray((wanted @ slopes)[..., 0] + np.sqrt(variance) * rng.normal(size=(len(weights), wanted.shape[-2])))


def pool(values: Floats, variances: Floats, df: float) -> Floats:
    """(4, ...): the ratio, its limits and its p-value, from (..., imputations) logs of it and their variances.

    These are Rubin's rules with Barnard and Rubin's degrees of freedom, where complete data would have `df`. One
    imputation is the data themselves, and gives Wald's.
    """
    from scipy.special import ndtr, stdtr, stdtrit

    count, mean, total = values.shape[-1], values.mean(axis=-1), variances.mean(axis=-1)
    if count == 1:
        reach, p = Z, 2 * ndtr(-np.abs(mean) / np.sqrt(total))
    else:
        between = (1 + 1 / count) * values.var(axis=-1, ddof=1)
        total, df = total + between, max(df, 1)
        share = between / total
        freedom = 1 / (share**2 / (count - 1) + (df + 3) / ((df + 1) * df * (1 - share)))
        reach, p = stdtrit(freedom, 0.975), 2 * stdtr(freedom, -np.abs(mean) / np.sqrt(total))
    with np.errstate(over="ignore"):
        return np.array([*(np.exp(mean + side * reach * np.sqrt(total)) for side in (0, -1, 1)), p])
