"""The columns of the regression tables: covariates in their own units, and markers per standard deviation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints, column_quantiles
from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.ingest.spelling import fold, meaning
from panelsmith.learn.normal import normal_quantiles
from panelsmith.metrics.likelihoods import penalised
from panelsmith.metrics.ratios import FEWEST_PATIENTS, fit_ratios
from panelsmith.metrics.variables import level_counts, values_of

# Outside these standard deviations, the ratio for one unit is astronomical or rounds to 1.
READABLE_SPREAD = (0.2, 1e4)
# Beyond this skewness, a line in a variable's own units is the line of its few largest values.
SKEWED = 1.0
# The 99th percentile of the gain in log-likelihood that two idle terms give.
CURVED = -np.log(0.01)
# What is left of a column below this share of its spread is rounding.
ROUNDING = 1e-7


@dataclass(frozen=True, eq=False)
class Covariate:
    """Each patient's `code` is a place among the `values` that occur, and -1 for a gap.

    `columns` and `curves` have a row for each value. The first are the `terms` that tables show. The others adjust
    for a number whose effect may be no line. A covariate with an `obstacle` stays out of the fit.
    """

    name: str
    terms: tuple[str, ...]
    codes: Ints
    values: Floats
    columns: Floats
    curves: Floats
    categorical: bool = False
    obstacle: str = ""


def covariates_of(
    cohort: Cohort, training: Cohort, max_missing: float, reference: Mapping[str, str]
) -> list[Covariate]:
    """One term for a number, and one for each level of a category but its reference."""
    covariates, chosen = [], {fold(name): meaning(level) for name, level in reference.items()}
    for name in training.features.schema.covariates:
        column, in_training = values_of(cohort, name), values_of(training, name)
        values = np.unique(column[~np.isnan(column)])
        codes, none = np.where(np.isnan(column), -1, values.searchsorted(column)), np.empty((len(values), 0))
        covariate = Covariate(name, (name,), codes, values, none, none)
        missing = max(np.isnan(column).mean(), np.isnan(in_training).mean())
        if missing > max_missing or missing == 1:
            where = "" if np.isnan(column).mean() == missing else "training "
            covariate = replace(covariate, obstacle=f"{missing:.0%} of {where}patients lack a value")
        elif name in training.features.schema.levels:
            covariate = _with_levels(covariate, cohort, training, chosen.get(fold(name)))
        else:
            term, unit = readable_unit(name, in_training)
            covariate = replace(covariate, terms=(term,), columns=values[:, None] / unit)
        covariates.append(covariate)
    return covariates


def readable_unit(name: str, training: Floats) -> tuple[str, float]:
    """A number's term, and the unit that its ratio is for."""
    known = training[~np.isnan(training)]
    spread, steps = known.std(), np.diff(np.unique(known))
    if READABLE_SPREAD[0] <= spread <= READABLE_SPREAD[1] or (steps == 1).all():
        return name, 1.0
    unit = 10.0 ** round(np.log10(spread))
    return f"{name} (per {unit:g})", unit


def _with_levels(covariate: Covariate, cohort: Cohort, training: Cohort, chosen: str | None) -> Covariate:
    """The reference is the `chosen` level, or the commonest in training, of those that enough of this cohort hold."""
    name = covariate.name
    counts, in_training = level_counts(cohort, name), level_counts(training, name)
    reference = max(counts, key=lambda k: (counts[k] >= FEWEST_PATIENTS, meaning(k) == chosen, in_training.get(k, 0)))
    if not (others := [level for level in in_training | counts if level != reference]):
        return replace(covariate, columns=np.ones((1, 1)), categorical=True)
    order = (*training.features.schema.levels[name], *counts)
    others.sort(key=order.index)
    columns = np.equal.outer(list(counts), others).astype(np.float64)
    terms = tuple(f"{name}: {level} vs {reference}" for level in others)
    return replace(covariate, terms=terms, columns=columns, categorical=True)


def with_curves(covariates: Sequence[Covariate], cohort: Cohort) -> list[Covariate]:
    """Those that can be fitted. A marker that follows a covariate's curve would look independent of its line.

    So a skewed number gains its logarithm, or else its normal scores. One whose effect is plainly curved gains the
    square of that too.
    """
    usable = [covariate for covariate in covariates if not covariate.obstacle]
    complete = ~lacking(usable, len(cohort))
    patients, lines = cohort.take(complete), design(usable, [each.codes[complete] for each in usable], complete.sum())
    straight = fit_ratios(patients, lines).optimum if complete.any() else None
    for j, covariate in enumerate(usable):
        if covariate.categorical or len(covariate.values) < 3:
            continue
        known = covariate.codes[covariate.codes >= 0]
        shift = _log_shifts(covariate.values[None, known])[0]
        scale = normal_scale(known) if np.isnan(shift) else np.log(covariate.values + shift)
        shapes = standardised(scale)[:, None] ** [1, 2]
        count = int(abs(skewness(covariate.values[known])) > SKEWED)
        curved = straight and fit_ratios(patients, np.hstack([lines, shapes[covariate.codes[complete]]])).optimum
        if straight and curved and straight.firth == curved.firth and penalised(curved) - penalised(straight) > CURVED:
            count = 2
        # Without their own trend, so that the covariate's term keeps it.
        line = np.column_stack([np.ones(len(shapes)), covariate.columns - covariate.columns.mean()])
        curves = (shapes - line @ np.linalg.lstsq(line[known], shapes[known])[0])[:, :count]
        usable[j] = replace(covariate, curves=curves[:, np.abs(curves).max(axis=0) > ROUNDING])
    return usable


