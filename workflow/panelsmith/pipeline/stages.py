"""One record for each rule: its jobs, the settings and files that they read, and what they cost.

Plans, stamps and limits all derive from these. A change to anything else leaves a rule's results standing.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from panelsmith.config.questions import ASKED_OF_OUTCOMES, QUESTION_KEYS
from panelsmith.config.source import Source
from panelsmith.pipeline import costs, tasks
from panelsmith.pipeline.tasks import Planned, Task
from panelsmith.pipeline.user_files import all_files, files_of, sheets_of, spectra_parts
from panelsmith.sources import PACKAGE

START_SECONDS = 0.7
# For imports over a shared file system, and for a job that meets a cold cache and compiles its own kernels.
SLACK_SECONDS = 240.0
TIME_MARGIN = 4.0
BASE_MB = 700

READING = tuple(Source.model_fields)
FITTING = ("outcome", "seed", "format", "max_missing", "missing_markers", "normalise")
MODELS = (*FITTING, "folds", "freeze", "covariates")
Files = Callable[[Planned, Task], list[Path]]


def _none(*_: object) -> list[Any]:
    return []


@dataclass(frozen=True)
class Stage:
    """The rule `name`, which runs scripts/<name>.py once for each of its `tasks`, in studies of `analysis` or of any.

    A job reads `settings`, those that `also` gives, and with `methods` those of the study's methods. It `opens` some of
    the user's files, `cites` others by their hashes, and uses `assets` that its imports do not show. One that `gathers`
    a study's results reads every setting, and follows every change to a job before it. `numbers` is what a job holds in
    memory besides a few copies of the cohort. Only one that `asks` reads the outcome's name and later horizons.
    """

    name: str
    tasks: Callable[[Planned], Iterable[Task]]
    settings: tuple[str, ...] = ()
    also: Callable[[Planned, Task], Iterable[str]] = _none
    analysis: str | None = None
    methods: bool = False
    gathers: bool = False
    asks: bool = False
    kernels: bool = True
    opens: Files = _none
    cites: Files = _none
    assets: Files = _none
    seconds: Callable[[Planned, Task], float] = costs.reading
    numbers: Callable[[Planned], int] = lambda _: 0

    def jobs(self, planned: Planned) -> list[Task]:
        return list(self.tasks(planned)) if self.analysis in (None, planned.study.analysis) else []

    def settings_of(self, planned: Planned, task: Task) -> dict[str, Any]:
        """As JSON. A job for one cohort, or for some classifiers, has those alone."""
        study = planned.study
        keys = ["name", "analysis", *self.settings, *self.also(planned, task)]
        include = None if self.gathers else {*keys, *(planned.outline.settings if self.methods else ())}
        unread = None if self.gathers or self.asks else ASKED_OF_OUTCOMES
        settings = study.model_dump(mode="json", by_alias=True, include=include, exclude=unread)
        if "cohort" in task.wildcards and "cohorts" in settings:
            settings["cohorts"] = {k: v for k, v in settings["cohorts"].items() if k == task.wildcards["cohort"]}
        if task.classifiers:
            settings["classifiers"] = [each for each in settings["classifiers"] if each["name"] in task.classifiers]
        return settings

    def minutes(self, planned: Planned, task: Task, attempt: int) -> int:
        """A time limit. It doubles with each attempt."""
        return math.ceil((SLACK_SECONDS + TIME_MARGIN * self.seconds(planned, task)) / 60) << (attempt - 1)

    def megabytes(self, planned: Planned, attempt: int) -> int:
        """A memory limit. It doubles with each attempt."""
        return (BASE_MB + math.ceil(8e-6 * (5 * costs.cells(planned) + self.numbers(planned)))) << (attempt - 1)


def templates(*_: object) -> list[Path]:
    return sorted((PACKAGE / "report" / "assets").glob("*"))


def _classifier_code(planned: Planned, task: Task) -> list[Path]:
    """The source of the packages that users' classifiers come from. For scikit-learn, its version is in every stamp."""
    listed = getattr(planned.study, "classifiers", ())
    used = [each for each in listed if each.name in (task.classifiers or [each.name])]
    packages = {each.estimator.partition(".")[0] for each in used if each.estimator} - {"sklearn", ""}
    files = []
    for spec in filter(None, map(find_spec, packages)):
        files += [file for folder in spec.submodule_search_locations or () for file in Path(folder).rglob("*.py")]
        files += [Path(spec.origin)] if spec.origin and spec.has_location else []
    return sorted(files)


def _splitting(planned: Planned, _: Task) -> tuple[str, ...]:
    """What decides who is set aside for validation."""
    split = planned.study.split
    return () if not split else (*READING, "seed") if split.fraction else READING


def _own_sheets(planned: Planned, _: Task) -> list[Path]:
    return sheets_of(planned.study)


