"""The fitting functions of both analyses, under one name each, for the rules that serve both."""

from collections.abc import Mapping

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy, DiagnosisStudy
from panelsmith.diagnosis import frozen
from panelsmith.learn.compact import Compact
from panelsmith.learn.model import Panel, Predictor
from panelsmith.prognosis import fitting


def fit_compact(cohort: Cohort, study: AnyStudy) -> Compact:
    return (
        frozen.fit_compact(cohort, study) if isinstance(study, DiagnosisStudy) else fitting.fit_compact(cohort, study)
    )


def fit_models(cohort: Cohort, study: AnyStudy, found: Mapping[str, Panel]) -> Mapping[str, Predictor]:
    """The study's frozen models, the headline first."""
    if isinstance(study, DiagnosisStudy):
        return {name: frozen.fit_frozen(name, cohort, study, found) for name in study.models}
    return fitting.fit_models(study.models, cohort, study, found)


def fit_family(family: str, cohort: Cohort, study: AnyStudy) -> Mapping[str, Predictor]:
    """The models whose permutation tests share their fits: the SVMs of a prognosis, or all others that are tested."""
    if isinstance(study, DiagnosisStudy):
        return {name: frozen.fit_scorer(name, cohort, study) for name in study.freeze}
    names = [name for name in study.freeze if name.startswith("svm" if family == "svm" else "compact")]
    return fitting.fit_models(names, cohort, study)
