"""From a score that only orders the patients to one that gives their risk.

That is the log odds of a case, or the log cumulative hazard at the horizon.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort
from panelsmith.learn.clinical import Clinical
from panelsmith.learn.model import Calibration, Model
from panelsmith.learn.preprocess import Preprocessor, fit_preprocessor
from panelsmith.learn.ranks import Outcome
from panelsmith.learn.ridge import Ridge, fit_ridge
from panelsmith.learn.rules import Linear, NormalScores
from panelsmith.metrics.incidence import incidence_at

# Keeps the slope finite where held-out scores separate the classes.
SLOPE_PENALTY = 0.05
LEAST_SLOPE = 0.001
NO_GAIN = 1e-12
LARGEST_STRETCH = 2.0


class _Prior(NamedTuple):
    """Of the slope of a unit score: the `odds` that it is 0, and otherwise half-normal with at least this `scale`."""

    odds: float
    scale: float


# What markers add to covariates is smaller than what they show alone, and so harder to tell from nothing.
ALONE, ON_TOP = _Prior(1.0, 1.0), _Prior(0.5, 0.3)


class Slopes(NamedTuple):
    """Of the markers' score, and of the clinical one beside it."""

    markers: float = 0.0
    clinical: float = 1.0


@dataclass(frozen=True, eq=False)
class Target:
    """What a model of these patients predicts: the class, or with a `horizon` the event by then.

    The markers go on top of `clinical`, where there is one.
    """

    cohort: Cohort
    horizon: float | None
    clinical: Clinical | None = None

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.cohort.case, None if self.horizon is None else self.cohort.follow_up)

    def slopes(self, *held_out: Floats) -> Slopes:
        """From the markers' out-of-fold scores, of about unit variance, in one or more cross-validations."""
        beside = np.empty((len(self.cohort), 0)) if self.clinical is None else self.clinical.score[:, None]
        alone = fit_ridge(beside, self.outcome, SLOPE_PENALTY)
        fits = [fit_ridge(np.column_stack([beside, score]), self.outcome, SLOPE_PENALTY) for score in held_out]
        *clinical, estimate = np.mean([fit.coefficients for fit in fits], axis=0).tolist()
        roots = [
            math.copysign(
                math.sqrt(max(fit.gain - alone.gain, 0) / self._design_effect(score, fit)), fit.coefficients[-1]
            )
            for score, fit in zip(held_out, fits, strict=True)
        ]
        slope = _shrunk(estimate, (sum(roots) / len(roots)) ** 2, ON_TOP if clinical else ALONE)
        if not clinical or min(estimate, alone.coefficients[0]) <= 0:
            return Slopes(slope)
        # Odds and hazard ratios grow when an independent cause joins the model, by about the square of its effect.
        stretch = min(max(clinical[0] / float(alone.coefficients[0]), 1), LARGEST_STRETCH)
        return Slopes(slope, 1 + (stretch - 1) * min(slope / estimate, 1) ** 2)

    def linear(self, preprocessor: Preprocessor, coefficients: Floats, stretch: float = 1.0) -> Model:
        score = preprocessor.transform(self.cohort.features) @ coefficients
        return self.model(preprocessor, Linear(0.0, coefficients), score, stretch)

    def model(self, preprocessor: Preprocessor, rule: Linear | NormalScores, score: Floats, stretch: float) -> Model:
        """The model whose probabilities average these patients' own risk, and which calls those above that.

        `score` is the rule's in these patients. The covariates keep their effect, times `stretch`, so their points take
        back whatever of that score follows them.
        """
        n = len(self.cohort)
        risk = float(self.cohort.case.mean()) if self.horizon is None else incidence_at(self.cohort, self.horizon)
        # A risk of 0 or 1 has no finite link: count half a patient on the other side.
        risk = min(max(risk, 0.5 / n), 1 - 0.5 / n)
        calibration = Calibration(link="logit" if self.horizon is None else "cloglog")
        level = self._link(risk)
        model = Model(preprocessor, replace(rule, intercept=level), level, calibration)
        if clinical := self.clinical:
            effects = stretch * clinical.coefficients - clinical.regress(score)
            score = score + clinical.basis.design @ effects
            model = replace(model, covariates=clinical.basis.points(effects))
        if not model.names:
            return replace(model, threshold=self._link(0.5))
        low, high = level - score.max(), level - score.min()
        for _ in range(3):
            grid = low + (high - low) * np.arange(13) / 12
            means = calibration.probability(grid[:, None] + score).mean(axis=1)
            above = min(max(int(means.searchsorted(risk)), 1), 12)
            low, high = grid[above - 1], grid[above]
        return replace(model, rule=replace(rule, intercept=float(np.interp(risk, means, grid))))

    def without_markers(self) -> Model:
        return self.linear(fit_preprocessor(self.cohort.features, ()), np.empty(0))

    def _design_effect(self, score: Floats, fit: Ridge) -> float:
        """How many related rows are worth one independent one, for this score's slope."""
        if self.cohort.groups is None:
            return 1.0
        pulls = (score - score.mean()) * fit.residuals
        by_group = np.bincount(np.unique_inverse(self.cohort.groups)[1], pulls)
        return max(float(by_group @ by_group / (pulls @ pulls or 1)), 1.0)

    def _link(self, risk: float) -> float:
        return math.log(risk / (1 - risk) if self.horizon is None else -math.log1p(-risk))


def _shrunk(estimate: float, gain: float, prior: _Prior) -> float:
    """The posterior mean of a slope.

    Unlike the estimate itself it is always positive, so a weak panel keeps its order and says little.
    """
    if gain < NO_GAIN or not estimate:
        return LEAST_SLOPE
    # From the likelihood ratio, since Wald's fails under separation. Each pair of patients counts twice in a
    # cross-validation, once either way round, so the variance is twice the usual one.
    variance = estimate**2 / gain
    noise = variance / (variance + max(estimate, prior.scale) ** 2)
    error = math.sqrt((1 - noise) * variance)
    z = max((1 - noise) * estimate / error, -10)
    density, positive = math.exp(-z * z / 2), math.erfc(-z / math.sqrt(2)) / 2
    if_real = error * (z + density / math.sqrt(2 * math.pi) / positive)
    support = 2 * positive * math.sqrt(noise)
    return max(if_real * support / (support + prior.odds * density), LEAST_SLOPE)
