"""What the samples' overall level alone achieves. Cases' samples may be no more than richer, or more dilute."""

import pandas as pd

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.metrics.discrimination import discrimination
from panelsmith.predictions import HeldOut, Prediction


def overall_level(cohort: Cohort) -> Floats:
    """Each sample's mean percentile in the cohort, over the markers that it has. No outcome has a part in it."""
    markers = pd.DataFrame(cohort.features.matrix(cohort.features.schema.markers))
    return ((markers.rank() - 0.5) / markers.count()).mean(axis="columns").fillna(0.5).to_numpy()


def direction(level: Floats, cohort: Cohort) -> float:
    """-1 where it is a low level that speaks for the outcome in these patients, and else 1."""
    return -1.0 if discrimination(level, cohort.case, cohort.time) < 0.5 else 1.0


def level_held_out(level: Floats, cohort: Cohort, tests: Bools) -> HeldOut:
    """Each split learns the direction from its own training patients."""
    said = [Prediction.of(direction(level[~test], cohort.take(~test)) * level[test]) for test in tests]
    return HeldOut.of(tests, [((), each) for each in said])
