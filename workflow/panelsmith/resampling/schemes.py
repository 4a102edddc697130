"""The sets of splits that a study uses. Each is a small value that draws the same splits wherever it is asked."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from panelsmith.arrays import Bools, Ints
from panelsmith.cohort import NEGATIVE, POSITIVE, Cohort
from panelsmith.config.study import AnyStudy, DiagnosisStudy
from panelsmith.messages import InputError
from panelsmith.sampling import fold_splits, generator, holdout_splits, training_size

# Fewer training patients of a class cannot be cross-validated again inside the split.
FEWEST_IN_TRAINING = 3


@dataclass(frozen=True)
class Everyone:
    name: Literal["all"] = "all"

    def __len__(self) -> int:
        return 1

    def draw(self, cohort: Cohort, _: float | None) -> Bools:
        return np.ones((1, len(cohort)), dtype=np.bool_)


@dataclass(frozen=True)
class Holdout:
    fraction: float
    iterations: int
    seed: int

    @property
    def name(self) -> str:
        return str(self.fraction)

    def __len__(self) -> int:
        return self.iterations

    def draw(self, cohort: Cohort, horizon: float | None) -> Bools:
        labels, rng = cohort.labels(horizon), generator(self.seed, "holdout", self.fraction)
        if problem := fraction_problem(self.fraction, labels, cohort.groups):
            raise InputError(problem)
        return holdout_splits(labels, self.fraction, self.iterations, rng, cohort.groups)


@dataclass(frozen=True)
class Folds:
    """Stratified cross-validation, once for each number in `repeats`."""

    folds: int
    repeats: tuple[int, ...]
    seed: int
    name: Literal["nested"] = "nested"

    def __len__(self) -> int:
        return self.folds * len(self.repeats)

    def draw(self, cohort: Cohort, horizon: float | None) -> Bools:
        streams = (generator(self.seed, "nested", repeat) for repeat in self.repeats)
        return np.vstack([fold_splits(cohort.labels(horizon), self.folds, rng, cohort.groups) for rng in streams])


@dataclass(frozen=True)
class ByBatch:
    """Each batch left out, where enough of both classes remain. A group that spans batches goes out with either."""

    name: Literal["batch"] = "batch"

    def __len__(self) -> int:
        return 10  # for costing alone

    def draw(self, cohort: Cohort, horizon: float | None) -> Bools:
        assert cohort.batch is not None
        labels, splits = cohort.labels(horizon), cohort.batch != np.unique(cohort.batch)[:, None]
        if cohort.groups is not None:
            splits = np.array([~np.isin(cohort.groups, cohort.groups[~split]) for split in splits])
        sizes = (class_sizes(labels[split], cohort.take(split).groups) for split in splits)
        return np.asarray(splits[[min(each) >= FEWEST_IN_TRAINING for each in sizes]])


Scheme = Everyone | Holdout | Folds | ByBatch


def holdouts(study: AnyStudy) -> list[Holdout]:
    """By rising training fraction."""
    if not isinstance(study, DiagnosisStudy):
        return []
    return [Holdout(share, study.holdout.iterations, study.seed) for share in sorted(study.holdout.train_fractions)]


def validations(study: AnyStudy) -> list[Scheme]:
    """Where the frozen models are refitted. The first gives the nested headline."""
    if isinstance(study, DiagnosisStudy):
        nested: Scheme = holdouts(study)[-1]
    else:
        nested = Folds(study.folds, tuple(range(study.nested.repeats)), study.seed)
    return [nested, ByBatch()] if study.batch else [nested]


def training_mask(labels: Ints, named: Bools | None, study: AnyStudy, groups: Ints | None = None) -> Bools:
    """Who is not set aside for validation. `named` comes from the split column, where there is one."""
    if study.split and study.split.fraction:
        rng = generator(study.seed, "validation")
        return np.asarray(holdout_splits(labels, study.split.fraction, 1, rng, groups)[0])
    return np.ones(len(labels), dtype=np.bool_) if named is None else named


def class_sizes(labels: Ints, groups: Ints | None = None) -> tuple[int, int]:
    """How many patients each class has; with `groups`, in how many of those it stands."""
    units = np.arange(len(labels)) if groups is None else groups
    return len(np.unique(units[labels == POSITIVE])), len(np.unique(units[labels == NEGATIVE]))


def counted_as(groups: Ints | None) -> str:
    """Follows `class_sizes` in a message."""
    return "" if groups is None else ", counting related rows once"


def fraction_problem(fraction: float, labels: Ints, groups: Ints | None = None) -> str:
    cases, controls = sizes = class_sizes(labels, groups)

    def works(share: float) -> bool:
        return all(FEWEST_IN_TRAINING <= training_size(size, share) < size for size in sizes)

    if works(fraction):
        return ""
    working = [percent / 100 for percent in range(5, 100, 5) if works(percent / 100)]
    remedy = f"Set holdout.train_fractions between {working[0]} and {working[-1]}." if working else "No fraction does."
    return (
        f"With {cases} cases and {controls} controls{counted_as(groups)}, a training fraction of {fraction} does not "
        f"leave each class {FEWEST_IN_TRAINING} patients to train on and 1 to test. {remedy}"
    )
