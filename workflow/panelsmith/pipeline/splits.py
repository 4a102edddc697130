"""The sets of splits that a study uses, and whether its cohort is large enough for them."""

import numpy as np

from panelsmith.arrays import Bools, Ints
from panelsmith.cohort import NEGATIVE, POSITIVE, Cohort
from panelsmith.config.study import AnyStudy, DiagnosisStudy
from panelsmith.messages import InputError
from panelsmith.sampling import fold_splits, generator, holdout_splits, training_size

# Fewer training patients of a class cannot be cross-validated again inside the split.
FEWEST_IN_TRAINING = 3


def training_mask(labels: Ints, named: Bools | None, study: AnyStudy) -> Bools:
    """Who trains. `named` comes from the split column, where there is one."""
    if study.split and study.split.fraction:
        rng = generator(study.seed, "validation")
        return np.asarray(holdout_splits(labels, study.split.fraction, 1, rng)[0])
    return np.ones(len(labels), dtype=np.bool_) if named is None else named


def draw_splits(scheme: str, cohort: Cohort, study: AnyStudy) -> Bools:
    """In `all` everyone trains, `batch` leaves out each batch, a number is a training fraction, and `nested` folds."""
    labels = cohort.labels(study.horizon)
    if scheme == "all":
        return np.ones((1, len(cohort)), dtype=np.bool_)
    if scheme == "batch":
        assert cohort.batch is not None
        splits = cohort.batch != np.unique(cohort.batch)[:, None]
        return np.asarray(splits[[min(class_sizes(labels[split])) >= FEWEST_IN_TRAINING for split in splits]])
    if isinstance(study, DiagnosisStudy):
        if problem := fraction_problem(float(scheme), labels):
            raise InputError(problem)
        return holdout_splits(labels, float(scheme), study.holdout.iterations, generator(study.seed, "holdout", scheme))
    repeats = range(study.nested.repeats)
    return np.vstack([fold_splits(labels, study.folds, generator(study.seed, "nested", each)) for each in repeats])


def class_sizes(labels: Ints) -> tuple[int, int]:
    return int((labels == POSITIVE).sum()), int((labels == NEGATIVE).sum())


def fraction_problem(fraction: float, labels: Ints) -> str:
    cases, controls = sizes = class_sizes(labels)

    def works(share: float) -> bool:
        return all(FEWEST_IN_TRAINING <= training_size(size, share) < size for size in sizes)

    if works(fraction):
        return ""
    working = [percent / 100 for percent in range(5, 100, 5) if works(percent / 100)]
    remedy = f"Set holdout.train_fractions between {working[0]} and {working[-1]}." if working else "No fraction does."
    return (
        f"With {cases} cases and {controls} controls, a training fraction of {fraction} does not leave each class "
        f"{FEWEST_IN_TRAINING} patients to train on and 1 to test. {remedy}"
    )
