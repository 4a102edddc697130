"""Standardised matrices for the classifiers' tests."""

import numpy as np

HARD_DESIGNS = ("plain", "constant", "all constant", "identical", "sparse", "scores", "separated", "zero in a class")


def standardise(x):
    varies = np.ptp(x, axis=0) > 0
    return np.where(varies, (x - x.mean(axis=0)) / np.where(varies, x.std(axis=0, ddof=1), 1), 0.0)


def raw_design(seed, cases=60, controls=40, columns=4, kind="plain", shift=0.8):
    rng = np.random.default_rng(seed)
    case = rng.permutation(np.repeat([True, False], [cases, controls]))
    x = rng.normal(size=(len(case), columns)) + shift * case[:, None]
    match kind:
        case "constant":
            x[:, 0] = 3
        case "all constant":
            x[:] = 3
        case "identical":
            x[:, 0] = x[:, -1]
        case "sparse":
            x = np.exp(x) * (rng.random(x.shape) < 0.1)
        case "scores":
            x = np.clip(np.round(x), -1, 2)
        case "separated":
            x[:, 0] = case
        case "zero in a class":
            x[:, 0] = np.exp(x[:, 0]) * case
    return x, case


def design(*args, **options):
    x, case = raw_design(*args, **options)
    return standardise(x), case


def new_patients(columns, count=200):
    return np.random.default_rng(99).normal(size=(count, columns))
