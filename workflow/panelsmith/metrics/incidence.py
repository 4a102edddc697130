"""Risk by the horizon under censoring. A competing event is an observed outcome, never a censoring."""

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import NEGATIVE, POSITIVE, Cohort


def censoring_weights(cohort: Cohort, horizon: float) -> Floats:
    """One over the Kaplan-Meier chance of staying uncensored until the patient's state at the horizon is known.

    A patient censored earlier has weight 0. The weights sum to the size of a cohort that `reaches` the horizon.
    """
    weights: Floats = resampled_weights(cohort, horizon, np.ones((1, len(cohort))))[0]
    return weights


def resampled_weights(cohort: Cohort, horizon: float, copies: Floats) -> Floats:
    """The total censoring weight of each patient in resamples that hold them `copies` (resamples, patients) times."""
    censored = _lost(cohort, horizon)
    # Efron's redistribution to the right: a censored patient's weight passes to all who are followed for longer.
    order = np.lexsort((censored, cohort.follow_up))
    held = copies.take(order, axis=1)
    later = held.sum(axis=1, keepdims=True) - held.cumsum(axis=1)
    growth = 1 + np.divide(held, later, out=np.zeros_like(held), where=censored[order] & (later > 0))
    weights: Floats = (held * growth.cumprod(axis=1) * ~censored[order]).take(order.argsort(), axis=1)
    return weights


def incidence_at(cohort: Cohort, horizon: float) -> float:
    """The Aalen-Johansen risk of the event by the horizon, which is 1 − Kaplan-Meier without competing events.

    Unless the cohort `reaches` the horizon, this is only the risk by the end of its follow-up.
    """
    return float(censoring_weights(cohort, horizon) @ (cohort.labels(horizon) == POSITIVE)) / len(cohort)


def observed_share(cohort: Cohort, horizon: float | None) -> float:
    """The share of cases, or the risk by the horizon. NaN where follow-up falls short of it."""
    if horizon is None:
        return float(cohort.case.mean())
    return incidence_at(cohort, horizon) if reaches(cohort, horizon) else np.nan


def reaches(cohort: Cohort, horizon: float) -> bool:
    """Whether risk at the horizon can be estimated: somebody was followed that far, or nobody was lost on the way.

    It is not enough that the longest follow-up ends in an event, as that one patient would stand for all who were lost.
    """
    return bool((cohort.follow_up >= horizon).any() or not _lost(cohort, horizon).any())


def _lost(cohort: Cohort, horizon: float) -> Bools:
    return np.equal(cohort.status, NEGATIVE) & (cohort.follow_up < horizon)
