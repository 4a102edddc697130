"""The fitted model through which folds, validation cohorts and new patients are all scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Features
from panelsmith.learn.points import Points
from panelsmith.learn.preprocess import Preprocessor
from panelsmith.learn.rules import Linear, NormalScores, StoredRule
from panelsmith.predictions import NO_CALL, Prediction

INTERCEPT = "(intercept)"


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
    """Calls a case, or high risk, where the score is above `threshold`. The `covariates` add to the rule's score."""

    preprocessor: Preprocessor
    rule: StoredRule
    threshold: float = 0.0
    calibration: Calibration | None = None
    covariates: tuple[Points, ...] = ()
    kind: Literal["single"] = "single"

    @property
    def names(self) -> tuple[str, ...]:
        return self.preprocessor.names + tuple(covariate.name for covariate in self.covariates)

    @property
    def panel(self) -> tuple[str, ...]:
        """The covariates that are always kept do not count, unless the model has nothing else."""
        return self.preprocessor.names or self.names

    @property
    def members(self) -> tuple["Model", ...]:
        """As a `Combined` has them."""
        return (self,)

    @property
    def weights(self) -> Floats:
        """Of a rule that is linear in columns of about unit variance."""
        assert isinstance(self.rule, Linear | NormalScores)
        return self.rule.coefficients

    def score(self, features: Features) -> Floats:
        start = self.rule.score(self.preprocessor.transform(features))
        return sum((covariate.score(features) for covariate in self.covariates), start)

    def predict(self, features: Features) -> Prediction:
        gaps = (np.isnan(covariate.places(features)) for covariate in self.covariates)
        imputed = np.column_stack([self.preprocessor.imputed(features), *gaps])
        return _prediction(self.score(features), self, self.calibration, imputed, self.preprocessor.undetected)


@dataclass(frozen=True, eq=False)
class Combined:
    """Calls high risk when either of its members does, or only when both do."""

    members: tuple[Model, ...]
    mode: Literal["either", "both"]
    threshold: float = 0.0
    kind: Literal["combined"] = "combined"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for member in self.members for name in member.names))

    @property
    def panel(self) -> tuple[str, ...]:
        return self.names

    def score(self, features: Features) -> Floats:
        margins = np.array([member.score(features) - member.threshold for member in self.members])
        return np.asarray(margins.max(axis=0) if self.mode == "either" else margins.min(axis=0))

    def predict(self, features: Features) -> Prediction:
        imputed = np.zeros((len(features), len(self.names)), dtype=np.bool_)
        for member in self.members:
            imputed[:, [self.names.index(name) for name in member.names]] |= member.preprocessor.imputed(features)
        undetected = [name for member in self.members for name in member.preprocessor.undetected]
        return _prediction(self.score(features), self, None, imputed, undetected)


Predictor = Model | Combined


def selects(model: Predictor) -> bool:
    """False for the model of all markers, whose panel is no choice, and too long to list."""
    return not (isinstance(model, Model) and isinstance(model.rule, NormalScores))


@dataclass(frozen=True, eq=False)
class Panel:
    """The features that a search chose, and its model of them where it fitted one."""

    names: tuple[str, ...]
    model: Model | None = None

    @classmethod
    def of(cls, model: Model) -> "Panel":
        return cls(model.panel, model)

    @property
    def fitted(self) -> Model:
        assert self.model is not None
        return self.model


def _prediction(
    score: Floats, model: Predictor, calibration: Calibration | None, imputed: Bools, undetected: Sequence[str]
) -> Prediction:
    """There is no call from an empty panel, nor for a patient who lacks over half of it. Undetected is not lacking."""
    size = len(model.panel)
    lacking = imputed[:, :size][:, ~np.isin(model.panel, undetected)] if undetected else imputed[:, :size]
    probability = calibration.probability(score) if calibration else np.full(len(score), np.nan)
    can_call = (2 * lacking.sum(axis=1) <= size) & (size > 0)
    return Prediction(score, probability, np.where(can_call, score > model.threshold, NO_CALL), imputed.sum(axis=1))


def unstandardised(rule: Linear, preprocessor: Preprocessor) -> list[tuple[str, float]]:
    """Each term with its coefficient, the intercept first. A feature with knots stays on its percentile scale."""
    slopes = rule.coefficients / preprocessor.scale
    intercept = rule.intercept - float(slopes @ preprocessor.centre)
    return [(INTERCEPT, intercept), *zip(preprocessor.terms, slopes.tolist(), strict=True)]
