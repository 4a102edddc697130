"""Which jobs a study has, and which of the user's files they open."""

from functools import cache
from pathlib import Path

from panelsmith.config.source import Source
from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.messages import InputError

# The wildcard value for a study's own data, which no new cohort may be called.
OWN = "training"
# Work for one job. Less would be mostly start-up; more would leave a cluster idle.
PERMUTATIONS_A_JOB = {"models": 100, "svm": 10}
SPECTRA_A_JOB, FEWEST_SPECTRA_TO_SHARE = 1000, 100
# The tables that each kind of study always has.
TABLES = {
    "diagnosis": ("screen", "selection", "panels", "holdout", "performance"),
    "prognosis": ("panels", "cutoffs", "cox", "performance"),
    "frozen": ("panels",),
}


def kind_of(study: AnyStudy) -> str:
    """`diagnosis` or `prognosis` for a study that fits its models, and `frozen` for one that is given them."""
    return "frozen" if study.model else study.analysis


def source_of(study: AnyStudy, cohort: str) -> Source:
    return study if cohort == OWN else study.cohorts[cohort]


def sheets_of(source: Source) -> list[Path]:
    return [*filter(None, [source.data, source.samples])]


def files_of(source: Source) -> list[Path]:
    return [*sheets_of(source), *(path for path, _ in _spectra(source))]


def all_files(study: AnyStudy) -> list[Path]:
    sources = (study, *study.cohorts.values())
    return [*filter(None, [study.model]), *(path for source in sources for path in files_of(source))]


def spectra_batches(study: AnyStudy, cohort: str) -> list[list[tuple[Path, str]]]:
    """The path and fraction of each spectrum, in one list for each job."""
    source = source_of(study, cohort)
    if source.format != "spectra":
        return []
    spectra = _spectra(source)
    count = max(1 + (len(spectra) >= FEWEST_SPECTRA_TO_SHARE), -(-len(spectra) // SPECTRA_A_JOB))
    return [spectra[start::count] for start in range(count)]


def _spectra(source: Source) -> list[tuple[Path, str]]:
    return _listed(source.model_dump_json(include=set(Source.model_fields))) if source.format == "spectra" else []


@cache
def _listed(source: str) -> list[tuple[Path, str]]:
    from panelsmith.ingest.sample_sheet import list_spectra

    try:
        files = list_spectra(Source.model_validate_json(source))
    except InputError:
        return []  # the study's check reports it, and no job starts
    return [(file.path, file.fraction) for file in sorted(files, key=lambda file: str(file.path))]


def headline_scheme(study: AnyStudy) -> str:
    return str(max(study.holdout.train_fractions)) if isinstance(study, DiagnosisStudy) else "nested"


def validation_schemes(study: AnyStudy) -> list[str]:
    """The sets of splits in which the frozen models are refitted."""
    return [] if study.model else [headline_scheme(study), *(["batch"] if study.batch else [])]


def holdout_jobs(study: AnyStudy) -> list[tuple[str, str]]:
    """Each classifier with each training fraction."""
    if not isinstance(study, DiagnosisStudy) or study.model:
        return []
    return [(each.name, str(share)) for each in study.classifiers for share in sorted(study.holdout.train_fractions)]


def searches(study: AnyStudy) -> tuple[str, ...]:
    return study.searches if isinstance(study, PrognosisStudy) and not study.model else ()


def search_parts(study: PrognosisStudy, scheme: str) -> int:
    """The nested folds are searched in one job for each repeat."""
    return study.nested.repeats if scheme == "nested" else 1


def permutation_jobs(study: AnyStudy) -> list[str]:
    """`<family>-<first>-<last>`, where permutation 0 is the true outcome."""
    if study.model:
        return []
    counts = {"models": study.permutations}
    if isinstance(study, PrognosisStudy):
        counts = {"models": study.permutations * ("compact" in study.freeze)}
        counts["svm"] = study.svm_permutations * bool(study.searches)
    return [
        f"{family}-{first}-{min(first + PERMUTATIONS_A_JOB[family] - 1, count)}"
        for family, count in counts.items()
        if count
        for first in range(0, count + 1, PERMUTATIONS_A_JOB[family])
    ]
