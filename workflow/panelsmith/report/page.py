"""A study's page."""

from pathlib import Path

from panelsmith.report.figures.drawing import draw_figures
from panelsmith.report.results import Results
from panelsmith.report.summary import Summary
from panelsmith.report.templates import render


def write_report(results: Results, page: Path, figures: Path) -> Summary:
    figures.mkdir(exist_ok=True)
    draw_figures(results, figures)
    study, warnings = results.study, tuple(note.text for note in results.findings.notes if note.level == "warning")
    summary = Summary(study.name, study.analysis, study.simulated, "Finished", "See the tables.", warnings)
    render("index.html", page, summaries=[summary])
    return summary
