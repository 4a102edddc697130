"""The pages in a real browser."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlparse
from urllib.request import url2pathname
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import Page

from panelsmith.report import page as page_module
from panelsmith.report.blocks import section, table
from panelsmith.report.calculator import write_calculator
from panelsmith.report.columns import numeric, text
from panelsmith.report.index import write_index
from panelsmith.report.page import compose, write_page
from panelsmith.report.share import fill_share
from panelsmith.report.topic import Topic
from panelsmith.report.word import write_manuscript
from tests.report.studies import HOSTILE

one_report = pytest.mark.parametrize("report", ["diagnosis_results"], indirect=True)


class Visit(NamedTuple):
    page: Page
    path: Path
    faults: list[str]
    requests: list[str]


@pytest.fixture(scope="module", params=["diagnosis_results", "prognosis_results"])
def report(request, browser, tmp_path_factory):  # noqa: ARG001 (no browser, no need for a report)
    results = request.getfixturevalue(request.param)
    folder = tmp_path_factory.mktemp("results") / results.study.name
    folder.mkdir()
    report = compose(results)
    write_calculator(folder / "calculator.html", report)
    write_manuscript(folder / "manuscript.docx", report)
    summary = write_page(report, folder / "report.html", folder / "figures")
    fill_share(folder / "share", results, folder / "report.html", folder / "figures")
    write_index(folder.parent / "index.html", [summary])
    return folder / "report.html"


@pytest.fixture(scope="module")
def visit(browser, report):
    page, faults, requests = browser.new_page(viewport={"width": 1280, "height": 800}), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    page.wait_for_selector("#files")
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    yield Visit(page, report, faults, requests)
    page.close()


def broken_links(page):
    ids = page.eval_on_selector_all("[id]", "all => all.map(element => element.id)")
    links = [urlparse(link) for link in page.eval_on_selector_all("a[href]", "all => all.map(link => link.href)")]
    assert links
    assert len(ids) == len(set(ids))
    return [
        link
        for link in links
        if link.scheme != "file" or not Path(url2pathname(link.path)).is_file() or link.fragment not in ["", *ids]
    ]


def test_the_page_loads_alone_and_without_fault(visit):
    assert visit.faults == []
    first = visit.page.locator("figure").first.get_attribute("data-name")
    assert visit.requests == [visit.path.as_uri(), (visit.path.parent / "figures" / f"{first}.svg").as_uri()]
    assert visit.page.locator("figure svg").count() == len(list(visit.path.parent.glob("figures/*.svg"))) > 0


def test_no_link_is_broken(visit, browser):
    assert broken_links(visit.page) == []
    index = browser.new_page()
    index.goto((visit.path.parents[1] / "index.html").as_uri())
    assert broken_links(index) == []
    assert index.inner_text(".verdict") == visit.page.inner_text("h1")
    index.close()


def test_the_answer_fits_the_first_screen(visit):
    assert visit.page.evaluate("document.querySelector('#answer').offsetHeight") < 750
    assert visit.page.evaluate("document.documentElement.scrollWidth") == 1280


def test_hostile_names_stay_text(visit):
    assert set(HOSTILE) <= set(visit.page.locator("#answer .marker").all_inner_texts())
    assert set(HOSTILE) <= set(visit.page.locator("#stability td").all_inner_texts())
    assert visit.page.locator("script").count() == 1


def test_nothing_private_or_raw_is_shown(visit):
    assert not re.search(r"\bp\d{5}\b|/home/someone", visit.path.read_text(encoding="utf-8"))
    text = visit.page.inner_text("main")
    assert not re.findall(r"\b(?:nan|None|inf)\b|\t(?:True|False)\s*?[\t\n]|p = 0\.000\b|\.\d{9}", text)
    assert not re.findall(r"\b[a-z]+_[a-z_]+\b(?!\.tsv)", text)


def test_a_table_sorts_by_value(visit):
    table = visit.page.locator("#calls")

    def counts():
        return [int(text) for text in table.locator("td:nth-child(5)").all_inner_texts()]

    before = counts()
    assert len(set(before)) > 1
    for reverse in False, True:
        table.get_by_role("button", name="False negatives").click()
        assert counts() == sorted(before, reverse=reverse)


@one_report
def test_a_long_table_filters(visit):
    table = visit.page.locator("#screen")
    table.get_by_role("searchbox").fill("<SCRIPT>")
    assert table.locator("tbody tr:visible td:nth-child(2)").all_inner_texts() == [HOSTILE[1]]
    table.get_by_role("searchbox").fill("")
    assert table.locator("tbody tr:visible").count() == 40
    assert visit.faults == []


@pytest.fixture
def mailed(browser, report, tmp_path):
    """The page with nothing beside it, on a telephone."""
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(Path(shutil.copy(report, tmp_path)).as_uri())
    yield page
    page.close()


@one_report
def test_a_page_that_was_mailed_alone_has_no_dead_link_and_saves_its_figures(mailed):
    assert broken_links(mailed) == []
    assert mailed.locator("[data-save=png]").count() == mailed.locator("figure").count()
    saved = {}
    for kind in "SVG", "PNG":
        with mailed.expect_download() as download:
            mailed.locator("#figure-roc").get_by_role("button", name=kind).click()
        saved[download.value.suggested_filename] = download.value.path()
    assert "Sensitivity" in ElementTree.parse(saved["roc.svg"]).getroot().itertext()
    with Image.open(saved["roc.png"]) as picture:
        assert picture.width == 3000
        assert (0, 114, 178, 255) in {colour for _, colour in picture.getcolors(1 << 24)}


@pytest.mark.parametrize("report", ["prognosis_results"], indirect=True)
def test_the_headline_model_leads_and_the_rest_is_folded(mailed):
    shown = mailed.eval_on_selector_all("figure:visible", "all => all.map(figure => figure.dataset.name)")
    assert mailed.locator("h2").first.inner_text() == "Results"
    assert "kaplan_meier_compact" in shown
    for name in "kaplan_meier_clinical", "marker_roc", "marker_survival":
        assert (mailed.locator(f"#figure-{name}").count(), name in shown) == (1, False)


@one_report
def test_a_telephone_has_a_menu_legible_figures_and_row_names(mailed, report):
    mailed.goto(report.as_uri())
    mailed.get_by_role("button", name="Contents").click()
    mailed.get_by_role("link", name="Tables (xlsx)").wait_for()
    mailed.get_by_role("link", name="Performance", exact=True).first.click()
    assert not mailed.locator("nav").is_visible()
    mailed.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert mailed.evaluate("document.documentElement.scrollWidth") == 390
    sizes = "all => all.map(text => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getCTM().a)"
    assert min(mailed.eval_on_selector_all("figure text", sizes)) >= 9
    assert mailed.eval_on_selector("#overview .scroll", "box => (box.scrollLeft = 1000, box.scrollLeft)") > 0
    cohort, model = (mailed.locator("#overview td").nth(at).bounding_box() for at in (0, 1))
    assert 0 <= cohort["x"] < cohort["x"] + cohort["width"] <= model["x"] + 1 < 200


MIXED = ["−∞", "−1,200.5", "−0.4 (−1 to 0)", "2.0 × 10⁻⁷", "<0.001", "0.25", "0.3", "12%", "1,100", "none", "–"]


@pytest.fixture
def tables(browser, diagnosis_results, tmp_path, monkeypatch):
    """A page with one folded section, of folded tables."""
    long = pd.DataFrame({"name": [f"{'odd' if n % 2 else 'even'} {n}" for n in range(119)] + ["=1+1"], "n": range(120)})
    mixed = pd.DataFrame({"value": sorted(MIXED)})
    blocks = [
        table("calls", "Long", long, [text("Name", "name"), numeric("Number", "n")], folded=True),
        table("mixed", "Mixed", mixed, [numeric("Value", "value", str)], folded=True),
    ]
    topic = Topic(lambda _: [section("own", "Own", blocks, folded=True)])
    monkeypatch.setattr(page_module, "PARTS", {page_module.MANUSCRIPT: [topic]})
    write_page(compose(diagnosis_results), tmp_path / "report.html", tmp_path / "figures")
    page = browser.new_page(permissions=["clipboard-read"])
    page.goto((tmp_path / "report.html").as_uri() + "#mixed")
    yield page
    page.close()


def test_a_column_of_mixed_text_sorts_by_its_numbers(tables):
    for expected in MIXED, [*MIXED[-3::-1], *MIXED[-2:]]:
        tables.locator("#mixed").get_by_role("button", name="Value").click()
        assert tables.locator("#mixed td").all_inner_texts() == expected


def test_a_link_opens_its_table_every_time(tables):
    tables.locator("#checklists").evaluate("own => own.querySelectorAll('details').forEach(each => each.open = true)")
    for _ in range(2):
        tables.locator("#own").evaluate("own => own.querySelectorAll('details').forEach(each => each.open = false)")
        assert not tables.locator("#calls table").is_visible()
        tables.get_by_role("link", name="Long").click()
        assert tables.locator("#calls table").is_visible()


def test_a_table_prints_and_copies_as_it_stands(tables):
    def printed():
        tables.emulate_media(media="print")
        names, text = tables.locator("#calls td.name:visible").all_inner_texts(), tables.inner_text("#calls")
        tables.emulate_media(media="screen")
        return names, text

    tables.click("#calls summary")
    names, note = printed()
    assert (len(names), "Only 45 of 120" in note) == (45, True)
    for _ in range(2):
        tables.get_by_role("button", name="Number").click()
    names, note = printed()
    assert (names[:2], len(names), "Only 45" in note) == (["=1+1", "even 118"], 120, False)
    tables.get_by_role("searchbox").fill("119")
    names, note = printed()
    assert (names, "1 of 120 rows hold “119”" in note) == (["=1+1"], True)
    tables.locator("#calls").get_by_role("button", name="Copy table").click()
    assert tables.evaluate("navigator.clipboard.readText()") == "Name\tNumber\n'=1+1\t119.00"
