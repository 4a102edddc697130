"""The nested test of added value: the whole method, repeated with what the covariates leave of the markers shuffled."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import Cohort, Features, Measurements
from panelsmith.config.study import AnyStudy
from panelsmith.learn.clinical import fit_clinical
from panelsmith.learn.normal import normal_scores
from panelsmith.learn.ranks import Outcome
from panelsmith.metrics.variables import batch_codes
from panelsmith.names import ADDED
from panelsmith.predictions import HeldOut
from panelsmith.regression.added_value import added_z
from panelsmith.regression.adjusted import Adjusters, Imputed, beyond, left_by
from panelsmith.resampling.loop import Fit, Split, each_split, hold_out
from panelsmith.sampling import fold_splits, generator, shuffle_within

# Residuals change places among about this many patients of like clinical risk, since their spread may depend on it.
ALIKE = 10


class Crossed(NamedTuple):
    """One cross-validation of a method and of the clinical model, with the `added_z` of its `imputed` scores."""

    own: HeldOut
    clinical: HeldOut
    imputed: Imputed
    z: dict[str, float]


def added_permutations(
    adjusters: Adjusters, study: AnyStudy, fit: Fit, baseline: Fit, numbers: Iterable[int]
) -> Iterator[Crossed]:
    """One for each of `numbers`, of which 0 is the true cohort; or none, where the patients are too few."""
    cohort, n = adjusters.cohort, len(adjusters.cohort)
    covariates, blank = tuple(each.name for each in adjusters.covariates), np.zeros((adjusters.count, n))
    if not covariates:
        return
    codes = adjusters.impute(np.empty((n, 0)))
    if np.isnan(added_z(adjusters, Imputed(codes, blank, blank), covariates)[ADDED]):
        return

    def cross(number: int, markers: _Markers | None) -> Crossed:
        rng = generator(study.seed, "added value", number)
        shuffled = replace(cohort, features=markers.shuffled(rng)) if markers else cohort
        splits = fold_splits(cohort.labels(study.horizon), study.folds, rng, cohort.groups)
        folds = [split for split in each_split(shuffled, splits, study) if len(split.test)]
        fits: dict[str, Fit] = {"own": lambda each: each.once(fit), "clinical": lambda each: each.once(baseline)}
        own, clinical = hold_out(shuffled, folds, fits).values()
        imputed = _imputed(adjusters, folds, fit, baseline)
        # The scores have been cleared of the clinical one, fold by fold.
        return Crossed(own, clinical, imputed, added_z(adjusters, imputed._replace(clinical=blank), covariates))

    # Gaps are filled with the true score's help, so that markers go on following a covariate in those who lack it.
    true = cross(0, None) if adjusters.count > 1 else None
    filled = next(adjusters.completed(true.imputed.codes if true else codes)).features
    markers = _Markers.of(cohort, filled, covariates)
    for number in numbers:
        yield cross(number, markers) if number else true or cross(0, None)


def _imputed(adjusters: Adjusters, folds: list[Split], fit: Fit, baseline: Fit) -> Imputed:
    """Each patient is scored by their own fold's model, without its scale or its share of the clinical score."""
    n = len(adjusters.cohort)
    markers, (scores, clinical) = np.zeros((n, 1)), np.zeros((2, adjusters.count, n))
    for trains, training, test in folds if adjusters.count > 1 else ():
        part = adjusters.scores(training.once(fit), None, test.features)[0]
        markers[~trains, 0] = beyond(part, np.empty((len(part), 0)))
    codes = adjusters.impute(markers)
    for trains, training, test in folds:
        theirs = [each[..., ~trains] for each in codes]
        own, base = (adjusters.scores(training.once(each), theirs, test.features) for each in (fit, baseline))
        scores[:, ~trains], clinical[:, ~trains] = beyond(own, base[..., None]), base
    return Imputed(codes, scores, clinical)


@dataclass(frozen=True, eq=False)
class _Markers:
    """The markers' normal scores, (markers, patients), as what the covariates give and what they leave."""

    features: Features
    given: Floats
    left: Floats
    blocks: Ints
    groups: Ints | None

    @classmethod
    def of(cls, cohort: Cohort, filled: Features, covariates: tuple[str, ...]) -> "_Markers":
        """`filled` has the `covariates` without gaps."""
        clinical = fit_clinical(filled, Outcome(cohort.case, cohort.time), covariates)
        batches = np.unique_inverse(batch_codes(cohort))[1]
        scores = normal_scores(cohort.features, cohort.features.schema.markers)
        left = left_by(clinical.basis.design, scores.T).T
        group = np.arange(len(cohort)) if cohort.groups is None else np.unique_inverse(cohort.groups)[1]
        risk = np.bincount(group, clinical.score) / np.bincount(group)
        # Batches part the patients too, and would leave too few in a block.
        bands = max(len(risk) // (ALIKE * (batches.max() + 1)), 1)
        band = np.sort(risk).searchsorted(risk) * bands // len(risk)
        return cls(cohort.features, scores - left, left, batches * bands + band[group], cohort.groups)

    def shuffled(self, rng: np.random.Generator) -> Features:
        """Each marker keeps its own values, ties and all, in a new order. A gap moves with its patient's residuals."""
        order, schema = shuffle_within(self.blocks, rng, self.groups), self.features.schema
        values = self.features.matrix(schema.names).T.copy()
        moved = values[: len(schema.markers), order]
        ranking = np.where(np.isnan(moved), np.inf, self.given + self.left[:, order]).argsort(axis=1)
        np.put_along_axis(moved, ranking, np.sort(moved, axis=1), axis=1)
        values[: len(schema.markers)] = moved
        return Features(Measurements(schema, values), np.arange(len(self.features)))
