"""A run's studies, checked, and the stamps of their jobs. The rules ask; nothing here knows Snakemake."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from panelsmith import __version__
from panelsmith.config.study import AnyStudy, Config
from panelsmith.ingest.records import Reading
from panelsmith.messages import InputError
from panelsmith.pipeline.receipts import made_ready, read_receipt
from panelsmith.pipeline.stages import STAGES, Stage, templates
from panelsmith.pipeline.stamps import Stamp, code_of, hashes_of, unchanged, versions
from panelsmith.pipeline.tasks import Outline, Planned, Task
from panelsmith.pipeline.user_files import all_files
from panelsmith.sources import PACKAGE
from panelsmith.storage import atomic, load_or, save

KERNELS = ("shared", "diagnosis", "prognosis")


@dataclass(frozen=True)
class Examined:
    """The outcome of a study's check. `digest` identifies the settings, files and code that were checked."""

    digest: str = ""
    outline: Outline = field(default_factory=Outline)
    problems: tuple[str, ...] = ()


class Folder:
    """A folder of results, and the stamps of the jobs that write there."""

    def __init__(self, path: Path, stamps: Path) -> None:
        self.path, self._stamps = path, stamps

    def stamps(self, rule: str, wildcards: Mapping[str, str] = {}) -> Path:
        """One job's own folder."""
        return self._stamps / "-".join([rule, *(wildcards[key] for key in sorted(wildcards) if key != "study")])

    def stamp_path(self, rule: str, stamp: Stamp) -> Path:
        return self.stamps(rule, stamp.task.wildcards) / f"{stamp.digest}.json"

    def is_done(self, rule: str, stamp: Stamp) -> bool:
        receipt = read_receipt(self.stamps(rule, stamp.task.wildcards))
        return receipt.digest == stamp.digest and receipt.is_whole(self.path)

    def refresh(self, rule: str, stamp: Stamp) -> None:
        path = self.stamp_path(rule, stamp)
        if not (self.is_done(rule, stamp) and load_or(path, tuple[Stamp, float], None)):
            stamp.write(path)


class StudyPlan(Folder):
    """A study with `problems` has one job, which fails with them."""

    def __init__(self, study: AnyStudy, scripts: Path, results: Path, *, check: bool) -> None:
        super().__init__(results / study.name, results / study.name / "work" / "stamps")
        self.study, self._scripts = study, scripts
        examined = self._examine(check)
        self.planned, self.problems = Planned(study, examined.outline), examined.problems
        self._made: dict[Path, Stamp] = {}

    @cached_property
    def _tasks(self) -> dict[str, list[Task]]:
        return {name: [] if self.problems else stage.jobs(self.planned) for name, stage in STAGES.items()}

    def tasks(self, rule: str, **wildcards: str) -> list[Task]:
        """Those of the rule's jobs that have these wildcards."""
        wildcards.pop("study", None)
        return [task for task in self._tasks[rule] if wildcards.items() <= task.wildcards.items()]

    def stamp(self, rule: str, task: Task) -> Stamp:
        key = self.stamps(rule, task.wildcards)
        if key not in self._made:
            self._made[key] = self._stamp(STAGES[rule], task)
        return self._made[key]

    @property
    def refusal(self) -> Stamp:
        return Stamp((), settings={"name": self.study.name}, task=Task(problems=self.problems))

    def every_stamp(self) -> Iterator[tuple[str, Stamp]]:
        if self.problems:
            yield "refuse", self.refusal
        yield from ((rule, self.stamp(rule, task)) for rule, tasks in self._tasks.items() for task in tasks)

    def has_report(self) -> bool:
        """Whether its report is that of the present config, files and code."""
        return any(self.is_done("report", self.stamp("report", task)) for task in self.tasks("report"))

    def _stamp(self, stage: Stage, task: Task) -> Stamp:
        before = [name for name, other in STAGES.items() if stage.gathers and not other.gathers]
        return Stamp(
            code_of(self._scripts / f"{stage.name}.py", stage.assets(self.planned, task)),
            versions(),
            stage.settings_of(self.planned, task),
            task,
            hashes_of(stage.opens(self.planned, task)),
            hashes_of(stage.cites(self.planned, task)),
            tuple(self.stamp(rule, each).digest for rule in before for each in self._tasks[rule]),
        )

    def _examine(self, check: bool) -> Examined:
        """A study that passed is checked again only when something has changed."""
        record = self.path / "work" / "checked.json"
        earlier = load_or(record, Examined, Examined())
        if not check:
            return earlier
        code, settings = code_of(PACKAGE / "pipeline" / "checks.py"), self.study.model_dump(mode="json")
        hashes = hashes_of(all_files(self.study))
        digest = Stamp(code, versions(), settings, opens=hashes).digest
        if earlier.digest == digest:
            return earlier
        from panelsmith.pipeline.checks import check_study

        try:
            with unchanged({path: each for path, each in hashes.items() if each}):
                checked = check_study(self.study, self.path.parent)
        except InputError as error:
            return Examined(digest, problems=error.problems)
        examined = Examined(digest, checked.outline)
        self.planned = Planned(self.study, checked.outline)
        if checked.reading and not self.study.is_spectra:
            self._hand_over(checked.reading)
        with atomic(record) as partial:
            save(partial, Examined, examined)
        return examined

    def _hand_over(self, reading: Reading) -> None:
        from panelsmith.pipeline.ingested import write_ingested

        stamp = self._stamp(STAGES["ingest"], Task())
        if not self.is_done("ingest", stamp):
            with made_ready(self.stamp_path("ingest", stamp)) as folder:
                write_ingested(folder, reading, self.study)


class Plan(Folder):
    """Making one checks each study and brings its stamps up to date.

    That is for the main process alone, and has to be done before Snakemake first lists their folders. A cluster job
    passes `refresh=False`. If what it reads has changed since it was submitted, it finds no stamp, and fails.
    """

    def __init__(self, config: Config, scripts: Path, results: Path, *, refresh: bool) -> None:
        super().__init__(results, results / ".work" / "stamps")
        self.studies = {study.name: StudyPlan(study, scripts, results, check=refresh) for study in config.studies}
        # All jobs wait for these and rerun after them, so they do not follow the code. Jobs compile any change.
        self.kernels = {part: Stamp((__version__,), task=Task({"part": part})) for part in KERNELS}
        self.index = Stamp(code_of(scripts / "index.py", templates()), settings={"studies": list(self.studies)})
        if refresh:
            for stamp in self.kernels.values():
                self.refresh("compile", stamp)
            self.refresh("index", self.index)
            for study in self.studies.values():
                for rule, stamp in study.every_stamp():
                    study.refresh(rule, stamp)

    def __getitem__(self, name: str) -> StudyPlan:
        return self.studies[name]
