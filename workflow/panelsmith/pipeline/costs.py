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
    screen, select, compact = 8e-9 * n * p, 8e-8 * n * min(p, 500), 1e-3 + n * (1e-5 + 1.2e-8 * p)
    if isinstance(study, DiagnosisStudy):
        splits, search, method = study.holdout.iterations, 0.0, compact + screen
    else:
        splits, search, method = study.folds * study.nested.repeats, _search_seconds(study, size), compact
    spectra = max(_spectra_batches(study), default=0)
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
        "permute": study.folds * min(study.permutations + 1, layout.PERMUTATIONS_A_JOB["models"]) * method,
        "evaluate": 3e-3 * (n + size.others),
        "survival": 1 + 1e-4 * (n + size.others) * p,
        "report": 2 + 1e-5 * p,
    }
    if isinstance(study, DiagnosisStudy) and any(each.estimator for each in study.classifiers):
        work["holdout_external"] = splits * FITS_A_SPLIT * EXTERNAL_FIT_SECONDS * max(n / 200, 1)
    work["permute_svm"] = 2 * layout.PERMUTATIONS_A_JOB["svm"] * work["eliminate"]
    work |= dict.fromkeys(("ingest", "predict", "describe", "fit"), 1e-6 * (n + size.others) * p)
    return START_SECONDS + work.get(script, 0)


def _search_seconds(study: PrognosisStudy, size: Size) -> float:
    patients = min(size.patients, study.elimination.max_patients)
    subsets = size.features * (
        size.features / 8 if study.elimination.retune == "candidate" else 1 + size.features / 100
    )
    return 6e-3 * subsets * math.pow(patients / 73, 2.3)


def study_seconds(study: AnyStudy, size: Size) -> float:
    """CPU time of a whole run."""
    jobs = ["evaluate", "tables", "workbook", "report", *["predict"] * len(study.cohorts)]
    jobs += ["detect", "measure"] * len(_spectra_batches(study))
    holdouts, kind = layout.holdout_jobs(study), layout.kind_of(study)
    jobs += [variant("holdout", study, {"classifier": name}) for name, _ in holdouts]
    jobs += [variant("permute", study, {"family": name.partition("-")[0]}) for name in layout.permutation_jobs(study)]
    if kind != "frozen":
        jobs += ["ingest", "fit", "nested"]
    if kind == "diagnosis":
        jobs += ["describe", "cross_validate", *["screen", "select", "compact"] * len({s for _, s in holdouts})]
    if isinstance(study, PrognosisStudy) and kind != "frozen":
        jobs += ["compact", "cutoffs", "survival", *["eliminate"] * len(study.searches) * study.nested.repeats]
    return sum(seconds(script, study, size) for script in jobs)


def _spectra_batches(study: AnyStudy) -> list[int]:
    """The size of each, in all cohorts."""
    return [len(batch) for cohort in (layout.OWN, *study.cohorts) for batch in layout.spectra_batches(study, cohort)]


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
