"""The page that lists the studies, and the one that stands in for a report. Neither needs a study's results."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from panelsmith.report.summary import Summary
from panelsmith.report.templates import render


def write_index(path: Path, summaries: Sequence[Summary]) -> None:
    render("index.html", path, title="Studies", summaries=summaries)


def write_stopped(page: Path, study_name: str, problems: Iterable[str]) -> None:
    render("index.html", page, title="No report", summaries=[Summary.stopped(study_name, problems)])
