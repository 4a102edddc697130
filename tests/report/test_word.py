import re
import time
import zipfile
from dataclasses import replace

import docx
import pandas as pd
import pytest
from lxml import etree

from panelsmith.report.blocks import Prose, Table, section, table
from panelsmith.report.columns import text
from panelsmith.report.page import compose
from panelsmith.report.plots import Drawn
from panelsmith.report.topics import members, ratios
from panelsmith.report.topics.registry import RESULTS
from panelsmith.report.word import write_manuscript
from tests.report.studies import HOSTILE


@pytest.fixture(scope="module", params=["diagnosis_results", "prognosis_results"])
def report(request):
    return compose(request.getfixturevalue(request.param))


def written(report, folder):
    write_manuscript(folder / "manuscript.docx", report)
    document = docx.Document(folder / "manuscript.docx")
    tables = [[[cell.text for cell in row.cells] for row in each.rows] for each in document.tables]
    return document, "\n".join(paragraph.text for paragraph in document.paragraphs), tables


def test_it_holds_what_the_page_leaves_open(report, tmp_path):
    document, prose, tables = written(report, tmp_path)
    sections = [each for part in report.parts.values() for each in part]
    blocks = [block for each in sections if not each.folded for block in each.blocks]
    headings = [each.text for each in document.paragraphs if each.style.name == "Heading 1"]
    assert headings[:3] == ["Summary", "Methods", "Results"]
    assert report.answer.headline in prose
    assert all(each.text.replace("`", "") in prose for each in blocks if isinstance(each, Prose) and not each.folded)
    assert all(each.finding in prose for each in sections)
    for block in (block for block in blocks if isinstance(block, Table)):
        cells = [[column.label for column in block.columns], *([cell.text for cell in row.cells] for row in block.rows)]
        assert block.folded or cells in tables, block.name
        assert bool(re.search(rf"Table \d+\. {re.escape(block.title)}\n", prose)) != block.folded, block.name
    assert [rows[0][0] for rows in tables].count("Item") == 2
    assert re.search(r"Table S\d\. Percentile scales", prose)
    assert all(name in prose for name in HOSTILE)

    figures = [block for block in blocks if isinstance(block, Drawn) and not block.folded]
    with zipfile.ZipFile(tmp_path / "manuscript.docx") as archive:
        vectors = {archive.read(name).decode() for name in archive.namelist() if name.endswith(".svg")}
        assert etree.fromstring(archive.read("[Content_Types].xml")).xpath("*[@ContentType='image/svg+xml']")
    assert vectors == {figure.svg for figure in figures}
    assert len(document.inline_shapes) == len(figures) > 0


@pytest.mark.parametrize("report", ["diagnosis_results"], indirect=True)
def test_equal_results_give_equal_bytes_on_another_day(report, tmp_path, monkeypatch):
    write_manuscript(tmp_path / "first.docx", report)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    write_manuscript(tmp_path / "second.docx", compose(replace(report.results)))
    assert (tmp_path / "first.docx").read_bytes() == (tmp_path / "second.docx").read_bytes()


def test_a_name_stays_text_and_a_long_table_says_that_it_is_cut(report, tmp_path):
    long = table("long", "Long\x01", pd.DataFrame({"a": ["</w:t>&\x02癌"] * 60}), [text("<Name>", "a")])
    parts = {**report.parts, RESULTS: [section("own", "Own", [long], finding=["It is\x03so."])]}
    _, prose, tables = written(report._replace(parts=parts), tmp_path)
    assert [["<Name>"], *[["</w:t>& 癌"]] * 45] in tables
    assert "It is so. See Table" in prose
    assert "45 of the 60 rows in tables/long.tsv" in prose


def test_a_given_model_is_not_said_to_use_what_its_file_lacks(prognosis_results, tmp_path):
    own = prognosis_results
    study = own.study.model_copy(update={"model": tmp_path / "compact.json"})
    frozen = replace(own.frozen, models={"compact": own.frozen.models["compact"]})
    tables = {
        k: t[~t["model"].isin(["clinical", "markers"])] if "model" in t else t for k, t in own.findings.tables.items()
    }
    given = replace(own, study=study, frozen=frozen, findings=replace(own.findings, tables=tables))
    said = "\n".join(
        str(each) for topic in (ratios, members) for each in (*topic.sections(given), *topic.TOPIC.sentences(given))
    )
    assert "one SD in this cohort" in said
    assert "SD in the training patients" not in said
    assert "clinical model's score" not in said
