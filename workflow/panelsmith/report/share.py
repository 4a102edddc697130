"""The folder that is safe to send: nothing in it holds a patient's row. See docs/outputs.md."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from panelsmith.findings import write_table
from panelsmith.learn.model import Predictor
from panelsmith.learn.rules import Linear, Quadratic, Stumps, Tree
from panelsmith.models.frozen import FrozenModels, alone, write_models
from panelsmith.report.results import Results
from panelsmith.report.topics.registry import topics
from panelsmith.report.workbook import write_workbook

# In the copy of the page, the workbook lies beside it, and there are no other studies.
_LINKS = {
    '<a data-href="../index.html">All studies</a>': "",
    '<a data-href="share/': '<a data-href="',
}


def fill_share(folder: Path, results: Results, page: Path, figures: Path, beside: Mapping[str, Path] = {}) -> None:
    """`page` and `figures` are as `write_page` has just written them, and the files `beside` it get these names."""
    tables, html = shareable_tables(results), page.read_text(encoding="utf-8")
    for name in "figures", "tables", "models":
        (folder / name).mkdir(parents=True, exist_ok=True)
    for own, shared in _LINKS.items():
        html = html.replace(own, shared)
    (folder / "report.html").write_text(html, encoding="utf-8", newline="\n")
    for name, path in beside.items():
        shutil.copyfile(path, folder / name)
    # A user may keep anything among the figures.
    for figure in figures.glob("*.svg"):
        if f'<figure id="figure-{figure.stem}"' in html:
            shutil.copyfile(figure, folder / "figures" / figure.name)
    for name, table in tables.items():
        write_table(folder / "tables" / f"{name}.tsv", table)
    write_workbook(folder / "tables.xlsx", tables, [])
    for name, frozen in shareable_models(results.frozen).items():
        write_models(folder / "models" / f"{name}.json", frozen)


def shareable_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Only those that a topic vouches for, so that a new table stays private until somebody has thought about it."""
    vouched = {name for topic in topics() for name in topic.shared}
    tables = results.without_small_cohorts().findings.tables
    return {name: table for name, table in tables.items() if name in vouched and "id" not in table}


def shareable_models(frozen: FrozenModels) -> dict[str, FrozenModels]:
    """Each alone, and without the training patients' hashes: trying every id and every few scores would undo them."""
    return {name: alone(frozen, name) for name, model in frozen.models.items() if _holds_no_row(model)}


def _holds_no_row(model: Predictor) -> bool:
    return all(isinstance(member.rule, Linear | Quadratic | Tree | Stumps) for member in model.members)
