"""How often the questions' tests reject on out-of-fold scores, in simulated cohorts. See docs/questions.md.

python -m benchmarks.interactions [cohorts for each design; a quarter as many where there is an interaction]
"""

import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.config.loading import parse_config
from panelsmith.evaluation_sets import NESTED
from panelsmith.findings import merge
from panelsmith.methods.registry import methods_of
from panelsmith.questions import signatures, subgroups, treatment
from panelsmith.questions.question import Asked, Scored
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.schemes import validations

PATIENTS, MARKERS = 150, tuple(f"m{j}" for j in range(10))
SETTINGS: dict[str, dict[str, Any]] = {
    "diagnosis": {
        "outcome": {"column": "class", "case": 1, "control": 0},
        "holdout": {"iterations": 25, "train_fractions": 0.8},
        "freeze": "compact-logistic",
    },
    "prognosis": {"outcome": {"time": "t", "event": "e", "horizon": 1}, "nested": {"repeats": 2}, "freeze": "compact"},
}


class Design(NamedTuple):
    """With an `interaction`, the markers say nothing in one half, and treatment works only at high risk."""

    analysis: str
    effect: float
    interaction: bool = False


DESIGNS = [Design(analysis, *rest) for analysis in SETTINGS for rest in ((0.0, False), (0.7, False), (0.9, True))]


def p_values(design: Design, seed: int) -> dict[str, float]:
    rng = np.random.default_rng([seed, DESIGNS.index(design)])
    x, (half, arm) = rng.normal(size=(PATIENTS, len(MARKERS))), rng.integers(2, size=(2, PATIENTS))
    linear = design.effect * x[:, :3].sum(axis=1)
    if design.interaction:
        linear = linear * half - 1.5 * arm * (x[:, :3].sum(axis=1) > 0)
    status, time = rng.logistic(size=PATIENTS) < linear, None
    if design.analysis == "prognosis":
        event, lost = rng.exponential(2 * np.exp(-linear)), rng.uniform(0, 5, PATIENTS)
        status, time = event <= lost, np.minimum(event, lost)
    columns = {"half": half, "thirds": rng.choice(3, PATIENTS, p=[0.5, 0.35, 0.15]), "arm": arm}
    notes = {name: each.astype(np.str_) for name, each in (columns | {"noise": rng.normal(size=PATIENTS)}).items()}
    features = Features.from_matrix(x, Schema(MARKERS))
    cohort = Cohort(np.arange(PATIENTS).astype(str), features, status.astype(np.int64), time, annotations=notes)

    asks = {"subgroups": ["half", "thirds"], "treatment": "arm", "signatures": {"s": {"coefficients": {"noise": 1}}}}
    settings = {"name": "x", "analysis": design.analysis, "data": "x", "seed": seed, "evidence": {"bootstrap": 100}}
    [study] = parse_config({"studies": [settings | SETTINGS[design.analysis] | asks]}, Path()).studies
    splits = each_split(cohort, validations(study)[0].draw(cohort, study.horizon), study)
    said = hold_out(cohort, splits, {name: method.fit for name, method in methods_of(study).items()})
    frozen: Any = SimpleNamespace(models=said, training=SimpleNamespace(landmarks=None))
    asked = Asked(study, frozen, {NESTED: Scored(NESTED, cohort, said)}, pd.DataFrame())
    tables = merge(part for question in (subgroups, treatment, signatures) for part in question.answer(asked)).tables
    metric = "c_index" if study.horizon else "auc"
    levels, differences = (tables[name][tables[name]["metric"] == metric] for name in ("subgroups", "differences"))
    by_variable = levels.groupby("variable")["interaction_p"].first()
    return {
        "2 subgroups": by_variable["half"],
        "3 subgroups": by_variable["thirds"],
        "sensitivity, 2 subgroups": tables["subgroups"].query("metric == 'sensitivity'")["interaction_p"].iloc[0],
        "treatment": tables["treatment"]["interaction_p"].iloc[0],
        "signature of noise": differences["p"].iloc[0],
    }


def main(cohorts: int) -> None:
    print("Percent of cohorts with p < 0.05, and (percent with a test)")
    for design in DESIGNS:
        found = pd.DataFrame([p_values(design, seed) for seed in range(cohorts // (4 if design.interaction else 1))])
        shares = (f"{name} {100 * (p < 0.05).mean():.1f} ({p.notna().mean():.0%})" for name, p in found.items())
        print(design, *shares, sep="; ", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
