from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from lxml import html

from panelsmith.cohort import Features
from panelsmith.evaluation_sets import VALIDATION
from panelsmith.findings import Findings
from panelsmith.learn.model import Combined
from panelsmith.learn.rules import SupportVectors
from panelsmith.models.distributions import summarise
from panelsmith.models.drift import compare_distributions
from panelsmith.models.frozen import read_models
from panelsmith.names import CALCULATOR, MANUSCRIPT_FILE
from panelsmith.report.page import compose, write_page
from panelsmith.report.share import fill_share, shareable_models, shareable_tables
from tests.cohorts import prognosis_cohort


@pytest.fixture(scope="module")
def folder(prognosis_results, tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    write_page(compose(prognosis_results), study / "report.html", study / "figures")
    (study / "figures" / "my patient.svg").write_text("<svg/>")
    fill_share(study / "share", prognosis_results, study / "report.html", study / "figures")
    return study / "share"


def test_the_copy_links_only_to_its_own_folder_and_the_original_to_the_same_workbook(folder):
    def links(page):
        return {link for link in html.parse(page).xpath("//a/@href | //a/@data-href") if not link.startswith("#")}

    figures = html.parse(folder / "report.html").xpath("//figure/@data-name")
    assert {path.stem for path in (folder / "figures").iterdir()} == set(figures)
    assert links(folder / "report.html") == {"tables.xlsx", CALCULATOR, MANUSCRIPT_FILE}
    assert links(folder.parent / "report.html") == {"share/tables.xlsx", "../index.html", CALCULATOR, MANUSCRIPT_FILE}


def test_no_table_of_single_patients_is_shared(folder, prognosis_results):
    private = {"excluded", "kaplan_meier", "marker_survival", "marker_roc", "component_scores"}
    shared = {path.stem for path in (folder / "tables").iterdir()}
    assert set(prognosis_results.findings.tables) - shared == private
    assert set(openpyxl.load_workbook(folder / "tables.xlsx").sheetnames) == {"contents", *shared}
    hashes = [each for known in prognosis_results.frozen.training.fingerprints for each in known.hashes]
    text = "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.*") if path.suffix != ".xlsx")
    assert hashes
    assert not [secret for secret in ["p99998", *hashes] if secret in text]


def test_a_table_that_no_topic_vouches_for_or_that_gains_ids_stays_private(prognosis_results):
    tables = {"novel": pd.DataFrame({"x": [1]}), "cox": pd.DataFrame({"id": ["p1"]}), "roc": pd.DataFrame({"x": [1]})}
    assert list(shareable_tables(replace(prognosis_results, findings=Findings(tables)))) == ["roc"]


def test_a_shared_model_scores_the_same_and_no_svm_is_shared(folder, prognosis_results):
    frozen, features = prognosis_results.frozen, prognosis_cohort(9, patients=20, markers=5).features
    features = Features.from_matrix(features.matrix(features.schema.names), frozen.training.schema)
    own, shared = frozen.models["compact"], read_models(folder / "models" / "compact.json").models["compact"]
    np.testing.assert_array_equal(shared.score(features), own.score(features))
    svm = replace(own, rule=SupportVectors(0.0, np.ones((1, 2)), np.ones(1), 1.0))
    models = {"svm": svm, "joined": Combined((own, svm), "either"), "linear": own}
    assert list(shareable_models(replace(frozen, models=models))) == ["linear"]


def test_a_cohort_of_a_few_patients_is_counted_but_not_described(prognosis_results):
    tables = dict(prognosis_results.findings.tables)
    tables["performance"] = performance = tables["performance"].copy()
    performance.loc[(performance.cohort == "validation") & (performance.metric == "n"), "value"] = 4
    results = replace(prognosis_results, findings=Findings(tables)).without_small_cohorts()
    kept = {name for name, table in results.findings.tables.items() if VALIDATION in results.cohorts_in(table)}
    assert kept == {"performance", "differences", "characteristics"}
    assert list(results.table("characteristics", cohort=VALIDATION).variable) == ["patients"]
    assert len(results.table("kaplan_meier", cohort="training"))
    assert "fewer than 5 patients: validation" in results.findings.notes[-1].text


@pytest.mark.parametrize(("patients", "described"), [(1, False), (4, False), (5, True)])
def test_the_values_of_a_few_new_patients_are_not_in_the_drift_table(patients, described):
    features = prognosis_cohort(1, patients=50, markers=3).features
    new = features.take(np.arange(50) < patients)
    drift = compare_distributions("clinic", new, summarise(features), features.schema.names).tables["drift"]
    assert (drift[["q1", "median", "q3", "shift", "ratio"]].notna() == described).all(axis=None)
