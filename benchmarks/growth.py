"""Time and memory of whole default studies through Snakemake, as their simulated cohorts grow and change shape."""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.runs import SNAKEMAKE, example, project, timed
from examples.simulate import nsclc, serum

DIAGNOSIS, PROGNOSIS = example("serum"), example("nsclc")


def wide(rng: np.random.Generator, peaks: int) -> pd.DataFrame:
    """The example's peaks among ones that are only noise."""
    table = serum(rng)
    noise = rng.lognormal(size=(len(table), peaks - 228)).round(3)
    return table.join(pd.DataFrame(noise, columns=[f"F2_M{2000 + column / 10:.1f}" for column in range(peaks - 228)]))


def changed(table: pd.DataFrame, change: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    return table[["id", "label"]].join(change(table.filter(like="_M")))


COHORTS: dict[str, tuple[dict, Callable[[np.random.Generator], pd.DataFrame]]] = {
    "Diagnosis, 146 + 23 patients × 228": (DIAGNOSIS, serum),
    "Cases the minority, 23 + 146": (DIAGNOSIS, lambda rng: serum(rng, 23, 146)),
    "90% zeros": (DIAGNOSIS, lambda rng: changed(serum(rng), lambda x: x.where(x > x.quantile(0.9), 0))),
    "Four distinct values": (DIAGNOSIS, lambda rng: changed(serum(rng), lambda x: np.ceil(4 * x.rank(pct=True)))),
    "10 × the patients": (DIAGNOSIS, lambda rng: serum(rng, 1460, 230)),
    "10,000 markers": (DIAGNOSIS, lambda rng: wide(rng, 10_000)),
    "100,000 markers": (DIAGNOSIS, lambda rng: wide(rng, 100_000)),
    "Prognosis, 73 + 75 patients × 37": (PROGNOSIS, nsclc),
    "Prognosis, 10 × the patients": (PROGNOSIS, lambda rng: nsclc(rng, 730, 750)),
}


def write(name: str, path: Path) -> None:
    COHORTS[name][1](np.random.default_rng(7)).to_csv(path, index=False)


def main(only: str = "") -> None:
    print("| Cohort | Wall s, 2 cores | CPU s | Largest job, MB |\n|---|--:|--:|--:|")
    for name, (study, _) in COHORTS.items():
        if only in name:
            with project(study | {"data": "data.csv"}) as folder:
                # Elsewhere, since a process inherits the peak memory of the one that starts it.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(write, name, folder / "data.csv").result()
                usage = timed(folder, *SNAKEMAKE, "--cores", "2")
            print(f"| {name} | {usage.wall:.0f} | {usage.cpu:.0f} | {usage.megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
