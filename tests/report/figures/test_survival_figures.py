"""The figures of a prognosis, read back from their SVG and held against lifelines."""

import numpy as np
import pandas as pd
import pytest
from lifelines import AalenJohansenFitter, KaplanMeierFitter
from lifelines.statistics import logrank_test

from panelsmith.metrics.kaplan_meier import curve_table, group_curves
from panelsmith.report.forest import MOST_FEATURES
from panelsmith.report.inks import BLUE, COHORT_COLOURS, VERMILION
from panelsmith.report.plots import draw
from panelsmith.report.topics.cutoffs import cutoff_forest, marker_roc, marker_survival
from panelsmith.report.topics.new_cohorts import drift_forest
from panelsmith.report.topics.ratios import cox_forest
from panelsmith.report.topics.risk_groups import kaplan_meier
from panelsmith.report.words import p_phrase
from tests.cohorts import cohort_of
from tests.plotted import (
    NAMES,
    follow_up,
    marks,
    predicted,
    prognosis_results,
    prognosis_study,
    read_axis,
    results_of,
    strokes,
    texts,
)

VALIDATION = follow_up(2)


@pytest.fixture(scope="module")
def results():
    return prognosis_results(
        prognosis_study(split={"fraction": 0.5}), {"training": follow_up(1), "validation": VALIDATION}
    )


def drawn_alone(cohort, high, name="validation"):
    curves = {("compact", name, group): curve for group, curve in group_curves(cohort, high).items()}
    return draw(kaplan_meier, results_of(prognosis_study(), {"kaplan_meier": curve_table(curves, "model")}))[0]


def high_risk_curve(svg, times):
    x, y = strokes(svg, VERMILION)[0].T
    time, value = read_axis(svg, "0", "2")(x), read_axis(svg, "0", "1", vertical=True)(y)
    return value[np.searchsorted(time, times, side="right") - 1]


def at_risk(svg, group, count):
    shown = texts(svg)
    return shown[shown.index(group) + 1 :][:count]


def test_the_curve_is_that_of_lifelines_and_stays_light():
    cohort = follow_up(3, patients=20_000)
    high, times = predicted(cohort).call == 1, np.linspace(0.3, 4, 30)
    svg = drawn_alone(cohort, high).svg
    expected = KaplanMeierFitter().fit(cohort.time[high], cohort.case[high]).predict(times)
    np.testing.assert_allclose(high_risk_curve(svg, times), expected, atol=0.012)
    assert len(svg) < 100_000


def test_competing_events_give_the_cumulative_incidence():
    cohort = follow_up(3, patients=2000, competing=True)
    high, times = predicted(cohort).call == 1, np.linspace(0.5, 3, 10)
    plate = drawn_alone(cohort, high)
    fitter = AalenJohansenFitter(calculate_variance=False).fit(cohort.time[high], cohort.status[high], 1)
    np.testing.assert_allclose(high_risk_curve(plate.svg, times), fitter.predict(times), atol=0.012)
    assert "Cumulative incidence of the event" in texts(plate.svg)
    assert "Aalen-Johansen" in plate.legend


def test_numbers_at_risk_count_those_followed_to_the_very_tick():
    cohort = cohort_of(np.zeros((5, 1)), [1, 0, 1, 0, 1], np.array([0.2, 0.6, 0.6, 0.8, 1.0]))
    svg = drawn_alone(cohort, np.ones(5, dtype=bool)).svg
    assert at_risk(svg, "High risk", 6) == ["5", "5", "4", "4", "2", "1"]
    assert at_risk(svg, "Low risk", 6) == ["0"] * 6
    assert len(marks(svg, VERMILION)) == 2
    assert "Too few patients or events to compare the groups" in texts(svg)


def test_held_out_patients_come_first_with_their_tests(results):
    shown, high = texts(draw(kaplan_meier, results)[0].svg), predicted(VALIDATION).call == 1
    groups = (VALIDATION.time[high], VALIDATION.time[~high], VALIDATION.case[high], VALIDATION.case[~high])
    logrank, breslow = (logrank_test(*groups, weightings=weights).p_value for weights in (None, "wilcoxon"))
    order = [f"Log-rank {p_phrase(logrank)}; Breslow {p_phrase(breslow)}", "Validation"]
    order += ["Descriptive only: no bands or tests", "Nested validation", "Training (optimistic)"]
    assert list(dict.fromkeys(text for text in shown if text in order)) == order
    assert "Follow-up (units of t)" in shown


