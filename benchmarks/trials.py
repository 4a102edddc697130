"""The cohorts of `panel-trials`, and their splits."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from benchmarks.timing import public_data
from panelsmith.arrays import Bools
from panelsmith.cohort import UNKNOWN, Cohort, Features, Schema

DIAGNOSES = ("MTBLS404", "MTBLS92", "ST000369", "ST000496", "colon", "Prostate-GE")
PROGNOSES = tuple(f"tcga-{name}" for name in ("BLCA", "KIRC", "KIRP", "LUAD", "OV", "SARC", "STAD"))
MONTHS = 24


def read_trial(name: str) -> Cohort:
    table = pd.read_csv(public_data() / "panel-trials" / f"{name}.csv.gz")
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
