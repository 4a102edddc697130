"""One SVM elimination, from a cohort's features to its best subset."""

from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Bools
from panelsmith.cohort import Features
from panelsmith.config.methods import Elimination
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.prognosis.elimination import Step, best_step, eliminate
from panelsmith.prognosis.narrowing import narrow
from panelsmith.sampling import generator

# However rare a class is, a subsample for the search keeps this many of it where there are so many.
FEWEST_IN_SUBSAMPLE = 5


@dataclass(frozen=True, eq=False)
class Search:
    """An elimination path, and on how many of the `labelled` patients it ran. It may start below the `candidates`."""

    model: str
    steps: tuple[Step, ...]
    searched: int
    labelled: int
    candidates: int

    @property
    def best(self) -> Step:
        return best_step(self.steps)

    @property
    def c(self) -> float:
        return float(2**self.best.log2_c)

    @property
    def gamma(self) -> float:
        return float(2**-self.best.log2_sigma)


def search_features(
    name: str,
    labelled: Features,
    high_risk: Bools,
    names: tuple[str, ...],
    settings: Elimination,
    *,
    cost: int,
    seed: int,
    label: str = "",
) -> Search:
    """A missed high-risk patient counts as `cost` errors."""
    candidates = fit_preprocessor(labelled, names)
    sample = _subsample(high_risk, settings.max_patients, seed)
    x = candidates.transform(labelled.take(sample))
    kept = narrow(x, candidates.groups, high_risk[sample])
    columns, listed = np.isin(candidates.groups, kept), [names[each] for each in kept]
    groups = kept.searchsorted(candidates.groups[columns])
    steps = eliminate(x[:, columns], groups, listed, high_risk[sample], settings, false_negative_cost=cost, label=label)
    return Search(name, steps, int(sample.sum()), len(sample), len(names))


def _subsample(high_risk: Bools, most: int, seed: int) -> Bools:
    total, high = len(high_risk), int(high_risk.sum())
    if total <= most:
        return np.ones(total, dtype=np.bool_)
    fewest_high, fewest_low = min(high, FEWEST_IN_SUBSAMPLE), min(total - high, FEWEST_IN_SUBSAMPLE)
    wanted = int(np.clip(round(most * high / total), fewest_high, most - fewest_low))
    rng, sample = generator(seed, "subsample"), np.zeros(total, dtype=np.bool_)
    for members, size in ((high_risk, wanted), (~high_risk, most - wanted)):
        sample[rng.choice(np.flatnonzero(members), size, replace=False)] = True
    return sample
