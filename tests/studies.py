"""Small studies for tests: their settings, and their tables as a user would save them."""

from pathlib import Path

import numpy as np
import pandas as pd

from panelsmith.config.loading import parse_config
from panelsmith.methods.registry import methods_of
from panelsmith.resampling.training import Training

DIAGNOSIS = {
    "name": "dx",
    "analysis": "diagnosis",
    "data": "dx.csv",
    "id": "id",
    "markers": ["M*"],
    "outcome": {"column": "label", "case": "cancer", "control": "control"},
}
PROGNOSIS = {
    "name": "px",
    "analysis": "prognosis",
    "data": "px.csv",
    "id": "id",
    "markers": ["ihc*"],
    "covariates": ["age", "stage"],
    "outcome": {"time": "years", "event": "dead", "horizon": 1},
}
QUICK_DIAGNOSIS = DIAGNOSIS | {
    "classifiers": ["logistic"],
    "holdout": {"iterations": 20, "train_fractions": [0.8]},
    "permutations": 19,
}
QUICK_PROGNOSIS = PROGNOSIS | {"nested": {"repeats": 1}, "permutations": 19, "split": {"fraction": 0.6}}


def study_of(settings, folder=Path(), **changes):
    return parse_config({"studies": [settings | changes]}, folder).studies[0]


def method(name, study):
    return methods_of(study.model_copy(update={"freeze": (name,)}))[name]


def fit_frozen(name, cohort, study):
    return method(name, study).fit(Training(cohort, study))


def diagnosis_table(seed, patients=80, markers=12, shift=1.3, prefix="D"):
    rng = np.random.default_rng(seed)
    case = np.arange(patients) % 5 < 3
    x = rng.normal(size=(patients, markers))
    x[:, :3] += shift * case[:, None]
    table = pd.DataFrame(np.exp(x / 2).round(4), columns=[f"M{2000 * 1.13**j:.1f}" for j in range(markers)])
    table.insert(0, "label", np.where(case, "cancer", "control"))
    table.insert(0, "id", [f"{prefix}{i:03d}" for i in range(patients)])
    return table


def prognosis_table(seed, patients=100, markers=5, prefix="P"):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(patients, markers))
    death, censoring = rng.exponential(2 * np.exp(-x[:, :2].sum(axis=1))), rng.uniform(0.5, 5, patients)
    clinical = {
        "id": [f"{prefix}{i:03d}" for i in range(patients)],
        "years": np.minimum(death, censoring).round(3) + 0.001,
        "dead": (death <= censoring).astype(int),
        "age": rng.integers(40, 80, patients),
        "stage": rng.choice(["I", "II", "III"], patients),
    }
    return pd.DataFrame(clinical | {f"ihc{j}": (x[:, j] + 5).round(2) for j in range(markers)})
