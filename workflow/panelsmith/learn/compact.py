"""The compact panel of both analyses, and the clinical model that it is compared with.

Their scores are calibrated: the log odds of a case, or the log cumulative hazard at the horizon.
"""

import math
from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort, Features
from panelsmith.learn.model import Calibration, Model
from panelsmith.learn.panel_search import Choice, reweigh, search_panel
from panelsmith.learn.preprocess import Preprocessor, fit_preprocessor
from panelsmith.learn.ranks import Outcome
from panelsmith.learn.ridge import fit_ridge
from panelsmith.learn.rules import Linear
from panelsmith.metrics.incidence import incidence_at
from panelsmith.sampling import fold_splits, generator

INNER_FOLDS = 5
CLINICAL_PENALTY = 1.0
# Keeps the slope finite where held-out scores separate the classes.
SLOPE_PENALTY = 0.05
LEAST_SLOPE = 0.001
NO_GAIN = 1e-12
LOGIT, CLOGLOG = Calibration(), Calibration(link="cloglog")


@dataclass(frozen=True, eq=False)
class Compact:
    """The `model`, whose names stand in order of entry, and the search and calibration slope that made it."""

    model: Model
    panel: Choice
    slope: float
    max_markers: int

    def scores_by_size(self, features: Features) -> Floats:
        """(max_markers, patients): scores from the best 1, 2, ... features. They are not calibrated."""
        if not self.panel.names:
            return np.zeros((self.max_markers, len(features)))
        preprocessor = self.model.preprocessor
        x = preprocessor.transform(features)
        scores = np.array([Linear(0.0, weights * preprocessor.scale).score(x) for weights in self.panel.weights])
        return scores.take(np.arange(self.max_markers), axis=0, mode="clip")

    def refit(self, cohort: Cohort) -> Model:
        """The logistic model of the same panel, blend and slope, with weights from these patients."""
        preprocessor = fit_preprocessor(cohort.features, self.panel.names, percentiles=True)
        coefficients = self.slope * reweigh(cohort.features, Outcome(cohort.case), self.panel) * preprocessor.scale
        return _levelled(preprocessor, coefficients, cohort.features, float(cohort.case.mean()), LOGIT)


def fit_compact_logistic(cohort: Cohort, names: tuple[str, ...], *, max_markers: int, seed: int) -> Compact:
    """At most `max_markers` of `names`. It calls a case where the probability is above the training prevalence."""
    return _fit_compact(cohort, Outcome(cohort.case), names, float(cohort.case.mean()), max_markers, seed)


def fit_compact_cox(cohort: Cohort, names: tuple[str, ...], *, horizon: float, max_markers: int, seed: int) -> Compact:
    """At most `max_markers` of `names`, where a covariate counts as one, whatever its levels.

    It calls high risk where the risk at the horizon is above the training incidence.
    """
    outcome = Outcome(cohort.case, cohort.follow_up)
    return _fit_compact(cohort, outcome, names, incidence_at(cohort, horizon), max_markers, seed)


def fit_clinical_cox(cohort: Cohort, names: tuple[str, ...], *, horizon: float) -> Model:
    """Ridge Cox on all of `names`.

    It has the compact panel's percentiles and calibration, lest their benefit be taken for that of the markers.
    """
    outcome = Outcome(cohort.case, cohort.follow_up)
    preprocessor = fit_preprocessor(cohort.features, names, percentiles=True)
    x = preprocessor.transform(cohort.features)

    def unit_fit(keep: Bools) -> Floats:
        coefficients = fit_ridge(x[keep], outcome.take(keep), CLINICAL_PENALTY).coefficients
        return coefficients / (float(np.std(x @ coefficients)) or 1)

    held_out = np.zeros(len(x))
    for fold in _inner_folds(cohort, seed=0):
        held_out[~fold] = x[~fold] @ unit_fit(fold)
    coefficients = _slope(held_out, outcome) * unit_fit(np.ones(len(x), dtype=np.bool_))
    return _levelled(preprocessor, coefficients, cohort.features, incidence_at(cohort, horizon), CLOGLOG)


def _fit_compact(
    cohort: Cohort, outcome: Outcome, names: tuple[str, ...], mean_risk: float, max_markers: int, seed: int
) -> Compact:
    features = cohort.features
    panel = search_panel(features, outcome, names, _inner_folds(cohort, seed), max_markers)
    preprocessor = fit_preprocessor(features, panel.names, percentiles=True)
    slope, coefficients = 0.0, np.empty(0)
    if panel.names:
        slope = _slope(panel.held_out, outcome)
        coefficients = slope * panel.weights[-1] * preprocessor.scale
    model = _levelled(preprocessor, coefficients, features, mean_risk, LOGIT if outcome.time is None else CLOGLOG)
    return Compact(model, panel, slope, max_markers)


def _inner_folds(cohort: Cohort, seed: int) -> Bools:
    return fold_splits(cohort.case.astype(np.int64), INNER_FOLDS, generator(seed, "compact"), cohort.groups)


def _slope(held_out: Floats, outcome: Outcome) -> float:
    """The posterior mean of the held-out scores' slope, which beforehand is as likely 0 as half-normal.

    Unlike the estimate itself it is always positive, so a weak panel keeps its order and says little.
    """
    fit = fit_ridge(held_out[:, None], outcome, SLOPE_PENALTY)
    if fit.gain < NO_GAIN:
        return LEAST_SLOPE
    # From the likelihood ratio, since Wald's fails under separation. Each pair of patients counts twice in a
    # cross-validation, once either way round, so the variance is twice the usual one.
    estimate = float(fit.coefficients[0])
    variance = estimate**2 / fit.gain
    noise = variance / (variance + max(estimate, 1) ** 2)
    error = math.sqrt((1 - noise) * variance)
    z = max((1 - noise) * estimate / error, -10)
    density, positive = math.exp(-z * z / 2), math.erfc(-z / math.sqrt(2)) / 2
    if_real = error * (z + density / math.sqrt(2 * math.pi) / positive)
    support = 2 * positive * math.sqrt(noise)
    return max(if_real * support / (support + density), LEAST_SLOPE)


def _levelled(
    preprocessor: Preprocessor, coefficients: Floats, features: Features, mean_risk: float, calibration: Calibration
) -> Model:
    """The model whose probabilities average `mean_risk` in these patients."""

    def link(risk: float) -> float:
        return math.log(risk / (1 - risk) if calibration.link == "logit" else -math.log1p(-risk))

    # A risk of 0 or 1 has no finite link: count half a patient on the other side.
    mean_risk = min(max(mean_risk, 0.5 / len(features)), 1 - 0.5 / len(features))
    level = link(mean_risk)
    if not preprocessor.names:
        return Model(preprocessor, Linear(level, coefficients), link(0.5), calibration)
    score = preprocessor.transform(features) @ coefficients
    low, high = level - score.max(), level - score.min()
    for _ in range(3):
        grid = low + (high - low) * np.arange(13) / 12
        means = calibration.probability(grid[:, None] + score).mean(axis=1)
        above = min(max(int(means.searchsorted(mean_risk)), 1), 12)
        low, high = grid[above - 1], grid[above]
    return Model(preprocessor, Linear(float(np.interp(mean_risk, means, grid)), coefficients), level, calibration)
