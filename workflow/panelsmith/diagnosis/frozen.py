"""The diagnosis models that are saved. One function fits them, in the folds and on the whole cohort alike."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.config.methods import Classifier
from panelsmith.config.study import DiagnosisStudy
from panelsmith.diagnosis.screen import screen
from panelsmith.diagnosis.selection import select_panel
from panelsmith.learn.classifiers import make_classifier
from panelsmith.learn.compact import Compact, fit_compact_logistic
from panelsmith.learn.logistic import fit_logistic
from panelsmith.learn.model import Calibration, Model, Panel
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.rules import Linear, StoredRule
from panelsmith.sampling import fold_splits, generator

# The classifiers whose scores are log-odds, so that equal priors have a known threshold.
LOG_ODDS = ("logistic", "lda", "qda")


def fit_compact(cohort: Cohort, study: DiagnosisStudy) -> Compact:
    features = cohort.features
    names = features.usable(features.schema.markers, study.max_missing)
    return fit_compact_logistic(features, cohort.case, names, max_markers=study.compact.max_markers, seed=study.seed)


def find_panel(panel: str, cohort: Cohort, study: DiagnosisStudy) -> Panel:
    if panel == "compact":
        model = fit_compact(cohort, study).model
        return Panel(model.names, model)
    candidates = screen(cohort.features, cohort.case, study.screen, study.max_missing)
    return Panel(select_panel(panel, cohort.features, cohort.case, candidates, study.selection))


def classifier_on(spec: Classifier, study: DiagnosisStudy) -> Callable[[Cohort, tuple[str, ...]], Model]:
    """A function that fits the classifier to a cohort's panel, with its own call. An empty panel calls the majority."""
    fit_rule = make_classifier(spec, class_weights=study.selection.class_weights, seed=study.seed)

    def fit(cohort: Cohort, names: tuple[str, ...]) -> Model:
        preprocessor = fit_preprocessor(cohort.features, names)
        if not names:
            return Model(preprocessor, Linear(_prior_log_odds(cohort), np.empty(0)), calibration=Calibration())
        # A user's classifier gives a rule that cannot be stored, and the config never freezes one.
        return Model(preprocessor, cast(StoredRule, fit_rule(preprocessor.transform(cohort.features), cohort.case)))

    return fit


def fit_scorer(name: str, cohort: Cohort, study: DiagnosisStudy, found: Mapping[str, Panel] = {}) -> Model:
    """The model `<panel>-<classifier>`, with its final scores. Log-odds are cut at equal priors.

    `found` holds panels that were already chosen on this very cohort.
    """
    panel_name, classifier = name.split("-")
    panel = found.get(panel_name) or find_panel(panel_name, cohort, study)
    if panel.model and classifier == "logistic":
        return panel.model
    model = classifier_on(Classifier(name=classifier), study)(cohort, panel.names)
    if not panel.names or classifier not in LOG_ODDS:
        return model
    weighted = classifier == "logistic" and study.selection.class_weights
    return model if weighted else replace(model, threshold=_prior_log_odds(cohort))


def fit_frozen(name: str, cohort: Cohort, study: DiagnosisStudy, found: Mapping[str, Panel] = {}) -> Model:
    """`fit_scorer`, with probabilities, and a call at equal priors or at the target specificity.

    A fit to a panel that the same patients chose is overconfident. So probabilities come from a cross-validation of the
    whole method inside `cohort`, unless the panel has done that itself.
    """
    scorer = model = fit_scorer(name, cohort, study, found)
    if not model.names or (model.calibration and not study.target_specificity):
        return model
    scores, case = scorer.threshold + _inner_margins(name, cohort, study), cohort.case
    if not model.calibration:
        curve = fit_logistic(scores[:, None].copy(), case, class_weights=False)
        slope = float(curve.coefficients[0])
        calibration = Calibration(curve.intercept, slope) if slope > 0 else Calibration(_prior_log_odds(cohort), 0.0)
        model = replace(model, calibration=calibration)
    if study.target_specificity:
        controls = np.sort(scores[~case])
        # This order statistic bounds a new control with the target probability, where there are controls enough.
        rank = min(math.ceil((len(controls) + 1) * study.target_specificity), len(controls))
        return replace(model, threshold=float(controls[rank - 1]))
    return model if name.endswith(LOG_ODDS) else replace(model, threshold=_most_balanced(scores, case))


def _inner_margins(name: str, cohort: Cohort, study: DiagnosisStudy) -> Floats:
    """Each patient's out-of-fold distance from the threshold; 0 where the fold finds no panel."""
    margins = np.zeros(len(cohort))
    for split in fold_splits(cohort.status, study.folds, generator(study.seed, "threshold")):
        model = fit_scorer(name, cohort.take(split), study)
        if model.names:
            margins[~split] = model.score(cohort.features.take(~split)) - model.threshold
    return margins


def _most_balanced(scores: Floats, case: Bools) -> float:
    """The threshold nearest the ROC curve's corner. It weighs both classes alike, whatever the shape of the scores."""
    values, rank = np.unique(scores, return_inverse=True)
    missed, cleared = (np.cumsum(np.bincount(rank, members)) / members.sum() for members in (case, ~case))
    best = int(np.argmin(np.hypot(missed, 1 - cleared)))
    return float(values[best : best + 2].mean())


def _prior_log_odds(cohort: Cohort) -> float:
    cases = int(cohort.case.sum())
    return math.log(cases / (len(cohort) - cases))
