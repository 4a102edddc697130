"""Every method. A new one is a file in this folder, and an entry here."""

from collections.abc import Iterator
from dataclasses import replace

from panelsmith.config.study import AnyStudy, DiagnosisStudy
from panelsmith.learn.classifiers import CLASSIFIERS
from panelsmith.learn.model import Predictor
from panelsmith.messages import InputError, listing, suggest
from panelsmith.methods import classified, clinical, compact, full, logistic_panels, svm
from panelsmith.methods.method import Method
from panelsmith.names import COMPARATORS
from panelsmith.resampling.training import Training

METHODS = (
    *classified.METHODS,
    *compact.METHODS,
    *full.METHODS,
    *svm.METHODS,
    *clinical.METHODS,
)


def methods_of(study: AnyStudy) -> dict[str, Method]:
    """Those of the study's models, the headline first."""
    known = {method.name: method for method in METHODS if method.analysis == study.analysis}
    if unknown := [name for name in study.models if name not in known]:
        choices = listing(known, most=len(known))
        raise InputError(*(f"freeze: '{name}' is none of {choices}.{suggest(name, known)}" for name in unknown))
    beside = set(COMPARATORS) - {study.models[0]}
    return {name: replace(known[name], shuffles=None) if name in beside else known[name] for name in study.models}


def fit_models(training: Training) -> dict[str, Predictor]:
    return {name: method.fit(training) for name, method in methods_of(training.study).items()}


def comparison_sentences(study: DiagnosisStudy) -> Iterator[str]:
    """What the holdout compares."""
    yield from logistic_panels.sentences(study)
    yield from compact.sentences(study)
    names = [
        CLASSIFIERS[each.name].phrase if each.name in CLASSIFIERS else f"{each.name} ({each.estimator})"
        for each in study.classifiers
    ]
    yield f"Each panel was standardised and classified by {listing(names, most=len(names))}."
    if study.covariates:
        yield "That comparison was of the markers alone: none of its panels or classifiers saw the covariates."
