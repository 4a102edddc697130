"""From a file to the page, for every question at once."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from panelsmith.evaluation_sets import NESTED, POOLED, TRAINING, VALIDATION, WHOLE_STUDY
from panelsmith.ingest.read import read_cohort
from panelsmith.pipeline.questions import asked_of
from panelsmith.questions.registry import answers
from panelsmith.report.answer import answer
from panelsmith.report.page import compose, write_page
from panelsmith.report.share import shareable_tables
from tests.questions.conftest import OUTCOMES, trial_table
from tests.report.conftest import analysed, with_findings

HOSTILE = "<b>$x^$"
ASKED = {
    "subgroups": ["site", "age"],
    "treatment": "arm",
    "risk_groups": 3,
    "endpoints": {"relapse": {"time": "rfs", "event": "relapse", "horizon": 12}},
    "signatures": {"published": {"coefficients": {"marker": 1}}},
}


def results_of(study, analysis, table, trains=None, **settings):
    own = study(analysis, table.replace({"site": {"C": HOSTILE}}), **ASKED, **settings)
    reading = read_cohort(own)
    sets = [TRAINING] if trains is None else [TRAINING.of(trains), VALIDATION.of(~trains), POOLED]
    cohorts = {among: among.take(reading.cohort) for among in sets}
    given = own.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    results, judged = analysed(given, {among.name: cohort for among, cohort in cohorts.items()})
    others = {WHOLE_STUDY: reading.others} if reading.others else {}
    return with_findings(results, answers(asked_of(replace(judged, measured=cohorts), own, results.findings, others)))


def page_of(results, folder):
    write_page(compose(results), folder / "report.html", folder / "figures")
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert HOSTILE not in page
    assert not any("id" in table for table in shareable_tables(results).values())
    return page


def test_a_prognosis_without_a_split_is_asked_out_of_fold(study, tmp_path):
    outcome = OUTCOMES["prognosis"] | {"name": "overall survival", "horizon": [24, 12]}
    results = results_of(study, "prognosis", trial_table(), outcome=outcome, freeze="compact")
    for name in "horizons", "endpoints", "subgroups", "risk_strata", "treatment", "sample_size":
        assert set(results.table(name)["cohort"]) == {NESTED.name}
    assert results.table("risk_strata")[["low", "ratio", "trend_p"]].isna().all(axis=None)
    page, said = page_of(results, tmp_path), answer(results)
    assert said.aim == "Prognosis: overall survival at 24 months"
    assert "the event" not in page.partition('id="checklists"')[0]
    assert any("randomised" in caution for caution in said.cautions)
    assert any("not shown to beat a published signature" in caution for caution in said.cautions)
    assert all(f'id="figure-{name}"' in page for name in ("subgroups_nested", "treatment_nested", "risk_strata"))


@pytest.mark.parametrize("called", [2, 22])
def test_a_diagnosis_with_other_classes_and_a_poorly_calibrated_site(study, tmp_path, called):
    table, trains = trial_table(), np.arange(300) < 150
    table.loc[~trains, "marker"] += 1.5
    benign = table[:40].assign(
        id=lambda t: "Q" + t["id"], label="benign", marker=np.where(np.arange(40) < called, 9, -9)
    )
    settings = {"split": {"fraction": 0.5}, "freeze": "compact-logistic"}
    results = results_of(study, "diagnosis", pd.concat([table, benign]), trains, **settings)
    assert set(results.table("subgroups")["cohort"]) == {VALIDATION.name}
    assert results.estimate(POOLED, "n").value == 300
    assert any("22 of 40" in caution for caution in answer(results).cautions) == (called == 22)
    if called == 22:
        assert "Recalibration in the validation cohort gave an intercept of \N{MINUS SIGN}" in page_of(
            results, tmp_path
        )
    else:
        assert not any("benign" in caution for caution in answer(results).cautions)


def test_a_manuscript_says_how_many_sets_the_rows_form(study, tmp_path):
    table = trial_table().assign(person=np.arange(300) // 2)
    page = page_of(results_of(study, "diagnosis", table, pair="person", freeze="compact-logistic"), tmp_path)
    assert page.count("the 300 rows of the training cohort formed 150 sets by person") == 2


def test_a_cohort_of_controls_alone_gets_no_empty_plot_or_sentence(study, tmp_path):
    table, settings = trial_table(), {"split": {"fraction": 0.5}, "freeze": "compact-logistic"}
    trains = ((table.index < 200) | (table["label"] == "cancer")).to_numpy()
    results = results_of(study, "diagnosis", table, trains, **settings)
    page = page_of(results, tmp_path)
    assert "which has only controls, the specificity was 0." in page
    assert "figure-subgroups_validation" not in page
    assert "level alone was \N{EN DASH}" not in page
    assert "the share of cases was 0.00" not in page
