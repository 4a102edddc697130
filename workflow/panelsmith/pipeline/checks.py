"""Everything that can be known to be wrong with a study before its long jobs start, found together."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from panelsmith.cohort import Cohort, Schema
from panelsmith.config.source import Source
from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.evaluation_sets import VALIDATION
from panelsmith.ingest.formats import FORMATS
from panelsmith.ingest.read import read_cohort
from panelsmith.ingest.records import Reading
from panelsmith.ingest.spectra.reference import Reference
from panelsmith.ingest.spelling import fold
from panelsmith.learn.classifiers import make_classifier
from panelsmith.messages import InputError, Note, collecting, heartbeat, naming
from panelsmith.methods.registry import methods_of
from panelsmith.models.frozen import read_models
from panelsmith.models.matching import match_cohort
from panelsmith.models.time_units import FollowUp, compare_follow_up
from panelsmith.names import RESULT_FILES
from panelsmith.pipeline.raw_spectra import read_peaks
from panelsmith.pipeline.reading import read_new_cohort
from panelsmith.pipeline.set_aside import spectra_set_aside
from panelsmith.pipeline.tasks import Outline
from panelsmith.pipeline.user_files import all_files
from panelsmith.prognosis.limits import fixed_cutoffs
from panelsmith.questions.registry import check_new_cohort, question_problems
from panelsmith.regression.limits import crowding, reference_problems
from panelsmith.resampling.schemes import FEWEST_IN_TRAINING, class_sizes, counted_as, fraction_problem, training_mask
from panelsmith.resampling.training import Training

# Peaks are not known until the spectra are processed. Estimates of time and memory assume so many.
ASSUMED_PEAKS = 300


@dataclass(frozen=True, eq=False)
class Checked:
    """`training` is None for a study that is given its models. Spectra that were not opened have no markers."""

    training: Cohort | None
    validation: int
    cohorts: dict[str, int]
    notes: tuple[Note, ...]
    outline: Outline
    reading: Reading | None


def check_study(study: AnyStudy, results: Path = Path("results"), *, open_spectra: bool = False) -> Checked:
    """A run need not `open_spectra`, since its first jobs do."""
    own = (results / study.name).resolve()
    if inside := [path for path in all_files(study) if _is_replaced(path, own)]:
        remedy = "Copy it to a folder outside results/ and name the copy, or give the study another name."
        raise InputError(
            *(f"{path} is among this study's own results, which a run replaces. {remedy}" for path in inside)
        )
    with heartbeat(f"{study.name}: check"):
        return _check(study, open_spectra)


def _is_replaced(path: Path, folder: Path) -> bool:
    """By `samefile`, since a file system may ignore letter case. A user's file beside report.html is safe."""
    return folder.is_dir() and any(
        parent.is_dir() and parent.samefile(folder) and (found.parent != parent or found.name in RESULT_FILES)
        for found in (path.resolve(), path.parent.resolve() / path.name)
        for parent in found.parents
    )