def lacking(covariates: Sequence[Covariate], patients: int) -> Bools:
    """Who lacks any of them."""
    return np.asarray(sum((each.codes < 0 for each in covariates), np.zeros(patients, dtype=np.bool_)))


def design(covariates: Sequence[Covariate], codes: Sequence[Ints], patients: int) -> Floats:
    """(..., patients, columns) for complete `codes`: all their terms, and then all their curves."""
    pairs = list(zip(covariates, codes, strict=True))
    blocks = [each.columns[own] for each, own in pairs] + [each.curves[own] for each, own in pairs]
    return joined(np.empty((patients, 0)), *blocks)


def joined(*blocks: Floats) -> Floats:
    """Blocks of columns side by side. Their leading axes are broadcast."""
    shape = np.broadcast_shapes(*(block.shape[:-1] for block in blocks))
    return np.concatenate([np.broadcast_to(block, (*shape, block.shape[-1])) for block in blocks], axis=-1)


def normal_scale(codes: Ints) -> Floats:
    """The normal score of each value, where every one occurs among the `codes`. Ties count half."""
    shares = np.bincount(codes) / len(codes)
    return normal_quantiles(shares.cumsum() - shares / 2)


def skewness(values: Floats) -> Floats:
    """Along the last axis; 0 for a constant."""
    centred = values - values.mean(axis=-1, keepdims=True)
    centred = standardised(centred / np.maximum(np.abs(centred).max(axis=-1, keepdims=True), np.finfo(float).tiny))
    return np.asarray((centred * centred * centred).mean(axis=-1))


def _log_shifts(x: Floats) -> Floats:
    """What to add to each row before its logarithm: with zeros, its least positive value. NaN where that is no help."""
    shift = np.where(x.min(axis=1) > 0, 0, np.where(x > 0, x, np.inf).min(axis=1))
    with np.errstate(all="ignore"):
        before, after = skewness(x), skewness(np.log2(x + shift[:, None]))
    return np.where((x.min(axis=1) >= 0) & (before > SKEWED) & (np.abs(after) < before), shift, np.nan)


def standardised(values: Floats, axis: int = -1) -> Floats:
    spread = values.std(axis=axis, keepdims=True)
    return np.asarray((values - values.mean(axis=axis, keepdims=True)) / np.where(spread > 0, spread, 1))


class MarkerScales(NamedTuple):
    """How some markers enter a fit, as the training patients set it without their outcomes.

    A gap takes `fill`. A marker with a long upper tail is taken as log2(value + `shift`), and any other has a shift of
    NaN. One unit is the `sd` of the result.
    """

    names: tuple[str, ...]
    fill: Floats
    shift: Floats
    sd: Floats

    @classmethod
    def of(cls, filled: Cohort, names: tuple[str, ...]) -> "MarkerScales":
        """`filled` is the training cohort as the models see it. In any other, a gap takes the median."""
        x, filling = filled.features.matrix(names).T, filled.features.store.filling
        fill = filling.fill[filled.features.columns(names)] if filling else np.nan_to_num(column_quantiles(x.T, 0.5)[0])
        x = np.where(np.isnan(x), fill[:, None], x)
        unit = cls(names, fill, _log_shifts(x), np.ones(len(names)))
        return unit._replace(sd=unit.values(filled.features).std(axis=1))

    @property
    def labels(self) -> list[str]:
        return ["value" if np.isnan(s) else f"log2(value + {s:.6g})" if s else "log2(value)" for s in self.shift]

    def filled(self, features: Features) -> Features:
        x = features.matrix(self.names)
        return Features.from_matrix(np.where(np.isnan(x), self.fill, x), Schema(self.names))

    def values(self, features: Features) -> Floats:
        """(markers, patients). Where training had no 0, one in this cohort counts as its least positive value."""
        x, logged = self.filled(features).store.values, ~np.isnan(self.shift)
        shifted = x[logged] + self.shift[logged, None]
        least = np.where(shifted > 0, shifted, np.inf).min(axis=1, keepdims=True, initial=np.inf)
        x[logged] = np.log2(np.maximum(shifted, np.where(np.isinf(least), 1, least)))
        return np.asarray(x / np.where(self.sd > 0, self.sd, 1)[:, None])
