"""The compact panel."""

from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort, Features
from panelsmith.learn.model import Calibration, Model
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.ridge import Outcome, fit_ridge
from panelsmith.learn.rules import Linear
from panelsmith.metrics.incidence import incidence_at

PENALTY = 20.0


@dataclass(frozen=True, eq=False)
class Compact:
    model: Model
    max_markers: int

    def scores_by_size(self, features: Features) -> Floats:
        x, rule = self.model.preprocessor.transform(features), self.model.rule
        groups = self.model.preprocessor.groups
        assert isinstance(rule, Linear)
        return np.array([x @ (rule.coefficients * (groups <= size)) for size in range(self.max_markers)])

    def refit(self, features: Features, case: Bools) -> Model:
        return _logistic(features, case, self.model.names)


def _logistic(features: Features, case: Bools, names: tuple[str, ...]) -> Model:
    preprocessor = fit_preprocessor(features, names, percentiles=True)
    fit = fit_ridge(preprocessor.transform(features).T, Outcome(case, np.empty(0)), PENALTY)
    threshold = float(np.log(case.sum() / (~case).sum())) if names else 0.0
    return Model(preprocessor, Linear(fit.intercept, fit.coefficients), threshold, Calibration())


def _strongest(features: Features, case: Bools, names: tuple[str, ...], count: int) -> tuple[str, ...]:
    preprocessor = fit_preprocessor(features, names)
    strength = np.bincount(preprocessor.groups, np.abs(case @ preprocessor.transform(features)), len(names))
    return tuple(names[j] for j in np.argsort(-strength, kind="stable")[:count])


def fit_compact_logistic(
    features: Features, case: Bools, names: tuple[str, ...], *, max_markers: int, seed: int
) -> Compact:
    return Compact(_logistic(features, case, _strongest(features, case, names, max_markers)), max_markers)


def fit_compact_cox(cohort: Cohort, names: tuple[str, ...], *, horizon: float, max_markers: int, seed: int) -> Compact:
    panel = _strongest(cohort.features, cohort.case, names, max_markers)
    return Compact(fit_clinical_cox(cohort, panel, horizon=horizon), max_markers)


def fit_clinical_cox(cohort: Cohort, names: tuple[str, ...], *, horizon: float) -> Model:
    preprocessor = fit_preprocessor(cohort.features, names, percentiles=True)
    order = np.argsort(-cohort.follow_up, kind="stable")
    outcome = Outcome(cohort.case[order], cohort.follow_up[order])
    fit = fit_ridge(preprocessor.transform(cohort.features)[order].T, outcome, PENALTY)
    level = float(np.log(-np.log1p(-np.clip(incidence_at(cohort, horizon), 1e-6, 1 - 1e-6))))
    return Model(preprocessor, Linear(level, fit.coefficients), level, Calibration(link="cloglog"))
