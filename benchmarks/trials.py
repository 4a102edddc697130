"""`compact`, `full` and `clinical` against their peers on the cohorts of `panel-trials`, all on the same splits.

Run as `python -m benchmarks.trials`. It prints tables of docs/compact.md and docs/covariates.md.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from benchmarks.panels import random_forest
from benchmarks.timing import PEERS, output_of, public_data
from benchmarks.validity import DIAGNOSIS, FITS, PROGNOSIS, show
from panelsmith.arrays import Bools
from panelsmith.cohort import UNKNOWN, Cohort, Features, Schema
from panelsmith.learn.model import Model
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.ranks import Outcome
from panelsmith.learn.ridge import fit_ridge
from panelsmith.learn.rules import Linear
from panelsmith.metrics.discrimination import auc, mean_discrimination
from panelsmith.names import BASELINE, COMPACT, FULL
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.training import Training

DIAGNOSES = ("MTBLS404", "MTBLS92", "ST000369", "ST000496", "colon", "Prostate-GE")
PROGNOSES = tuple(f"tcga-{name}" for name in ("BLCA", "KIRC", "KIRP", "LUAD", "OV", "SARC", "STAD"))
MONTHS = 24
FOLLOW_UP = PROGNOSIS.model_copy(update={"outcome": PROGNOSIS.survival.model_copy(update={"horizon": MONTHS})})
PEER_TITLES = {"lasso10": "Lasso, 10 markers", "lasso": "Lasso", "ridge": "Ridge", "elastic_net": "Elastic net"}
NO_PENALTY = 1e-6


def file_of(name: str) -> Path:
    return public_data() / "panel-trials" / f"{name}.csv.gz"


def read_trial(name: str) -> Cohort:
    table = pd.read_csv(file_of(name))
    schema = Schema(*(tuple(sorted(table.filter(regex=start))) for start in ("^M", "^c_")))
    features = Features.from_matrix(table[list(schema.names)].to_numpy(dtype=float), schema)
    time = table["time"].to_numpy(dtype=float) if "time" in table else None
    return Cohort(table["id"].to_numpy(str), features, table["label" if time is None else "event"].to_numpy(int), time)


def as_diagnosis(cohort: Cohort) -> Cohort:
    """Death by 24 months, among those for whom that is known."""
    labels = cohort.labels(MONTHS)
    return replace(cohort, status=labels, time=None).take(labels != UNKNOWN)


def trial_splits(cohort: Cohort, seed: int = 0) -> Bools:
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=seed).split(cohort.ids, cohort.status)
    return np.array([np.isin(np.arange(len(cohort)), training) for training, _ in folds])


def plain(training: Training) -> Model:
    """Logistic or Cox regression on the covariates as they come."""
    cohort = training.cohort
    preprocessor = fit_preprocessor(cohort.features, cohort.features.schema.covariates)
    fit = fit_ridge(preprocessor.transform(cohort.features), Outcome(cohort.case, cohort.time), NO_PENALTY)
    return Model(preprocessor, Linear(0.0, fit.coefficients))


def ours(cohort: Cohort, seed: int) -> dict[str, float]:
    study = DIAGNOSIS if cohort.time is None else FOLLOW_UP
    fits = {"Plain": plain, "`clinical`": FITS[study.analysis, BASELINE]} if cohort.features.schema.covariates else {}
    fits |= {"`compact`": FITS[study.analysis, COMPACT[study.analysis]], "`full`": FITS[study.analysis, FULL]}
    held_out = hold_out(cohort, each_split(cohort, trial_splits(cohort, seed), study), fits)
    full = held_out["`full`"]
    tested = Outcome(cohort.case, cohort.time).take(np.nonzero(full.test)[1])
    slope = fit_ridge(full.score[full.test][:, None], tested, NO_PENALTY).coefficients[0]
    return {name: mean_discrimination(cohort, each) for name, each in held_out.items()} | {"Its slope": slope}


def peers(name: str, cohort: Cohort, seed: int) -> dict[str, float]:
    splits = trial_splits(cohort, seed)
    with tempfile.NamedTemporaryFile() as file:
        np.savetxt(file.name, splits, fmt="%d")
        names, values = output_of("Rscript", PEERS / "panels.R", file_of(name), file.name).strip().splitlines()
    found = dict(zip(names.split(), map(float, values.split()), strict=True))
    figures = {title: found[key] for key, title in PEER_TITLES.items() if key in found}
    if cohort.time is None:
        scores = (random_forest(cohort.take(split), cohort.take(~split), DIAGNOSIS)[0] for split in splits)
        figures["Forest"] = np.mean([auc(s, cohort.case[~split]) for s, split in zip(scores, splits, strict=True)])
    return figures


def rows(figures: dict[str, dict[str, float]]) -> Iterator[dict[str, str]]:
    for name, row in (figures | {"Mean": pd.DataFrame(figures).mean(axis="columns").to_dict()}).items():
        yield {"Cohort": name} | {key: f"{value:.{2 if key == 'Its slope' else 3}f}" for key, value in row.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true", help="they need R's glmnet, and some minutes")
    parser.add_argument("--seed", type=int, default=0, help="of the splits")
    options = parser.parse_args()
    seed = options.seed
    show("Death by 24 months: AUC", list(rows({n: ours(as_diagnosis(read_trial(n)), seed) for n in PROGNOSES})))
    for title, names in ("Diagnosis: AUC", DIAGNOSES), ("Prognosis: C-index", PROGNOSES):
        figures = {}
        for name in names:
            cohort = read_trial(name)
            figures[name] = ours(cohort, seed) | ({} if options.no_peers else peers(name, cohort, seed))
        show(title, list(rows(figures)))


if __name__ == "__main__":
    main()
