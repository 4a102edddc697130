"""The calculator in a real browser, against `panelsmith predict`."""

from dataclasses import fields, replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from panelsmith.cli.predict import predict
from panelsmith.findings import Findings
from panelsmith.ingest.read import read_cohort
from panelsmith.learn.model import Calibration, Model
from panelsmith.learn.normalise import Normaliser
from panelsmith.learn.points import Points
from panelsmith.learn.preprocess import Knots, Preprocessor, fit_preprocessor
from panelsmith.learn.rules import Linear, NormalScores, Quadratic, StoredRule, Stumps, SupportVectors, Tree
from panelsmith.methods.registry import fit_models
from panelsmith.models.frozen import FrozenModels, freeze, write_models
from panelsmith.report import calculator
from panelsmith.report.answer import answer
from panelsmith.report.page import Report
from panelsmith.report.results import Results
from panelsmith.resampling.training import Training
from tests.studies import DIAGNOSIS, PROGNOSIS, diagnosis_table, prognosis_table, study_of

HOSTILE = "</script><b>x"


def test_the_calculator_knows_every_field_of_a_model():
    """A new field must be taught to calculator.py, or shown not to bear on a score, before it is listed here."""
    known = {
        Model: "preprocessor rule threshold calibration covariates kind",
        Preprocessor: "names levels fill centre scale knots undetected",
        Knots: "values percentiles",
        Points: "name points missing values levels",
        Linear: "intercept coefficients stabilised kind",
        NormalScores: "intercept knots coefficients kind",
        Calibration: "intercept slope link",
        Normaliser: "kind logarithms reference",
        FrozenModels: "analysis versions settings data models spectra training cutoffs normaliser",
    }
    assert {kind: {field.name for field in fields(kind)} for kind in known} == {
        kind: set(names.split()) for kind, names in known.items()
    }
    assert set(get_args(StoredRule)) - set(known) == {Quadratic, SupportVectors, Tree, Stumps}


def patients(seed, analysis, count=100, markers=6, logarithms=False):
    rng = np.random.default_rng(seed)
    table = (diagnosis_table if analysis == "diagnosis" else prognosis_table)(seed, count, markers, prefix=f"P{seed}-")
    names = list(table.columns[-markers:])
    if logarithms:
        table[names] = np.log(table[names]).round(4)
    table["age"], table["stage"] = rng.integers(40, 80, count), rng.choice(["I", "II", HOSTILE], count)
    gaps = [*names, "age", "stage"]
    table[gaps] = table[gaps].mask(rng.random((count, len(gaps))) < 0.12)
    return table


def fitted(folder, analysis, settings, **shape):
    """The study's own models, and one that takes a category and plain numbers through its preprocessor."""
    base = DIAGNOSIS if analysis == "diagnosis" else PROGNOSIS
    patients(1, analysis, **shape).to_csv(folder / base["data"], index=False)
    study = study_of(base | {"covariates": ["age", "stage"]} | settings, folder)
    cohort = read_cohort(study).cohort
    training = Training(cohort, study)
    plain = fit_preprocessor(training.cohort.features, (*cohort.features.schema.markers[:2], "age", "stage"))
    models = fit_models(training) | {"plain": Model(plain, Linear(0.2, np.array([1, -0.5, 0.3, 0.4, -0.6])), 0.1)}
    portable = study.model_dump(mode="json", by_alias=True, exclude={"name", "data"})
    return Results(study, freeze(models, cohort, portable, {}, normaliser=training.normaliser), Findings(), {})


@pytest.fixture
def opened(browser, tmp_path):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.endswith("calculator.html") or faults.append(request.url))

    def visit(results):
        calculator.write_calculator(tmp_path / "calculator.html", Report(results, answer(results), {}))
        page.goto((tmp_path / "calculator.html").as_uri())
        return page

    yield visit
    page.close()
    assert faults == []


# One call for all patients, by the events that typing and pasting raise.
ENTER = """([rows, paste]) => rows.map((row) => {
    const put = (control, value) => { control.value = value; control.dispatchEvent(new Event("input")); };
    const lines = [Object.keys(row), Object.values(row)].map((cells) => cells.join("\\t"));
    if (paste) put(document.querySelector("textarea"), lines.join("\\n"));
    else for (const control of document.querySelectorAll("#fields [name]")) put(control, row[control.name]);
    return {...document.querySelector("#result").dataset, call: document.querySelector("#call").textContent};
})"""


