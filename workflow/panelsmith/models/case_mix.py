"""How far a marker may move in a new cohort only because it has another mix of cases and controls."""

import numpy as np

from panelsmith.arrays import column_quantiles
from panelsmith.cohort import NEGATIVE, POSITIVE, UNKNOWN, Cohort
from panelsmith.models.frozen import FrozenModels
from panelsmith.models.landmarks import PERCENTILES

# A class this many times as common as in training makes another mix.
OTHER_MIX = 1.25
# Room for the chance in both cohorts' percentiles.
SLACK = 2.0


def explained_by_mix(cohort: Cohort, frozen: FrozenModels) -> list[str]:
    """The markers whose median is one that training patients could have had, in this cohort's mix of classes.

    If no class is over r times as common as in training, half of the cohort is at least 1 / 2r of training. So its
    median lies between that quantile and its mirror. A patient of a third class, or of none, may be like either.
    """
    training = frozen.training
    if frozen.analysis != "diagnosis" or training.landmarks is None or not (markers := training.landmarks.markers):
        return []
    cases = training.positives / training.patients
    shares = {POSITIVE: cases, NEGATIVE: 1 - cases}
    times = max(np.isin(cohort.status, [status, UNKNOWN]).mean() / share for status, share in shares.items())
    if times < OTHER_MIX:
        return []
    low, high = np.array([np.interp([0.5 / times, 1 - 0.5 / times], PERCENTILES, each) for each in markers.values()]).T
    median = column_quantiles(cohort.features.matrix(list(markers)), 0.5)[0]
    # On a log scale, half as much again would be a long way.
    room = np.minimum(np.abs([low, high]), high - low)
    inside = (median >= low - room[0] * (1 - 1 / SLACK)) & (median <= high + room[1] * (SLACK - 1))
    # A median of 0 is the same in every unit.
    return [name for name, within in zip(markers, inside & (median != 0), strict=True) if within]
