"""Draw every figure that a study has something to show in."""

from dataclasses import dataclass
from pathlib import Path

from panelsmith.report.figures import comparison, forests, markers, performance, selection, spectra, survival
from panelsmith.report.figures.material import Material
from panelsmith.report.figures.sheet import MARGIN, WIDTH, house_style
from panelsmith.report.figures.style import MUTED, SMALL
from panelsmith.report.results import Results

_FIGURES = (
    spectra.mean_spectrum,
    spectra.spectra_quality,
    selection.ranked_p,
    comparison.comparison,
    performance.roc,
    survival.kaplan_meier,
    forests.cox_forest,
    forests.cutoff_forest,
    markers.marker_roc,
    markers.marker_survival,
    selection.elimination,
    selection.panel_size,
    selection.stability,
    selection.permutation,
    performance.calibration,
    performance.decision_curve,
    performance.time_auc,
    forests.drift,
)


@dataclass(frozen=True)
class Drawn:
    """`title` and `legend` are plain text. `svg` is one `<svg>` element, with ids that no other figure has."""

    name: str
    title: str
    legend: str
    svg: str


def draw_figures(results: Results, folder: Path) -> dict[str, Drawn]:
    """Each is also saved in `folder`, as `<name>.svg`."""
    folder.mkdir(parents=True, exist_ok=True)
    material, drawn = Material(results), {}
    with house_style():
        for plate in (plate for figure in _FIGURES for plate in figure(material)):
            sheet = plate.sheet
            # A figure's file travels without the report that says so.
            if results.study.simulated:
                sheet.text(WIDTH - MARGIN, sheet.bottom + 2, "Simulated data", "right", size=SMALL, colour=MUTED)
                sheet.bottom += 4
            drawn[plate.name] = Drawn(plate.name, plate.title, plate.legend, sheet.svg(plate.name))
            (folder / f"{plate.name}.svg").write_bytes(drawn[plate.name].svg.encode())
    return drawn
