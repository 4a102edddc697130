"""What the samples' overall level alone achieves. Cases' samples may be no more than richer, or more dilute."""

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.metrics.discrimination import auc, c_index
from panelsmith.predictions import NO_CALL, HeldOut, Prediction


def overall_level(cohort: Cohort) -> Floats:
    """Each sample's mean percentile in the cohort, over the markers that it has. No outcome has a part in it."""
    markers = pd.DataFrame(cohort.features.matrix(cohort.features.schema.markers))
    return ((markers.rank() - 0.5) / markers.count()).mean(axis="columns").fillna(0.5).to_numpy()


def direction(level: Floats, cohort: Cohort) -> float:
    """-1 where it is a low level that speaks for the outcome in these patients, and else 1."""
    concordance = auc(level, cohort.case) if cohort.time is None else c_index(level, cohort.time, cohort.case)
    return -1.0 if concordance < 0.5 else 1.0


def level_prediction(score: Floats) -> Prediction:
    size = len(score)
    return Prediction(score, np.full(size, np.nan), np.full(size, NO_CALL), np.zeros(size, dtype=np.int64))


def level_held_out(level: Floats, cohort: Cohort, tests: Bools) -> HeldOut:
    """Each split learns the direction from its own training patients."""
    said = [level_prediction(direction(level[~test], cohort.take(~test)) * level[test]) for test in tests]
    return HeldOut.of(tests, [((), each) for each in said])
