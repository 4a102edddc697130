"""Does narrowing cost the SVM search its accuracy? Run as `python -m benchmarks.narrowing`, in about 15 minutes.

It prints the values in the table of docs/svm-search.md.
"""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.timing import public_data
from benchmarks.validity import show
from panelsmith.config.methods import Elimination
from panelsmith.learn.svm import fit_svm
from panelsmith.metrics.discrimination import c_index
from panelsmith.prognosis.elimination import best_step, eliminate
from panelsmith.prognosis.narrowing import narrow

COHORTS, HORIZON = ("BLCA", "KIRC", "KIRP", "LUAD", "OV", "SARC", "STAD"), 36


def folds(name: str, *, narrowed: bool) -> Iterator[tuple[float, float]]:
    """The held-out C-index of `svm1`, and the CPU seconds of its search."""
    table = pd.read_csv(public_data() / f"panel-trials/tcga-{name}.csv.gz")
    x = pd.get_dummies(table.filter(regex="^(M|c_)"), drop_first=True).astype(float)
    x = x.loc[:, x.isna().mean() < 0.5]
    x, months, event = x.fillna(x.median()).to_numpy(), table["time"].to_numpy(), table["event"].to_numpy() == 1
    high = event & (months <= HORIZON)
    labelled = high | (months >= HORIZON)
    for trains, test in StratifiedKFold(5, shuffle=True, random_state=0).split(x, high + 2 * labelled):
        own, start = trains[labelled[trains]], time.process_time()
        z = (x - x[own].mean(axis=0)) / np.where((sd := x[own].std(axis=0, ddof=1)) > 0, sd, 1)
        kept = narrow(z[own], np.arange(x.shape[1]), high[own]) if narrowed else np.arange(x.shape[1])
        names, columns = [f"{column:03d}" for column in kept], np.arange(len(kept))
        best = best_step(eliminate(z[own][:, kept], columns, names, high[own], Elimination(), false_negative_cost=1))
        seconds, chosen = time.process_time() - start, np.ascontiguousarray(z[:, list(map(int, best.kept))])
        svm = fit_svm(chosen[own], high[own], c=2**best.log2_c, gamma=2**-best.log2_sigma)
        yield c_index(svm.score(chosen[test]), months[test], event[test]), seconds


def main() -> None:
    means = {name: [np.mean(list(folds(name, narrowed=each)), axis=0) for each in (False, True)] for name in COHORTS}
    means["Mean"] = np.mean(list(means.values()), axis=0)
    titles = "Cohort", "C-index, whole search", "Narrowed", "CPU s, whole search", "Narrowed "
    rows = [(name, f"{a[0]:.3f}", f"{b[0]:.3f}", f"{a[1]:.1f}", f"{b[1]:.1f}") for name, (a, b) in means.items()]
    show("Narrowing", [dict(zip(titles, row, strict=True)) for row in rows])


if __name__ == "__main__":
    main()
