"""The checked cohort that every analysis starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints, Texts

# A patient's status. Diagnosis: control or case. Prognosis: censored, the event, or a competing event.
UNKNOWN, NEGATIVE, POSITIVE, COMPETING = -1, 0, 1, 2
# The annotation with the class of a patient who is neither a case nor a control. No column has this name.
CLASS = "\tclass"


@dataclass(frozen=True)
class Schema:
    """The features of a cohort. Markers and covariates are each sorted by name, so column order never matters.

    `levels` holds the levels of each categorical covariate, in their natural order. `codes` holds what the training
    file called the markers that go by another name here.
    """

    markers: tuple[str, ...]
    covariates: tuple[str, ...] = ()
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    codes: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.markers + self.covariates

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}


class Filling(NamedTuple):
    """How a store came to have every marker. `gaps` is (features, patients), and `usable` marks features.

    Each marker has a `fill`, which is `low` where a gap was taken for an undetected value, and else the median.
    """

    gaps: Bools
    fill: Floats
    low: Bools
    usable: Bools


@dataclass(frozen=True, eq=False)
class Measurements:
    """`values` is (features, patients): NaN where missing, and the index of the level for a categorical covariate.

    `absent` names the features for which a new cohort's file has no column.
    """

    schema: Schema
    values: Floats
    filling: Filling | None = None
    known_order: Ints | None = None
    absent: tuple[str, ...] = ()

    @cached_property
    def order(self) -> Ints:
        """Each feature's patients by rising value, missing last. Sorted once, it ranks any subset in linear time."""
        return np.argsort(self.values, axis=1, kind="stable") if self.known_order is None else self.known_order

    @cached_property
    def complete(self) -> bool:
        return not np.isnan(self.values).any()

    @cached_property
    def lacks_markers(self) -> Bools:
        """For each patient."""
        return np.asarray(np.isnan(self.values[: len(self.schema.markers)]).any(axis=0))


@dataclass(frozen=True, eq=False)
class Features:
    """Some patients' measurements: the ascending `rows` of a shared store, so that a split copies nothing."""

    store: Measurements
    rows: Ints

    @classmethod
    def from_matrix(cls, x: Floats, schema: Schema) -> "Features":
        """From a (patients, features) matrix whose columns are `schema.names`."""
        return cls(Measurements(schema, np.array(x.T, dtype=np.float64, order="C")), np.arange(len(x)))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def schema(self) -> Schema:
        return self.store.schema

    def take(self, keep: Bools) -> "Features":
        return Features(self.store, self.rows[keep])

    def columns(self, names: Sequence[str]) -> Ints:
        """Where `names` stand in the store."""
        schema = self.store.schema
        if names is schema.markers or names is schema.names:
            return np.arange(len(names))
        return np.fromiter(map(schema.position.__getitem__, names), np.int64, len(names))

    def matrix(self, names: Sequence[str]) -> Floats:
        """A (patients, names) copy."""
        return np.ascontiguousarray(self.by_feature(names).T)

    def by_feature(self, names: Sequence[str]) -> Floats:
        """A (names, patients) copy."""
        values = self.store.values
        every = tuple(names) == self.schema.names
        return (values if every else values.take(self.columns(names), axis=0)).take(self.rows, 1)

    def missing(self, names: Sequence[str]) -> Bools:
        """(patients, names): what was not measured, whether or not it has been filled in."""
        if not (filling := self.store.filling):
            return np.isnan(self.matrix(names))
        return filling.gaps.take(self.columns(names), axis=0).T.take(self.rows, axis=0)

    def usable(self, names: tuple[str, ...], max_missing: float) -> tuple[str, ...]:
        """Those of `names` that some of these patients have, and that no more than `max_missing` of them lack.

        Where gaps were filled, that has been decided already.
        """
        if filling := self.store.filling:
            return tuple(compress(names, filling.usable[self.columns(names)].tolist()))
        if self.store.complete:
            return names
        missing = np.isnan(self.matrix(names)).mean(axis=0)
        return tuple(name for name, share in zip(names, missing, strict=True) if share <= max_missing and share < 1)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients in order of id. Only a new cohort holds a status of UNKNOWN, and then a time of NaN.

    Rows with the same number in `groups` never part: splits, folds and shuffles draw whole groups. `annotations` are
    columns that are carried along and never fitted.
    """

    ids: Texts
    features: Features
    status: Ints
    time: Floats | None = None
    batch: Texts | None = None
    groups: Ints | None = None
    annotations: Mapping[str, Texts] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def case(self) -> Bools:
        """Who is a case, or had the event at any time."""
        return np.equal(self.status, POSITIVE)

    @property
    def follow_up(self) -> Floats:
        if self.time is None:
            raise TypeError("a diagnosis cohort has no follow-up")
        return self.time

    @property
    def metric(self) -> str:
        """How a ranking of these patients is judged."""
        return "auc" if self.time is None else "c_index"

    def take(self, keep: Bools) -> "Cohort":
        return Cohort(
            self.ids[keep],
            self.features.take(keep),
            self.status[keep],
            None if self.time is None else self.time[keep],
            None if self.batch is None else self.batch[keep],
            None if self.groups is None else self.groups[keep],
            {name: column[keep] for name, column in self.annotations.items()},
        )

    def labels(self, horizon: float | None) -> Ints:
        """POSITIVE, NEGATIVE or UNKNOWN for each patient: the class, or for follow-up the state at the horizon.

        An event at or before the horizon is positive. A competing event, or follow-up to the horizon, is negative.
        """
        if horizon is None:
            return self.status
        known = (self.follow_up >= horizon) | (self.status == COMPETING)
        return np.where(self.case & (self.follow_up <= horizon), POSITIVE, np.where(known, NEGATIVE, UNKNOWN))
