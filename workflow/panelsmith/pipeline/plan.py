"""A run's studies, checked, and the stamps of their jobs. The rules ask; nothing here knows Snakemake."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from panelsmith import __version__
from panelsmith.config.study import AnyStudy, Config, DiagnosisStudy
from panelsmith.messages import InputError
from panelsmith.pipeline import layout
from panelsmith.pipeline.costs import Size
from panelsmith.pipeline.stages import SETTINGS, settings_of
from panelsmith.pipeline.stamps import Stamp, make_stamp
from panelsmith.sources import PACKAGE
from panelsmith.storage import atomic, load, save

# The wildcards in which the stamps of a script's jobs differ.
_VARIANTS = {"detect": ("cohort", "batch"), "split": ("scheme",), "holdout": ("classifier",), "predict": ("cohort",)}


@dataclass(frozen=True)
class Verdict:
    """The outcome of a study's check. `digest` identifies the settings, files and code that were checked."""

    digest: str
    size: Size = field(default_factory=Size)
    problems: tuple[str, ...] = ()


class Plan:
    """Making one checks each study and brings its stamps up to date.

    That is for the main process alone, and has to be done before Snakemake first lists their folders. A cluster job
    passes `refresh=False`, and finds them as they were when it was submitted.
    """

    def __init__(self, config: Config, scripts: Path, results: Path, *, refresh: bool) -> None:
        self.studies = {study.name: study for study in config.studies}
        self.scripts, self.results = scripts, results
        self.verdicts = {name: self._check(study, refresh) for name, study in self.studies.items()}
        if refresh:
            for script, wildcards, stamp in self._stamps():
                stamp.write(results / stamp_path(script, wildcards))

    def __getitem__(self, name: str) -> AnyStudy:
        return self.studies[name]

    def pattern(self, *kinds: str) -> str:
        """A wildcard constraint for the studies of these kinds."""
        return "|".join(re.escape(name) for name in self.studies if layout.kind_of(self[name]) in kinds) or "(?!)"

    def _check(self, study: AnyStudy, refresh: bool) -> Verdict:
        """A study that passed is checked again only when something has changed."""
        record = self.results / study.name / "work" / "checked.json"
        earlier = load(record, Verdict) if record.exists() else Verdict("")
        if not refresh:
            return earlier
        checker, files = PACKAGE / "pipeline" / "checks.py", layout.all_files(study)
        digest = make_stamp(checker, study.model_dump(mode="json"), files=files).digest
        if earlier.digest == digest:
            return earlier
        from panelsmith.pipeline.checks import check_study

        try:
            verdict = Verdict(digest, check_study(study).size)
        except InputError as error:
            return Verdict(digest, problems=error.problems)
        with atomic(record) as partial:
            save(partial, Verdict, verdict)
        return verdict

    def _stamps(self) -> Iterator[tuple[str, dict[str, str], Stamp]]:
        assets = sorted((PACKAGE / "report" / "assets").glob("*"))
        # All jobs wait for this one and rerun after it, so it does not follow the code. They compile any change.
        yield "compile", {}, Stamp("compile", [__version__], {})
        yield "index", {}, make_stamp(self.scripts / "index.py", {}, assets=assets, extra=list(self.studies))
        for name, study in self.studies.items():
            yield "refuse", {"study": name}, Stamp("refuse", [], {}, extra=self.verdicts[name].problems)
            for script in SETTINGS:
                for variant in _variants(script, study):
                    wildcards = {"study": name, **variant}
                    own_assets = assets if script == "report" else _classifier_code(script, study, wildcards)
                    files, extra = _particulars(script, study, wildcards)
                    path, settings = self.scripts / f"{script}.py", settings_of(script, study, wildcards)
                    yield script, wildcards, make_stamp(path, settings, files=files, assets=own_assets, extra=extra)


def stamp_path(script: str, wildcards: Mapping[str, str]) -> str:
    """Below the results folder."""
    # Both write model.json, so one stamp has to tell when a study changes from one to the other.
    name = "/".join(["fit" if script == "adopt" else script, *(wildcards[key] for key in _VARIANTS.get(script, ()))])
    return f"{wildcards['study']}/work/stamps/{name}.json" if "study" in wildcards else f".work/stamps/{name}.json"


def _variants(script: str, study: AnyStudy) -> list[dict[str, str]]:
    """The wildcards of each stamp that a script has in this study."""
    values: Iterable[tuple[str, ...]] = [] if script == ("fit" if study.model else "adopt") else [()]
    match script:
        case "detect":
            counts = {cohort: len(layout.spectra_batches(study, cohort)) for cohort in (layout.OWN, *study.cohorts)}
            values = [(cohort, str(batch)) for cohort, count in counts.items() for batch in range(count)]
        case "split":
            values = zip({"all", *layout.validation_schemes(study), *(s for _, s in layout.holdout_jobs(study))})
        case "holdout":
            values = zip({name for name, _ in layout.holdout_jobs(study)})
        case "predict":
            values = zip(study.cohorts)
    return [dict(zip(_VARIANTS.get(script, ()), each, strict=True)) for each in values]


def _classifier_code(script: str, study: AnyStudy, wildcards: Mapping[str, str]) -> list[Path]:
    """The source of the packages that users' classifiers come from. For scikit-learn, its version is in every stamp."""
    if script not in ("holdout", "cross_validate") or not isinstance(study, DiagnosisStudy):
        return []
    used = [each for each in study.classifiers if wildcards.get("classifier", each.name) == each.name]
    packages = {each.estimator.partition(".")[0] for each in used if each.estimator} - {"sklearn", ""}
    files = []
    for spec in filter(None, map(find_spec, packages)):
        files += [file for folder in spec.submodule_search_locations or () for file in Path(folder).rglob("*.py")]
        files += [Path(spec.origin)] if spec.origin and spec.has_location else []
    return sorted(files)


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
            return [path for path, _ in batch], [(str(path), fraction) for path, fraction in batch]
        case "find_peaks":
            return layout.sheets_of(study) if study.split else [], len(layout.spectra_batches(study, layout.OWN))
        case "evaluate" | "survival":
            return [], [layout.kind_of(study), list(study.cohorts), layout.validation_schemes(study)]
        case "tables":
            return [], [layout.holdout_jobs(study), layout.searches(study), layout.permutation_jobs(study)]
    return [], None
