"""What a topic gives to the report. Each is a file under topics/, and a line in topics/registry.py."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum

from panelsmith.report.blocks import Section
from panelsmith.report.results import Results
from panelsmith.report.verdict import Grounds


class Paragraph(Enum):
    """Of the methods text."""

    DATA = "Data"
    MODELS = "Models"
    VALIDATION = "Validation"
    STATISTICS = "Statistics"


Sentences = Iterator[tuple[Paragraph, str]]


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Topic:
    """`sentences` go to the methods text, and say only what ran. `cautions` go to the first screen, so each has a bar
    high enough that it is worth reading. `shared` names those of the topic's tables that hold no patient's row.
    `doubts` are graver than cautions: clauses that follow 'but' in the title of a panel that was found.
    """

    sections: Callable[[Results], Iterable[Section]]
    sentences: Callable[[Results], Iterable[tuple[Paragraph, str]]] = _nothing
    cautions: Callable[[Results, Grounds], Iterable[str]] = _nothing
    shared: tuple[str, ...] = ()
    doubts: Callable[[Results, Grounds], Iterable[str]] = _nothing
