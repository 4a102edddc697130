"""The first paper's comparison: each classifier on each panel, over many splits, under both protocols.

It is of the markers alone, whatever the study's covariates.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.config.methods import Classifier
from panelsmith.config.study import DiagnosisStudy
from panelsmith.learn.classifiers import FitRule, make_classifier
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.rules import Rule
from panelsmith.methods import compact
from panelsmith.methods.classified import SEARCHES, majority_rule
from panelsmith.metrics.discrimination import auc
from panelsmith.resampling.loop import Split, each_split
from panelsmith.resampling.training import Training
from panelsmith.sampling import fold_splits, generator

# On the compact panel, this classifier is that panel's own penalised fit.
OWN_FIT = "logistic"


@dataclass(frozen=True)
class HoldoutRow:
    """Counts are summed over the splits, and the AUC is averaged. `stabilised` fits are Firth's, or shrunk."""

    protocol: str
    panel: str
    classifier: str
    train_fraction: float
    tp: int
    tn: int
    fp: int
    fn: int
    sensitivity: float
    specificity: float
    accuracy: float
    balanced_accuracy: float
    auc: float
    empty_fraction: float
    stabilised_fraction: float
    panel_size: float


class _Result(NamedTuple):
    tp: int
    tn: int
    fp: int
    fn: int
    auc: float
    empty: bool
    stabilised: bool
    size: int


def compare(
    classifiers: Sequence[Classifier], splits: Iterable[Split], train_fraction: float, everyone: Training | None = None
) -> list[HoldoutRow]:
    """The nested protocol takes each split's own panels. The published one takes those chosen on `everyone`."""
    fits: dict[str, FitRule] = {}
    results: dict[tuple[str, str, str], list[_Result]] = {}
    for split in splits:
        study, cohort = split.training.diagnosis, split.training.cohort
        weights = study.selection.class_weights
        fits = fits or {c.name: make_classifier(c, class_weights=weights, seed=study.seed) for c in classifiers}
        # Forward, stepwise and common panels often coincide.
        seen: dict[tuple[str, ...], dict[str, _Result]] = {}
        for protocol, chooser in {"nested": split.training, **({"published": everyone} if everyone else {})}.items():
            for search in SEARCHES:
                panel = chooser.panel(search)
                if (names := tuple(sorted(panel.names))) not in seen:
                    seen[names] = _classify(fits, names, cohort, split.test)
                found = seen[names]
                if search is compact.ALONE and OWN_FIT in fits:
                    model = panel.fitted if protocol == "nested" else chooser.once(compact.fit_alone).refit(cohort)
                    score, case = model.score(split.test.features), split.test.case
                    found = found | {OWN_FIT: _test(model.rule, score, model.threshold, case, len(model.names))}
                for name, result in found.items():
                    results.setdefault((name, protocol, search.name), []).append(result)
    return [_summary(*key, train_fraction, each) for key, each in results.items()]


def cross_validate(cohort: Cohort, study: DiagnosisStudy) -> list[HoldoutRow]:
    """The paper's own check: the whole method in each fold, so that every patient is tested once."""
    splits = fold_splits(cohort.status, study.folds, generator(study.seed, "cross-validation"), cohort.groups)
    return compare(study.classifiers, each_split(cohort, splits, study), 1 - 1 / study.folds)


def in_order(rows: Iterable[HoldoutRow], study: DiagnosisStudy) -> list[HoldoutRow]:
    panels, names = [search.name for search in SEARCHES], [each.name for each in study.classifiers]
    return sorted(rows, key=lambda r: (r.protocol, panels.index(r.panel), names.index(r.classifier), r.train_fraction))


def _classify(fits: Mapping[str, FitRule], names: tuple[str, ...], cohort: Cohort, test: Cohort) -> dict[str, _Result]:
    preprocessor = fit_preprocessor(cohort.features, names)
    x, new, case = preprocessor.transform(cohort.features), preprocessor.transform(test.features), cohort.case
    rules = {name: fit(x, case) if names else majority_rule(cohort) for name, fit in fits.items()}
    return {name: _test(rule, rule.score(new), 0.0, test.case, len(names)) for name, rule in rules.items()}


def _test(rule: Rule, score: Floats, threshold: float, case: Bools, size: int) -> _Result:
    call = score > threshold
    tp, calls, cases = np.count_nonzero(call & case), np.count_nonzero(call), np.count_nonzero(case)
    fp, fn, stabilised = int(calls - tp), int(cases - tp), getattr(rule, "stabilised", False)
    return _Result(int(tp), len(case) - int(cases) - fp, fp, fn, auc(score, case), not size, stabilised, size)


def _summary(classifier: str, protocol: str, panel: str, fraction: float, results: list[_Result]) -> HoldoutRow:
    table = np.array(results, dtype=np.float64)
    tp, tn, fp, fn = (int(count) for count in table[:, :4].sum(axis=0))
    sensitivity, specificity, accuracy = tp / (tp + fn), tn / (tn + fp), (tp + tn) / (tp + tn + fp + fn)
    rates = (sensitivity, specificity, accuracy, (sensitivity + specificity) / 2, *table[:, 4:].mean(axis=0).tolist())
    return HoldoutRow(protocol, panel, classifier, fraction, tp, tn, fp, fn, *rates)
