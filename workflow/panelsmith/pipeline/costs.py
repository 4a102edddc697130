"""The CPU seconds of each kind of job, and the numbers that it holds. For a scheduler, and for `panelsmith check`.

The constants are from the jobs of the studies in benchmarks/cohorts.py.
"""

import math

from panelsmith.config.study import DiagnosisStudy, PrognosisStudy
from panelsmith.names import FULL
from panelsmith.pipeline.tasks import OWN, Planned, Task
from panelsmith.pipeline.user_files import spectra_batches
from panelsmith.prognosis.limits import NARROWED_TO, WHOLE_SEARCH

# A user's classifier is assumed to be as slow as a random forest.
FITS_A_SPLIT, EXTERNAL_FIT_SECONDS = 5, 0.2
TRAINING_SHARE = 0.8


def cells(planned: Planned) -> int:
    return (planned.outline.patients + planned.outline.others) * planned.outline.features


def reading(planned: Planned, _: Task) -> float:
    return 1e-6 * cells(planned)


def ingest(planned: Planned, task: Task) -> float:
    spectra = sum(map(len, spectra_batches(planned.source(task.wildcards.get("cohort", OWN)))))
    return reading(planned, task) + 1e-3 * spectra


def screen(planned: Planned, task: Task) -> float:
    return _splits(task) * 4e-9 * planned.outline.patients * planned.outline.features


def select(planned: Planned, task: Task) -> float:
    return _splits(task) * 4e-8 * planned.outline.patients * min(planned.outline.features, 500)


def compact(planned: Planned, task: Task) -> float:
    return _splits(task) * (1e-3 + planned.outline.patients * (1e-5 + 5e-9 * planned.outline.features))


def holdout(planned: Planned, task: Task) -> float:
    study, patients = planned.study, planned.outline.patients
    assert isinstance(study, DiagnosisStudy)
    external = any(each.estimator for each in study.classifiers if each.name in task.classifiers)
    a_split = FITS_A_SPLIT * EXTERNAL_FIT_SECONDS * max(patients / 200, 1) if external else 4e-6 * patients
    return _splits(task) * len(task.classifiers) * a_split


def nested(planned: Planned, task: Task) -> float:
    return planned.study.folds * (screen(planned, task) + select(planned, task)) + full(planned, task)


def full(planned: Planned, task: Task) -> float:
    if FULL not in planned.study.freeze:
        return 0.0
    rank = min(planned.outline.patients, planned.outline.features)
    return _splits(task) * (1e-3 + cells(planned) * (3e-8 + 5e-11 * rank) + 4e-10 * rank**3)


def eliminate(planned: Planned, task: Task) -> float:
    study, features = planned.study, planned.outline.features
    features = features if features <= WHOLE_SEARCH else NARROWED_TO
    assert isinstance(study, PrognosisStudy)
    patients = min(TRAINING_SHARE * planned.outline.labelled, study.elimination.max_patients)
    subsets = features * (features / 8 if study.elimination.retune == "candidate" else 1 + features / 100)
    return _splits(task) * (3.6e-3 * subsets * math.pow(patients / 80, 2.3) + 0.15 * reading(planned, task))


def permute(planned: Planned, task: Task) -> float:
    slow = task.wildcards["family"] == "svm_permutations"
    a_fit = 2 * eliminate(planned, task) if slow else compact(planned, task)
    a_fit += full(planned, task) if planned.study.freeze[0] == FULL and not slow else 0
    # With covariates there are two kinds of shuffle, each with two searches, and the adjusted fits.
    return len(task.shuffles) * planned.study.folds * a_fit * (5 if planned.study.covariates else 1)


def whole_tables(planned: Planned) -> int:
    return 7 * cells(planned)


def predictions(planned: Planned) -> int:
    study = planned.study
    return 12 * study.holdout.iterations * planned.outline.patients if isinstance(study, DiagnosisStudy) else 0


def kernel_matrices(planned: Planned) -> int:
    study = planned.study
    return (
        8 * min(planned.outline.patients, study.elimination.max_patients) ** 2 if study.analysis == "prognosis" else 0
    )


def _splits(task: Task) -> float:
    return len(task.scheme) * (task.share[1] - task.share[0]) if task.scheme else 1
