"""Fits beside the covariates, with their gaps imputed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.learn.model import Predictor
from panelsmith.metrics.likelihoods import count_events
from panelsmith.metrics.partial_likelihood import Ties
from panelsmith.metrics.ratios import SEPARATES, UNLIMITED, Fit, Ratio, fit_ratios, not_estimable
from panelsmith.regression.imputation import imputations, impute, pool
from panelsmith.regression.terms import ROUNDING, Covariate, covariates_of, design, lacking, normal_scale, with_curves


@dataclass(frozen=True, eq=False)
class Adjusters:
    """A cohort, with `every` covariate of its study."""

    cohort: Cohort
    every: Sequence[Covariate]
    seed: int

    @classmethod
    def of(
        cls, cohort: Cohort, training: Cohort, max_missing: float, reference: Mapping[str, str], seed: int
    ) -> "Adjusters":
        return cls(cohort, covariates_of(cohort, training, max_missing, reference), seed)

    @cached_property
    def covariates(self) -> list[Covariate]:
        return with_curves(self.every, self.cohort)

    @cached_property
    def lacking(self) -> Bools:
        return lacking(self.covariates, len(self.cohort))

    @property
    def count(self) -> int:
        return imputations(self.covariates, len(self.cohort))

    def impute(self, subjects: Floats) -> list[Ints]:
        """For a fit that will hold the (patients, columns) `subjects`."""
        helpers = normal_scores(subjects.T).T if self.count > 1 else subjects
        return impute(self.cohort, self.covariates, helpers[None], self.count, self.seed)

    def design(self, codes: Sequence[Ints]) -> Floats:
        """(imputations, patients, columns)."""
        x = design(self.covariates, codes, len(self.cohort))
        return x.reshape(-1 if x.ndim > 2 else 1, *x.shape[-2:])

    def scores(self, model: Predictor, codes: Sequence[Ints] | None) -> Floats:
        """(imputations, patients). Without `codes` nobody has a covariate, which leaves the markers' part."""
        schema, count = self.cohort.features.schema, 1 if codes is None else self.count
        markers = tuple(name for name in model.names if name not in schema.covariates)
        narrow = Schema(markers, schema.covariates, schema.levels)
        x = np.tile(self.cohort.features.matrix(narrow.names), (count, 1, 1))
        if codes is None:
            x[..., len(markers) :] = np.nan
        for covariate, own in zip(self.covariates, codes or (), strict=False):
            x[..., narrow.position[covariate.name]] = covariate.values[own]
        return model.score(Features.from_matrix(np.concatenate(x), narrow)).reshape(count, -1)


def normal_scores(rows: Floats) -> Floats:
    ranks = (np.unique_inverse(row)[1] for row in rows)
    return np.array([normal_scale(rank)[rank] for rank in ranks]).reshape(rows.shape)


def beyond(score: Floats, x: Floats) -> Floats:
    """What the columns of `x` leave of the (..., patients) `score`, in its own standard deviations; or 0."""
    x = x - x.mean(axis=-2, keepdims=True)
    x /= np.maximum(np.abs(x).max(axis=-2, keepdims=True), np.finfo(float).tiny)
    centred = (score - score.mean(axis=-1, keepdims=True))[..., None]
    left = (centred - x @ (np.linalg.pinv(x, rtol=ROUNDING) @ centred))[..., 0]
    return left / left.std() if left.std() > ROUNDING * np.abs(score).max() else np.zeros(left.shape)


class Pooled(NamedTuple):
    """The same fit to each imputation of a `cohort`."""

    cohort: Cohort
    fits: list[Fit]

    @classmethod
    def of(cls, cohort: Cohort, x: Floats, ties: Ties) -> "Pooled":
        return cls(cohort, [fit_ratios(cohort, each, ties) for each in x])

    @property
    def terms(self) -> int:
        return len(self.fits[0].columns)

    @property
    def method(self) -> str:
        return "Firth" if any(fit.method == "Firth" for fit in self.fits) else self.fits[0].method

    def ratio(self, column: int) -> Ratio:
        if len(self.fits) == 1:
            return self.fits[0].ratio(column)
        if obstacle := max(fit.obstacles[column] for fit in self.fits):
            return not_estimable(obstacle)
        values, variances = np.array([fit.log_ratio(column) for fit in self.fits]).T
        value, low, high, p = pool(values, variances, complete_df(self.cohort, self.terms)).tolist()
        if not (low > 0 and high < np.inf):
            return not_estimable(UNLIMITED)._replace(p=p)
        separates = any(fit.columns[column].separating for fit in self.fits)
        return Ratio(value, low, high, p, SEPARATES if separates else "")


def complete_df(cohort: Cohort, terms: int) -> int:
    """As R's mice takes them."""
    return (len(cohort) - 1 if cohort.time is None else count_events(cohort)) - terms
