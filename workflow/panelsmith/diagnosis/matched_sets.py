"""The groups of a cohort that hold both classes, within which cases are compared with their own controls."""

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints


def matched_sets(case: Bools, groups: Ints) -> tuple[Ints, Bools]:
    """Each row's group, counted from 0, and whether that group holds both a case and a control."""
    group = np.unique_inverse(groups)[1]
    cases, sizes = np.bincount(group, case), np.bincount(group)
    return group, ((cases > 0) & (cases < sizes))[group]


def within_sets(x: Floats, case: Bools, groups: Ints) -> tuple[Floats, Floats]:
    """A (rows, columns) matrix less the mean of each matched set, and a weight for each row.

    A set of m rows holds m − 1 comparisons, and any other group one patient. For pairs, the weighted logistic
    likelihood of these is the conditional one.
    """
    group, matched = matched_sets(case, groups)
    sizes, sums = np.bincount(group)[group], np.zeros((group.max() + 1, x.shape[1]))
    np.add.at(sums, group, x)
    rest = x[~matched].mean(axis=0) if not matched.all() else 0.0
    centre = np.where(matched[:, None], sums[group] / sizes[:, None], rest)
    return x - centre, np.where(matched, sizes - 1, 1) / sizes
