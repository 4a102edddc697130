"""Held-out AUC of the compact panel under each rule for missing markers. Run as `python -m benchmarks.gaps`.

It prints a table of docs/evidence.md.
"""

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from benchmarks.timing import public_data
from benchmarks.validity import DIAGNOSIS, FITS, cohort_from, show
from panelsmith.metrics.discrimination import mean_discrimination
from panelsmith.resampling.loop import each_split, hold_out

RULES = ("median", "low", "auto")
CLASS = "_primary biochemical AD classification"


def row(title: str, x: np.ndarray, case: np.ndarray, splits: np.ndarray | None = None) -> dict[str, str]:
    cohort, found = cohort_from(x, case), {"Cohort": title}
    if splits is None:
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0).split(x, case)
        splits = np.array([np.isin(np.arange(len(x)), trains) for trains, _ in folds])
    for rule in RULES:
        study = DIAGNOSIS.model_copy(update={"missing_markers": rule})
        held_out = hold_out(cohort, each_split(cohort, splits, study), {"": FITS["diagnosis", "compact-logistic"]})[""]
        found[f"`{rule}`"] = f"{mean_discrimination(cohort, held_out):.3f}"
    return found


def main() -> None:
    table = pd.read_excel(public_data() / "alzheimer-csf/Alzheimer.xlsx").dropna(subset=CLASS)
    x, case = table.filter(regex="^[^_]").to_numpy(), (table[CLASS] != "biochemical control").to_numpy()
    elsewhere = (table["_collection site"] != "Sweden").to_numpy()
    rows = [row("`alzheimer-csf`", x, case), row("`alzheimer-csf`, tested in Sweden", x, case, elsewhere[None])]
    for name in ("MTBLS404", "ST000496", "MTBLS92", "ST000369", "colon"):
        table, rng = pd.read_csv(public_data() / f"panel-trials/{name}.csv.gz"), np.random.default_rng(1)
        x, case = table.filter(regex="^M").to_numpy(), (table["label"] == table["label"].max()).to_numpy()
        faint = table.filter(regex="^M").rank(pct=True).to_numpy() <= rng.uniform(0, 0.5, x.shape[1])
        rows.append(row(f"{name}, each marker's lowest 0 to 50% blanked", np.where(faint, np.nan, x), case))
        rows.append(row(f"{name}, a random 15% blanked", np.where(rng.random(x.shape) < 0.15, np.nan, x), case))
    show("Missing markers", rows)


if __name__ == "__main__":
    main()
