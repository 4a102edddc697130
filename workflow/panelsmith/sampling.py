"""Seeded draws of patients. A split is a mask that is True for its training patients."""

import zlib

import numpy as np

from panelsmith.arrays import Bools, Ints


def generator(seed: int, *purpose: object) -> np.random.Generator:
    """A random stream of its own for each purpose, so that no draw depends on which others were made."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])


def training_size(size: int, fraction: float) -> int:
    return round(fraction * size)


def holdout_splits(strata: Ints, fraction: float, count: int, rng: np.random.Generator) -> Bools:
    """(count, patients) masks, each with round(fraction × size) of every stratum."""
    keys = rng.random((count, len(strata)))
    splits = np.zeros(keys.shape, dtype=np.bool_)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        chosen = keys[:, members].argsort(axis=1)[:, : training_size(len(members), fraction)]
        np.put_along_axis(splits, members[chosen], True, axis=1)
    return splits


def fold_splits(strata: Ints, folds: int, rng: np.random.Generator) -> Bools:
    """(folds, patients) masks of one stratified cross-validation."""
    fold = np.empty(len(strata), dtype=np.int64)
    fold[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % folds
    return np.asarray(fold != np.arange(folds)[:, None])


def shuffle_within(groups: Ints, rng: np.random.Generator) -> Ints:
    """A permutation of the patients that keeps each in their own group."""
    order = np.empty(len(groups), dtype=np.int64)
    order[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(len(groups)), groups))
    return order
