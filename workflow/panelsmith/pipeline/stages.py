"""Which settings each script reads. A change to any other leaves its results standing."""

from collections.abc import Mapping
from typing import Any

from panelsmith.config.source import Source
from panelsmith.config.study import AnyStudy, DiagnosisStudy

READING = tuple(Source.model_fields)
_PANEL = ("outcome", "seed", "max_missing")
_METHOD = (*_PANEL, "screen", "selection", "compact", "elimination", "svm3")
_FROZEN = (*_METHOD, "freeze", "covariates", "target_specificity", "folds")

SETTINGS: Mapping[str, tuple[str, ...] | None] = {
    "detect": ("spectra",),
    "find_peaks": ("spectra", "split"),
    "measure": (),
    "ingest": READING,
    "split": ("outcome", "seed"),
    "screen": ("screen", "max_missing"),
    "select": ("selection",),
    "compact": (*_PANEL, "compact"),
    "holdout": (*_PANEL, "selection", "compact"),
    "cross_validate": (*_METHOD, "classifiers", "folds"),
    "describe": ("screen", "selection", "max_missing"),
    "cutoffs": (*_PANEL, "cutoffs"),
    "eliminate": (*_PANEL, "elimination"),
    "nested": _FROZEN,
    "permute": (*_METHOD, "freeze", "folds"),
    "fit": (*READING, *_FROZEN, "cutoffs"),
    "adopt": ("model",),
    "extract_peaks": (),
    "predict": (),
    "predict_validation": (),
    "evaluate": ("outcome", "seed", "evidence", "max_missing"),
    "survival": ("outcome", "cox", "cutoffs", "max_missing"),
    "tables": (),
    "workbook": (),
    "report": None,
}


def settings_of(script: str, study: AnyStudy, wildcards: Mapping[str, str]) -> dict[str, Any]:
    """As JSON. None in the table above means every setting."""
    keys = SETTINGS[script]
    include: dict[str, Any] | None = None if keys is None else dict.fromkeys(("name", "analysis", *keys), True)
    if include is not None:
        include |= _narrower(script, study, wildcards)
    return study.model_dump(mode="json", by_alias=True, include=include)


def _narrower(script: str, study: AnyStudy, wildcards: Mapping[str, str]) -> dict[str, Any]:
    """The settings of which a job reads one part, or that only some of a script's jobs read."""
    scheme = wildcards.get("scheme", "all")
    if script in ("ingest", "find_peaks") and study.split:
        return dict.fromkeys(READING, True) | ({"seed": True} if study.split.fraction else {})
    if script == "predict":
        return {"outcome": True, "cohorts": {wildcards["cohort"]}}
    if script == "holdout" and isinstance(study, DiagnosisStudy):
        return {"classifiers": {[each.name for each in study.classifiers].index(wildcards["classifier"])}}
    if script == "split" and scheme not in ("all", "batch"):
        return {"holdout": {"iterations"}} if isinstance(study, DiagnosisStudy) else {"folds": True, "nested": True}
    return {}
