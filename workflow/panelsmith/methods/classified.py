"""The diagnosis models `<panel>-<classifier>`: any of the four panels under any built-in classifier."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort
from panelsmith.config.methods import BUILT_IN_CLASSIFIERS, Classifier
from panelsmith.config.study import DiagnosisStudy
from panelsmith.learn.classifiers import CLASSIFIERS, make_classifier
from panelsmith.learn.logistic import fit_logistic
from panelsmith.learn.model import Calibration, Model
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.rules import Linear, StoredRule
from panelsmith.methods import compact, logistic_panels
from panelsmith.methods.method import Method
from panelsmith.metrics.corner import corner_threshold
from panelsmith.names import COMPACT
from panelsmith.resampling.loop import Split, each_split
from panelsmith.resampling.training import PanelSearch, Training
from panelsmith.sampling import fold_splits, generator

SEARCHES = (*logistic_panels.SEARCHES, compact.ALONE)


def majority_rule(cohort: Cohort) -> Linear:
    """What an empty panel says: the prior log odds."""
    cases = int(cohort.case.sum())
    return Linear(math.log(cases / (len(cohort) - cases)), np.empty(0))


@dataclass(frozen=True)
class _Classified:
    search: PanelSearch
    classifier: str

    @property
    def name(self) -> str:
        return f"{self.search.name}-{self.classifier}"

    @property
    def label(self) -> str:
        label = CLASSIFIERS[self.classifier].label
        return f"{self.search.name.capitalize()} + {label if label.isupper() else label.lower()}"

    @property
    def own_fit(self) -> bool:
        return self.name == COMPACT["diagnosis"]

    def fit_scores(self, training: Training) -> Model:
        """The model with its final scores. Log odds are cut at equal priors."""
        if self.own_fit:
            return training.panel(compact.headline_search(training)).fitted
        cohort, study, panel = training.cohort, training.diagnosis, training.panel(self.search)
        preprocessor = fit_preprocessor(cohort.features, panel.names)
        if not panel.names:
            return Model(preprocessor, majority_rule(cohort), calibration=Calibration())
        weights = study.selection.class_weights
        fit = make_classifier(Classifier(name=self.classifier), class_weights=weights, seed=study.seed)
        model = Model(preprocessor, cast(StoredRule, fit(preprocessor.transform(cohort.features), cohort.case)))
        if not CLASSIFIERS[self.classifier].log_odds or (self.classifier == "logistic" and weights):
            return model
        return replace(model, threshold=majority_rule(cohort).intercept)

    def fit(self, training: Training) -> Model:
        """With probabilities, and a call at equal priors or at the target specificity.

        A fit to a panel that the same patients chose is overconfident. So probabilities come from a cross-validation of
        the whole method inside `training`, unless the panel has done that itself.
        """
        model, target = self.fit_scores(training), training.diagnosis.target_specificity
        if not model.names or (model.calibration and not target):
            return model
        scores, case = model.threshold + self._inner_margins(training), training.cohort.case
        if not model.calibration:
            curve = fit_logistic(scores[:, None].copy(), case, class_weights=False)
            slope, flat = float(curve.coefficients[0]), Calibration(majority_rule(training.cohort).intercept, 0.0)
            model = replace(model, calibration=Calibration(curve.intercept, slope) if slope > 0 else flat)
        if target:
            controls = np.sort(scores[~case])
            # This order statistic bounds a new control with the target probability, where there are controls enough.
            rank = min(math.ceil((len(controls) + 1) * target), len(controls))
            return replace(model, threshold=float(controls[rank - 1]))
        log_odds = CLASSIFIERS[self.classifier].log_odds
        return model if log_odds else replace(model, threshold=corner_threshold(scores, case))

    def _inner_margins(self, training: Training) -> Floats:
        """Each patient's out-of-fold distance from the threshold; 0 where the fold finds no panel."""
        margins = np.zeros(len(training.cohort))
        for trains, inner, test in training.once(_inner_splits):
            model = self.fit_scores(inner)
            if model.names:
                margins[~trains] = model.score(test.features) - model.threshold
        return margins

    def sentences(self, study: DiagnosisStudy) -> Iterator[str]:
        yield from compact.sentences(study) if self.search is compact.ALONE else logistic_panels.sentences(study)
        if self.own_fit:
            yield from compact.on_top_sentences(study)
        elif study.covariates:
            yield f"{self.label} did not use the covariates."
        if study.target_specificity:
            call = f"a threshold aimed at a specificity of {study.target_specificity:g} in that cross-validation"
        elif CLASSIFIERS[self.classifier].log_odds:
            call = "equal prior probabilities"
        else:
            call = "the point of that cross-validation's ROC curve nearest (0, 1)"
        yield (
            f"{self.label} was saved, with probabilities calibrated by cross-validation inside the training patients, "
            f"and calls made at {call}."
        )

    def method(self) -> Method:
        return Method(
            name=self.name,
            analysis="diagnosis",
            label=self.label,
            fit=self.fit,
            sentences=self.sentences,
            settings=("screen", "selection", "compact", "target_specificity"),
            searches=(self.search,),
            fit_scores=self.fit_scores,
            panel=self.search.name if self.own_fit else None,
        )


def _inner_splits(training: Training) -> list[Split]:
    """The models share them, and so the panels that are found in them."""
    cohort, study = training.measured, training.study
    splits = fold_splits(cohort.status, study.folds, generator(study.seed, "threshold"), cohort.groups)
    return list(each_split(cohort, splits, study))


METHODS = tuple(_Classified(search, name).method() for search in SEARCHES for name in BUILT_IN_CLASSIFIERS)
