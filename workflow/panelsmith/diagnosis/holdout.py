"""The first paper's comparison: one classifier on each panel, over many splits, under both protocols."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools
from panelsmith.cohort import Cohort
from panelsmith.config.methods import PANELS, Classifier
from panelsmith.config.study import DiagnosisStudy
from panelsmith.diagnosis.frozen import classifier_on, find_panel, fit_compact
from panelsmith.diagnosis.screen import screen
from panelsmith.diagnosis.selection import select_panels
from panelsmith.learn.model import Model, Panel
from panelsmith.messages import progress
from panelsmith.metrics.discrimination import auc
from panelsmith.sampling import fold_splits, generator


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
    spec: Classifier,
    cohort: Cohort,
    splits: Bools,
    train_fraction: float,
    nested: Mapping[str, Sequence[Panel]],
    published: Mapping[str, Panel],
    study: DiagnosisStudy,
) -> list[HoldoutRow]:
    """`nested` holds each split's own panels, and `published` those chosen on all patients.

    On the compact panel, `logistic` is that panel's own penalised fit.
    """
    fit = classifier_on(spec, study)
    own_fit = spec.name == "logistic"
    compact = fit_compact(cohort, study) if own_fit and "compact" in published else None
    results: dict[tuple[str, str], list[_Result]] = {}
    for index in progress(range(len(splits)), f"{study.name}: {spec.name} at {train_fraction:.0%}"):
        training, test = cohort.take(splits[index]), cohort.take(~splits[index])
        # Forward, stepwise and common panels often coincide.
        seen: dict[frozenset[str], _Result] = {}
        own = {name: panels[index] for name, panels in nested.items()}
        for protocol, panels in (("nested", own), ("published", published)):
            for name, panel in panels.items():
                if compact and (protocol, name) == ("published", "compact"):
                    result = _test(compact.refit(training.features, training.case), test)
                elif own_fit and panel.model:
                    result = _test(panel.model, test)
                elif (key := frozenset(panel.names)) in seen:
                    result = seen[key]
                else:
                    result = seen[key] = _test(fit(training, tuple(sorted(key))), test)
                results.setdefault((protocol, name), []).append(result)
    return [_summary(*key, spec.name, train_fraction, each) for key, each in results.items()]


def cross_validate(cohort: Cohort, study: DiagnosisStudy) -> list[HoldoutRow]:
    """The paper's own check: the whole method in each fold, so that every patient is tested once."""
    splits = fold_splits(cohort.status, study.folds, generator(study.seed, "cross-validation"))
    found = [_every_panel(cohort.take(split), study) for split in splits]
    panels = {name: [each[name] for each in found] for name in PANELS}
    fraction = 1 - 1 / study.folds
    return [row for spec in study.classifiers for row in compare(spec, cohort, splits, fraction, panels, {}, study)]


def _every_panel(cohort: Cohort, study: DiagnosisStudy) -> dict[str, Panel]:
    candidates = screen(cohort.features, cohort.case, study.screen, study.max_missing)
    selected = select_panels(cohort.features, cohort.case, candidates, study.selection)
    logit = {name: Panel(markers) for name, markers in selected._asdict().items()}
    return logit | {"compact": find_panel("compact", cohort, study)}


def _test(model: Model, test: Cohort) -> _Result:
    score, case = model.score(test.features), test.case
    call = score > model.threshold
    tp, calls, cases = np.count_nonzero(call & case), np.count_nonzero(call), np.count_nonzero(case)
    fp, fn = int(calls - tp), int(cases - tp)
    stabilised, size = getattr(model.rule, "stabilised", False), len(model.names)
    return _Result(int(tp), len(case) - int(cases) - fp, fp, fn, auc(score, case), not size, stabilised, size)


def _summary(protocol: str, panel: str, classifier: str, fraction: float, results: list[_Result]) -> HoldoutRow:
    table = np.array(results, dtype=np.float64)
    tp, tn, fp, fn = (int(count) for count in table[:, :4].sum(axis=0))
    sensitivity, specificity, accuracy = tp / (tp + fn), tn / (tn + fp), (tp + tn) / (tp + tn + fp + fn)
    rates = (sensitivity, specificity, accuracy, (sensitivity + specificity) / 2, *table[:, 4:].mean(axis=0).tolist())
    return HoldoutRow(protocol, panel, classifier, fraction, tp, tn, fp, fn, *rates)
