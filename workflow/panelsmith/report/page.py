"""A study's report: the answer, the results, the data, and what the manuscript needs."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from panelsmith.report.answer import Answer, answer
from panelsmith.report.blocks import PRINTED_ROWS, Section
from panelsmith.report.manuscript import closing_sections, methods_section
from panelsmith.report.plots import Drawn, draw
from panelsmith.report.results import Results
from panelsmith.report.summary import Summary
from panelsmith.report.templates import render
from panelsmith.report.topics.registry import MANUSCRIPT, PARTS, RESULTS


class Report(NamedTuple):
    """What the page, the Word file and the calculator are written from. `parts` are in a paper's order."""

    results: Results
    answer: Answer
    parts: Mapping[str, list[Section]]


def compose(results: Results) -> Report:
    results = results.without_small_cohorts()
    parts = {
        title: [_drawn(results, each) for topic in topics for each in topic.sections(results)]
        for title, topics in PARTS.items()
    }
    parts[MANUSCRIPT].insert(0, methods_section(results))
    parts[MANUSCRIPT] += closing_sections(results, [each for part in parts.values() for each in part])
    shown = {title: kept for title, sections in parts.items() if (kept := [each for each in sections if each.blocks])}
    return Report(results, answer(results), shown)


def write_page(report: Report, page: Path, figures: Path) -> Summary:
    """The page holds its figures itself. Each is also saved in `figures`, as `<name>.svg`."""
    study, found = report.results.study, report.answer
    figures.mkdir(parents=True, exist_ok=True)
    for block in (block for part in report.parts.values() for section in part for block in section.blocks):
        if isinstance(block, Drawn):
            (figures / f"{block.name}.svg").write_bytes(block.svg.encode())
    leading = {title: part for title, part in report.parts.items() if title == RESULTS} | {
        title: [each._replace(folded=True) for each in part] for title, part in report.parts.items() if title != RESULTS
    }
    render("report.html", page, study=study, answer=found, parts=leading, printed=PRINTED_ROWS)
    return Summary(study.name, study.analysis, study.simulated, found.title, found.headline, found.cautions)


def _drawn(results: Results, section: Section) -> Section:
    blocks = (draw(block, results, not section.folded) if callable(block) else [block] for block in section.blocks)
    return section._replace(blocks=tuple(each for some in blocks for each in some))
