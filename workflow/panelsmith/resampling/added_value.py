"""The nested test of added value: the whole method, repeated with what the covariates leave of the markers shuffled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import Cohort, Features, Measurements
from panelsmith.config.study import AnyStudy
from panelsmith.learn.added_value import added_z, complete_cases, left_by
from panelsmith.learn.clinical import fit_clinical
from panelsmith.learn.normal import normal_scores
from panelsmith.learn.ranks import Outcome
from panelsmith.messages import progress
from panelsmith.metrics.variables import batch_codes
from panelsmith.predictions import HeldOut
from panelsmith.regression.out_of_fold import by_fold
from panelsmith.resampling.loop import Fit, each_split, hold_out
from panelsmith.sampling import fold_splits, generator, shuffle_within

# Residuals change places among about this many patients of like clinical risk, since their spread may depend on it.
ALIKE = 10


def added_statistics(
    cohort: Cohort,
    study: AnyStudy,
    fit: Fit,
    baseline: Fit,
    numbers: Sequence[int],
    label: str = "",
    also: Callable[[HeldOut, HeldOut], None] | None = None,
) -> list[float]:
    """`added_z` of one cross-validation of `fit`, for each permutation in `numbers`. Number 0 is the true cohort.

    They are NaN where too few patients have every covariate. `also` is given each cross-validation of the two fits.
    """
    covariates = cohort.features.usable(cohort.features.schema.covariates, study.max_missing)
    blank = np.zeros(len(cohort))
    if not covariates or np.isnan(added_z(cohort, blank, blank, covariates)):
        return [np.nan] * len(numbers)
    markers, statistics = _Markers.of(cohort, covariates), []
    for number in progress(numbers, label):
        rng = generator(study.seed, "added value", number)
        shuffled = replace(cohort, features=markers.shuffled(rng)) if number else cohort
        splits = fold_splits(cohort.labels(study.horizon), study.folds, rng, cohort.groups)
        tested = (split for split in each_split(shuffled, splits, study) if len(split.test))
        own, clinical = hold_out(shuffled, tested, {"own": fit, "clinical": baseline}).values()
        statistics.append(added_z(cohort, by_fold(own, clinical), blank, covariates))
        if also:
            also(own, clinical)
    return statistics


@dataclass(frozen=True, eq=False)
class _Markers:
    """The normal scores of the patients in `rows`, (markers, rows), as what the covariates give and what they leave.

    Those who lack a covariate are not among them, and keep their markers.
    """

    features: Features
    rows: Ints
    given: Floats
    left: Floats
    blocks: Ints
    groups: Ints | None

    @classmethod
    def of(cls, cohort: Cohort, covariates: tuple[str, ...]) -> "_Markers":
        keep = complete_cases(cohort, covariates)
        complete = cohort.take(keep)
        clinical = fit_clinical(complete.features, Outcome(complete.case, complete.time), covariates)
        batches = np.unique_inverse(batch_codes(complete))[1]
        scores = normal_scores(complete.features, cohort.features.schema.markers)
        left = left_by(clinical.basis.design, scores.T).T
        group = np.arange(len(complete)) if complete.groups is None else np.unique_inverse(complete.groups)[1]
        risk = np.bincount(group, clinical.score) / np.bincount(group)
        # Batches part the patients too, and would leave too few in a block.
        bands = max(len(risk) // (ALIKE * (batches.max() + 1)), 1)
        band = np.sort(risk).searchsorted(risk) * bands // len(risk)
        blocks = batches * bands + band[group]
        return cls(cohort.features, np.flatnonzero(keep), scores - left, left, blocks, complete.groups)

    def shuffled(self, rng: np.random.Generator) -> Features:
        """Each marker keeps its own values, ties and all, in a new order. A gap moves with its patient's residuals."""
        order, schema = shuffle_within(self.blocks, rng, self.groups), self.features.schema
        values = self.features.matrix(schema.names).T.copy()
        moved = values[: len(schema.markers), self.rows[order]]
        ranking = np.where(np.isnan(moved), np.inf, self.given + self.left[:, order]).argsort(axis=1)
        np.put_along_axis(moved, ranking, np.sort(moved, axis=1), axis=1)
        values[: len(schema.markers), self.rows] = moved
        return Features(Measurements(schema, values), np.arange(len(self.features)))
