"""One variable of a cohort at a time. Cohorts may differ in their features and in the codes of their levels."""

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Cohort


def batch_codes(cohort: Cohort) -> Ints:
    """Each patient's batch as a number; all 0 without batches."""
    if cohort.batch is None:
        return np.zeros(len(cohort), dtype=np.int64)
    return np.unique(cohort.batch, return_inverse=True)[1]


def values_of(cohort: Cohort, name: str) -> Floats:
    """All NaN for a feature that the cohort lacks."""
    if name not in cohort.features.schema.position:
        return np.full(len(cohort), np.nan)
    return cohort.features.matrix([name])[:, 0]


def level_counts(cohort: Cohort, name: str) -> dict[str, int]:
    """How many patients hold each level that occurs."""
    values, levels = values_of(cohort, name), cohort.features.schema.levels.get(name, ())
    return {level: count for code, level in enumerate(levels) if (count := int((values == code).sum()))}


def indicator(cohort: Cohort, name: str, level: str) -> Floats:
    """1 for a patient with this level, 0 with another, and NaN with none."""
    values, levels = values_of(cohort, name), cohort.features.schema.levels.get(name, ())
    return np.where(np.isnan(values), np.nan, values == (levels.index(level) if level in levels else -1))


def gaps(cohort: Cohort) -> Bools:
    """(features, patients): where a value is missing."""
    return np.isnan(cohort.features.store.values).take(cohort.features.rows, axis=1)
