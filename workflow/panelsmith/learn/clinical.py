"""The covariates' own model: additive, with each shape shrunk as far as the data call for. See docs/covariates.md."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import Features
from panelsmith.learn.normal import normal_quantiles
from panelsmith.learn.points import Points
from panelsmith.learn.ranks import Outcome
from panelsmith.learn.ridge import fit_ridge

# A number's curve may turn at these quantiles, which are about evenly spaced on the normal scale.
KNOTS = np.array([0, 0.03, 0.1, 0.27, 0.5, 0.73, 0.9, 0.97, 1])
# What each shape's effect on the log odds or log hazard is expected to be, as a standard deviation, before the data.
LINE, RANK, BEND, STEP, LEVEL, GAP = 0.3, 0.05, 0.02, 0.1, 0.1, 0.1
# That expectation counts as so many observed effects.
CONVICTION = 0.5
ROUNDS = 8


class _Shape(NamedTuple):
    """Columns that share a prior: a row for each of a covariate's values or levels, and a last one for a gap."""

    columns: Floats
    prior: float


@dataclass(frozen=True, eq=False)
class Basis:
    """The shapes that the covariates' effects may take. `design` is (patients, columns), and centred.

    `tables` holds each covariate's columns at its values or levels, `shape` each column's shape, and `priors` theirs.
    """

    covariates: tuple[Points, ...]
    tables: tuple[Floats, ...]
    design: Floats
    shape: Ints
    priors: Floats

    @classmethod
    def of(cls, features: Features, names: tuple[str, ...]) -> "Basis":
        """Every one of `names` has a value in some patient."""
        covariates, tables, blocks, shapes = [], [], [np.empty((len(features), 0))], []
        for name in names:
            covariate = _scale(features, name)
            shares = _shares(covariate.places(features), len(covariate.points))
            own = list(_shapes(covariate, shares.mean(axis=0)))
            table = np.hstack([np.empty((shares.shape[1], 0)), *(shape.columns for shape in own)])
            covariates.append(covariate)
            tables.append(table)
            blocks.append(shares @ table)
            shapes += own
        shape = np.repeat(np.arange(len(shapes)), np.array([each.columns.shape[1] for each in shapes], dtype=np.int64))
        return cls(tuple(covariates), tuple(tables), np.hstack(blocks), shape, np.array([s.prior for s in shapes]))

    def of_others(self, features: Features) -> Floats:
        """The design of other patients."""
        parts = zip(self.covariates, self.tables, strict=True)
        return np.hstack([_shares(each.places(features), len(each.points)) @ table for each, table in parts])

    def points(self, coefficients: Floats) -> tuple[Points, ...]:
        """The score `design @ coefficients`, for any patient."""
        parts = np.split(coefficients, np.cumsum([table.shape[1] for table in self.tables], dtype=np.int64))
        totals = (table @ part for table, part in zip(self.tables, parts, strict=False))
        return tuple(
            replace(covariate, points=total[:-1], missing=float(total[-1]))
            for covariate, total in zip(self.covariates, totals, strict=True)
        )


@dataclass(frozen=True, eq=False)
class Clinical:
    """`variances` are the priors of the `coefficients`, as the data have set them.

    `residuals` are each patient's events less those expected, and `weights` the variance of that.
    """

    basis: Basis
    coefficients: Floats
    variances: Floats
    residuals: Floats
    weights: Floats

    @property
    def score(self) -> Floats:
        return self.basis.design @ self.coefficients

    @cached_property
    def _solver(self) -> Floats:
        """Penalised as the outcome's fit is, so that a covariate which counts for nothing there adds no noise here."""
        x, weight = self.basis.design, self.weights.mean()
        return np.asarray(np.linalg.solve(weight * x.T @ x + np.diag(1 / self.variances), weight * x.T))

    def regress(self, values: Floats) -> Floats:
        """The coefficients that best give each row of (rows, patients) `values` from the covariates."""
        return values @ self._solver.T

    def left_of(self, values: Floats) -> Floats:
        """What the covariates leave of each row."""
        return values - self.regress(values) @ self.basis.design.T


