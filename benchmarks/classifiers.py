"""The classifiers against R at the first paper's size.

The data are simulated as in peers/holdout.R. Our side also pays for imputation and scaling in every fit.
"""

import numpy as np

from benchmarks.timing import PEERS, Timing, cpu_seconds, output_of, show
from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Features, Schema
from panelsmith.config.methods import BUILT_IN_CLASSIFIERS, Classifier
from panelsmith.learn.classifiers import make_classifier
from panelsmith.learn.model import Model
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.sampling import holdout_splits

CASES, CONTROLS, MARKERS = 146, 23, 6
FRACTIONS = (0.4, 0.6, 0.8)
SPLITS = 3000


def simulate() -> tuple[Floats, Bools, Bools]:
    rng = np.random.default_rng(1)
    case = np.repeat([True, False], [CASES, CONTROLS])
    x = np.exp(0.4 * (rng.normal(size=(len(case), MARKERS)) + np.outer(case, np.resize([1.1, -1.1], MARKERS))))
    masks = [holdout_splits(case.astype(np.int64), fraction, SPLITS, rng) for fraction in FRACTIONS]
    return (x - x.mean(axis=0)) / x.std(axis=0), case, np.vstack(masks)


def fit_ours(name: str, x: Floats, case: Bools, splits: Bools) -> None:
    names = tuple(f"m{j}" for j in range(MARKERS))
    features = Features.from_matrix(x, Schema(names))
    fit = make_classifier(Classifier(name=name), class_weights=True, seed=1)
    for split in splits:
        training = features.take(split)
        preprocessor = fit_preprocessor(training, names)
        Model(preprocessor, fit(preprocessor.transform(training), case[split])).score(features.take(~split))


def warm_seconds(name: str, x: Floats, case: Bools, splits: Bools) -> float:
    fit_ours(name, x, case, splits[-1:])
    return cpu_seconds(lambda: fit_ours(name, x, case, splits))


def measure() -> list[Timing]:
    *table, _ = output_of("Rscript", PEERS / "holdout.R").strip().splitlines()
    theirs = dict(zip(" ".join(table[::2]).split(), map(float, " ".join(table[1::2]).split()), strict=True))
    data = simulate()
    rows = [
        Timing(f"`{name}`, 9,000 fits", warm_seconds(name, *data), "R", theirs[name]) for name in BUILT_IN_CLASSIFIERS
    ]
    return [*rows, Timing("All 63,000 fits", sum(row.seconds for row in rows), "R", sum(theirs.values()))]


if __name__ == "__main__":
    show(measure())
