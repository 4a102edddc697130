"""Resampling of a whole method: every fitted step is repeated on each split's training patients."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from panelsmith.arrays import Bools, Ints
from panelsmith.cohort import Cohort
from panelsmith.learn.compact import Compact
from panelsmith.learn.model import Predictor
from panelsmith.messages import progress
from panelsmith.metrics.discrimination import auc, c_index, mean_discrimination
from panelsmith.metrics.variables import batch_codes
from panelsmith.predictions import HeldOut
from panelsmith.sampling import fold_splits, generator, shuffle_within

# Statistics this close are equal but for rounding, and a tie counts against the method.
TIE = 1e-9


def hold_out(cohort: Cohort, splits: Bools, fit: Callable[[Cohort], Predictor]) -> HeldOut:
    return predict_splits(cohort, splits, (fit(cohort.take(split)) for split in splits))


def predict_splits(cohort: Cohort, splits: Bools, models: Iterable[Predictor]) -> HeldOut:
    """Each split's test patients, scored by that split's model. An empty panel counts, and calls the majority class."""
    held_out, panels = HeldOut.blank(~splits, ()), []
    for index, (test, model) in enumerate(zip(held_out.test, models, strict=True)):
        prediction = model.predict(cohort.features.take(test))
        held_out.score[index, test], held_out.probability[index, test] = prediction.score, prediction.probability
        held_out.call[index, test] = prediction.call if model.names else prediction.score > model.threshold
        panels.append(model.names)
    return replace(held_out, panels=tuple(panels))


def discrimination_by_size(cohort: Cohort, splits: Bools, fits: Iterable[Compact]) -> list[list[float]]:
    """For each split that has test patients, their AUC or C-index at each size of the compact panel."""
    tests = ((cohort.take(~split), fit) for split, fit in zip(splits, fits, strict=True) if not split.all())
    return [
        [
            auc(score, test.case) if test.time is None else c_index(score, test.time, test.case)
            for score in fit.scores_by_size(test.features)
        ]
        for test, fit in tests
    ]


def permutation_statistics(
    cohort: Cohort,
    fit: Callable[[Cohort], Mapping[str, Predictor]],
    numbers: Sequence[int],
    *,
    horizon: float | None,
    folds: int,
    seed: int,
    label: str = "",
) -> dict[str, list[float]]:
    """The AUC or C-index of one cross-validation of each model that `fit` gives, for each permutation in `numbers`.

    Number 0 is the true outcome. Outcomes are shuffled within batch, so that a signal which only tells batches apart
    is no evidence. Each number has its own random stream, so the numbers may be shared out among jobs in any way.
    """
    batches = batch_codes(cohort)
    statistics: dict[str, list[float]] = {}
    for number in progress(numbers, label):
        rng = generator(seed, "permutation", number)
        shuffled = _with_outcomes(cohort, shuffle_within(batches, rng)) if number else cohort
        splits = fold_splits(shuffled.labels(horizon), folds, rng)
        fitted = [fit(shuffled.take(split)) for split in splits]
        for name in fitted[0]:
            held_out = predict_splits(shuffled, splits, (models[name] for models in fitted))
            statistics.setdefault(name, []).append(mean_discrimination(shuffled, held_out))
    return statistics


def permutation_p(statistics: Sequence[float]) -> float:
    """(1 + #{T* ≥ T}) / (B + 1), where T is the first of `statistics`."""
    return float(np.mean(~(np.array(statistics) < statistics[0] - TIE)))


def _with_outcomes(cohort: Cohort, order: Ints) -> Cohort:
    return replace(cohort, status=cohort.status[order], time=None if cohort.time is None else cohort.time[order])
