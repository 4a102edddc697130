"""The page that lists the studies."""

from collections.abc import Sequence
from pathlib import Path

from panelsmith.report.summary import Summary
from panelsmith.report.templates import render


def write_index(path: Path, summaries: Sequence[Summary]) -> None:
    render("index.html", path, summaries=summaries)
