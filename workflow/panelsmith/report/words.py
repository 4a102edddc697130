"""Names and numbers as a reader should see them, for the page and the figures alike."""

import math
from collections.abc import Iterable

from panelsmith.messages import listing
from panelsmith.names import BASELINE, BY_BATCH, WHOLE_STUDY

DASH = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_CLASSIFIERS = {
    "logistic": "Logistic",
    "svm": "SVM",
    "lda": "LDA",
    "qda": "QDA",
    "network": "Neural network",
    "tree": "Tree",
    "boosting": "Boosting",
    "random_forest": "Random forest",
}
_PANELS = {"forward": "Forward", "stepwise": "Stepwise", "common": "Common", "compact": "Compact"}
_MODELS = {
    "compact": "Compact Cox",
    "svm1": "SVM1",
    "svm2": "SVM2",
    "svm3": "SVM3",
    BASELINE: "Clinical baseline",
    "all": "All features",
}
_COHORTS = {
    WHOLE_STUDY: "Study",
    "training": "Training",
    "nested": "Nested validation",
    "validation": "Validation",
    "pooled": "Pooled",
    BY_BATCH: "Leave one batch out",
}
_METRICS = {
    "auc": "AUC",
    "c_index": "C-index",
    "auc_within_batch": "AUC within batches",
    "c_index_within_batch": "C-index within batches",
    "ppv": "PPV",
    "npv": "NPV",
    "brier": "Brier score",
    "logrank_p": "Log-rank p",
    "breslow_p": "Breslow p",
    "permutation_p": "Permutation p",
    "n": "Patients",
    "no_call_fraction": "No call",
    "empty_fraction": "Empty panels",
    "panel_size": "Mean panel size",
}


def classifier_label(name: str) -> str:
    return _CLASSIFIERS.get(name, name)


def panel_label(name: str) -> str:
    return _PANELS.get(name, name)


def model_label(name: str) -> str:
    panel, _, classifier = name.partition("-")
    if panel in _PANELS and classifier:
        label = classifier_label(classifier)
        return f"{_PANELS[panel]} + {label.lower() if label.istitle() or ' ' in label else label}"
    return _MODELS.get(name, name)


def cohort_label(name: str) -> str:
    """A new cohort keeps the name that the user gave it."""
    return _COHORTS.get(name, name)


def cohort_phrase(name: str) -> str:
    """To follow 'in'."""
    return {"nested": "nested validation", "validation": "the validation cohort"}.get(name, f"cohort {name}")


def metric_label(name: str) -> str:
    return _METRICS.get(name, name.replace("_", " ").capitalize())


def joined(items: Iterable[object]) -> str:
    """'a, b and c', however many they are."""
    every = list(items)
    return listing(every, most=len(every))


def fixed(value: float, digits: int = 2) -> str:
    if math.isnan(value):
        return DASH
    return f"{value:z,.{digits}f}".replace("-", MINUS).replace("inf", "∞")


def number(value: float, digits: int = 3) -> str:
    """To `digits` significant figures, for a quantity of any size. Whole digits are never rounded away."""
    if value == 0 or not math.isfinite(value):
        return fixed(value, 0)
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if -4 <= int(exponent) < 6:
        return fixed(value, max(digits - 1 - int(exponent), 0))
    return f"{mantissa.replace('-', MINUS)} \N{MULTIPLICATION SIGN} 10{str(int(exponent)).translate(_SUPERSCRIPT)}"


def count(value: float) -> str:
    return fixed(value, 0)


def counted(value: float, noun: str, plural: str = "") -> str:
    """'1 marker', '1,200 markers'."""
    return f"{count(value)} {noun if value == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Only none and all read as 0% and 100%."""
    if math.isnan(share):
        return DASH
    text = f"{share:.0%}"
    if text == "0%" and share > 0:
        return "<1%"
    return ">99%" if text == "100%" and share < 1 else text


def p_value(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    # Near 0.05 the third decimal says on which side it lies.
    return fixed(p, 3 if p < 0.1 else 2)


def p_phrase(p: float, name: str = "p") -> str:
    """'p = 0.012', 'p < 0.001'."""
    return f"{name} < 0.001" if p < 0.001 else f"{name} = {p_value(p)}"


def interval(low: float, high: float, digits: int = 2) -> str:
    """Empty where there is none."""
    return "" if math.isnan(low) or math.isnan(high) else f"{fixed(low, digits)} to {fixed(high, digits)}"


def estimate(value: float, low: float, high: float, digits: int = 2) -> str:
    """'0.83 (0.75 to 0.89)'."""
    span = interval(low, high, digits)
    return f"{fixed(value, digits)} ({span})" if span and not math.isnan(value) else fixed(value, digits)
