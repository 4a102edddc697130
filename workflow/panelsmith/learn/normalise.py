"""Takes out each sample's overall level, from that sample's own markers and a frozen reference alone."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from panelsmith.arrays import Floats, column_quantiles
from panelsmith.cohort import Cohort, Features, Measurements

Kind = Literal["total", "median", "quotient"]
# Amounts can dip below 0 once a baseline is taken off, but not as often as this.
NEGATIVE_IN_LOGS = 0.1


@dataclass(frozen=True)
class Normaliser:
    """Divides a sample's markers by their sum, their median, or their median ratio to the `reference` of each.

    From `logarithms` it subtracts their mean, their median, or their median difference from the reference.
    """

    kind: Kind
    logarithms: bool
    reference: tuple[float | None, ...] = ()


def normalised(cohort: Cohort, normaliser: Normaliser | None) -> Cohort:
    if normaliser is None:
        return cohort
    return replace(cohort, features=Features(_normalised(normaliser, cohort.features.store), cohort.features.rows))


def fit_normaliser(features: Features, kind: Kind) -> Normaliser:
    markers = features.store.values[: len(features.schema.markers)].take(features.rows, axis=1)
    logarithms = bool(np.count_nonzero(markers < 0) > NEGATIVE_IN_LOGS * np.count_nonzero(~np.isnan(markers)))
    if kind != "quotient":
        return Normaliser(kind, logarithms)
    medians = _medians(_detected(markers, logarithms).T).tolist()
    return Normaliser(kind, logarithms, tuple(None if np.isnan(each) else each for each in medians))


@lru_cache(maxsize=2)
def _normalised(normaliser: Normaliser, store: Measurements) -> Measurements:
    """Cached, so that splits with the same normaliser share one store, which is sorted once."""
    values, logarithms = store.values.copy(), normaliser.logarithms
    markers = values[: len(store.schema.markers)]
    remove = np.subtract if logarithms else np.divide
    if normaliser.kind == "total":
        # In one order for every sample, whoever else is in the cohort.
        total, count = np.nan_to_num(markers).cumsum(axis=0)[-1], (~np.isnan(markers)).sum(axis=0)
        level = total / np.maximum(count, 1) if logarithms else total
    elif normaliser.kind == "median":
        level = _medians(_detected(markers, logarithms))
    else:
        reference = np.array(normaliser.reference, dtype=np.float64)[:, None]
        level = _medians(remove(_detected(markers, logarithms), reference))
    remove(markers, level, out=markers, where=np.isfinite(level) if logarithms else level > 0)
    return Measurements(store.schema, values)


def _detected(values: Floats, logarithms: bool) -> Floats:
    return values if logarithms else np.where(values > 0, values, np.nan)


def _medians(values: Floats) -> Floats:
    return np.asarray(column_quantiles(values, 0.5)[0])
