"""The compact panel of both analyses. See docs/compact.md."""

from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort, Features
from panelsmith.learn.model import Model
from panelsmith.learn.panel_search import Choice, reweigh, search_panel
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.risk import Slopes, Target
from panelsmith.learn.rules import Linear
from panelsmith.sampling import fold_splits, generator

INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Compact:
    """The `model`, whose markers stand in order of entry, and what made it."""

    model: Model
    target: Target
    panel: Choice
    slopes: Slopes
    max_markers: int

    def scores_by_size(self, features: Features) -> Floats:
        """(max_markers, patients): scores from the best 1, 2, ... markers and any covariates, at no set level."""
        preprocessor = self.model.preprocessor
        weights = (
            self.slopes.markers * self.panel.weights * preprocessor.scale if self.panel.names else np.empty((1, 0))
        )
        x = preprocessor.transform(features)
        scores = np.array([Linear(0.0, row).score(x) for row in weights])
        if clinical := self.target.clinical:
            followed = clinical.regress(weights @ preprocessor.transform(self.target.cohort.features).T)
            scores += (self.slopes.clinical * clinical.coefficients - followed) @ clinical.basis.of_others(features).T
        return scores.take(np.arange(self.max_markers), axis=0, mode="clip")

    def refit(self, cohort: Cohort) -> Model:
        """The model of the same panel, blend and slope, with weights from these patients. It has no covariates."""
        target = Target(cohort, self.target.horizon)
        preprocessor = fit_preprocessor(cohort.features, self.panel.names, percentiles=True)
        weights = self.slopes.markers * reweigh(cohort.features, target.outcome, self.panel)
        return target.linear(preprocessor, weights * preprocessor.scale)


def fit_compact(target: Target, names: tuple[str, ...], *, max_markers: int, seed: int) -> Compact:
    """At most `max_markers` of the markers `names`."""
    cohort = target.cohort

    def search(repeat: int) -> Choice:
        folds = inner_folds(cohort, seed + repeat)
        return search_panel(cohort.features, target.outcome, names, folds, max_markers, target.clinical)

    panel = search(0)
    if not panel.names:
        return Compact(target.without_markers(), target, panel, Slopes(), max_markers)
    preprocessor = fit_preprocessor(cohort.features, panel.names, percentiles=True)
    # Alone, the slope cannot change the patients' order. Beside covariates it does, and one draw of folds is noisy.
    slopes = target.slopes(panel.held_out, *([search(1).held_out] if target.clinical else []))
    model = target.linear(preprocessor, slopes.markers * panel.weights[-1] * preprocessor.scale, slopes.clinical)
    return Compact(model, target, panel, slopes, max_markers)


def inner_folds(cohort: Cohort, seed: int) -> Bools:
    return fold_splits(cohort.case.astype(np.int64), INNER_FOLDS, generator(seed, "compact"), cohort.groups)
