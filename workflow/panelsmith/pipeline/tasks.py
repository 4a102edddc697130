"""How a study's work is shared out among jobs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from panelsmith.config.source import Source
from panelsmith.config.study import AnyStudy, DiagnosisStudy
from panelsmith.evaluation_sets import TRAINING, VALIDATION
from panelsmith.ingest.records import SpectrumFile
from panelsmith.pipeline.user_files import spectra_batches
from panelsmith.resampling.schemes import Everyone, Folds, Scheme, holdouts, validations

# As values of the wildcard `cohort`: a study's own data, and the part of it that `split` sets aside.
OWN, SET_ASIDE = TRAINING.name, VALIDATION.name
# Work for one job. Less would be mostly start-up; more would leave a cluster idle.
SHUFFLES_A_JOB = {"permutations": 100, "svm_permutations": 10}
# A job is cut in up to so many parts, each of about ten seconds or more. A whole fit is worth several passes.
MOST_PARTS, CELLS_A_JOB, PASSES_A_FIT = 8, 10**9, 4


@dataclass(frozen=True)
class Outline:
    """What a study's check learnt of its size and its methods, so that planning need not import them.

    `others` are the patients who are only scored, and `labelled` the training ones whose class is known.
    `searches` leads from each panel search to the rule that makes it.
    """

    patients: int = 0
    features: int = 0
    others: int = 0
    labelled: int = 0
    settings: tuple[str, ...] = ()
    searches: Mapping[str, str] = field(default_factory=dict)
    shuffles: tuple[str, ...] = ()


class Planned(NamedTuple):
    study: AnyStudy
    outline: Outline

    def source(self, cohort: str) -> Source:
        return self.study.cohorts.get(cohort, self.study)


@dataclass(frozen=True)
class Task:
    """What tells one job from the others of its rule: its wildcards, and the values that they stand for.

    A scheme that `validates` is one in which the frozen models are refitted.
    """

    wildcards: Mapping[str, str] = field(default_factory=dict)
    scheme: Scheme | None = None
    share: tuple[float, float] = (0, 1)
    validates: bool = False
    classifiers: tuple[str, ...] = ()
    shuffles: tuple[int, ...] = ()
    spectra: tuple[SpectrumFile, ...] = ()
    problems: tuple[str, ...] = ()


def one(_: Planned) -> Iterator[Task]:
    yield Task()


def if_fitted(planned: Planned) -> Iterator[Task]:
    if not planned.study.model:
        yield Task()


def each_validation(planned: Planned) -> Iterator[Task]:
    for scheme in () if planned.study.model else validations(planned.study):
        parts = _parts(planned, len(scheme) * planned.study.folds)
        for part in range(parts):
            yield replace(_in(scheme, part=str(part + 1)), share=(part / parts, (part + 1) / parts))


def each_scheme(planned: Planned) -> Iterator[Task]:
    schemes = dict.fromkeys([*holdouts(planned.study), *validations(planned.study)])
    return (_in(scheme) for scheme in schemes if not planned.study.model)


def each_compact(planned: Planned) -> Iterator[Task]:
    return (replace(task, validates=task.scheme in validations(planned.study)) for task in each_scheme(planned))


def each_holdout(planned: Planned) -> Iterator[Task]:
    """The built-in classifiers are quick, and share a job. One from scikit-learn may take a hundred times as long."""
    if isinstance(study := planned.study, DiagnosisStudy) and not study.model:
        jobs: dict[str, list[str]] = {}
        for each in study.classifiers:
            jobs.setdefault(f"class-{each.name}" if each.estimator else "built-in", []).append(each.name)
        for job, names in jobs.items():
            yield from (replace(_in(scheme, classifiers=job), classifiers=tuple(names)) for scheme in holdouts(study))


def each_elimination(planned: Planned) -> Iterator[Task]:
    """The nested folds are searched in one job for each repeat."""
    for search in (name for name, stage in planned.outline.searches.items() if stage == "eliminate"):
        for scheme in (Everyone(), *validations(planned.study)):
            parts = [replace(scheme, repeats=(r,)) for r in scheme.repeats] if isinstance(scheme, Folds) else [scheme]
            yield from (_in(part, search=search, part=str(number)) for number, part in enumerate(parts, start=1))


def each_shuffle(planned: Planned) -> Iterator[Task]:
    """Shuffle 0 is the true outcome."""
    for setting in planned.outline.shuffles:
        count, most = getattr(planned.study, setting), SHUFFLES_A_JOB[setting]
        step = -(-most // _parts(planned, most * planned.study.folds * PASSES_A_FIT))
        for first in range(0, count + 1, step) if count else ():
            numbers = tuple(range(first, min(first + step, count + 1)))
            yield Task({"family": setting, "first": str(first)}, shuffles=numbers)


def each_scored_cohort(planned: Planned) -> Iterator[Task]:
    study = planned.study
    names = [SET_ASIDE, *study.cohorts] if study.split and not study.model else study.cohorts
    return (Task({"cohort": name}) for name in names)


def each_batch(planned: Planned) -> Iterator[Task]:
    study = planned.study
    for cohort in study.cohorts if study.model else (OWN, *study.cohorts):
        for number, spectra in enumerate(spectra_batches(planned.source(cohort))):
            yield Task({"cohort": cohort, "batch": str(number)}, spectra=spectra)


def _parts(planned: Planned, passes: int) -> int:
    """Into how many jobs to cut work that goes over the cohort so many times."""
    return min(1 + passes * planned.outline.patients * planned.outline.features // CELLS_A_JOB, MOST_PARTS)


def _in(scheme: Scheme, **wildcards: str) -> Task:
    return Task({"scheme": scheme.name, **wildcards}, scheme)
