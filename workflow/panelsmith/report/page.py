"""A study's page: the answer, the data, the results, and what the manuscript needs."""

from collections.abc import Mapping
from pathlib import Path

from panelsmith.config.study import DiagnosisStudy
from panelsmith.report.answer import answer
from panelsmith.report.blocks import Section
from panelsmith.report.figures.drawing import Drawn, draw_figures
from panelsmith.report.lookup import Lookup
from panelsmith.report.results import Results
from panelsmith.report.sections.data import data_sections
from panelsmith.report.sections.diagnosis import diagnosis_sections
from panelsmith.report.sections.evidence import evidence_sections, performance_section
from panelsmith.report.sections.manuscript import manuscript_sections
from panelsmith.report.sections.prognosis import prognosis_sections
from panelsmith.report.summary import Summary
from panelsmith.report.templates import render
from panelsmith.report.verdict import Verdict


def write_report(results: Results, page: Path, figures: Path) -> Summary:
    """The page holds its figures itself. Its links are to figures/, tables.xlsx and ../index.html."""
    lookup, drawn, study = Lookup(results), draw_figures(results, figures), results.study
    found = answer(lookup)
    data, outcome = data_sections(lookup, drawn), _results(lookup, drawn)
    doubted = not found.verdict.credible and found.verdict is not Verdict.UNJUDGED
    parts = {
        "The data": data,
        "Results": outcome,
        "For the manuscript": manuscript_sections(lookup, [*data, *outcome], doubted=doubted),
    }
    shown = {title: kept for title, sections in parts.items() if (kept := [each for each in sections if each.blocks])}
    render("report.html", page, study=study, answer=found, parts=shown)
    return Summary(study.name, study.analysis, study.simulated, found.title, found.headline, found.cautions)


def _results(lookup: Lookup, figures: Mapping[str, Drawn]) -> list[Section]:
    study = lookup.study
    if isinstance(study, DiagnosisStudy):
        papers = diagnosis_sections(lookup, study, figures)
    else:
        papers = prognosis_sections(lookup, study, figures)
    return [performance_section(lookup, figures), *papers, *evidence_sections(lookup, figures)]
