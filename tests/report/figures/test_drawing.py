"""What holds for every figure."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.axes import Axes
from PIL import ImageFont

from panelsmith.findings import Findings
from panelsmith.report import plots
from tests.plotted import (
    HOSTILE,
    SVG,
    diagnosis_study,
    every_figure,
    follow_up,
    prognosis_results,
    prognosis_study,
    results_of,
    screen_table,
    texts,
)

SITE = "a-site-with-a-long-name-" + "WM" * 15


@pytest.fixture(scope="module")
def results():
    study = prognosis_study(time="$t^$ <b> " + "月" * 80, cohorts={SITE: __file__}, simulated=True)
    return prognosis_results(study, {"training": follow_up(1, HOSTILE), SITE: follow_up(2, HOSTILE)})


@pytest.fixture(scope="module")
def drawn(results):
    return every_figure(results)


def test_each_figure_with_a_table_is_drawn(drawn):
    assert set(drawn) == {
        *("roc", "calibration", "decision_curve", "time_auc", "stability", "drift", "cox_forest", "cutoff_forest"),
        *("kaplan_meier_compact", "kaplan_meier_svm1", "marker_roc", "marker_survival"),
    }


def test_figures_can_share_a_page(drawn):
    seen = set()
    for figure in drawn.values():
        ids = [element.get("id") for element in ElementTree.fromstring(figure.svg).iter() if element.get("id")]
        assert len(seen | set(ids)) == len(seen) + len(ids)
        assert set(re.findall(r'(?:url\(|href=")#(\w+)', figure.svg)) <= set(ids)
        seen |= set(ids)


def test_the_bytes_do_not_depend_on_the_run_or_a_matplotlibrc(results, drawn):
    only = {name: results.findings.tables[name] for name in ("roc", "performance")}
    with matplotlib.rc_context({"text.usetex": True, "lines.linewidth": 9, "figure.facecolor": "red"}):
        again = every_figure(results_of(results.study, only))
        assert matplotlib.rcParams["text.usetex"]
    assert again == {"roc": drawn["roc"]}
    assert "date" not in again["roc"].svg


def test_the_quick_axes_draw_what_matplotlibs_own_do(results, drawn, monkeypatch):
    def marks(svg):
        own = (each for each in ElementTree.fromstring(svg).iter() if each.tag in (f"{SVG}text", f"{SVG}path"))
        return [(each.text, *map(each.get, ("x", "y", "d", "style"))) for each in own]

    monkeypatch.setattr(plots, "QuickAxes", Axes)
    only = {name: results.findings.tables[name] for name in ("roc", "performance", "cox", "stability")}
    plain = every_figure(replace(results, findings=Findings(only)))
    assert len(plain) == 3
    for name, figure in plain.items():
        assert marks(drawn[name].svg) == marks(figure.svg)


def test_names_stay_text(drawn):
    shown = texts(drawn["stability"].svg)
    assert "$x^$" in shown
    assert any(text.startswith("<script>") for text in shown)
    assert any(text.startswith("癌胚抗原") and text.endswith("&amp;") for text in shown)
    assert not any("<script" in figure.svg or "<b>" in figure.svg for figure in drawn.values())


def test_no_text_leaves_its_figure(drawn):
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 100)
    for figure in drawn.values():
        root = ElementTree.fromstring(figure.svg)
        width, height = map(float, root.get("viewBox").split()[2:])
        for text in root.iter(f"{SVG}text"):
            size = float(re.search(r"([\d.]+)px", text.get("style"))[1])
            length = font.getlength(text.text or "") * size / 100
            before = length * {"start": 0, "middle": 0.5, "end": 1}[re.search(r"anchor: (\w+)", text.get("style"))[1]]
            place, limit = (text.get("y"), height) if "(-90" in text.get("transform") else (text.get("x"), width)
            assert 0 <= float(place) - before <= limit - length, (figure.name, text.text)


def test_no_panel_hides_its_lines(drawn):
    for figure in drawn.values():
        for window in ElementTree.fromstring(figure.svg).iterfind(f".//{SVG}clipPath/{SVG}rect"):
            assert min(float(window.get("width")), float(window.get("height"))) > 0


def test_what_is_optimistic_or_simulated_says_so(drawn):
    for name, figure in drawn.items():
        shown = texts(figure.svg)
        assert "Simulated data" in shown
        assert name in ("stability", "drift") or any("Training (optimistic)" in text for text in shown)
        assert not re.search(r"\bnan\b|p = 0\.000|p0000", " ".join([*shown, figure.legend]))


def test_absent_and_empty_tables_give_no_figure(results):
    emptied = {name: table.iloc[:0] for name, table in results.findings.tables.items()}
    assert every_figure(results_of(results.study, emptied)) == {}
    assert every_figure(results_of(diagnosis_study(), {})) == {}


def test_a_study_with_new_cohorts_alone(results):
    tables = results.findings.tables
    own = {name: tables[name][tables[name].cohort == SITE] for name in ("roc", "performance", "cox")}
    drawn = every_figure(results_of(results.study, own))
    assert set(drawn) == {"roc", "cox_forest"}
    assert not any("optimistic" in figure.svg + figure.legend for figure in drawn.values())


def test_real_data_is_not_called_simulated():
    results = results_of(diagnosis_study(), {"screen": screen_table([0.5])})
    assert "Simulated data" not in texts(every_figure(results)["ranked_p"].svg)
    simulated = replace(results, study=diagnosis_study(simulated=True))
    assert "Simulated data" in texts(every_figure(simulated)["ranked_p"].svg)
