"""A study of either analysis, and the config that lists them."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BeforeValidator, Field, NonNegativeInt, TypeAdapter, model_validator

from panelsmith.config import methods
from panelsmith.config.base import Count, File, Name, Settings, Share, Text, one_will_do
from panelsmith.config.inheritance import inherit
from panelsmith.config.questions import Questions
from panelsmith.config.source import ClassOutcome, Source, SurvivalOutcome
from panelsmith.evaluation_sets import BUILT_IN_SETS
from panelsmith.messages import listing, suggest
from panelsmith.names import BASELINE, COMPACT, FULL, MARKERS_ALONE

READY_CLASSIFIERS = {"random_forest": "sklearn.ensemble.RandomForestClassifier"}


class Study(Questions):
    name: Name
    """Results go to `results/<name>/`."""
    seed: NonNegativeInt = 1
    """Overrides the config's `seed` for this study."""
    simulated: bool = False
    """Marks the data as simulated in the report."""
    model: File | None = None
    """In place of `data`: a `model.json` to score `cohorts` with. Nothing is fitted."""
    cohorts: dict[Name, Source] = Field(default_factory=dict)
    """New cohorts for the frozen models to score. Each is a path, or the reading keys that differ from the study's."""
    max_missing: Annotated[float, Field(ge=0, le=1)] = 0.5
    """A feature that more than this share of training patients lack is left out, unless one class mostly has it."""
    missing_markers: Literal["auto", "low", "median"] = "auto"
    """What fills a marker's gap: a value below its lowest, or its median. `auto` decides in each training split."""
    normalise: Literal["none", "total", "median", "quotient"] = "none"
    """Takes out each sample's overall level. Every marker must then be measured in a new patient."""
    reference: dict[Text, Text] = Field(default_factory=dict)
    """The level of a covariate, or of `treatment`, that the others are compared with, as `{arm: Observation}`.
    A covariate's is its commonest by default."""
    folds: Annotated[int, Field(ge=2, le=20)] = 5
    """The folds of cross-validation, in the nested check and in the permutation test."""
    compact: methods.Compact = Field(default_factory=methods.Compact)
    """The penalised panel."""
    permutations: Count = 199
    """Shuffles of the outcome in the permutation test, each of which repeats the whole selection. 0 skips the test."""
    evidence: methods.Evidence = Field(default_factory=methods.Evidence)
    """What is reported about each model."""

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, study: Any) -> Any:
        if isinstance(study, dict) and isinstance(study.get("cohorts"), dict):
            given = {name: own if isinstance(own, dict) else {"data": own} for name, own in study["cohorts"].items()}
            return study | {"cohorts": {name: inherit(study, own) for name, own in given.items()}}
        return study

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.data is None) == (self.model is None):
            raise ValueError("give either 'data' to fit models, or 'model' to use fitted ones on 'cohorts'")
        if self.data and not self.outcome:
            raise ValueError("'outcome' is required")
        if self.model and not self.cohorts:
            raise ValueError("a study with 'model' needs 'cohorts' to score")
        if self.rescale:
            raise ValueError("'rescale' is for a new cohort. Put it under that cohort's name in 'cohorts'")
        _once("cohorts", list(self.cohorts))
        for name, cohort in self.cohorts.items():
            if name.casefold() in BUILT_IN_SETS:
                raise ValueError(f"the tables already use '{name}' as a cohort; give yours another name")
            if cohort.data is None or cohort.split:
                raise ValueError(f"cohort '{name}' needs 'data', and cannot have 'split'")
            if cohort.outcome and cohort.horizon != self.horizon:
                raise ValueError(f"cohort '{name}' must have the study's kind of outcome, and its horizon")
        return self


def _named_classifier(value: Any) -> Any:
    entry = {"name": value} if isinstance(value, str) else value
    if not isinstance(entry, dict):
        return entry
    name = entry.get("name", str(entry.get("class")).rpartition(".")[2])
    if "." in str(name) and "class" not in entry:
        raise ValueError(f"takes a class as {{class: {name}}}")
    path = entry.get("class") or READY_CLASSIFIERS.get(name)
    known = [*methods.BUILT_IN_CLASSIFIERS, *READY_CLASSIFIERS]
    if name in methods.BUILT_IN_CLASSIFIERS and (path or entry.get("params")):
        raise ValueError(f"'{name}' is built in and takes no 'class' or 'params'; give yours another name")
    if not path and name not in known:
        raise ValueError(f"'{name}' is none of {listing(known)}, and has no 'class'.{suggest(str(name), known)}")
    return entry | {"name": name, "class": path}


NamedClassifier = Annotated[
    methods.Classifier, BeforeValidator(_named_classifier, json_schema_input_type=str | methods.Classifier)
]


