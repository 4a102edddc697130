"""What model.json holds: all that is needed to score one patient, and where it came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from panelsmith import __version__
from panelsmith.cohort import Cohort, Schema
from panelsmith.ingest.spectra.reference import Reference
from panelsmith.learn.model import Model, Predictor, selects
from panelsmith.learn.normalise import Normaliser, normalised
from panelsmith.messages import InputError
from panelsmith.models.distributions import Distributions, ranges_of, summarise
from panelsmith.models.file import read_content, write_content
from panelsmith.models.landmarks import Landmarks
from panelsmith.models.patients import Fingerprints, fingerprint
from panelsmith.models.time_units import FollowUp
from panelsmith.names import COMPARATORS
from panelsmith.prognosis.frozen_cutoff import Cutoff

FITTING_PACKAGES = ("numpy", "numba", "scipy", "pandas")
WIDE = 1000


@dataclass(frozen=True, eq=False)
class TrainingSummary:
    """`positives` counts the cases, or the events. `ranges` are of the numbers that a model takes without knots."""

    patients: int
    positives: int
    schema: Schema
    distributions: Distributions
    fingerprints: tuple[Fingerprints, ...]
    follow_up: FollowUp | None = None
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    landmarks: Landmarks | None = None


@dataclass(frozen=True, eq=False)
class FrozenModels:
    """The first of `models` is the headline. `settings` are config keys, and `data` the SHA-256 of each input.

    The models and the cutoffs take features that have been through the `normaliser`.
    """

    analysis: Literal["diagnosis", "prognosis"]
    versions: Mapping[str, str]
    settings: Mapping[str, Any]
    data: Mapping[str, str]
    models: Mapping[str, Predictor]
    spectra: Reference | None
    training: TrainingSummary
    cutoffs: tuple[Cutoff, ...] = ()
    normaliser: Normaliser | None = None

    @property
    def used(self) -> tuple[str, ...]:
        return _features_of(self.models)

    @property
    def needed(self) -> tuple[str, ...]:
        """The features that a new cohort must have. A sample's overall level takes every marker."""
        return tuple(sorted({*self.used, *(self.training.schema.markers if self.normaliser else ())}))


def freeze(
    models: Mapping[str, Predictor],
    training: Cohort,
    settings: Mapping[str, Any],
    data: Mapping[str, str],
    spectra: Reference | None = None,
    cutoffs: Iterable[Cutoff] = (),
    normaliser: Normaliser | None = None,
) -> FrozenModels:
    versions = {"panelsmith": __version__} | {name: version(name) for name in FITTING_PACKAGES}
    fingerprints = _fingerprints(models, training, settings)
    features, positives = training.features, int(training.case.sum())
    singles = [model.preprocessor for model in models.values() if isinstance(model, Model) and selects(model)]
    plain = {name for own in singles for name in own.names if name not in own.knots and name not in own.levels}
    ready = normalised(training, normaliser).features
    summary = TrainingSummary(
        len(training),
        positives,
        features.schema,
        summarise(features),
        fingerprints,
        FollowUp.of(training),
        ranges_of(ready, sorted(plain)),
        Landmarks.of(features, {name: model.score(ready) for name, model in models.items()}),
    )
    analysis = settings["analysis"]
    return FrozenModels(analysis, versions, settings, data, models, spectra, summary, tuple(cutoffs), normaliser)


def alone(frozen: FrozenModels, name: str, training: Cohort | None = None) -> FrozenModels:
    """One of the models, for a file of its own. It recognises the `training` patients by its own panel, or not at all.

    From a wide study, it has the cutoffs and percentiles of only the features that it needs.
    """
    models = {name: frozen.models[name]}
    summary = replace(
        frozen.training, fingerprints=_fingerprints(models, training, frozen.settings) if training else ()
    )
    one = replace(frozen, models=models, training=summary)
    if len(summary.schema.names) <= WIDE or not summary.landmarks:
        return one
    needed = set(one.needed)
    landmarks = replace(summary.landmarks, markers={k: v for k, v in summary.landmarks.markers.items() if k in needed})
    cutoffs = tuple(cutoff for cutoff in frozen.cutoffs if cutoff.marker in needed)
    return replace(one, training=replace(summary, landmarks=landmarks), cutoffs=cutoffs)


def write_models(path: Path, frozen: FrozenModels) -> None:
    write_content(path, TypeAdapter(FrozenModels).dump_python(frozen, mode="json"))


def read_models(path: Path) -> FrozenModels:
    try:
        return TypeAdapter(FrozenModels).validate_python(read_content(path))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise InputError(f"{path}: the model file is damaged at '{place}': {fault['msg']}.") from None


def _fingerprints(
    models: Mapping[str, Predictor], training: Cohort, settings: Mapping[str, Any]
) -> tuple[Fingerprints, ...]:
    return fingerprint(training, _features_of(models), with_id=bool(settings["id"] or settings["subject"]))


def _features_of(models: Mapping[str, Predictor]) -> tuple[str, ...]:
    """Of the headline, and of those that do not merely stand beside it."""
    used = (model for place, (name, model) in enumerate(models.items()) if not place or name not in COMPARATORS)
    return tuple(sorted({name for model in used for name in model.names}))
