"""Small studies, analysed in this process by the functions that the workflow's jobs call."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from panelsmith.cohort import Features, Schema
from panelsmith.config.loading import parse_config
from panelsmith.diagnosis.selection_tables import selection_tables
from panelsmith.evaluation_sets import (
    NESTED,
)
from panelsmith.findings import Findings, merge
from panelsmith.methods.comparison import cross_validate
from panelsmith.methods.registry import fit_models, methods_of
from panelsmith.models.equations import model_tables
from panelsmith.models.frozen import freeze
from panelsmith.pipeline.cohorts import Judged, evaluate
from panelsmith.pipeline.regressions import regressions
from panelsmith.prognosis.cutoff_tables import cutoff_tables
from panelsmith.prognosis.cutoffs import learn_cutoffs
from panelsmith.prognosis.survival import majority_call, survival_tables
from panelsmith.regression.out_of_fold import Trials
from panelsmith.report.results import Results
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.training import Training
from panelsmith.sampling import fold_splits, generator
from tests.cohorts import by_set, diagnosis_cohort, prognosis_cohort
from tests.report.studies import HOSTILE, OUTCOMES


def renamed(cohort, covariates=()):
    """The hostile names go to the informative markers, so that they reach every table and figure."""
    values = cohort.features.matrix(cohort.features.schema.names)
    others = cohort.features.schema.markers[len(HOSTILE) : values.shape[1] - len(covariates)]
    return replace(cohort, features=Features.from_matrix(values, Schema((*HOSTILE, *others), covariates)))


def analysed(settings, cohorts):
    outcome = OUTCOMES[settings["analysis"]]
    settings = {"name": "trial", "data": "data.csv", "outcome": outcome, "evidence": {"bootstrap": 100}, **settings}
    [study] = parse_config({"studies": [settings]}, Path("/home/someone")).studies
    training = cohorts["training"]
    portable = study.model_dump(mode="json", by_alias=True, exclude={"name", "data"})
    frozen = freeze(fit_models(Training(training, study)), training, portable, {"data": "f" * 64})
    splits = fold_splits(training.labels(study.horizon), 3, generator(1, "test"))
    nested = hold_out(training, each_split(training, splits, study), {k: m.fit for k, m in methods_of(study).items()})
    predictions = {
        name: {model: each.predict(cohort.features) for model, each in frozen.models.items()}
        for name, cohort in cohorts.items()
    }
    judged = Judged(frozen, by_set(cohorts), by_set(predictions), {NESTED: nested}, by_set(cohorts))
    excluded = pd.DataFrame({"cohort": "study", "id": ["p99998", "p99999"], "reason": "no outcome"})
    findings = merge(
        [Findings({"excluded": excluded}), evaluate(judged, study), model_tables(frozen, methods_of(study))]
    )
    return Results(study, frozen, merge([findings, regressions(judged, Trials(), study)]), {}), judged


def with_findings(results, *more):
    merged = merge([results.findings, *more])
    return replace(results, findings=Findings({k: t for k, t in merged.tables.items() if len(t)}, merged.notes))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def diagnosis_results():
    cohort = renamed(diagnosis_cohort(1, markers=40, shift=1.3))
    settings = {"analysis": "diagnosis", "simulated": True, "classifiers": ["lda"], "screen": {"fdr": 0.1}}
    results, _ = analysed(settings | {"holdout": {"train_fractions": [0.8]}}, {"training": cohort})
    study = results.study
    folds = pd.DataFrame(map(vars, cross_validate(cohort, study)))
    comparison = {"cross_validation": folds, "holdout": pd.concat([folds, folds.assign(protocol="published")])}
    return with_findings(results, selection_tables(cohort, study.screen, study.selection, 0.5), Findings(comparison))


@pytest.fixture(scope="session")
def prognosis_results():
    whole = renamed(prognosis_cohort(2, patients=160, markers=5), covariates=("age",))
    trains = np.arange(len(whole)) < 90
    cohorts = {"training": whole.take(trains), "validation": whole.take(~trains), "pooled": whole}
    settings = {"analysis": "prognosis", "covariates": ["age"], "split": {"fraction": 0.5}, "freeze": ["compact"]}
    results, judged = analysed(settings, cohorts)
    study = results.study
    cutoffs = learn_cutoffs(cohorts["training"], study.cutoffs, horizon=1, max_missing=0.5, seed=1)
    calls = {model: majority_call(folds) for model, folds in judged.held_out[NESTED].items()}
    survival = survival_tables(judged.cohorts, judged.predictions, calls, {}, study)
    return with_findings(results, survival, cutoff_tables(cutoffs, judged.cohorts, study))
