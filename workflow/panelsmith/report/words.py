"""Names and numbers as a reader should see them, for the page and the figures alike."""

import math
from collections.abc import Callable, Iterable

from panelsmith.evaluation_sets import EvaluationSet
from panelsmith.messages import listing
from panelsmith.metrics.intervals import Interval

DASH = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
Q_MEANS = "A q-value allows for the number of tests: of the findings with q ≤ 0.05, up to 5% are expected to be false."
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_METRICS = {
    "auc": "AUC",
    "c_index": "C-index",
    "auc_within_pair": "AUC within pairs",
    "c_index_within_pair": "C-index within pairs",
    "auc_within_batch": "AUC within batches",
    "c_index_within_batch": "C-index within batches",
    "ppv": "PPV",
    "npv": "NPV",
    "brier": "Brier score",
    "logrank_p": "Log-rank p",
    "breslow_p": "Breslow p",
    "permutation_p": "Permutation p",
    "added_p": "p for added value",
    "added_p_complete_cases": "p for added value, complete cases",
    "n": "Patients",
    "n_effective": "Effective size",
    "no_call_fraction": "No call",
    "empty_fraction": "Empty panels",
    "panel_size": "Mean panel size",
}


def metric_label(name: str) -> str:
    return _METRICS.get(name, name.replace("_", " ").capitalize())


def joined(items: Iterable[object]) -> str:
    """'a, b and c', however many they are."""
    every = list(items)
    return listing(every, most=len(every))


def cohorts(sets: Iterable[EvaluationSet]) -> str:
    """To follow 'in'. Cut short where they are many."""
    return listing((each.phrase for each in sets), most=4)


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


def p_phrase(p: float) -> str:
    """'p = 0.012', 'p < 0.001'."""
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def added_test(p: float) -> str:
    """The clause that follows a gain over the covariates. Empty where there was no test."""
    return "" if math.isnan(p) else f", with {p_phrase(p)} for added value"


def quartiles(median: float, q1: float, q3: float) -> str:
    return f"{number(median)} ({number(q1)} to {number(q3)})"


def interval(low: float, high: float, digits: int = 2) -> str:
    """Empty where there is none."""
    return "" if math.isnan(low) or math.isnan(high) else f"{fixed(low, digits)} to {fixed(high, digits)}"


def estimate(value: float, low: float, high: float, digits: int = 2) -> str:
    """'0.83 (0.75 to 0.89)'."""
    span = interval(low, high, digits)
    return f"{fixed(value, digits)} ({span})" if span and not math.isnan(value) else fixed(value, digits)


def digits(concordance: Interval) -> int:
    """For an AUC or C-index: a third, where two would make it look perfect or hide its side of chance."""
    return 3 if 0.995 <= concordance.value < 1 or 0 < abs(concordance.low - 0.5) < 0.005 else 2


def concordance(value: float, low: float, high: float) -> str:
    return estimate(value, low, high, digits(Interval(value, low, high)))


def phrase(own: Interval) -> str:
    """'0.83 (95% CI 0.75 to 0.89)'."""
    return concordance(*own).replace("(", "(95% CI ")


def _in_full(ratio: float) -> str:
    return fixed(ratio) if 0.1 <= ratio < 10 else number(ratio, 3 if ratio >= 10 else 2)


def ratio(value: float, low: float, high: float, show: Callable[[float], str] = _in_full) -> str:
    # As for one unit of a covariate that spans hundreds.
    if show is _in_full and 0 < high - low < 0.03 and value > 0.1:
        return estimate(value, low, high, min(1 - math.floor(math.log10(high - low)), 6))
    return show(value) if math.isnan(low) or math.isnan(high) else f"{show(value)} ({show(low)} to {show(high)})"


def tested_ratio(value: float, low: float, high: float, p: float) -> str:
    """'2.10 (95% CI 1.32 to 3.41; p = 0.002)'."""
    text = ratio(value, low, high).replace("(", "(95% CI ")
    return text if math.isnan(p) else text.replace(")", f"; {p_phrase(p)})")


def tick(value: float) -> str:
    if value and not 1e-4 <= abs(value) < 1e7:
        return number(value, 2).replace(".0 ", " ").removeprefix("1 \N{MULTIPLICATION SIGN} ")
    return f"{value:z,.8g}".replace("-", MINUS)
