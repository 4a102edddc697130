"""A run's studies, checked, and the stamps of their jobs. The rules ask; nothing here knows Snakemake."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from panelsmith import __version__
from panelsmith.config.study import AnyStudy, Config
from panelsmith.messages import InputError
from panelsmith.pipeline import layout
from panelsmith.pipeline.stages import settings_of
from panelsmith.pipeline.stamps import Stamp, make_stamp
from panelsmith.sources import PACKAGE
from panelsmith.storage import atomic, load, save

# The wildcards in which the stamps of a script's jobs differ.
_VARIANTS = {"detect": ("cohort", "batch"), "split": ("scheme",), "holdout": ("classifier",), "predict": ("cohort",)}


@dataclass(frozen=True)
class Size:
    """Training patients, features, and the patients who are only scored."""

    patients: int = 0
    features: int = 0
    others: int = 0


@dataclass(frozen=True)
class Verdict:
    """The outcome of a study's check. `digest` identifies the settings, files and code that were checked."""

    digest: str
    size: Size = Size()
    problems: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Plan:
    """Only the main process `writes` stamps. A cluster job finds them as they were when it was submitted."""

    config: Config
    scripts: Path
    results: Path
    writes: bool
    _current: set[str] = field(default_factory=set)
    _verdicts: dict[str, Verdict] = field(default_factory=dict)

    def __getitem__(self, name: str) -> AnyStudy:
        return next(study for study in self.config.studies if study.name == name)

    @property
    def names(self) -> list[str]:
        return [study.name for study in self.config.studies]

    def pattern(self, *kinds: str) -> str:
        """A wildcard constraint for the studies of these kinds."""
        return "|".join(re.escape(name) for name in self.names if layout.kind_of(self[name]) in kinds) or "(?!)"

    def checked(self, name: str) -> Verdict:
        """A study that passed is checked again only when something has changed."""
        if name not in self._verdicts:
            self._verdicts[name] = self._check(self[name], self.results / name / "work" / "checked.json")
        return self._verdicts[name]

    def _check(self, study: AnyStudy, record: Path) -> Verdict:
        earlier = load(record, Verdict) if record.exists() else Verdict("")
        if not self.writes:
            return earlier
        checker, files = PACKAGE / "pipeline" / "checks.py", layout.all_files(study)
        digest = make_stamp(checker, study.model_dump(mode="json"), files=files).digest
        if earlier.digest == digest:
            return earlier
        # By name, so that the code of the checks is no part of every job's fingerprint.
        check_study = import_module("panelsmith.pipeline.checks").check_study
        try:
            verdict = Verdict(digest, check_study(study).size)
        except InputError as error:
            return Verdict(digest, problems=error.problems)
        with atomic(record) as partial:
            save(partial, Verdict, verdict)
        return verdict

    def stamp(self, script: str, wildcards: Mapping[str, str]) -> str:
        """The path of a job's stamp below the results folder, brought up to date."""
        # Both write model.json, so one stamp has to tell when a study changes from one to the other.
        name = "/".join(
            ["fit" if script == "adopt" else script, *(wildcards[key] for key in _VARIANTS.get(script, ()))]
        )
        path = f"{wildcards['study']}/work/stamps/{name}.json" if "study" in wildcards else f".work/stamps/{name}.json"
        if self.writes and path not in self._current:
            self._stamp(script, wildcards).write(self.results / path)
            self._current.add(path)
        return path

    def _stamp(self, script: str, wildcards: Mapping[str, str]) -> Stamp:
        path = self.scripts / f"{script}.py"
        if script == "compile":
            # All jobs wait for this one and rerun after it, so it does not follow the code. They compile any change.
            return Stamp(script, [__version__], {})
        if script == "refuse":
            return Stamp(script, [], {}, extra=self.checked(wildcards["study"]).problems)
        assets = sorted((PACKAGE / "report" / "assets").glob("*")) if script in ("report", "index") else []
        if "study" not in wildcards:
            return make_stamp(path, {}, assets=assets, extra=self.names)
        study = self[wildcards["study"]]
        files, extra = _particulars(script, study, wildcards)
        return make_stamp(path, settings_of(script, study, wildcards), files=files, assets=assets, extra=extra)


def _particulars(script: str, study: AnyStudy, wildcards: Mapping[str, str]) -> tuple[list[Path], Any]:
    """The user's files that a job opens, and what tells it apart from the same job under another config."""
    match script:
        case "report":
            return layout.all_files(study), None
        case "ingest" | "fit":
            return layout.files_of(study), None
        case "adopt":
            return [*filter(None, [study.model])], None
        case "predict":
            return layout.files_of(study.cohorts[wildcards["cohort"]]), None
        case "detect":
            batch = layout.spectra_batches(study, wildcards["cohort"])[int(wildcards["batch"])]
            return [Path(path) for path, _ in batch], batch
        case "find_peaks":
            return [], len(layout.spectra_batches(study, layout.OWN))
        case "evaluate" | "survival":
            return [], [layout.kind_of(study), list(study.cohorts), layout.validation_schemes(study)]
        case "tables":
            return [], [layout.holdout_jobs(study), layout.searches(study), layout.permutation_jobs(study)]
    return [], None
