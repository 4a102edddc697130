"""How many patients a validation study would need, by the criteria of Riley et al. (2021). See docs/questions.md."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pandas as pd
import scipy

from panelsmith.cohort import UNKNOWN
from panelsmith.findings import Findings
from panelsmith.metrics.incidence import incidence_at
from panelsmith.metrics.intervals import Z, hanley_mcneil
from panelsmith.questions.question import Asked, Question

# The widths of the 95% intervals that Riley et al. aim for.
WIDTHS = {"observed_expected": 0.2, "calibration_slope": 0.2, "auc": 0.1}
COLUMNS = ["model", "cohort", "criterion", "width", "auc", "prevalence", "known", "n", "positives"]
MOST_PATIENTS = 10**9


def answer(asked: Asked) -> Iterator[Findings]:
    """`sample_size` has COLUMNS. `known` is the share of patients who are not censored before the horizon."""
    horizon = asked.study.horizon
    for scored in asked.held_out:
        cohort, auc = scored.cohort, asked.estimate(scored.among, "auc", asked.headline)
        # An AUC of 1 is a small sample's, and no plan can rest on it.
        if 0.5 < (expected := auc.value if auc.value < 1 else auc.low) < 1:
            observed = incidence_at(cohort, horizon) if horizon else float(cohort.case.mean())
            prevalence = asked.study.evidence.prevalence or observed
            known = float(np.mean(cohort.labels(horizon) != UNKNOWN))
            inputs = (expected, prevalence, known)
            sizes = {name: math.ceil(n / known) for name, n in patients_needed(expected, prevalence).items()}
            rows = [
                (asked.headline, scored.among.name, name, WIDTHS[name], *inputs, n, math.ceil(n * known * prevalence))
                for name, n in sizes.items()
            ]
            yield Findings({"sample_size": pd.DataFrame(rows, columns=COLUMNS)})


def patients_needed(auc: float, prevalence: float) -> dict[str, int]:
    """For each of WIDTHS, with a model that is well calibrated."""
    ratio_error = math.asinh(WIDTHS["observed_expected"] / 2) / Z

    def precise(n: int) -> bool:
        return 2 * Z * math.sqrt(hanley_mcneil(auc, n * prevalence, n * (1 - prevalence))) <= WIDTHS["auc"]

    return {
        "observed_expected": math.ceil((1 - prevalence) / (prevalence * ratio_error**2)),
        "calibration_slope": math.ceil(_slope_variance(auc, prevalence) * (2 * Z / WIDTHS["calibration_slope"]) ** 2),
        "auc": bisect_left(range(MOST_PATIENTS), True, lo=2, key=precise),
    }


def _slope_variance(auc: float, prevalence: float) -> float:
    """For one patient, where the logit is normal within each class with one variance."""
    variance = 2 * NormalDist().inv_cdf(auc) ** 2
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    means = scipy.special.logit(prevalence) + np.array([[-0.5], [0.5]]) * variance
    linear = (means + math.sqrt(variance) * nodes).ravel()
    information = np.outer([1 - prevalence, prevalence], weights / weights.sum()).ravel()
    information *= scipy.special.expit(linear) * scipy.special.expit(-linear)
    return float(1 / (information @ (linear - np.average(linear, weights=information)) ** 2))


QUESTION = Question(answer)
