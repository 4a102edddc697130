"""Which jobs a config asks for, and their stamps. The rules ask; nothing here knows Snakemake."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from panelsmith.config.source import Source
from panelsmith.config.study import AnyStudy, Config, DiagnosisStudy, PrognosisStudy
from panelsmith.messages import InputError
from panelsmith.pipeline.stages import settings_of
from panelsmith.pipeline.stamps import Stamp, make_stamp
from panelsmith.sources import PACKAGE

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
# The wildcards in which the stamps of a script's jobs differ.
_VARIANTS = {"detect": ("cohort", "batch"), "split": ("scheme",), "holdout": ("classifier",), "predict": ("cohort",)}


@dataclass(frozen=True, eq=False)
class Plan:
    """Only the main process `writes` stamps. A cluster job finds them as they were when it was submitted."""

    config: Config
    scripts: Path
    results: Path
    writes: bool
    _current: set[str] = field(default_factory=set)

    def __getitem__(self, name: str) -> AnyStudy:
        return next(study for study in self.config.studies if study.name == name)

    @property
    def names(self) -> list[str]:
        return [study.name for study in self.config.studies]

    def pattern(self, *kinds: str) -> str:
        """A wildcard constraint for the studies of these kinds."""
        return "|".join(re.escape(name) for name in self.names if kind_of(self[name]) in kinds) or "(?!)"

    def stamp(self, script: str, wildcards: Mapping[str, str]) -> str:
        """The path of a job's stamp below the results folder, brought up to date."""
        name = "/".join([script, *(wildcards[key] for key in _VARIANTS.get(script, ()))])
        path = f"{wildcards['study']}/work/stamps/{name}.json" if "study" in wildcards else f".work/stamps/{name}.json"
        if self.writes and path not in self._current:
            self._stamp(script, wildcards).write(self.results / path)
            self._current.add(path)
        return path

    def _stamp(self, script: str, wildcards: Mapping[str, str]) -> Stamp:
        path = self.scripts / f"{script}.py"
        assets = sorted((PACKAGE / "report" / "assets").glob("*")) if script in ("report", "index") else []
        if "study" not in wildcards:
            return make_stamp(path, {}, assets=assets, extra=self.names if script == "index" else None)
        study = self[wildcards["study"]]
        files, extra = _particulars(script, study, wildcards)
        return make_stamp(path, settings_of(script, study, wildcards), files=files, assets=assets, extra=extra)


def _particulars(script: str, study: AnyStudy, wildcards: Mapping[str, str]) -> tuple[list[Path], Any]:
    """The user's files that a job opens, and what tells it apart from the same job under another config."""
    match script:
        case "check" | "report":
            sources = (study, *study.cohorts.values())
            return [*filter(None, [study.model]), *(path for source in sources for path in files_of(source))], None
        case "ingest" | "fit":
            return files_of(study), None
        case "adopt":
            return [*filter(None, [study.model])], None
        case "predict":
            return files_of(study.cohorts[wildcards["cohort"]]), None
        case "detect":
            batch = spectra_batches(study, wildcards["cohort"])[int(wildcards["batch"])]
            return [Path(path) for path, _ in batch], batch
        case "find_peaks":
            return [], len(spectra_batches(study, OWN))
        case "evaluate" | "survival":
            return [], [kind_of(study), list(study.cohorts), validation_schemes(study)]
        case "tables":
            return [], [holdout_jobs(study), searches(study), permutation_jobs(study)]
    return [], None


def config_folder(config_files: Sequence[str | Path]) -> Path:
    """Where paths start: beside the last config file that lists studies, or else in the working directory."""
    listing = [path for path in map(Path, config_files) if "studies" in (yaml.safe_load(path.read_bytes()) or {})]
    return listing[-1].parent if listing else Path()


def kind_of(study: AnyStudy) -> str:
    """`diagnosis` or `prognosis` for a study that fits its models, and `frozen` for one that is given them."""
    return "frozen" if study.model else study.analysis


def source_of(study: AnyStudy, cohort: str) -> Source:
    return study if cohort == OWN else study.cohorts[cohort]


def files_of(source: Source) -> list[Path]:
    return [*filter(None, [source.data, source.samples]), *(Path(path) for path, _ in _spectra(source))]


def spectra_batches(study: AnyStudy, cohort: str) -> list[list[tuple[str, str]]]:
    """The path and fraction of each spectrum, in one list for each job."""
    source = source_of(study, cohort)
    if source.format != "spectra":
        return []
    spectra = _spectra(source)
    count = max(1 + (len(spectra) >= FEWEST_SPECTRA_TO_SHARE), -(-len(spectra) // SPECTRA_A_JOB))
    return [spectra[start::count] for start in range(count)]


def _spectra(source: Source) -> list[tuple[str, str]]:
    return _listed(source.model_dump_json(include=set(Source.model_fields))) if source.format == "spectra" else []


@cache
def _listed(source: str) -> list[tuple[str, str]]:
    from panelsmith.ingest.sample_sheet import list_spectra

    try:
        return sorted((str(file.path), file.fraction) for file in list_spectra(Source.model_validate_json(source)))
    except InputError:
        return []  # the `check` job reports it, and no other starts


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