class DiagnosisStudy(Study):
    analysis: Literal["diagnosis"]
    """Cases against controls."""
    outcome: ClassOutcome | None = None
    """Who is a case and who a control."""
    screen: methods.Screen = Field(default_factory=methods.Screen)
    """The Wilcoxon screen."""
    selection: methods.Selection = Field(default_factory=methods.Selection)
    """Forward and stepwise logistic selection."""
    classifiers: Annotated[tuple[NamedClassifier, ...], one_will_do(NamedClassifier)] = Field(
        default=cast(Any, methods.BUILT_IN_CLASSIFIERS), min_length=1, validate_default=True
    )
    """The classifiers to compare: built-in names, `random_forest`, or `{name, class, params}`."""
    holdout: methods.Holdout = Field(default_factory=methods.Holdout)
    """The repeated random splits."""
    freeze: Annotated[tuple[str, ...], Field(min_length=1), one_will_do(str)] = (
        "compact-logistic",
        "forward-lda",
        FULL,
    )
    """The models to save, headline first: `<panel>-<classifier>` or `full`. Covariates bring two more."""
    target_specificity: Share | None = None
    """The specificity that frozen models aim for, set inside training. Without it they call at equal priors."""

    @model_validator(mode="after")
    def _known_models(self) -> Self:
        _check_freeze(self)
        _once("classifiers", [classifier.name for classifier in self.classifiers])
        _once("train_fractions", [str(fraction) for fraction in self.holdout.train_fractions])
        return self

    @property
    def models(self) -> tuple[str, ...]:
        return _models(self)

    @property
    def ties(self) -> Literal["efron"]:
        """Classes have none, but the regression tables of both analyses ask."""
        return "efron"


class PrognosisStudy(Study):
    analysis: Literal["prognosis"]
    """Time to an event."""
    outcome: SurvivalOutcome | None = None
    """Follow-up, and the horizon."""
    cutoffs: methods.Cutoffs = Field(default_factory=methods.Cutoffs)
    """The univariate table."""
    elimination: methods.Elimination = Field(default_factory=methods.Elimination)
    """The SVM search."""
    svm3: Literal["either", "both"] = "either"
    """Whether `svm3` calls high risk when either of `svm1` and `svm2` does, or only when both do."""
    nested: methods.Nested = Field(default_factory=methods.Nested)
    """Nested validation."""
    svm_permutations: Count = 0
    """Shuffles in the permutation test of the SVMs. Each repeats the search in every fold, so it is off by default."""
    cox: methods.Cox = Field(default_factory=methods.Cox)
    """The Cox tables."""
    freeze: Annotated[tuple[str, ...], Field(min_length=1), one_will_do(str)] = (
        "compact",
        "svm3",
        "svm1",
        "svm2",
        FULL,
    )
    """The models to fit and save, the headline first. Covariates bring `clinical` and `markers`."""

    @model_validator(mode="after")
    def _known_models(self) -> Self:
        _check_freeze(self)
        return self

    @property
    def ties(self) -> Literal["efron", "breslow"]:
        return self.cox.ties

    @property
    def survival(self) -> SurvivalOutcome:
        if self.outcome is None:
            raise TypeError("this study has no outcome")
        return self.outcome

    @property
    def models(self) -> tuple[str, ...]:
        return _models(self)


AnyStudy = DiagnosisStudy | PrognosisStudy


def _check_freeze(study: AnyStudy) -> None:
    _once("freeze", study.freeze)
    for name in BASELINE, MARKERS_ALONE:
        if name in study.freeze and not study.covariates:
            raise ValueError(f"freeze: '{name}' needs 'covariates'")


def _models(study: AnyStudy) -> tuple[str, ...]:
    if not study.covariates:
        return study.freeze
    alone = (MARKERS_ALONE,) if COMPACT[study.analysis] in study.freeze else ()
    return tuple(dict.fromkeys((*study.freeze, BASELINE, *alone)))


def restricted(settings: Mapping[str, Any]) -> AnyStudy:
    """The study whose JSON had these keys among others. To read any other raises AttributeError, not its default."""
    kind = DiagnosisStudy if settings["analysis"] == "diagnosis" else PrognosisStudy
    types: dict[str, Any] = {key: kind.model_fields[key].annotation for key in settings}
    study = kind.model_construct(**{key: TypeAdapter(types[key]).validate_python(settings[key]) for key in settings})
    for key in vars(study).keys() - settings:
        del vars(study)[key]
    return study


class Config(Settings):
    seed: NonNegativeInt = 1
    """Results depend on this and on the data alone."""
    studies: Annotated[tuple[Annotated[AnyStudy, Field(discriminator="analysis")], ...], Field(min_length=1)]
    """The studies to run."""

    @model_validator(mode="before")
    @classmethod
    def _pass_seed(cls, config: Any) -> Any:
        if isinstance(config, dict) and "seed" in config and isinstance(config.get("studies"), list):
            seeded = [{"seed": config["seed"]} | s if isinstance(s, dict) else s for s in config["studies"]]
            return config | {"studies": seeded}
        return config

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        _once("studies", [study.name for study in self.studies])
        return self


def _once(key: str, names: list[str] | tuple[str, ...]) -> None:
    """Names that differ only in case or in Unicode form are one file on macOS, and on many shared drives."""
    folded = Counter(unicodedata.normalize("NFC", name).casefold() for name in names)
    if repeated := [name for name, count in folded.items() if count > 1]:
        raise ValueError(f"{key}: '{repeated[0]}' stands twice, letter case aside. Remove or rename one")
