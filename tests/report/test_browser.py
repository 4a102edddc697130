"""The pages in a real browser."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from playwright.sync_api import Page, sync_playwright

from panelsmith.report.index import write_index
from panelsmith.report.page import write_report
from panelsmith.report.share import fill_share
from tests.report.studies import HOSTILE


class Visit(NamedTuple):
    page: Page
    path: Path
    faults: list[str]
    requests: list[str]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module", params=["diagnosis_results", "prognosis_results"])
def report(request, browser, tmp_path_factory):  # noqa: ARG001 (no browser, no need for a report)
    results = request.getfixturevalue(request.param)
    folder = tmp_path_factory.mktemp("results") / results.study.name
    folder.mkdir()
    summary = write_report(results, folder / "report.html", folder / "figures")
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
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    yield Visit(page, report, faults, requests)
    page.close()


def broken_links(page):
    ids = page.eval_on_selector_all("[id]", "all => all.map(element => element.id)")
    links = [urlparse(link) for link in page.eval_on_selector_all("a", "all => all.map(link => link.href)")]
    assert links
    assert len(ids) == len(set(ids))
    return [
        link
        for link in links
        if link.scheme != "file" or not Path(url2pathname(link.path)).is_file() or link.fragment not in ["", *ids]
    ]


def test_the_page_loads_alone_and_without_fault(visit):
    assert visit.faults == []
    assert visit.requests == [visit.path.as_uri()]
    assert visit.page.locator("figure > svg").count() == len(list(visit.path.parent.glob("figures/*.svg"))) > 0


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


@pytest.mark.parametrize("report", ["diagnosis_results"], indirect=True)
def test_a_long_table_filters(visit):
    table = visit.page.locator("#screen")
    table.get_by_role("searchbox").fill("<SCRIPT>")
    assert table.locator("tbody tr:visible td:nth-child(2)").all_inner_texts() == [HOSTILE[1]]
    table.get_by_role("searchbox").fill("")
    assert table.locator("tbody tr:visible").count() == 40
    assert visit.faults == []
