"""Whether a cohort's follow-up seems to be in another unit than that of the training patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from panelsmith.cohort import UNKNOWN, Cohort
from panelsmith.findings import FEWEST_DESCRIBED, Findings
from panelsmith.messages import Note
from panelsmith.names import FOLLOW_UP, OTHER_TIME_UNIT

# The nearest two units, weeks and months, are 4.3 times apart.
OTHER_UNIT = 3.5
# The horizon is only a rough guide to the length of follow-up.
OTHER_UNIT_BY_HORIZON = 10.0


@dataclass(frozen=True)
class FollowUp:
    """The mean time for which patients were followed, and the share of them who had the event."""

    mean: float
    events: float

    @classmethod
    def of(cls, cohort: Cohort) -> "FollowUp | None":
        if cohort.time is None or not (known := cohort.status != UNKNOWN).any():
            return None
        return cls(float(cohort.time[known].mean()), float(cohort.case[known].mean()))


def compare_follow_up(name: str, cohort: Cohort, training: FollowUp | None, horizon: float | None) -> Findings:
    """A row of `drift`. Another unit changes the length of follow-up and the rate of events alike, where a cohort that
    was only followed more briefly keeps its rate. A model file of format 1 has no `training`, but has its horizon.
    """
    own, patients = FollowUp.of(cohort), int((cohort.status != UNKNOWN).sum())
    if own is None or horizon is None or patients < FEWEST_DESCRIBED:
        return Findings()
    ratio = own.mean / (training.mean if training else horizon)
    expected = patients * ratio * (training or own).events
    changes = ratio, (expected + 1) / (patients * own.events + 1)
    bound = OTHER_UNIT if training else OTHER_UNIT_BY_HORIZON
    doubted = min(changes) > bound or max(changes) < 1 / bound
    row = {"cohort": name, "marker": FOLLOW_UP, "in_panel": False, "ratio": ratio if training else np.nan}
    text = (
        f"Cohort '{name}' may have its times in another unit: its mean follow-up is {own.mean:,.1f}, against "
        + (f"{training.mean:,.1f} in training" if training else f"a horizon of {horizon:,g}")
        + ". So it decides nothing. Convert its times, or set outcome.unit for the study and for that cohort under "
        "'cohorts'. If the unit is the same, set `same_units: true` beside its `data`."
    )
    table = pd.DataFrame([row | {"flag": OTHER_TIME_UNIT if doubted else ""}])
    return Findings({"drift": table}, (Note(text, "warning"),) if doubted else ())
