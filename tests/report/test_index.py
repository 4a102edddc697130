import subprocess
import sys

from lxml import html

from panelsmith.report.index import write_index, write_stopped
from panelsmith.report.summary import Summary

PROBLEM = "data.csv: the column '<b>x</b>' is missing."


def test_a_stopped_study_shows_its_causes_and_has_no_link(tmp_path):
    done = Summary("done", "diagnosis", False, "The panel beats chance", "AUC 0.9", ())
    write_index(tmp_path / "index.html", [done, Summary.stopped("bad", [PROBLEM])])
    write_stopped(tmp_path / "report.html", "bad", [PROBLEM])
    for name, links in ("index.html", ["done/report.html"]), ("report.html", []):
        page = html.parse(tmp_path / name)
        assert page.xpath("//a/@href") == links
        assert page.xpath("//*[@class='stopped']//li/text()") == [PROBLEM]


def test_these_pages_load_no_heavy_library():
    code = "import sys, panelsmith.report.index; print(*{'numpy', 'pandas', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
