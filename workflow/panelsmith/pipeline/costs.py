"""Rough needs of each job, for a cluster's scheduler and for `panelsmith check`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.pipeline import layout

START_SECONDS = 1.0
# For imports over a shared file system, and for a job that meets a cold cache and compiles its own kernels.
SLACK_SECONDS = 240.0
TIME_MARGIN = 4.0
BASE_MB = 700
# A user's classifier is assumed to be as slow as a random forest.
FITS_A_SPLIT, EXTERNAL_FIT_SECONDS = 5, 0.2


@dataclass(frozen=True)
class Size:
    """Training patients, features, and the patients who are only scored."""

    patients: int = 0
    features: int = 0
    others: int = 0


def seconds(script: str, study: AnyStudy, size: Size) -> float:
    """CPU time of one job. The constants are from runs at the papers' size and at ten times it."""
    n, p = size.patients, size.features
    screen, select, compact = 1.5e-8 * n * p, 1.2e-7 * n * min(p, 500), 2e-3 + 4e-8 * n * p
    if isinstance(study, DiagnosisStudy):
        splits, search, method = study.holdout.iterations, 0.0, compact + screen + select
    else:
        splits, search, method = study.folds * study.nested.repeats, _search_seconds(study, size), compact
    spectra = max(
        (len(batch) for c in (layout.OWN, *study.cohorts) for batch in layout.spectra_batches(study, c)), default=0
    )
    work = {
        "detect": 0.01 * spectra,
        "measure": 0.003 * spectra,
        "screen": splits * screen,
        "select": splits * select,
        "compact": splits * compact,
        "holdout": splits * 1e-5 * n,
        "nested": splits * study.folds * (screen + select),
        "eliminate": study.folds * search,
        "cutoffs": 2e-4 * n * p,
        "permute": study.folds * layout.PERMUTATIONS_A_JOB["models"] * method,
        "evaluate": 3e-3 * (n + size.others),
        "survival": 1 + 1e-4 * (n + size.others) * p,
        "report": 3 + 1e-4 * p,
    }
    if isinstance(study, DiagnosisStudy) and any(each.estimator for each in study.classifiers):
        work["holdout_external"] = splits * FITS_A_SPLIT * EXTERNAL_FIT_SECONDS * max(n / 200, 1)
    work["permute_svm"] = 2 * layout.PERMUTATIONS_A_JOB["svm"] * work["eliminate"]
    return START_SECONDS + 1e-6 * (n + size.others) * p * (script in ("ingest", "predict")) + work.get(script, 0)


def _search_seconds(study: PrognosisStudy, size: Size) -> float:
    patients = min(size.patients, study.elimination.max_patients)
    subsets = size.features * (
        size.features / 8 if study.elimination.retune == "candidate" else 1 + size.features / 100
    )
    return 6e-3 * subsets * math.pow(patients / 73, 2.3)


def study_seconds(study: AnyStudy, size: Size) -> float:
    """CPU time of a whole run."""
    jobs = dict.fromkeys(
        ("ingest", "split", "workbook", "describe", "fit", "nested", "evaluate", "tables", "report"), 1.0
    )
    jobs |= {"predict": len(study.cohorts), "holdout": len(layout.holdout_jobs(study))}
    batches = sum(len(layout.spectra_batches(study, cohort)) for cohort in (layout.OWN, *study.cohorts))
    jobs |= {"detect": batches, "measure": batches}
    if isinstance(study, DiagnosisStudy) and not study.model:
        jobs |= dict.fromkeys(("screen", "select", "compact"), len(study.holdout.train_fractions))
    elif isinstance(study, PrognosisStudy) and not study.model:
        jobs |= {
            "compact": 1,
            "cutoffs": 1,
            "survival": 1,
            "eliminate": len(study.searches) * (study.nested.repeats + 0.3),
        }
        jobs["permute_svm"] = bool(study.searches) * study.svm_permutations / layout.PERMUTATIONS_A_JOB["svm"]
    if isinstance(study, DiagnosisStudy) and not study.model:
        jobs["holdout_external"] = sum(bool(each.estimator) for each in study.classifiers) * jobs["screen"]
    jobs["permute"] = (not study.model) * study.permutations / layout.PERMUTATIONS_A_JOB["models"]
    return sum(count * seconds(script, study, size) for script, count in jobs.items())


def variant(script: str, study: AnyStudy, wildcards: Mapping[str, str]) -> str:
    """The name under which a job is costed."""
    classifiers = study.classifiers if isinstance(study, DiagnosisStudy) else ()
    if any(each.estimator for each in classifiers if each.name == wildcards.get("classifier")):
        return "holdout_external"
    return "permute_svm" if wildcards.get("family") == "svm" else script


def minutes(script: str, study: AnyStudy, size: Size, attempt: int) -> int:
    """A time limit. It doubles with each attempt."""
    return math.ceil((SLACK_SECONDS + TIME_MARGIN * seconds(script, study, size)) / 60) << (attempt - 1)


def megabytes(script: str, study: AnyStudy, size: Size, attempt: int) -> int:
    """A memory limit. It doubles with each attempt."""
    patients = size.patients + size.others
    copies = 12 if script in ("ingest", "predict", "describe", "fit", "report") else 5
    numbers = copies * patients * size.features
    if isinstance(study, DiagnosisStudy):
        numbers += 12 * study.holdout.iterations * patients * (script in ("split", "nested", "evaluate"))
    elif script in ("eliminate", "permute_svm"):
        numbers += 8 * min(size.patients, study.elimination.max_patients) ** 2
    return (BASE_MB + math.ceil(8 * numbers / 1e6)) << (attempt - 1)
