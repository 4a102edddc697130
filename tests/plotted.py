"""Results to draw figures from, and a reader that takes the data back out of a figure."""

import re
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.config.study import DiagnosisStudy, PrognosisStudy
from panelsmith.evaluation_sets import (
    NESTED,
    set_named,
)
from panelsmith.findings import Findings, merge
from panelsmith.metrics.evaluation import evaluate_cohort
from panelsmith.models.distributions import summarise
from panelsmith.models.drift import compare_distributions
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.prognosis.cutoff_tables import cutoff_tables
from panelsmith.prognosis.cutoffs import learn_cutoffs
from panelsmith.prognosis.survival import survival_tables
from panelsmith.regression.adjusted import Adjusters
from panelsmith.regression.ratio_tables import Regressions, ratio_tables
from panelsmith.report.plots import draw
from panelsmith.report.results import Results
from panelsmith.report.topics import (
    assay,
    calibration,
    chance,
    comparison,
    cutoffs,
    elimination,
    new_cohorts,
    performance,
    ratios,
    risk_groups,
    screen,
    stability,
)
from tests.cohorts import by_set, prognosis_cohort

SVG = "{http://www.w3.org/2000/svg}"
DRAWINGS = [
    *(assay.mean_spectrum, assay.spectra_quality, new_cohorts.drift_forest, performance.roc, performance.time_auc),
    *(comparison.comparison, screen.ranked_p, risk_groups.kaplan_meier, ratios.cox_forest, elimination.elimination),
    *(cutoffs.cutoff_forest, cutoffs.marker_roc, cutoffs.marker_survival, chance.permutation, stability.stability),
    *(stability.panel_size, calibration.calibration, calibration.decision_curve),
]
NAMES = ("CD4", "CD8", "Ki67", "p53")
HOSTILE = ("$x^$", '<script>alert("x")</script> <g id="a">', "W" * 300, "癌胚抗原 मार्कर سرطان 🧬\x01\n&amp;")


def results_of(study, tables, panel=NAMES[:2]):
    """Of the frozen models, a figure needs only the names and the features."""
    frozen = SimpleNamespace(models={model: SimpleNamespace(names=panel, panel=panel) for model in study.models})
    return Results(study, frozen, Findings(tables), {})


def diagnosis_study(**settings):
    outcome = {"column": "label", "case": "cancer", "control": "control"}
    return DiagnosisStudy.model_validate(
        {"name": "s", "analysis": "diagnosis", "data": __file__, "markers": ["*"], "outcome": outcome} | settings
    )


def prognosis_study(time="t", **settings):
    outcome = {"time": time, "event": "e", "horizon": 1}
    return PrognosisStudy.model_validate(
        {"name": "s", "analysis": "prognosis", "data": __file__, "markers": ["*"], "outcome": outcome}
        | {"freeze": ["compact", "svm1"], "evidence": {"bootstrap": 100}}
        | settings
    )


def follow_up(seed, names=NAMES, patients=80, competing=False):
    cohort = prognosis_cohort(seed, patients, len(names), informative=2)
    features = Features.from_matrix(cohort.features.matrix(cohort.features.schema.names), Schema(tuple(names)))
    status = np.where(competing & (np.arange(patients) % 5 == 0), 2, cohort.status)
    return Cohort(cohort.ids, features, status, cohort.time, None)


def predicted(cohort, markers=2):
    score = cohort.features.matrix(cohort.features.schema.names[:markers]).sum(axis=1)
    return Prediction(score, 1 / (1 + np.exp(-score)), (score > 0).astype(np.int64), np.zeros(len(cohort), np.int64))


def prognosis_results(study, cohorts):
    """The tables as the library makes them, for models that add up the first two markers, or take the first."""
    training, names = cohorts["training"], cohorts["training"].features.schema.names
    said = {name: {"compact": predicted(each), "svm1": predicted(each, 1)} for name, each in cohorts.items()}
    test = np.arange(len(training)) % 2 == np.array([[0], [1]])
    held_out = {
        model: HeldOut(
            test, *np.tile([[p.score], [p.probability]], (2, 1)), np.tile(p.call, (2, 1)), (names, names[:1])
        )
        for model, p in said["training"].items()
    }
    judging = {"horizon": 1, "evidence": study.evidence, "seed": 1}
    fits = [Regressions(set_named(name), Adjusters(each, (), 1), "efron") for name, each in cohorts.items()]
    for fit in fits:
        own = {k: SimpleNamespace(predict=lambda _, p=p: p, threshold=0) for k, p in said[fit.among.name].items()}
        fit.of_models(own)
    learnt = learn_cutoffs(training, study.cutoffs, horizon=1, max_missing=0.5, seed=1)
    findings = merge(
        [
            *(evaluate_cohort(set_named(name), each, said[name], **judging) for name, each in cohorts.items()),
            evaluate_cohort(NESTED, training, held_out, **judging),
            survival_tables(by_set(cohorts), by_set(said), {k: p.call for k, p in said["training"].items()}, {}, study),
            ratio_tables(fits, (), "prognosis"),
            cutoff_tables(learnt, by_set(cohorts), study),
            *(
                compare_distributions(name, cohorts[name].features, summarise(training.features), names)
                for name in study.cohorts
            ),
        ]
    )
    return results_of(study, findings.tables, names[:2])


def screen_table(p, fdr=0.05):
    p, rank = np.sort(p), np.arange(1, len(p) + 1)
    return pd.DataFrame({"p": p, "rank": rank, "selected": rank <= rank[p <= rank * fdr / len(p)].max(initial=0)})


def texts(svg):
    return [element.text or "" for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def strokes(svg, colour):
    """The corners of each line of this colour, in points, in the order drawn."""
    paths = [path for path in ElementTree.fromstring(svg).iter(f"{SVG}path") if "clip-path" in path.attrib]
    own = [path.get("d") for path in paths if f"stroke: {colour}" in path.get("style")]
    return [np.array(re.findall(r"[ML] (\S+) (\S+)", d), dtype=float) for d in own]


def marks(svg, colour):
    """The place of each mark of this colour. A key's comes last."""
    uses = ElementTree.fromstring(svg).iter(f"{SVG}use")
    own = [use for use in uses if colour in use.get("style") and "opacity" not in use.get("style")]
    return np.array([(use.get("x"), use.get("y")) for use in own], dtype=float)


def read_axis(svg, first, second, *, vertical=False, log=False):
    """Turns points into data as a reader would: by the first two tick labels with these texts."""
    anchor, scale = "end" if vertical else "middle", np.log if log else np.asarray
    labels = [each for each in ElementTree.fromstring(svg).iter(f"{SVG}text") if anchor in each.get("style")]
    found = [next(each for each in labels if each.text == text) for text in (first, second)]
    # Text stands on its baseline, a little below the tick.
    a, b = (float(each.get("y")) - 3.35 if vertical else float(each.get("x")) for each in found)
    low, high = scale([float(first), float(second)])
    return lambda points: (np.exp if log else np.asarray)(low + (points - a) * (high - low) / (b - a))


def every_figure(results):
    """By name."""
    return {figure.name: figure for drawing in DRAWINGS for figure in draw(drawing, results)}
