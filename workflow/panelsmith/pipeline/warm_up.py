"""Compiles the kernels by running each method once on a tiny cohort. The parts can compile side by side."""

from collections.abc import Callable, Mapping

import numpy as np

from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.config import methods

PATIENTS, MARKERS = 40, ("a", "b", "c")


def compile_part(part: str) -> None:
    rng = np.random.default_rng(0)
    status = np.arange(PATIENTS) % 2
    features = Features.from_matrix(rng.normal(size=(PATIENTS, len(MARKERS))) + status[:, None], Schema(MARKERS))
    PARTS[part](Cohort(np.arange(PATIENTS).astype(str), features, status, rng.uniform(0, 2, PATIENTS)))


def _shared(cohort: Cohort) -> None:
    from panelsmith.learn.compact import fit_compact
    from panelsmith.learn.full import fit_full
    from panelsmith.learn.gaps import fill_gaps
    from panelsmith.learn.risk import Target
    from panelsmith.metrics.discrimination import auc, c_index

    fill_gaps(cohort.features, cohort.status, "low", 0.5)
    score = fit_compact(Target(cohort, None), MARKERS, max_markers=2, seed=0).scores_by_size(cohort.features)[0]
    auc(score, cohort.case)
    c_index(score, cohort.follow_up, cohort.case)
    panel = fit_compact(Target(cohort, 1), MARKERS, max_markers=2, seed=0).model
    fit_full(Target(cohort, 1), MARKERS, panel, seed=0).predict(cohort.features)


def _diagnosis(cohort: Cohort) -> None:
    from panelsmith.diagnosis.screen import screen
    from panelsmith.diagnosis.selection import Selector
    from panelsmith.learn.classifiers import make_classifier

    screen(cohort.features, cohort.case, methods.Screen())
    screen(cohort.features, cohort.case, methods.Screen(), np.arange(PATIENTS) // 2)
    _ = Selector(cohort.features, cohort.case, MARKERS, methods.Selection()).panels
    x = cohort.features.matrix(MARKERS)
    for name in methods.BUILT_IN_CLASSIFIERS:
        make_classifier(methods.Classifier(name=name), class_weights=True, seed=0)(x, cohort.case).score(x)


def _prognosis(cohort: Cohort) -> None:
    from panelsmith.learn.svm import fit_svm
    from panelsmith.prognosis.cutoffs import learn_cutoffs
    from panelsmith.prognosis.elimination import eliminate

    x = cohort.features.matrix(MARKERS)
    eliminate(x, np.arange(len(MARKERS)), MARKERS, cohort.case, methods.Elimination(), false_negative_cost=1)
    fit_svm(x, cohort.case, c=1.0, gamma=1.0).score(x)
    learn_cutoffs(cohort, methods.Cutoffs(), horizon=1, max_missing=0.5, seed=0)


PARTS: Mapping[str, Callable[[Cohort], None]] = {"shared": _shared, "diagnosis": _diagnosis, "prognosis": _prognosis}
