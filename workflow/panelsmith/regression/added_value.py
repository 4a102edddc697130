"""Whether a score knows more of the outcome than the covariates do. See docs/covariates.md."""

import math

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort
from panelsmith.learn.clinical import fit_clinical
from panelsmith.learn.ranks import Outcome
from panelsmith.names import ADDED, ADDED_COMPLETE
from panelsmith.regression.adjusted import Adjusters, Imputed
from panelsmith.regression.rubin import pooled_z

# Patients, or groups of them, beyond the number of terms that are adjusted for.
FEWEST_SPARE = 5
# What is left of a score below this share of its spread is rounding.
ROUNDING = 1e-9
TOO_FEW = "too few patients of each outcome can be adjusted for every covariate"


def added_z(adjusters: Adjusters, imputed: Imputed, covariates: tuple[str, ...]) -> dict[str, float]:
    """By the metric of its p-value: over the imputations, and among the complete cases where those are not everyone.

    Where one of the `covariates` is too rare to impute, the complete cases decide. Each is standard normal for frozen
    models in new patients, if the markers add nothing. It is NaN where its patients are too few.
    """
    cohort = adjusters.cohort
    keep = np.asarray(~np.isnan(cohort.features.matrix(covariates)).any(axis=1))
    total, variance = _measure(cohort.take(keep), imputed.scores[0, keep], imputed.clinical[0, keep], covariates)
    complete = total / math.sqrt(variance)
    if keep.all() or not set(covariates) <= {each.name for each in adjusters.covariates}:
        return {ADDED: complete}
    each = zip(adjusters.completed(imputed.codes), imputed.scores, imputed.clinical, strict=True)
    totals, variances = np.array([_measure(*own, covariates) for own in each]).T
    return {ADDED: pooled_z(totals, variances), ADDED_COMPLETE: complete}


def one_sided(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def _measure(cohort: Cohort, score: Floats, clinical: Floats, covariates: tuple[str, ...]) -> tuple[float, float]:
    """How far what the covariates and `clinical` leave of `score` goes with what they leave of the outcome.

    This is the generalised covariance measure, and its variance. Its mean is 0 if the covariates' shapes suit either
    the score or the outcome, and the variance holds whatever the spread of the residuals.
    """
    if not cohort.case.any() or (cohort.time is None and cohort.case.all()):
        return math.nan, math.nan
    fit = fit_clinical(cohort.features, Outcome(cohort.case, cohort.time), covariates)
    x = np.column_stack([np.ones(len(cohort)), clinical, fit.basis.design])
    vectors, sizes, _ = np.linalg.svd(x, full_matrices=False)
    span = vectors[:, sizes > ROUNDING * sizes[0]]
    group = np.arange(len(cohort)) if cohort.groups is None else np.unique_inverse(cohort.groups)[1]
    if min(len(cohort) - span.shape[1], group.max()) < FEWEST_SPARE:
        return math.nan, math.nan
    own, outcome = (values - span @ (span.T @ values) for values in (score, fit.residuals))
    if np.abs(own).max() <= ROUNDING * np.abs(score).max():
        return 0.0, 1.0
    # The fit has shrunk each of the two residuals by its patient's leverage; their sum has lost only one such share.
    errors = np.bincount(group, own * outcome / np.sqrt(np.maximum(1 - (span**2).sum(axis=1), ROUNDING)))
    return float(own @ outcome), float(errors @ errors) or math.nan
