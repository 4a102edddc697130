"""Whole default studies on real cohorts, in wall time on 2 cores, beside R's time for the first paper's fits."""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.runs import COMMAND, SNAKEMAKE, example, project, timed
from benchmarks.timing import PEERS, output_of, public_data

OWN = {"name": "s", "data": "data.csv", "id": "id", "markers": ["M*"]}
DIAGNOSIS = OWN | {"analysis": "diagnosis", "outcome": {"column": "label", "case": 1, "control": 0}}
PROGNOSIS = OWN | {"analysis": "prognosis", "outcome": {"time": "time", "event": "event", "horizon": 36}}


def trial(name: str) -> pd.DataFrame:
    table = pd.read_csv(public_data() / f"panel-trials/{name}.csv.gz")
    return table.assign(label=(table["label"] == table["label"].max()).astype(int)) if "label" in table else table


def enlarged(name: str, patients: int, markers: int) -> pd.DataFrame:
    """Each new marker is a real one with a tenth of its spread as noise, and each new patient a blend of two alike."""
    table, rng = trial(name), np.random.default_rng(1)
    x = table.filter(regex="^M").fillna(0).to_numpy()
    rows, outcome = np.arange(patients) % len(table), table["label" if "label" in table else "event"].to_numpy()
    partners = np.array([rng.choice(np.flatnonzero(outcome == outcome[row])) for row in rows])
    x = np.where(np.arange(patients)[:, None] < len(table), x[rows], (x[rows] + x[partners]) / 2)
    x = x[:, np.arange(markers) % x.shape[1]]
    x = (x + 0.1 * x.std(axis=0) * rng.normal(size=x.shape)).round(4)
    clinical = table.filter(regex="^[^M]").iloc[rows].reset_index(drop=True).assign(id=range(patients))
    return clinical.join(pd.DataFrame(x).add_prefix("M"))


def untidy(name: str) -> pd.DataFrame:
    """With simulated gaps, plates, repeated samples, and the columns that questions ask for."""
    table, rng = trial(name), np.random.default_rng(2)
    n, markers = len(table), list(table.filter(regex="^M"))
    table[markers] = table[markers].mask(rng.random((n, len(markers))) < 0.1)
    age, grade = rng.normal(60, 10, n).round(), rng.choice(["I", "II", "III"], n)
    made = pd.DataFrame({"age": age, "grade": grade}).mask(rng.random((n, 2)) < 0.15)
    made = made.assign(plate=rng.choice(list("ABC"), n), arm=rng.choice(["drug", "none"], n), patient=table["id"])
    if "time" in table:
        made = made.assign(rfs=(table["time"] * rng.uniform(0.5, 1, n)).round(2), relapse=table["event"])
    table = table.join(made)
    again = table[::5].assign(id=lambda rows: rows["id"].astype(str) + "b")
    again[markers] += 0.1 * table[markers].std().to_numpy() * rng.normal(size=again[markers].shape)
    return pd.concat([table, again])


EVERYTHING = {
    "covariates": ["age", "grade"],
    "subject": "patient",
    "batch": "plate",
    "split": {"fraction": 0.7},
    "subgroups": ["grade", "age"],
    "signatures": {"age-alone": {"coefficients": {"age": 0.03}}},
}
FOLLOWED = {
    "outcome": PROGNOSIS["outcome"] | {"horizon": [36, 12, 60]},
    "endpoints": {"relapse": {"time": "rfs", "event": "relapse", "horizon": 24}},
    "treatment": "arm",
    "risk_groups": 3,
}
STUDIES: dict[str, tuple[dict, Callable[[], pd.DataFrame] | None]] = {
    "`serum`, 169 × 228": (example("serum"), None),
    "`Prostate-GE`, 102 × 5,966": (DIAGNOSIS, lambda: trial("Prostate-GE")),
    "`Prostate-GE` enlarged to 200 × 10,000": (DIAGNOSIS, lambda: enlarged("Prostate-GE", 200, 10_000)),
    "`tcga-SARC`, 223 × 192": (PROGNOSIS | {"covariates": ["c_age"]}, lambda: trial("tcga-SARC")),
    "`tcga-KIRC`, 478 × 214": (PROGNOSIS | {"covariates": ["c_age", "c_stage"]}, lambda: trial("tcga-KIRC")),
    "`tcga-KIRC` widened, 300 × 20,000": (PROGNOSIS, lambda: enlarged("tcga-KIRC", 300, 20_000)),
    "`MTBLS92` made untidy, 253 × 138": (DIAGNOSIS | EVERYTHING, lambda: untidy("MTBLS92")),
    "`tcga-OV` made untidy, 416 × 204": (PROGNOSIS | EVERYTHING | FOLLOWED, lambda: untidy("tcga-OV")),
}


def write(name: str, path: Path) -> None:
    if table := STUDIES[name][1]:
        table().to_csv(path, index=False)


def main(only: str = "") -> None:
    peer = float(output_of("Rscript", PEERS / "holdout.R").split()[-1])
    print(f"R took {peer:.0f} s.\n\n| Study | Wall s | As R | CPU s | Largest job, MB | Results, MB | `check` said |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for name, (study, _) in STUDIES.items():
        if only in name:
            with project(study) as folder:
                # Elsewhere, since a process inherits the peak memory of the one that starts it.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(write, name, folder / "data.csv").result()
                timed(folder, *COMMAND, "check")
                said = (folder / "terminal.log").read_text().rpartition("roughly ")[2].partition(" on ")[0]
                usage = timed(folder, *SNAKEMAKE, "--cores", "2")
                disk = sum(path.stat().st_size for path in (folder / "results").rglob("*")) / 1e6
            times = f"{usage.wall:.0f} | {usage.wall / peer:.2f} | {usage.cpu:.0f}"
            print(f"| {name} | {times} | {usage.megabytes:,.0f} | {disk:.0f} | {said} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