def fit_clinical(features: Features, outcome: Outcome, names: tuple[str, ...]) -> Clinical:
    basis = Basis.of(features, names)
    variances = _variances(basis, outcome)
    fit = fit_ridge(basis.design * np.sqrt(variances), outcome, 1.0)
    return Clinical(basis, fit.coefficients * np.sqrt(variances), variances, fit.residuals, fit.weights)


def _variances(basis: Basis, outcome: Outcome) -> Floats:
    """MacKay's updates of each shape's prior variance, on the quadratic approximation of the likelihood."""
    variances = np.full(len(basis.shape), LINE**2)
    pilot = fit_ridge(basis.design, outcome, 1 / LINE**2)
    x = basis.design - pilot.weights @ basis.design / (pilot.weights.sum() or 1)
    information = (x.T * pilot.weights) @ x
    pull = information @ pilot.coefficients + pilot.coefficients / variances
    for _ in range(ROUNDS if len(variances) else 0):
        covariance = np.linalg.inv(information + np.diag(1 / variances))
        squares = np.bincount(basis.shape, (covariance @ pull) ** 2)
        determined = np.bincount(basis.shape, 1 - covariance.diagonal() / variances)
        variances = ((squares + CONVICTION * basis.priors**2) / (determined + CONVICTION))[basis.shape]
    return variances


def _scale(features: Features, name: str) -> Points:
    """The levels that these patients have, or the values at which a number's curve may turn. It gives no points yet."""
    column = features.matrix([name])[:, 0]
    column = np.sort(column[~np.isnan(column)])
    values = np.unique(column)
    if levels := features.schema.levels.get(name):
        return Points(name, np.zeros(len(values)), levels=tuple(levels[int(code)] for code in values))
    if len(values) > len(KNOTS):
        # Not in a heap at either end, such as zeros, which would take most of the knots.
        inner = column[(column > values[0]) & (column < values[-1])]
        values = np.unique([values[0], *inner[np.rint(KNOTS[1:-1] * (len(inner) - 1)).astype(np.int64)], values[-1]])
    return Points(name, np.zeros(len(values)), values=values)


def _shares(places: Floats, count: int) -> Floats:
    """(patients, count + 1): each patient, shared between the two nearest places. The last column marks a gap."""
    distances = np.abs(np.where(np.isnan(places), count, places)[:, None] - np.arange(count + 1))
    return np.asarray(np.maximum(1 - distances, 0))


def _shapes(covariate: Points, shares: Floats) -> Iterator[_Shape]:
    """Each averages 0 among those who have a value, and is 0 for a gap. So without more to go on, a gap is average."""
    known, count = shares[:-1] / shares[:-1].sum(), len(shares) - 1

    def shape(columns: Floats, prior: float) -> _Shape:
        return _Shape(np.vstack([columns - known @ columns, np.zeros(columns.shape[1])]), prior)

    def unit(values: Floats) -> Floats:
        values = values - known @ values
        values /= np.abs(values).max()
        return np.asarray(values[:, None] / np.sqrt(known @ values**2))

    if count == 2:
        yield shape(np.array([[0.0], [2.0]]), LINE)
    elif count > 2 and covariate.levels:
        yield shape(unit(np.arange(count, dtype=np.float64)), STEP)
        yield shape(np.eye(count), LEVEL)
    elif count > 2:
        ranks = normal_quantiles(known.cumsum() - known / 2)
        yield shape(unit(covariate.values), LINE)
        yield shape(unit(ranks), RANK)
        # Polynomials in the normal scores, orthonormal among the patients, with less room for each further turn.
        powers = np.vander(ranks, min(count, 5), increasing=True)
        bends = np.linalg.qr(powers * np.sqrt(known)[:, None])[0][:, 2:] / np.sqrt(known)[:, None]
        yield shape(bends / np.arange(1, bends.shape[1] + 1), BEND)
    if shares[-1]:
        yield _Shape((np.eye(count + 1)[:, -1:] - shares[-1]), GAP)
