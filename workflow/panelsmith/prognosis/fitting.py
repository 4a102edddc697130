"""The prognosis models that are saved. One function fits them, in the folds and on the whole cohort alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Bools
from panelsmith.cohort import POSITIVE, UNKNOWN, Cohort, Features
from panelsmith.config.methods import Elimination
from panelsmith.config.study import PrognosisStudy
from panelsmith.learn.compact import Compact, fit_clinical_cox, fit_compact_cox
from panelsmith.learn.model import Combined, Model, Panel, Predictor
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.svm import fit_svm
from panelsmith.messages import InputError
from panelsmith.names import BASELINE
from panelsmith.prognosis.elimination import Step, best_step, eliminate
from panelsmith.prognosis.limits import search_problem
from panelsmith.sampling import generator

# However rare a class is, a subsample for the search keeps this many of it where there are so many.
FEWEST_IN_SUBSAMPLE = 5


@dataclass(frozen=True, eq=False)
class Search:
    """An elimination path, and on how many of the `labelled` patients it ran."""

    model: str
    steps: tuple[Step, ...]
    searched: int
    labelled: int

    @property
    def best(self) -> Step:
        return best_step(self.steps)

    @property
    def c(self) -> float:
        return float(2**self.best.log2_c)

    @property
    def gamma(self) -> float:
        return float(2**-self.best.log2_sigma)


def search_features(
    name: str,
    labelled: Features,
    high_risk: Bools,
    names: tuple[str, ...],
    settings: Elimination,
    *,
    seed: int,
    label: str = "",
) -> Search:
    """`svm1` counts every error once, and `svm2` gives a missed high-risk patient the cost in `settings`."""
    if problem := search_problem(len(names)):
        raise InputError(problem)
    candidates = fit_preprocessor(labelled, names)
    sample = _subsample(high_risk, settings.max_patients, seed)
    cost = settings.false_negative_cost if name == "svm2" else 1
    x = candidates.transform(labelled.take(sample))
    steps = eliminate(x, candidates.groups, names, high_risk[sample], settings, false_negative_cost=cost, label=label)
    return Search(name, steps, int(sample.sum()), len(sample))


def search_svm(name: str, cohort: Cohort, study: PrognosisStudy, label: str = "") -> tuple[Search, Model]:
    """The search, and the SVM of its best subset on all patients who have a label at the horizon."""
    labels = cohort.labels(study.horizon)
    labelled, high_risk = cohort.features.take(labels != UNKNOWN), labels[labels != UNKNOWN] == POSITIVE
    names = cohort.features.usable(labelled.schema.names, study.max_missing)
    search = search_features(name, labelled, high_risk, names, study.elimination, seed=study.seed, label=label)
    preprocessor = fit_preprocessor(labelled, search.best.kept)
    rule = fit_svm(preprocessor.transform(labelled), high_risk, c=search.c, gamma=search.gamma)
    return search, Model(preprocessor, rule)


def fit_compact(cohort: Cohort, study: PrognosisStudy) -> Compact:
    names = cohort.features.usable(cohort.features.schema.names, study.max_missing)
    max_markers = study.compact.max_markers
    return fit_compact_cox(cohort, names, horizon=study.survival.horizon, max_markers=max_markers, seed=study.seed)


def fit_frozen(name: str, cohort: Cohort, study: PrognosisStudy, found: Mapping[str, Panel] = {}) -> Predictor:
    return fit_models([name], cohort, study, found)[name]


def fit_models(
    names: Iterable[str], cohort: Cohort, study: PrognosisStudy, found: Mapping[str, Panel] = {}
) -> dict[str, Predictor]:
    """`found` holds models that were already fitted to this very cohort. No search runs twice."""
    fitted = {name: panel.model for name, panel in found.items() if panel.model}

    def single(name: str) -> Model:
        if name not in fitted:
            fitted[name] = _fit_single(name, cohort, study)
        return fitted[name]

    return {n: Combined((single("svm1"), single("svm2")), study.svm3) if n == "svm3" else single(n) for n in names}


def _fit_single(name: str, cohort: Cohort, study: PrognosisStudy) -> Model:
    if name == "compact":
        return fit_compact(cohort, study).model
    if name == BASELINE:
        covariates = cohort.features.usable(cohort.features.schema.covariates, study.max_missing)
        return fit_clinical_cox(cohort, covariates, horizon=study.survival.horizon)
    return search_svm(name, cohort, study)[1]


def _subsample(high_risk: Bools, most: int, seed: int) -> Bools:
    total, high = len(high_risk), int(high_risk.sum())
    if total <= most:
        return np.ones(total, dtype=np.bool_)
    fewest_high, fewest_low = min(high, FEWEST_IN_SUBSAMPLE), min(total - high, FEWEST_IN_SUBSAMPLE)
    wanted = int(np.clip(round(most * high / total), fewest_high, most - fewest_low))
    rng, sample = generator(seed, "subsample"), np.zeros(total, dtype=np.bool_)
    for members, size in ((high_risk, wanted), (~high_risk, most - wanted)):
        sample[rng.choice(np.flatnonzero(members), size, replace=False)] = True
    return sample
