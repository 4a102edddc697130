import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lxml import html

from panelsmith.config.loading import parse_config
from panelsmith.findings import Findings
from panelsmith.report import page as page_module
from panelsmith.report.blocks import MOST_ROWS
from panelsmith.report.page import compose, write_page
from tests.cohorts import prognosis_cohort
from tests.report.studies import HOSTILE, OUTCOMES


@pytest.fixture
def page_of(tmp_path, monkeypatch):
    """Without figures, which are slow and have their own tests."""
    monkeypatch.setattr(page_module, "draw", lambda *_: [])

    def write(results, **tables):
        kept = {name: table for name, table in {**results.findings.tables, **tables}.items() if table is not None}
        write_page(compose(replace(results, findings=Findings(kept))), tmp_path / "page.html", tmp_path / "figures")
        return html.parse(tmp_path / "page.html").getroot()

    return write


def text_of(page, name):
    return " ".join(page.get_element_by_id(name).text_content().split())


@pytest.mark.parametrize("fixture", ["diagnosis_results", "prognosis_results"])
def test_any_table_may_be_absent(fixture, request, page_of):
    results = request.getfixturevalue(fixture)
    names = list(results.findings.tables)
    for absent in names, names[::2], names[1::2]:
        page = page_of(results, **dict.fromkeys(absent))
        targets = {link[1:] for link in page.xpath("//a/@href") if link.startswith("#")}
        assert targets <= set(page.xpath("//@id"))


def test_the_flow_adds_up(prognosis_results, page_of):
    flow = text_of(page_of(prognosis_results), "flow")
    for line in "162 in the files", "2: no outcome", "Training: 90 patients", "Validation: 70 patients":
        assert line in flow


def test_a_long_table_is_capped_and_says_so(diagnosis_results, page_of):
    screen = pd.concat([diagnosis_results.findings.tables["screen"]] * 250)
    page = page_of(diagnosis_results, screen=screen)
    assert len(page.xpath("//*[@id='screen']//tbody/tr")) == MOST_ROWS
    assert f"first {MOST_ROWS} of 10,000 rows" in text_of(page, "screen")


def test_the_methods_follow_the_settings(diagnosis_results, page_of):
    methods = text_of(page_of(diagnosis_results), "methods")
    assert "false discovery rate of 0.1." in methods
    assert "classified by linear discriminant analysis." in methods
    assert "permutation" not in methods


def test_a_study_that_is_given_its_model_describes_that_models_fitting(diagnosis_results, page_of):
    settings = {"name": "later", "analysis": "diagnosis", "outcome": OUTCOMES["diagnosis"], "seed": 7}
    [study] = parse_config(
        {"studies": [settings | {"model": "m.json", "cohorts": {"site": "new.csv"}}]}, Path()
    ).studies
    tables = dict.fromkeys(diagnosis_results.findings.tables)
    page = page_of(replace(diagnosis_results, study=study, cohort_hashes={"site": {"data": "e" * 64}}), **tables)
    methods = text_of(page, "methods")
    assert "false discovery rate of 0.1." in methods
    assert "with seed 1." in methods
    assert "split at random" not in methods
    assert "could not be judged" in text_of(page, "answer")
    assert "e" * 64 in text_of(page, "provenance")


def test_a_reader_can_score_a_patient_from_the_page(prognosis_results, page_of):
    page, model = page_of(prognosis_results), prognosis_results.frozen.models["compact"]
    schema = prognosis_results.frozen.training.schema
    features = prognosis_cohort(9, patients=20, markers=5).features
    x = features.matrix(features.schema.names)

    def numbers(text):
        return [float(found) for found in re.findall(r"-?\d+(?:\.\d+)?", text.replace("−", "-").replace("- ", "-"))]

    rows = [[cell.text for cell in row] for row in page.xpath("//*[@id='percentiles']//tbody/tr")]
    scales = {name: numbers(knots) for label, name, knots in rows if label == "Compact Cox"}
    equation = page.xpath("//*[@id='models']//*[@class='equation']")[0]
    intercept, *terms = (span.text for span in equation.iter("span"))
    score = numbers(intercept)[0]
    rows = [[cell.text for cell in row] for row in page.xpath("//*[@id='points']//tbody/tr")]
    points = {name: numbers(knots)[:-1] for label, name, knots in rows if label == "Compact Cox"}
    for name in (term.removeprefix("+ points(").removesuffix(")") for term in terms[-len(points) :]):
        score += np.interp(x[:, schema.position[name]], points[name][::2], points[name][1::2])
    for coefficient, name in (term.removesuffix(")").split(" × P(") for term in terms[: -len(points)]):
        score += numbers(coefficient)[0] * np.interp(x[:, schema.position[name]], scales[name][::2], scales[name][1::2])

    expected = model.predict(features.from_matrix(x, schema))
    assert set(HOSTILE) <= {*scales, *points}
    assert score == pytest.approx(expected.score, abs=0.01)
    assert "1 − exp(−exp(score))" in equation.text_content()
    assert 1 - np.exp(-np.exp(score)) == pytest.approx(expected.probability, abs=0.005)
    assert numbers(equation.text_content().split("A score above")[1])[0] == pytest.approx(model.threshold, rel=1e-3)


@pytest.mark.parametrize(("fixture", "sizes"), [("diagnosis_results", [30, 27]), ("prognosis_results", [20, 27])])
def test_the_checklists_have_every_item(fixture, sizes, request, page_of):
    checklists = page_of(request.getfixturevalue(fixture)).find_class("checklist")
    numbers = [{int(item.rstrip("abcdefg")) for item in each.xpath(".//tbody/tr/td[1]/text()")} for each in checklists]
    assert numbers == [set(range(1, size + 1)) for size in sizes]


def test_under_competing_events_no_curve_is_called_kaplan_meier_or_plain_survival(prognosis_results, page_of):
    study = prognosis_results.study
    study = study.model_copy(update={"outcome": study.outcome.model_copy(update={"competing": ("transplant",)})})
    text = page_of(replace(prognosis_results, study=study)).text_content()
    assert "compared by cumulative incidence curves" in text
    assert "Survival is 1 minus the cumulative incidence" in text
