"""The permutation test: a cross-validation of the whole method, repeated on shuffled outcomes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.messages import progress
from panelsmith.metrics.discrimination import mean_discrimination
from panelsmith.metrics.variables import batch_codes
from panelsmith.predictions import HeldOut
from panelsmith.resampling.loop import Fit, each_split, hold_out
from panelsmith.sampling import fold_splits, generator, shuffle_within

# Statistics this close are equal but for rounding, and a tie counts against the method.
TIE = 1e-9
# By the metric of the p-value that they give, and then by model.
Statistics = dict[str, dict[str, list[float]]]


def permutation_statistics(
    cohort: Cohort,
    study: AnyStudy,
    fits: Mapping[str, Fit],
    numbers: Sequence[int],
    label: str = "",
    also: Callable[[Cohort, Mapping[str, HeldOut]], None] | None = None,
) -> dict[str, list[float]]:
    """The AUC or C-index of one cross-validation of each of `fits`, for each permutation in `numbers`.

    Number 0 is the true outcome. Outcomes are shuffled within batch, so that a signal which only tells batches apart
    is no evidence. Each number has its own random stream, so the numbers may be shared out among jobs in any way.
    `also` is given each shuffled cohort, and its cross-validation.
    """
    statistics: dict[str, list[float]] = {name: [] for name in fits}
    for number in progress(numbers, label):
        rng = generator(study.seed, "permutation", number)
        shuffled = _shuffled(cohort, rng) if number else cohort
        splits = fold_splits(shuffled.labels(study.horizon), study.folds, rng, cohort.groups)
        models = hold_out(shuffled, each_split(shuffled, splits, study), fits)
        for name, held_out in models.items():
            statistics[name].append(mean_discrimination(shuffled, held_out))
        if also:
            also(shuffled, models)
    return statistics


def permutation_p(statistics: Sequence[float]) -> float:
    """(1 + #{T* ≥ T}) / (B + 1), where T is the first of `statistics`."""
    return float(np.mean(~(np.array(statistics) < statistics[0] - TIE)))


def _shuffled(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    order = shuffle_within(batch_codes(cohort), rng, cohort.groups)
    return replace(cohort, status=cohort.status[order], time=None if cohort.time is None else cohort.time[order])