@pytest.mark.parametrize(
    ("analysis", "settings", "shape"),
    [
        ("diagnosis", {"missing_markers": "low", "missing": ["0", "<LOD"]}, {}),
        ("prognosis", {"missing_markers": "median"}, {}),
        ("prognosis", {"normalise": "median"}, {}),
        ("diagnosis", {"normalise": "quotient"}, {"markers": 50}),
        ("diagnosis", {"normalise": "total"}, {}),
        ("diagnosis", {"normalise": "total"}, {"logarithms": True}),
    ],
)
def test_it_equals_predict(opened, tmp_path, analysis, settings, shape):
    results = fitted(tmp_path, analysis, settings, **shape)
    new, markers = patients(2, analysis, 16, **shape), list(results.frozen.training.schema.markers)
    new.loc[0, [*markers[:2], "age"]] *= 5
    new.loc[1, markers[1:]] = np.nan
    new.loc[2, markers[0]] = 0
    new.to_csv(tmp_path / "new.csv", index=False)
    write_models(tmp_path / "model.json", results.frozen)
    predict(tmp_path / "model.json", tmp_path / "new.csv", {}, tmp_path / "scores.tsv")
    scores = pd.read_csv(tmp_path / "scores.tsv", sep="\t")
    cells = pd.read_csv(tmp_path / "new.csv", dtype=str, keep_default_na=False)

    page = opened(results)
    linear = [
        n
        for n, m in results.frozen.models.items()
        if m.names and isinstance(getattr(m, "rule", 0), Linear | NormalScores)
    ]
    assert page.eval_on_selector_all("#model option", "all => all.map(option => option.value)") == linear
    assert {results.headline, "clinical", "full", "plain"} <= set(linear)
    for name in linear:
        expected = scores[scores["model"] == name]
        called = expected["call"].notna().to_numpy()
        page.click("#clear")
        page.select_option("#model", name)
        for paste in [True] if len(markers) > 40 else [False, True]:
            rows = cells.replace(r"\.", ",", regex=True) if paste else cells
            shown = pd.DataFrame(page.evaluate(ENTER, [rows.to_dict("records"), paste]))
            for column in "score", "probability":
                np.testing.assert_allclose(pd.to_numeric(shown[column]), expected[column].where(called), atol=1e-9)
            calls = shown["call"].str.match("Called (case|high)").astype(float).where(shown["call"] != "")
            np.testing.assert_array_equal(calls, expected["call"])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("study"), "prognosis", {"missing_markers": "median"})


def test_it_says_what_it_did_with_each_value(opened, results):
    page, training = opened(results), patients(1, "prognosis")
    assert "For research only" in page.inner_text("main")
    assert "P1-" not in page.content()
    page.select_option("#model", "plain")
    assert page.inner_text("#risk") == "–"

    def remarks(**values):
        for name, value in values.items():
            page.fill(f"[name={name}]", str(value))
        return page.inner_text("#remarks")

    page.select_option("[name=stage]", HOSTILE)
    assert remarks(ihc0=training["ihc0"].max(), ihc1=training["ihc1"].min(), age=60) == ""
    assert f"age is outside the training range, {training['age'].min():g} to 79" in remarks(age=80)
    assert f"age is blank, and is taken as the training median, {training['age'].median():.1f}" in remarks(age="")
    assert "two ways. Type 5125 or 5,1250." in remarks(ihc0="5,125", ihc1=5)
    assert page.inner_text("#risk") == "–"
    assert "two ways" not in remarks(ihc1="5,5")
    assert "not a plain number" in remarks(ihc0="5 mg")
    page.click("#pasting summary")
    page.fill("#pasted", "ihc0\tage\tstage\n5\t60\tI")
    assert "lacks ihc1" in remarks()
    page.fill("#pasted", "ihc0\tihc1\tage\tstage\n5\t5\t60\tIV")
    assert "training had no “IV”" in remarks()


def test_a_reader_of_the_nomogram_gets_the_calculators_risk(opened, results):
    page = opened(results)
    page.evaluate(
        ENTER, [[dict.fromkeys(results.frozen.training.schema.markers, "5.2") | {"age": "61", "stage": "II"}], 0]
    )
    ticks = page.evaluate(
        """() => Array.from(document.querySelectorAll("svg path + text[text-anchor=middle]"), (text) =>
            [text.textContent, +text.getAttribute("x"), text.previousSibling.getPointAtLength(0).y])"""
    )
    ticks = pd.DataFrame(ticks, columns=["label", "x", "y"]).sort_values("x")
    *terms, total, risk = page.eval_on_selector_all(
        "circle", "all => all.map(dot => [dot.cx.baseVal.value, dot.cy.baseVal.value])"
    )

    def read(x, y):
        own = ticks[(ticks["y"] == y) & (ticks["label"] != "")]
        return np.interp(x, own["x"], own["label"].str.rstrip("%").str.replace("−", "-").astype(float))

    assert len(terms) == len(results.frozen.models[results.headline].names)
    assert read(*terms[0]) == pytest.approx(5.2, abs=0.02)
    assert sum(read(x, ticks["y"].min()) for x, _ in terms) == pytest.approx(read(*total), abs=0.1)
    assert total[0] == risk[0]
    assert read(*risk) == pytest.approx(100 * float(page.get_attribute("#result", "data-probability")), abs=1)


def test_a_model_that_it_cannot_show_is_named(opened, results, monkeypatch):
    monkeypatch.setattr(calculator, "MOST_INPUTS", 3)
    plain = results.frozen.models["plain"]
    models = {
        "svm": replace(plain, rule=SupportVectors(0.0, np.full((1, 5), 0.7654321), np.ones(1), 1.0)),
        "wide": plain,
    }
    page = opened(replace(results, frozen=replace(results.frozen, models=models)))
    assert "svm (not linear); wide (4 values are too many" in page.inner_text("#left-out")
    assert "no model that the calculator can show" in page.inner_text("main")
    assert "7654321" not in page.content()


def test_a_zero_is_a_blank_where_the_format_says_so(opened, results):
    page = opened(replace(results, study=results.study.model_copy(update={"format": "maxquant"})))
    page.select_option("#model", "plain")
    for name, value in {"ihc0": "0", "ihc1": "5", "age": "0"}.items():
        page.fill(f"[name={name}]", value)
    assert "ihc0 is blank" in page.inner_text("#remarks")
    assert "age is outside" in page.inner_text("#remarks")
