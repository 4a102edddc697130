"""Results made of figures alone, for the logic that reads them."""

from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from panelsmith.cohort import Schema
from panelsmith.config.loading import parse_config
from panelsmith.findings import Findings
from panelsmith.report.results import Results

HOSTILE = ("$x^$", "<script>alert(1)</script>", "=1+1")
OUTCOMES = {
    "diagnosis": {"column": "label", "case": "cancer", "control": "benign"},
    "prognosis": {"time": "time", "event": "event", "horizon": 1, "unit": "years"},
}
STRONG, WEAK = (0.85, 0.78, 0.90), (0.55, 0.46, 0.64)


def results_with(figures, *, analysis="diagnosis", p=None, shuffles=199, panel=("a", "b"), more=(), notes=(), **tables):
    """`figures` gives each cohort's AUC or C-index, and `more` other rows as (cohort, metric, value, low, high).

    The settings follow from the cohorts: without `nested`, the study is given its model.
    """
    model, metric = ("compact-logistic", "auc") if analysis == "diagnosis" else ("compact", "c_index")
    own = ("training", "nested", "validation", "pooled", "leave-one-batch-out")
    settings = {"name": "trial", "analysis": analysis, "outcome": OUTCOMES[analysis]}
    settings |= {"data" if "nested" in figures else "model": "file"}
    settings |= {"cohorts": {name: "new.csv" for name in figures if name not in own}}
    settings |= {"split": {"fraction": 0.5}} if "validation" in figures else {}
    settings |= {"batch": "plate"} if "batch" in tables else {}
    [study] = parse_config({"studies": [settings]}, Path()).studies

    rows = []
    for cohort, figure in figures.items():
        rows += [(cohort, "n", 200), (cohort, "n_positive", 100), (cohort, metric, *figure)] if figure else []
    rows += more
    if p is not None:
        rows.append(("nested", "permutation_p", p))
        tables["permutations"] = {"model": model, "permutation": range(shuffles + 1)}
    columns = ["cohort", "metric", "value", "low", "high"]
    tables["performance"] = [dict(zip(columns, row, strict=False), model=model) for row in rows]
    training = SimpleNamespace(schema=Schema(("a", "b", "c"), ("age",)))
    panels = {model: panel} | ({"clinical": ("age",)} if "differences" in tables else {})
    models = {name: SimpleNamespace(names=names, panel=names) for name, names in panels.items()}
    frozen = SimpleNamespace(models=models, training=training, normaliser=None)
    findings = Findings({name: pd.DataFrame(table) for name, table in tables.items()}, notes)
    return Results(study, frozen, findings, {})


def batches(positives, p=1e-9):
    """The tables of batches of 100 patients."""
    return {"batch": {"n": 100, "positives": positives}, "batch_tests": [{"test": "outcome", "p": p}]}
