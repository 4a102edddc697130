"""The markers' first two principal components, which no outcome has a part in."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from panelsmith.arrays import Floats, Texts
from panelsmith.cohort import NEGATIVE, POSITIVE, Cohort, Features
from panelsmith.findings import Findings
from panelsmith.regression.terms import MarkerScales

COMPONENTS = 2
# Beyond so many patients and markers both, as many markers are taken, evenly spread.
MOST = 2000
# The chance that a cohort of normal scores has any outlier.
FALSE_ALARM = 0.05
OUTCOMES = {POSITIVE: "positive", NEGATIVE: "negative"}


def components(cohort: Cohort, scales: MarkerScales, controls: Features, horizon: float | None) -> Findings:
    """The tables `components` and `component_scores`. The quality `controls` are placed by the patients' components."""
    x, varies = scales.values(cohort.features), scales.sd > 0
    if min(varies.sum(), len(cohort) - 1) <= COMPONENTS:
        return Findings()
    kept = np.flatnonzero(varies)[:: -(-int(varies.sum()) // MOST) if len(cohort) > MOST else 1]
    centre = x[kept].mean(axis=1, keepdims=True)
    x = x[kept] - centre
    loadings = _loadings(x)
    scores, others = loadings.T @ x, loadings.T @ (scales.values(controls)[kept] - centre)
    outcome = np.array([OUTCOMES.get(label, "") for label in cohort.labels(horizon).tolist()])
    spread = np.maximum(scores.var(axis=1, keepdims=True), 1e-9 * scores[0].var())
    outlier = (scores**2 / spread).sum(axis=0) > 2 * np.log(len(cohort) / FALSE_ALARM)
    patients = {"id": cohort.ids, "outcome": outcome, "batch": "" if cohort.batch is None else cohort.batch}
    qc = {"id": "", "outcome": "", "batch": "", "outlier": False}
    parts: list[Mapping[str, object]] = [
        patients | {"pc1": scores[0], "pc2": scores[1], "outlier": outlier, "qc": False},
        qc | {"pc1": others[0], "pc2": others[1], "qc": True},
    ]
    shares = {
        "component": np.arange(COMPONENTS) + 1,
        "variance": (scores**2).sum(axis=1) / (x**2).sum(),
        "between_outcomes": _between(scores[:, outcome != ""], outcome[outcome != ""]),
        "between_batches": np.nan if cohort.batch is None else _between(scores, cohort.batch),
    }
    table = pd.concat([own for part in parts if len(own := pd.DataFrame(dict(part)))], ignore_index=True)
    return Findings({"components": pd.DataFrame(shares), "component_scores": table})


def _loadings(x: Floats) -> Floats:
    """(markers, components), from the smaller of the two products. Each one's largest loading is positive."""
    wide = len(x) > x.shape[1]
    vectors = np.linalg.eigh(x.T @ x if wide else x @ x.T)[1][:, : -COMPONENTS - 1 : -1]
    vectors = x @ vectors if wide else vectors
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(COMPONENTS)]
    return np.asarray(vectors * np.sign(largest) / np.maximum(np.linalg.norm(vectors, axis=0), 1e-9))


def _between(scores: Floats, labels: Texts) -> Floats:
    """The share of each row's variance that lies between the labels, less what chance would put there."""
    codes = np.unique_inverse(labels)[1]
    means = np.array([np.bincount(codes, row) / np.bincount(codes) for row in scores])
    within = ((scores - means[:, codes]) ** 2).sum(axis=1) / max(len(codes) - means.shape[1], 1)
    return np.asarray(np.maximum(1 - within / np.maximum(scores.var(axis=1, ddof=1), np.finfo(float).tiny), 0))
