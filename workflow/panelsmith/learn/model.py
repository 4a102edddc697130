"""The fitted model through which folds, validation cohorts and new patients are all scored."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Features
from panelsmith.learn.preprocess import Preprocessor
from panelsmith.learn.rules import Linear
from panelsmith.predictions import NO_CALL, Prediction

StoredRule = Linear


@dataclass(frozen=True)
class Calibration:
    """probability = inverse link(intercept + slope × score). A Cox model's risk has the complementary log-log link."""

    intercept: float = 0.0
    slope: float = 1.0
    link: Literal["logit", "cloglog"] = "logit"

    def probability(self, score: Floats) -> Floats:
        linear = np.clip(self.intercept + self.slope * score, -700, 700)
        return 1 / (1 + np.exp(-linear)) if self.link == "logit" else -np.expm1(-np.exp(linear))


@dataclass(frozen=True, eq=False)
class Model:
    """Calls a case, or high risk, where the score is above `threshold`."""

    preprocessor: Preprocessor
    rule: StoredRule
    threshold: float = 0.0
    calibration: Calibration | None = None
    kind: Literal["single"] = "single"

    @property
    def names(self) -> tuple[str, ...]:
        return self.preprocessor.names

    def score(self, features: Features) -> Floats:
        return self.rule.score(self.preprocessor.transform(features))

    def predict(self, features: Features) -> Prediction:
        """There is no call from an empty panel, nor for a patient who lacks over half of the panel."""
        score, n_imputed = self.score(features), self.preprocessor.imputed(features).sum(axis=1)
        probability = self.calibration.probability(score) if self.calibration else np.full(len(score), np.nan)
        can_call = (2 * n_imputed <= len(self.names)) & bool(self.names)
        return Prediction(score, probability, np.where(can_call, score > self.threshold, NO_CALL), n_imputed)
