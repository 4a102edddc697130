"""`panelsmith check`: the workflow's own checks, with what they found in words."""

from collections.abc import Iterator
from pathlib import Path

from panelsmith.config.loading import read_config
from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.messages import InputError, counted, listing, naming
from panelsmith.pipeline.checks import Checked, check_study
from panelsmith.pipeline.configs import load_config
from panelsmith.pipeline.stages import study_seconds
from panelsmith.pipeline.tasks import Planned
from panelsmith.resampling.schemes import class_sizes


def check(path: Path) -> None:
    config = load_config(read_config(path), path.parent)
    problems: list[str] = []
    for study in config.studies:
        try:
            with naming(f"study '{study.name}'"):
                print("\n  ".join(_describe(study, check_study(study, open_spectra=True))))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)


def _describe(study: AnyStudy, checked: Checked) -> Iterator[str]:
    yield f"{study.name}: {study.analysis}" + (f", with the models in {study.model}" if study.model else "")
    if training := checked.training:
        positive, negative = class_sizes(training.labels(study.horizon))
        if isinstance(study, PrognosisStudy):
            classes = f"by {study.survival.horizon_text}, {positive:,} with the event, {negative:,} without it"
            classes += f" and {len(training) - positive - negative:,} censored earlier"
        else:
            classes = f"{positive:,} cases and {negative:,} controls"
        yield f"Training: {len(training):,} patients; {classes}"
        if training.groups is not None:
            yield f"Related rows: each counts as a patient, in {counted(len(set(training.groups)), 'set')}"
        schema = training.features.schema
        yield f"Markers: {len(schema.markers):,} ({listing(schema.markers, 6)})" if schema.markers else "Markers: peaks"
        if schema.covariates:
            yield f"Covariates: {listing(schema.covariates, 20)}"
        if isinstance(study, DiagnosisStudy):
            fractions = listing(f"{share:.0%}" for share in study.holdout.train_fractions)
            classifiers = counted(len(study.classifiers), "classifier")
            yield f"Holdout: {classifiers}, {study.holdout.iterations:,} splits at {fractions}"
    if checked.validation:
        yield f"Validation: {checked.validation:,} patients"
    for name, size in checked.cohorts.items():
        yield f"Cohort {name}" + (f": {counted(size, 'patient')}" if size else "")
    headline, *others = study.freeze if study.model else study.models
    yield f"Models: {listing([f'{headline} (the headline)', *others])}"
    yield from (f"Note: {note.text}" for note in checked.notes)
    yield f"Time: roughly {_duration(study_seconds(Planned(study, checked.outline)) / 2)} on 2 cores"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds, -1), 10):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.0f} hours"
