"""What the run had to say, short of a warning."""

from collections.abc import Iterator

from panelsmith.report.blocks import Bullets, Section, section
from panelsmith.report.results import Results
from panelsmith.report.topic import Topic


def sections(results: Results) -> Iterator[Section]:
    if notes := tuple(note.text for note in results.findings.notes if note.level == "info"):
        yield section("notes", "Notes from the run", [Bullets(notes)], folded=True)


TOPIC = Topic(sections)
