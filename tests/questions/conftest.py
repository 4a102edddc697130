"""A simulated trial whose score is given, so that R can be asked the same questions of the same file."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from panelsmith.evaluation_sets import VALIDATION
from panelsmith.ingest.annotations import annotated
from panelsmith.ingest.read import read_cohort
from panelsmith.models.landmarks import Landmarks
from panelsmith.predictions import Prediction
from panelsmith.questions.question import Asked, Scored
from panelsmith.questions.registry import answers
from tests.studies import study_of

OUTCOMES = {
    "diagnosis": {"column": "label", "case": "cancer", "control": "control"},
    "prognosis": {"time": "months", "event": "dead", "horizon": 24, "unit": "months"},
}


def trial_table(patients=300):
    rng = np.random.default_rng(7)
    marker, other, arm = rng.normal(size=patients), rng.normal(size=patients), rng.random(patients) < 0.5
    site = rng.choice(["A", "B", "C"], patients)
    linear = marker * np.where(site == "C", 0.3, 1.2) + 0.4 * other - 0.8 * arm * (marker > 0)
    death, lost = rng.exponential(40 * np.exp(-linear)), rng.uniform(5, 90, patients)
    relapse = np.minimum(death, rng.exponential(40, patients))
    return pd.DataFrame(
        {
            "id": [f"P{i:03d}" for i in range(patients)],
            "label": np.where(rng.logistic(size=patients) < linear, "cancer", "control"),
            "months": np.minimum(death, lost).round(2),
            "dead": 1 * (death < lost),
            "rfs": np.minimum(relapse, lost).round(2),
            "relapse": 1 * (relapse < lost),
            "arm": np.where(arm, "Drug", "Placebo"),
            "site": site,
            "age": rng.integers(40, 80, patients),
            "other": other.round(3),
            "marker": marker.round(3),
        }
    )


@pytest.fixture
def study(tmp_path):
    def make(analysis, table=None, **settings):
        (trial_table() if table is None else table).to_csv(tmp_path / "trial.csv", index=False)
        base = {"name": "t", "analysis": analysis, "data": "trial.csv", "id": "id", "markers": ["marker"]}
        return study_of(base | {"outcome": OUTCOMES[analysis], "evidence": {"bootstrap": 200}}, tmp_path, **settings)

    return make


@pytest.fixture
def ask(study):
    """The tables for a model whose score is the marker, with a probability of expit(1 + 2 × marker)."""

    def tables(*arguments, **settings):
        own = study(*arguments, **settings)
        cohort = annotated(read_cohort(own).cohort, own, own)
        score = cohort.features.matrix(["marker"])[:, 0]
        said = Prediction(score, 1 / (1 + np.exp(-1 - 2 * score)), 1 * (score > 0), np.zeros(len(score), dtype=int))
        landmarks = Landmarks.of(cohort.features, {"ours": np.linspace(-1.5, 1.5, 31)})
        frozen = SimpleNamespace(models={"ours": None}, training=SimpleNamespace(landmarks=landmarks))
        scored = Scored(VALIDATION, cohort, {"ours": said})
        performance = scored.evaluate(own, own.horizon).tables["performance"]
        return answers(Asked(own, frozen, {VALIDATION: scored}, performance)).tables

    return tables
