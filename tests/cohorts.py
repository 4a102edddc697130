"""Cohorts for tests, built straight from arrays."""

import numpy as np

from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.evaluation_sets import (
    set_named,
)
from panelsmith.learn.gaps import fill_gaps


def features_of(x, covariates=(), levels=None):
    """The last columns of `x` are the `covariates`; the others become the markers m000, m001, ..."""
    markers = tuple(f"m{j:03d}" for j in range(x.shape[1] - len(covariates)))
    return Features.from_matrix(x, Schema(markers, tuple(covariates), levels or {}))


def cohort_of(x, status, time=None, batch=None, **schema):
    ids = np.array([f"p{i:05d}" for i in range(len(x))])
    return Cohort(ids, features_of(x, **schema), np.asarray(status, dtype=np.int64), time, batch)


def diagnosis_cohort(seed, cases=60, controls=40, markers=20, informative=3, shift=1.0):
    rng = np.random.default_rng(seed)
    status = rng.permutation(np.repeat([1, 0], [cases, controls]))
    x = rng.normal(size=(len(status), markers))
    x[:, :informative] += shift * status[:, None]
    return cohort_of(x, status)


def prognosis_cohort(seed, patients=100, markers=10, informative=3, effect=0.7):
    """At a horizon of 1, roughly 40% have had the event and 15% are censored."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(patients, markers))
    event = rng.exponential(2 * np.exp(-effect * x[:, :informative].sum(axis=1)))
    censoring = rng.uniform(0, 5, patients)
    return cohort_of(x, event <= censoring, np.minimum(event, censoring))


def by_set(by_name):
    return {set_named(name): value for name, value in by_name.items()}


def filled(features, case, max_missing=0.5):
    return fill_gaps(features, np.asarray(case, dtype=np.int64), "median", max_missing)