def test_hazard_ratios_stand_where_the_axis_says(results):
    svg, cutoffs = draw(cutoff_forest, results)[0].svg, results.findings.tables["cutoffs"]
    order = cutoffs[cutoffs.cohort == "training"].sort_values("p").marker
    expected, read = (
        cutoffs[cutoffs.cohort == "validation"].set_index("marker").loc[order],
        read_axis(svg, "1", "2", log=True),
    )
    places = marks(svg, COHORT_COLOURS[0])
    np.testing.assert_allclose(read(places[places[:, 1].argsort(), 0]), expected.hr, rtol=0.02)
    ends = read(np.array(strokes(svg, COHORT_COLOURS[0]))[:, :, 0])
    np.testing.assert_allclose(ends, expected[["low", "high"]], rtol=0.02)
    assert [text.split("\N{LEFT-TO-RIGHT MARK}")[0] for text in texts(svg) if "≥" in text] == list(order)


def test_a_wild_ratio_gets_an_arrowhead_and_a_missing_one_a_dash():
    rows = [("compact", 4e8, 1e-9, np.inf), ("svm1", np.nan, np.nan, np.nan), ("svm2", 2.0, 1.0, 4.0)]
    cox = pd.DataFrame(rows, columns=["model", "hr", "low", "high"])
    cox = cox.assign(cohort="validation", analysis="unadjusted", term="high risk")
    svg = draw(cox_forest, results_of(prognosis_study(freeze=list(cox.model)), {"cox": cox}))[0].svg
    assert {">999 (<0.01 to >999)", "–", "2.00 (1.00 to 4.00)"} <= set(texts(svg))
    assert len(marks(svg, BLUE)) == 2


def test_a_searched_cutoff_shows_only_its_corrected_p(results):
    tables = {name: table[table.cohort == "training"] for name, table in results.findings.tables.items()}
    shown = texts(draw(marker_survival, results_of(results.study, tables))[0].svg)
    assert [text for text in shown if text.startswith("p ")] == [
        p_phrase(p) for p in tables["cutoffs"].sort_values("p").p_corrected
    ]


def test_only_the_strongest_in_training_are_drawn(results):
    def copies(table):
        own = table[table.marker == NAMES[0]]
        return pd.concat([own.assign(marker=f"m{i}", p=(50 - i) / 100) for i in range(50)], ignore_index=True)

    tables = {name: copies(results.findings.tables[name]) for name in ("cutoffs", "marker_roc")}
    plate = draw(marker_roc, results_of(results.study, tables))[0]
    assert [text for text in texts(plate.svg) if text[0] == "m"] == [f"m{49 - i}" for i in range(MOST_FEATURES)]
    assert "40 of 50 features" in plate.legend


def test_drift_names_a_change_of_unit_and_keeps_to_the_panel():
    rows = [("a", True, 0.5, 1.1, ""), ("b", True, 4e6, 1000.0, "other scale"), ("c", False, 3.0, 2.0, "shifted")]
    table = pd.DataFrame(rows, columns=["marker", "in_panel", "shift", "ratio", "flag"]).assign(cohort="site")
    svg = draw(drift_forest, results_of(prognosis_study(cohorts={"site": __file__}), {"drift": table}))[0].svg
    assert {"a", "b", "0.50", "Other scale: 1,000×"} <= set(texts(svg))
    assert "c" not in texts(svg)
    assert read_axis(svg, "0", "2")(marks(svg, COHORT_COLOURS[1])[1, 0]) == pytest.approx(0.5, abs=0.01)


def test_a_roc_curve_names_the_side_of_its_cutoff_that_calls_high_risk(results):
    cutoffs = results.findings.tables["cutoffs"].assign(direction="low", rounded=2.5)
    protective = results_of(results.study, {**results.findings.tables, "cutoffs": cutoffs})
    assert "< 2.5" in texts(draw(marker_roc, protective)[0].svg)
    assert "≥ 2.5" in texts(draw(marker_survival, protective)[0].svg)


def test_the_curves_of_features_are_exact_at_times_that_single_out_no_patient(results):
    svg, cutoffs = draw(marker_survival, results)[0].svg, results.findings.tables["cutoffs"]
    first = cutoffs[cutoffs.cohort == "training"].sort_values("p").iloc[0]
    high, events = VALIDATION.features.matrix([first.marker])[:, 0] >= first.cutoff, VALIDATION.time[VALIDATION.case]
    x, y = strokes(svg, VERMILION)[1].T
    times = np.array([events[abs(events - time).argmin()] for time in read_axis(svg, "0", "2")(x)[1:]])
    # The drawing is too coarse to tell neighbouring events apart, so allow for one either way.
    assert 3 < len(times) <= len(events) // 5
    assert np.diff(np.sort(events).searchsorted(times)).min() >= 3
    expected = (
        KaplanMeierFitter()
        .fit(VALIDATION.time[high], VALIDATION.case[high])
        .predict(np.sort(events)[len(events) % 5 + 4 :: 5])
    )
    np.testing.assert_allclose(read_axis(svg, "0", "1", vertical=True)(y)[1:], expected.iloc[: len(times)], atol=0.01)
