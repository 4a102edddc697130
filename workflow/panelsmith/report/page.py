"""A study's page: the answer, the results, the data, and what the manuscript needs."""

from pathlib import Path

from panelsmith.report.answer import answer
from panelsmith.report.blocks import PRINTED_ROWS, Section
from panelsmith.report.manuscript import closing_sections, methods_section
from panelsmith.report.plots import Drawn, draw
from panelsmith.report.results import Results
from panelsmith.report.summary import Summary
from panelsmith.report.templates import render
from panelsmith.report.topics.registry import MANUSCRIPT, PARTS, RESULTS


def write_report(results: Results, page: Path, figures: Path) -> Summary:
    """The page holds its figures itself. Each is also saved in `figures`, as `<name>.svg`. It links to share/."""
    results = results.without_small_cohorts()
    study, found = results.study, answer(results)
    figures.mkdir(parents=True, exist_ok=True)
    parts = {
        title: [_drawn(results, each, figures) for topic in topics for each in topic.sections(results)]
        for title, topics in PARTS.items()
    }
    parts[MANUSCRIPT].insert(0, methods_section(results))
    parts[MANUSCRIPT] += closing_sections(results, [each for part in parts.values() for each in part])
    shown = {title: kept for title, sections in parts.items() if (kept := [each for each in sections if each.blocks])}
    leading = dict(sorted(shown.items(), key=lambda part: part[0] != RESULTS))
    render("report.html", page, study=study, answer=found, parts=leading, printed=PRINTED_ROWS)
    return Summary(study.name, study.analysis, study.simulated, found.title, found.headline, found.cautions)


def _drawn(results: Results, section: Section, folder: Path) -> Section:
    blocks = [each for block in section.blocks for each in (draw(block, results) if callable(block) else [block])]
    for figure in (block for block in blocks if isinstance(block, Drawn)):
        (folder / f"{figure.name}.svg").write_bytes(figure.svg.encode())
    return section._replace(blocks=tuple(blocks))
