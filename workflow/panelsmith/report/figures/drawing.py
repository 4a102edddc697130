"""Draw every figure that a study has something to show in."""

from dataclasses import dataclass
from pathlib import Path

from panelsmith.report.results import Results


@dataclass(frozen=True)
class Drawn:
    """`title` and `legend` are plain text. `svg` is one `<svg>` element, with ids that no other figure has."""

    name: str
    title: str
    legend: str
    svg: str


def draw_figures(results: Results, folder: Path) -> dict[str, Drawn]:
    folder.mkdir(parents=True, exist_ok=True)
    return {}