def _check(study: AnyStudy, open_spectra: bool) -> Checked:
    methods = [] if study.model else list(methods_of(study).values())
    searches = {search.name: search.stage for method in methods for search in method.searches}
    problems: list[str] = []
    notes: tuple[Note, ...] = ()
    needed: tuple[str, ...] = ()
    follow_up: FollowUp | None = None
    training, validation, known, has_spectra = None, 0, Schema(()), study.is_spectra
    reference = peaks = reading = None
    with collecting(problems):
        if study.model:
            frozen = read_models(study.model)
            known, needed, has_spectra = frozen.training.schema, frozen.needed, frozen.spectra is not None
            follow_up = frozen.training.follow_up
            reference = frozen.spectra if open_spectra else None
        else:
            reading = read_cohort(study)
            if has_spectra and open_spectra:
                peaks, reference = read_peaks(study, study.spectra, spectra_set_aside(study) if study.split else ())
                reading = read_cohort(study, peaks=peaks)
            whole = reading.cohort
            trains = training_mask(whole.labels(study.horizon), reading.training, study, whole.groups)
            training = whole.take(trains)
            known, validation, notes = training.features.schema, len(whole) - len(training), reading.notes
            follow_up = FollowUp.of(training)
            if study.split and study.split.column and not study.same_units:
                notes += compare_follow_up(VALIDATION.name, whole.take(~trains), follow_up, study.horizon).notes
            if study.split and not validation:
                remedy = "Lower split.fraction, or drop 'split'."
                problems.append(f"{study.data}: 'split' leaves none of {len(whole):,} patients to validate. {remedy}")
            problems += (f"{study.data}: {problem}" for problem in _cohort_problems(training, study))
            notes += tuple(crowding(training, study.max_missing))
            problems += question_problems(whole, study, study)
        treatment = fold(study.treatment or "")
        problems += reference_problems({k: v for k, v in study.reference.items() if fold(k) != treatment}, known)
    if isinstance(study, DiagnosisStudy):
        for spec in (spec for spec in study.classifiers if spec.estimator):
            with collecting(problems):
                make_classifier(spec, class_weights=study.selection.class_weights, seed=study.seed)
    cohorts = {}
    for name, source in study.cohorts.items():
        with collecting(problems):
            if source.is_spectra and not has_spectra:
                raise InputError(f"Cohort '{name}' is raw spectra, but the models were not fitted to raw spectra.")
            cohort, found = _check_new_cohort(source, study, known, needed, reference)
            cohorts[name] = len(cohort or ())
            notes += tuple(note.of_cohort(name) for note in found)
            notes += (
                compare_follow_up(name, cohort, follow_up, study.horizon).notes
                if cohort and not source.same_units
                else ()
            )
    if problems:
        raise InputError(*dict.fromkeys(problems))
    outline = Outline(
        patients=len(training) if training else 0,
        features=len(known.names) + (0 if known.markers else ASSUMED_PEAKS),
        others=validation + sum(cohorts.values()),
        labelled=sum(class_sizes(training.labels(study.horizon))) if training else 0,
        settings=tuple(sorted({key for method in methods for key in method.settings})),
        searches=dict(sorted(searches.items())),
        shuffles=tuple(sorted({method.shuffles for method in methods if method.shuffles})),
    )
    return Checked(training, validation, cohorts, notes, outline, reading)


def _check_new_cohort(
    source: Source, study: AnyStudy, known: Schema, needed: tuple[str, ...], reference: Reference | None
) -> tuple[Cohort | None, tuple[Note, ...]]:
    """With its notes. Its columns can be judged only against markers that are known already."""
    if not known.markers and not source.is_spectra:
        if source.data and not source.data.is_file():
            raise InputError(f"{source.data}: there is no such file. Check the path.")
        return None, ()
    peaks = read_peaks(source, reference)[0] if source.is_spectra and reference else None
    reading = read_new_cohort(source, study, known, peaks)
    if source.is_spectra and not peaks:
        return reading.cohort, reading.notes
    with naming(source.data):
        matched = match_cohort(reading.cohort, known, needed)
    check_new_cohort(matched.cohort, source, study)
    return reading.cohort, reading.notes + matched.notes


def _cohort_problems(training: Cohort, study: AnyStudy) -> Iterator[str]:
    labels, features = training.labels(study.horizon), Training(training, study).cohort.features
    if study.missing_markers == "low" and FORMATS[study.format].gaps == "median":
        yield f"a blank in the format '{study.format}' is a lost reading, never a low one. Remove 'missing_markers'."
    names = features.schema.names
    usable = features.usable(names, study.max_missing)
    if features.schema.markers and not set(usable) & set(features.schema.markers):
        yield f"every marker is missing in over {study.max_missing:.0%} of the training patients. Raise 'max_missing'."
    if isinstance(study, PrognosisStudy):
        if (longest := training.follow_up.max(initial=0)) < study.survival.horizon:
            yield (
                f"nobody in training was followed to the horizon of {study.survival.horizon:g}; the longest follow-up "
                f"is {longest:.1f}. Set outcome.horizon well below that, in the unit of the times."
            )
            return
        if features.schema.markers:
            try:
                fixed_cutoffs(features.schema, study.cutoffs.fixed)
            except InputError as error:
                yield from error.problems
    else:
        faults = (fraction_problem(share, labels, training.groups) for share in study.holdout.train_fractions)
        yield from filter(None, faults)
    sizes = class_sizes(labels, training.groups)
    if min(sizes) < study.folds or min(size - -(-size // study.folds) for size in sizes) < FEWEST_IN_TRAINING:
        classes = "{} events by the horizon and {} patients without" if study.horizon else "{} cases and {} controls"
        remedy = "Move outcome.horizon, add" if study.horizon else "Add"
        yield (
            f"training has {classes.format(*sizes)}{counted_as(training.groups)}, too few for {study.folds}-fold "
            f"cross-validation. {remedy} patients, or lower 'folds'."
        )
