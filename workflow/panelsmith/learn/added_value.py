"""Whether a score knows more of the outcome than the covariates do. See docs/covariates.md.

Only patients who have every covariate count. In the others, a marker that merely follows a missing one does predict.
"""

import math

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.learn.clinical import fit_clinical
from panelsmith.learn.ranks import Outcome

# Patients, or groups of them, beyond the number of terms that are adjusted for.
FEWEST_SPARE = 5
# What is left of a score below this share of its spread is rounding.
ROUNDING = 1e-9
TOO_FEW = "too few patients of each outcome have every covariate"


def complete_cases(cohort: Cohort, covariates: tuple[str, ...]) -> Bools:
    return np.asarray(~np.isnan(cohort.features.matrix(covariates)).any(axis=1))


def left_by(x: Floats, values: Floats) -> Floats:
    """The residuals of `values`, which has a row for each patient, from least squares on `x` and a constant."""
    span = _span(x)
    return values - span @ (span.T @ values)


def added_z(cohort: Cohort, score: Floats, baseline: Floats, covariates: tuple[str, ...]) -> float:
    """How far what the covariates and `baseline` leave of `score` goes with what they leave of the outcome.

    This is the generalised covariance measure. It is standard normal if the covariates' shapes suit either the score
    or the outcome, whatever the spread of the residuals. It is NaN where the complete cases are too few.
    """
    keep = complete_cases(cohort, covariates)
    cohort, score = cohort.take(keep), score[keep]
    if not cohort.case.any() or (cohort.time is None and cohort.case.all()):
        return math.nan
    clinical = fit_clinical(cohort.features, Outcome(cohort.case, cohort.time), covariates)
    span = _span(np.column_stack([baseline[keep], clinical.basis.design]))
    group = np.arange(len(cohort)) if cohort.groups is None else np.unique_inverse(cohort.groups)[1]
    if min(len(cohort) - span.shape[1], group.max()) < FEWEST_SPARE:
        return math.nan
    own, outcome = (values - span @ (span.T @ values) for values in (score, clinical.residuals))
    if np.abs(own).max() <= ROUNDING * np.abs(score).max():
        return 0.0
    # The fit has shrunk each of the two residuals by its patient's leverage; their sum has lost only one such share.
    errors = np.bincount(group, own * outcome / np.sqrt(np.maximum(1 - (span**2).sum(axis=1), ROUNDING)))
    return float(own @ outcome / math.sqrt(errors @ errors)) if errors.any() else math.nan


def added_p(cohort: Cohort, score: Floats, baseline: Floats, covariates: tuple[str, ...]) -> float:
    """One-sided, for frozen models in patients who are new to them. `baseline` is the clinical model's score."""
    return math.erfc(added_z(cohort, score, baseline, covariates) / math.sqrt(2)) / 2


def _span(x: Floats) -> Floats:
    """Orthonormal columns that span those of `x` and a constant."""
    vectors, sizes, _ = np.linalg.svd(np.column_stack([np.ones(len(x)), x]), full_matrices=False)
    return np.asarray(vectors[:, sizes > ROUNDING * sizes[0]])