def _new_sheets(planned: Planned, task: Task) -> list[Path]:
    source = planned.study.cohorts.get(task.wildcards["cohort"])
    return sheets_of(source) if source else []


def _judging(planned: Planned, _: Task) -> tuple[str, ...]:
    """What decides which cohorts and splits there are to judge."""
    return ("model", "cohorts", "batch", "holdout" if planned.study.analysis == "diagnosis" else "nested")


def _asked_sheets(planned: Planned, _: Task) -> list[Path]:
    study = planned.study
    sources = (study, *study.cohorts.values()) if study.asked_columns or study.endpoints else ()
    return [path for source in sources for path in sheets_of(source)]


_STAGES = (
    Stage(
        "detect",
        tasks.each_batch,
        ("spectra",),
        kernels=False,
        opens=lambda _, task: spectra_parts(task.spectra),
        seconds=lambda _, task: 0.004 * len(task.spectra),
    ),
    Stage(
        "ingest",
        tasks.if_fitted,
        READING,
        _splitting,
        kernels=False,
        opens=_own_sheets,
        seconds=costs.ingest,
        numbers=costs.whole_tables,
    ),
    Stage("screen", tasks.each_scheme, (*FITTING, "screen"), analysis="diagnosis", seconds=costs.screen),
    Stage("select", tasks.each_scheme, (*FITTING, "selection"), analysis="diagnosis", seconds=costs.select),
    Stage("compact", tasks.each_compact, (*FITTING, "compact"), seconds=costs.compact),
    Stage(
        "holdout",
        tasks.each_holdout,
        (*FITTING, "screen", "selection", "compact", "classifiers"),
        assets=_classifier_code,
        seconds=costs.holdout,
    ),
    Stage(
        "describe",
        tasks.if_fitted,
        (*FITTING, "screen", "selection", "compact", "classifiers", "folds"),
        analysis="diagnosis",
        assets=_classifier_code,
        numbers=costs.whole_tables,
    ),
    Stage(
        "cutoffs",
        tasks.if_fitted,
        (*FITTING, "cutoffs"),
        analysis="prognosis",
        seconds=lambda planned, _: 2 + 9e-6 * costs.cells(planned),
    ),
    Stage(
        "eliminate",
        tasks.each_elimination,
        (*FITTING, "elimination"),
        seconds=costs.eliminate,
        numbers=costs.kernel_matrices,
    ),
    Stage("nested", tasks.each_validation, MODELS, methods=True, seconds=costs.nested, numbers=costs.predictions),
    Stage(
        "permute",
        tasks.each_shuffle,
        (*MODELS, "cox"),
        methods=True,
        seconds=costs.permute,
        numbers=costs.kernel_matrices,
    ),
    Stage(
        "fit",
        tasks.one,
        (*READING, *MODELS, "cutoffs", "model"),
        methods=True,
        asks=True,
        opens=lambda planned, _: [*filter(None, [planned.study.model])],
        cites=lambda planned, _: files_of(planned.study),
        numbers=costs.whole_tables,
    ),
    Stage(
        "predict",
        tasks.each_scored_cohort,
        ("outcome", "cohorts", "split", "same_units"),
        opens=_new_sheets,
        seconds=costs.ingest,
        numbers=costs.whole_tables,
    ),
    Stage(
        "evaluate",
        tasks.one,
        (*FITTING, "evidence", "cox", "reference", *READING, *QUESTION_KEYS),
        _judging,
        asks=True,
        opens=_asked_sheets,
        seconds=lambda planned, _: 3e-3 * (planned.outline.patients + planned.outline.others),
        numbers=costs.predictions,
    ),
    Stage(
        "survival",
        tasks.one,
        (*FITTING, "cox", "cutoffs"),
        _judging,
        analysis="prognosis",
        seconds=lambda planned, _: 1 + 1.2e-6 * costs.cells(planned),
    ),
    Stage(
        "regress",
        tasks.one,
        (*FITTING, "cox", "reference"),
        _judging,
        seconds=lambda planned, _: 2 + 2e-6 * costs.cells(planned),
        numbers=costs.whole_tables,
    ),
    Stage("tables", tasks.one, gathers=True, numbers=costs.whole_tables),
    Stage(
        "report",
        tasks.one,
        gathers=True,
        cites=lambda planned, _: all_files(planned.study),
        assets=templates,
        seconds=lambda planned, _: 3 + 2e-4 * planned.outline.features,
        numbers=costs.whole_tables,
    ),
)
STAGES = {stage.name: stage for stage in _STAGES}


def study_seconds(planned: Planned) -> float:
    """CPU time of a whole run."""
    return sum(START_SECONDS + stage.seconds(planned, task) for stage in _STAGES for task in stage.jobs(planned))
