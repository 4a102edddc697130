"""The figures of a diagnosis, of selection and of spectra, read back from their SVG."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from panelsmith.evaluation_sets import (
    set_named,
)
from panelsmith.metrics.evaluation import evaluate_cohort
from panelsmith.report.inks import BLACK, BLUE, MUTED, VERMILION
from panelsmith.report.lettering import fitted, width_of
from panelsmith.report.plots import Span, draw, frame, grid
from panelsmith.report.topics.assay import mean_spectrum, spectra_quality
from panelsmith.report.topics.chance import permutation
from panelsmith.report.topics.comparison import comparison
from panelsmith.report.topics.elimination import elimination
from panelsmith.report.topics.performance import roc
from panelsmith.report.topics.screen import ranked_p
from panelsmith.report.topics.stability import panel_size, stability
from tests.cohorts import diagnosis_cohort
from tests.plotted import (
    diagnosis_study,
    marks,
    predicted,
    prognosis_study,
    read_axis,
    results_of,
    screen_table,
    strokes,
    texts,
)

STUDY = diagnosis_study()
HEADLINE = STUDY.models[0]


def drawn(figure, study=STUDY, **tables):
    return draw(figure, results_of(study, tables))[0]


@pytest.mark.parametrize(("name", "dashed"), [("validation", False), ("training", True), ("pooled", True)])
def test_the_area_under_the_drawn_curve_is_the_auc(name, dashed):
    cohort = diagnosis_cohort(1)
    said = predicted(cohort)
    tables = evaluate_cohort(
        set_named(name), cohort, {HEADLINE: said}, horizon=None, evidence=STUDY.evidence, seed=1
    ).tables
    svg, expected = drawn(roc, **tables).svg, roc_auc_score(cohort.case, said.score)
    x, y = strokes(svg, BLUE)[0].T
    area = np.trapezoid(read_axis(svg, "0", "1", vertical=True)(y), read_axis(svg, "0", "1")(x))
    assert area == pytest.approx(expected, abs=0.002)
    assert any(text.startswith(f"Compact + logistic: AUC {expected:.2f} (") for text in texts(svg))
    assert any("dasharray" in line and BLUE in line for line in svg.splitlines()) == dashed


def test_a_screen_of_100000_markers_is_light():
    p = np.r_[0, 1e-300, np.full(8, 1e-9), np.random.default_rng(1).uniform(0.001, 1, 99_990)]
    plate = drawn(ranked_p, screen=screen_table(p))
    assert "10 of 100,000" in plate.legend
    assert len(plate.svg) < 100_000


def test_the_benjamini_hochberg_line_ends_at_the_false_discovery_rate():
    svg = drawn(ranked_p, diagnosis_study(screen={"fdr": 0.2}), screen=screen_table(np.arange(1, 11) / 10, 0.2)).svg
    x, y = strokes(svg, VERMILION)[0].T
    np.testing.assert_allclose(read_axis(svg, "0", "10")(x), [1, 10], atol=0.01)
    np.testing.assert_allclose(read_axis(svg, "0", "1", vertical=True)(y), [0.02, 0.2], atol=0.002)


def test_the_comparison_keeps_the_protocols_apart():
    cells = itertools.product(["nested", "published"], ["lda", "mine"])
    table = pd.DataFrame(cells, columns=["protocol", "classifier"])
    svg = drawn(comparison, holdout=table.assign(panel="forward", train_fraction=0.8, auc=[0.6, 0.7, 0.8, 0.9])).svg
    read = read_axis(svg, "0.5", "1")
    np.testing.assert_allclose(read(marks(svg, BLACK)[:-1, 0]), [0.6, 0.7], atol=0.002)
    np.testing.assert_allclose(read(marks(svg, VERMILION)[:-1, 0]), [0.8, 0.9], atol=0.002)
    assert {"LDA", "mine", "Trained on 80%", "Forward panel"} <= set(texts(svg))


def test_the_true_outcome_is_not_among_the_shuffles():
    table = pd.DataFrame({"model": HEADLINE, "permutation": range(4), "statistic": [0.9, 0.5, 0.5, 0.5]})
    p = pd.DataFrame([{"model": HEADLINE, "cohort": "nested", "metric": "permutation_p", "value": 0.25}])
    svg = drawn(permutation, permutations=table, performance=p).svg
    assert "True outcome: 0.90, p = 0.25" in texts(svg)
    assert read_axis(svg, "0.5", "0.6")(strokes(svg, BLUE)[0][0, 0]) == pytest.approx(0.9, abs=0.002)
    assert draw(permutation, results_of(STUDY, {"permutations": table[:1]})) == []


def test_a_panel_of_one_size_can_be_drawn():
    table = pd.DataFrame([{"model": HEADLINE, "size": 1, "metric": "auc", "value": 0.7, "q1": 0.6, "q3": 0.8}])
    svg = drawn(panel_size, panel_size=table).svg
    assert read_axis(svg, "0.5", "1", vertical=True)(marks(svg, BLUE)[0, 1]) == pytest.approx(0.7, abs=0.002)


def test_a_final_marker_that_no_split_chose_is_shown():
    table = pd.DataFrame({"model": HEADLINE, "cohort": "nested", "marker": [f"m{i}" for i in range(99)]})
    plate = drawn(stability, stability=table.assign(frequency=np.linspace(1, 0.1, 99)))
    assert {"CD4", "CD8", "m0", "m22"} <= set(texts(plate.svg))
    assert "25 of 101 markers" in plate.legend


def test_searches_behind_svm3_are_drawn_though_not_frozen():
    steps = pd.DataFrame({"size": [3, 2, 1], "loo_loss": [9, 4, 10], "chosen": [False, True, False], "patients": 50})
    table = pd.concat([steps.assign(model=model) for model in ("svm1", "svm2")], ignore_index=True)
    plate = drawn(elimination, prognosis_study(freeze=["svm3"]), elimination=table)
    assert {"SVM1", "SVM2"} <= set(texts(plate.svg))
    assert read_axis(plate.svg, "1", "3")(marks(plate.svg, BLACK)[0, 0]) == pytest.approx(2, abs=0.01)
    assert "no measure of performance" in plate.legend


def test_spectra_are_counted_and_never_named():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"tic": rng.lognormal(0, 0.2, 20_000), "similarity": rng.uniform(0.9, 1, 20_000)})
    table = table.assign(cohort="study", id="patient-7", file="patient-7.csv", fraction="", qc=False, outlier=False)
    table.loc[0, ["tic", "outlier"]], table.loc[1, "tic"] = (10.0, True), np.nan
    plate = drawn(spectra_quality, spectra=table)
    assert "Study: 1 outlier in 19,999" in texts(plate.svg)
    assert read_axis(plate.svg, "1", "2", log=True)(marks(plate.svg, VERMILION)[0, 0]) == pytest.approx(10, rel=0.02)
    assert plate.legend.endswith("1 spectrum.")
    assert "patient-7" not in plate.svg
    assert len(plate.svg) < 500_000


def test_each_fraction_shows_its_own_peaks():
    mass = np.linspace(2000, 10_000, 201)
    one = pd.DataFrame({"cohort": "study", "mass": mass, "intensity": np.exp(-(((mass - 4000) / 80) ** 2))})
    peaks = pd.DataFrame({"marker": ["CD4", "b", "c"], "fraction": ["1", "2", "2"], "mass": [4120.0, 4000, 5000]})
    svg = drawn(mean_spectrum, mean_spectrum=pd.concat([one.assign(fraction=f) for f in "12"]), peaks=peaks).svg
    assert {"Fraction 1: 1 peak", "Fraction 2: 2 peaks", "4,120"} <= set(texts(svg))
    assert len(strokes(svg, MUTED)) == 2


@given(st.text(), st.floats(30, 300))
def test_any_name_fits_its_room(name, room):
    assert width_of(fitted(name, 9, room), 9) <= room + 1e-9


@pytest.mark.parametrize(("power", "ratio"), [(-9, 1), (-5, 37), (0, 1.3), (0, 1000), (3, 7), (9, 250)])
def test_ticks_are_on_the_axis_and_read_differently(power, ratio):
    _, [ax] = grid(1, 1, 100, {})
    frame(ax, Span("", 0, ratio * 10.0**power), Span("", 10.0**power, 4 * ratio * 10.0**power, log=True))
    for axis in ax.xaxis, ax.yaxis:
        low, high = axis.get_view_interval()
        shown = [
            label.get_text()
            for tick, label in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
            if low <= tick <= high
        ]
        assert len(set(shown)) == len(shown) >= 2
