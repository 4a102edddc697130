"""Fits beside the covariates, with their gaps imputed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.learn.model import Predictor
from panelsmith.metrics.partial_likelihood import Ties
from panelsmith.metrics.ratios import SEPARATES, UNLIMITED, Fit, Ratio, fit_ratios, is_small_group, not_estimable
from panelsmith.names import BASELINE
from panelsmith.regression.imputation import MOST, imputations, impute
from panelsmith.regression.rubin import pool
from panelsmith.regression.terms import (
    ROUNDING,
    Covariate,
    covariates_of,
    design,
    joined,
    lacking,
    normal_scale,
    with_curves,
)


class Imputed(NamedTuple):
    """The covariates' `codes`, and the (imputations, patients) scores of a model and of the clinical one with those."""

    codes: list[Ints]
    scores: Floats
    clinical: Floats


@dataclass(frozen=True, eq=False)
class Adjusters:
    """A cohort, with `every` covariate of its study. It is imputed at `most` so many times."""

    cohort: Cohort
    every: Sequence[Covariate]
    seed: int
    most: int = MOST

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
        return imputations(self.covariates, len(self.cohort), self.most)

    def impute(self, subjects: Floats) -> list[Ints]:
        """For a fit that will hold the (patients, columns) `subjects`."""
        helpers = normal_scores(subjects.T).T if self.count > 1 else subjects
        return impute(self.cohort, self.covariates, helpers[None], self.count, self.seed)

    def design(self, codes: Sequence[Ints]) -> Floats:
        """(imputations, patients, columns)."""
        x = design(self.covariates, codes, len(self.cohort))
        return x.reshape(-1 if x.ndim > 2 else 1, *x.shape[-2:])

    def completed(self, codes: Sequence[Ints]) -> Iterator[Cohort]:
        """The cohort in each imputation, without its markers."""
        stacked, which = self._filled(self.cohort.features, (), codes), np.arange(self.count).repeat(len(self.cohort))
        return (replace(self.cohort, features=stacked.take(which == number)) for number in range(self.count))

    def _filled(self, features: Features, markers: tuple[str, ...], codes: Sequence[Ints] | None) -> Features:
        """Their `markers` and covariates, once for each imputation. Without `codes` nobody has a covariate."""
        schema = Schema(markers, features.schema.covariates, features.schema.levels)
        x = np.tile(features.matrix(schema.names), (1 if codes is None else self.count, 1, 1))
        if codes is None:
            x[..., len(markers) :] = np.nan
        for covariate, own in zip(self.covariates, codes or (), strict=False):
            x[..., schema.position[covariate.name]] = covariate.values[own]
        return Features.from_matrix(np.concatenate(x), schema)

    def scores(self, model: Predictor, codes: Sequence[Ints] | None, features: Features | None = None) -> Floats:
        """(imputations, patients), of the cohort or else of `features`. Without `codes` it is the markers' part."""
        features = self.cohort.features if features is None else features
        if codes is not None and self.count == 1:
            return model.score(features)[None]
        markers = tuple(name for name in model.names if name not in features.schema.covariates)
        return model.score(self._filled(features, markers, codes)).reshape(-1, len(features))

    def imputed(self, model: Predictor, clinical: Predictor | None) -> Imputed:
        """A score that holds a covariate must hold the imputed one, or it would tell what its stand-in lacks."""
        codes = self.impute(self.scores(model, None).T)
        scores = self.scores(model, codes)
        return Imputed(codes, scores, self.scores(clinical, codes) if clinical else np.zeros(scores.shape))

    def beside_score(self, imputed: Imputed) -> Floats:
        """The columns that adjust a score: the covariates, and the form that the clinical model gives them."""
        x = self.design(imputed.codes)
        return joined(x, beyond(imputed.clinical, x)[..., None])

    def beside_calls(self, codes: Sequence[Ints], clinical: Floats) -> tuple[Floats, list[str]]:
        """The columns that adjust a call, and the feature behind each. `clinical` is the score that each patient got.

        The calls too are those that the patients got: made anew in each imputation, they would differ so much that
        Rubin's rules overstate the error. Such a call tells who lacks a covariate, which may go with the outcome.
        """
        x = self.design(codes)
        x, features = joined(x, beyond(clinical, x)[..., None]), [*self.features, BASELINE]
        for covariate in self.covariates:
            if not is_small_group(int((lacks := covariate.codes < 0).sum()), self.cohort):
                x = joined(x, lacks[:, None].astype(np.float64))
                features.append(f"{covariate.name} (missing)")
        return x, features

    @property
    def features(self) -> list[str]:
        """The covariate behind each column of the design."""
        covariates = self.covariates
        return [c.name for c in covariates for _ in c.terms] + [c.name for c in covariates for _ in c.curves.T]


def normal_scores(rows: Floats) -> Floats:
    ranks = (np.unique_inverse(row)[1] for row in rows)
    return np.array([normal_scale(rank)[rank] for rank in ranks]).reshape(rows.shape)


def left_by(x: Floats, values: Floats) -> Floats:
    """The residuals of (..., patients, any) `values`, from least squares on the columns of `x` and a constant."""
    x, values = (block - block.mean(axis=-2, keepdims=True) for block in (x, values))
    x /= np.maximum(np.abs(x).max(axis=-2, keepdims=True), np.finfo(float).tiny)
    return np.asarray(values - x @ (np.linalg.pinv(x, rtol=ROUNDING) @ values))


def beyond(score: Floats, x: Floats) -> Floats:
    """What the columns of `x` leave of the (..., patients) `score`, in its own standard deviations; or 0."""
    left = left_by(x, score[..., None])[..., 0]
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

    def log_ratios(self, column: int) -> Floats:
        """(2, imputations): each one's estimate and variance."""
        return np.array([fit.log_ratio(column) for fit in self.fits]).T

    def ratio(self, column: int) -> Ratio:
        if len(self.fits) == 1:
            return self.fits[0].ratio(column)
        if obstacle := max(fit.obstacles[column] for fit in self.fits):
            return not_estimable(obstacle)
        values, variances = self.log_ratios(column)
        value, low, high, p = pool(values, variances).tolist()
        if not (low > 0 and high < np.inf):
            return not_estimable(UNLIMITED)._replace(p=p)
        separates = any(fit.columns[column].separating for fit in self.fits)
        return Ratio(value, low, high, p, SEPARATES if separates else "")
