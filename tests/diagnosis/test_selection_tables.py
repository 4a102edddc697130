from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import shapiro
from sklearn.metrics import roc_auc_score

from panelsmith.config.methods import Screen, Selection
from panelsmith.diagnosis.selection_tables import selection_tables, shapiro_wilk
from tests.cohorts import cohort_of, diagnosis_cohort, filled
from tests.diagnosis.public_cohorts import named_cohort, public_peaks


def tables_of(cohort):
    return selection_tables(replace(cohort, features=filled(cohort.features, cohort.case)), Screen(), Selection(), 0.5)


def rows_of(findings, table, panel):
    rows = findings.tables[table]
    return rows[rows.panel == panel]


def test_breast_reference_values(public_data):
    findings = tables_of(public_peaks(public_data / "seldi-breast", "cancer", "control"))
    passed, steps = findings.tables["screen"].query("selected"), rows_of(findings, "selection", "forward")
    assert list(passed.marker) == list(steps.marker) == ["M2661.50", "M7558.99"]
    np.testing.assert_allclose(passed.p, [1.3411116e-08, 3.7480920e-06], rtol=1e-7)
    np.testing.assert_allclose(steps.chi2, [20.314, 12.524], atol=5e-4)
    coefficients = rows_of(findings, "panels", "forward").coefficient
    np.testing.assert_allclose(coefficients, [-0.17956526, -0.11373759, 0.76304120], atol=1e-7)


def test_prostate_reference_values(public_data):
    findings = tables_of(public_peaks(public_data / "seldi-prostate", "cancer", "benign"))
    first = findings.tables["selection"].iloc[0]
    assert (first.marker, first.chi2) == ("M9719.989", pytest.approx(105.94, abs=5e-3))
    assert (findings.tables["screen"].note == "constant").sum() == 66


def test_remission_reference_values(public_data):
    patients = pd.read_csv(public_data / "remission" / "patients.csv")
    cohort = named_cohort(patients.drop(columns="remiss"), patients.remiss)
    findings = selection_tables(cohort, Screen(fdr=1), Selection(enter=0.3, stay=0.35, class_weights=False), 0.5)
    steps, panel = rows_of(findings, "selection", "stepwise"), rows_of(findings, "panels", "stepwise")
    assert list(panel.marker) == ["(intercept)", *steps.marker] == ["(intercept)", "li", "temp", "cell"]
    np.testing.assert_allclose(steps.chi2, [7.9311, 1.2591, 1.4701], atol=5e-5)
    np.testing.assert_allclose(panel.coefficient, [67.6339, 3.8671, -82.0738, 9.6522], atol=5e-5)


def test_the_tables_describe_the_data():
    cohort = diagnosis_cohort(0)
    findings = tables_of(cohort)
    screen, panel = findings.tables["screen"], rows_of(findings, "panels", "forward")
    x, case = cohort.features.matrix(screen.marker), cohort.case
    assert screen.p.is_monotonic_increasing
    assert list(screen["rank"]) == list(range(1, 21))
    assert screen["rank"][screen.p <= screen.threshold].max() == screen.selected.sum()
    np.testing.assert_allclose(screen.auc, [roc_auc_score(case, column) for column in x.T])
    np.testing.assert_allclose(screen.median_case, np.median(x[case], axis=0))
    np.testing.assert_allclose(screen.shapiro_p_control, shapiro(x[~case], axis=0).pvalue, rtol=1e-4)
    logit = cohort.features.matrix(panel.marker[1:]) @ panel.coefficient[1:]
    np.testing.assert_allclose(panel.apparent_auc, roc_auc_score(case, logit))
    assert findings.notes == ()


def test_separating_identical_constant_and_missing_markers_give_finite_estimates_and_notes():
    x, case = np.random.default_rng(0).normal(size=(40, 7)), np.arange(40) < 25
    x[:, 0] += 12 * case
    x[:, 1], x[:, 2], x[:, 3], x[case, 4] = x[:, 0], 7, np.nan, np.nan
    findings = tables_of(cohort_of(x, case))
    panels, screen = findings.tables["panels"], findings.tables["screen"].set_index("marker")
    assert set(panels.marker) == {"(intercept)", "m000"}
    assert panels.firth.all()
    assert np.isfinite(panels.coefficient).all()
    assert screen.p["m002"] == 1
    assert screen.loc[["m003", "m004"], ["p", "q", "rank", "auc"]].isna().all(axis=None)
    text = " ".join(note.text for note in findings.notes)
    for phrase in ("completely: m000 and m001", "m000 = m001", "selected: m002", "patients: m003 and m004", "Firth"):
        assert phrase in text


def test_coefficients_are_in_each_markers_own_units():
    cohort = diagnosis_cohort(1, markers=3)
    scales = pd.Series({"(intercept)": 1, "m000": 1e-6, "m001": 1e9, "m002": 1})
    x = cohort.features.matrix(scales.index[1:])
    plain, scaled = (tables_of(cohort_of(v, cohort.status)).tables["panels"] for v in (x, x * scales.to_numpy()[1:]))
    assert list(scaled.marker) == list(plain.marker)
    np.testing.assert_allclose(scaled.coefficient * scaled.marker.map(scales), plain.coefficient)


@pytest.mark.parametrize(
    ("cohort", "selection", "phrase"),
    [
        (diagnosis_cohort(1, informative=0), Selection(), "No marker passed the screen"),
        (cohort_of(np.full((20, 2), np.nan), np.arange(20) % 2), Selection(), "No marker passed the screen"),
        (diagnosis_cohort(0), Selection(enter=1e-30), "forward, stepwise and common selection kept none"),
    ],
)
def test_empty_panels_are_reported(cohort, selection, phrase):
    findings = selection_tables(
        replace(cohort, features=filled(cohort.features, cohort.case)), Screen(), selection, 0.5
    )
    assert findings.tables["selection"].empty
    assert list(findings.tables["panels"].marker) == ["(intercept)"] * 3
    assert list(findings.tables["panels"].apparent_auc) == [0.5] * 3
    assert phrase in findings.notes[-1].text


def test_reaching_the_cap_is_reported():
    (note,) = selection_tables(diagnosis_cohort(0), Screen(), Selection(max_markers=2), 0.5).notes
    assert "stopped at a panel size of 2" in note.text


def test_shapiro_wilk_uses_the_observed_values_and_gives_nan_where_there_is_no_test():
    nan = np.nan
    values = np.array([[1, nan, 2, 7, 3], [2, 2, 2, nan, 2], [1, 2, nan, nan, nan], [nan] * 5])
    for unit in 1e-6, 1, 1e9:
        # From R's shapiro.test.
        np.testing.assert_allclose(shapiro_wilk(unit * values), [0.3689993, nan, nan, nan], rtol=1e-5)
    assert np.isnan(shapiro_wilk(np.arange(5001.0)[None])).all()
