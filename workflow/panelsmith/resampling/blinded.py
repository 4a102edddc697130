"""A cohort in which it no longer shows which values were missing, to tell how much a result rests on that."""

from dataclasses import replace

import numpy as np

from panelsmith.arrays import Bools, Ints
from panelsmith.cohort import NEGATIVE, POSITIVE, Cohort, Features
from panelsmith.learn.gaps import ANY_FALSE, compare_gaps
from panelsmith.metrics.association import compare_values
from panelsmith.metrics.variables import gaps
from panelsmith.sampling import generator


def count_p(lacking: Bools, labels: Ints) -> float:
    """Of the rank test that one class lacks more values in all than the other."""
    return compare_values([lacking.sum(axis=0)[labels == label].astype(np.float64) for label in (POSITIVE, NEGATIVE)]).p


def blinded(cohort: Cohort, horizon: float | None, seed: int) -> Cohort | None:
    """None unless gaps follow the outcome. Markers whose own do are emptied, and other gaps take a value at random."""
    lacking, labels, schema = gaps(cohort), cohort.labels(horizon), cohort.features.schema
    if not lacking.any():
        return None
    telling = compare_gaps(lacking, labels).telling
    if not (telling.any() or count_p(lacking, labels) < ANY_FALSE):
        return None
    values, rng = cohort.features.matrix(schema.names).T.copy(), generator(seed, "blinded")
    for row, lost in zip(values, lacking, strict=True):
        if 0 < lost.sum() < len(lost):
            row[lost] = rng.choice(row[~lost], lost.sum())
    # Constant, so that no model uses them, and every setting that names one still holds.
    values[np.flatnonzero(telling[: len(schema.markers)])] = 0
    return replace(cohort, features=Features.from_matrix(values.T, schema))
