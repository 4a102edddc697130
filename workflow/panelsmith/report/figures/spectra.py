"""What the raw spectra look like, and which of them stand out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from panelsmith.report.figures.lettering import width_of
from panelsmith.report.figures.material import Material, Plate, plain
from panelsmith.report.figures.panels import Panel, grid
from panelsmith.report.figures.scales import linear, logarithmic
from panelsmith.report.figures.sheet import Sheet
from panelsmith.report.figures.style import BLACK, GREEN, GREY, SMALL, VERMILION, Ink, dots
from panelsmith.report.words import cohort_label, count, counted, model_label

MOST_FRACTIONS, MOST_COHORTS = 12, 3
_PEAK = Ink(BLACK, 0.7)
_ORDINARY, _CONTROL, _OUTLIER = dots(GREY, size=4), dots(GREEN, "s", 5, hollow=True), dots(VERMILION, "^", 7)


def mean_spectrum(material: Material) -> Iterator[Plate]:
    table = material.table("mean_spectrum", "mass", "intensity")
    if table.empty:
        return
    peaks = material.table("peaks", "marker", "fraction", "mass").drop_duplicates("marker")
    every_cohort, every_fraction = material.cohorts_in(table), list(dict.fromkeys(table["fraction"]))
    cohorts, fractions, headline = every_cohort[:MOST_COHORTS], every_fraction[:MOST_FRACTIONS], material.models[0]
    inks = {cohort: Ink(material.cohort_ink(cohort).colour, 0.8) for cohort in cohorts}
    sheet, in_panel = Sheet(), dots(material.model_ink(headline).colour, "v", 7)
    own = [(cohort_label(cohort), plain(ink)) for cohort, ink in inks.items()]
    sheet.key([*own, (f"Peak used by {model_label(headline)}", in_panel)])
    x = linear(table["mass"].min(), table["mass"].max(), "Mass-to-charge ratio (Da)", steps=10)
    boxes = grid(sheet, len(fractions), columns=1, height=220 if len(fractions) == 1 else 120)
    for fraction, box in zip(fractions, boxes, strict=True):
        spectra, found = table[table["fraction"] == fraction], peaks[peaks["fraction"] == fraction]
        tallest = spectra["intensity"].max()
        y = linear(-0.08 * tallest, 1.2 * tallest, "Mean intensity (normalised)", steps=5)
        title = counted(len(found), "peak")
        panel = Panel(sheet, box, x, y).frame(f"Fraction {fraction}: {title}" if fraction else title)
        for cohort in reversed(cohorts):
            trace = spectra[spectra["cohort"] == cohort]
            panel.line(trace["mass"], trace["intensity"], inks[cohort])
        panel.segments((found["mass"], found["mass"]), (-0.08 * tallest, -0.035 * tallest), _PEAK)
        used = found[found["marker"].isin(material.results.frozen.models[headline].names)]
        _point_at(panel, np.sort(used["mass"].to_numpy(dtype=np.float64)).tolist(), 1.06 * tallest, in_panel)
    legend = (
        "The mean of the spectra after baseline removal, calibration and scaling to their total ion current. The ticks "
        "under it are the peaks that became markers. Look for a flat baseline and a tick at each clear peak. Cases and "
        "controls are averaged together, so a tall peak need not be a useful one."
    )
    if len(every_fraction) > len(fractions) or len(every_cohort) > len(cohorts):
        legend += f" At most {MOST_FRACTIONS} fractions and {MOST_COHORTS} cohorts are drawn; the table has all."
    yield Plate("mean_spectrum", "Mean spectrum and peaks", legend, sheet)


def spectra_quality(material: Material) -> Iterator[Plate]:
    table = material.table("spectra", "tic", "similarity")
    if table.empty:
        return
    table = table.assign(current=table["tic"] / table.groupby(["cohort", "fraction"])["tic"].transform("median"))
    sheet, cohorts = Sheet(), material.cohorts_in(table)
    sheet.key(
        [("Spectrum", _ORDINARY), *[("Quality control", _CONTROL)] * bool(table["qc"].any()), ("Outlier", _OUTLIER)]
    )
    label = "Total ion current ÷ the median of its fraction"
    x = logarithmic(min(table["current"].min(), 0.5), max(table["current"].max(), 2), label)
    y = linear(min(table["similarity"].min(), 0.9), 1, "Correlation with the mean peak profile")
    for cohort, box in zip(cohorts, grid(sheet, len(cohorts), columns=min(len(cohorts), 2), height=220), strict=True):
        _scatter(Panel(sheet, box, x, y), cohort, table[table["cohort"] == cohort])
    legend = (
        "Each mark is a spectrum. An outlier has far more or less signal than the others of its fraction, a profile "
        "unlike theirs, or masses that could not be calibrated. Outliers stay in the analysis; the spectra table names "
        "them, so that you can check those runs. A tight cloud does not rule out a batch effect."
    )
    if unplaced := len(material.table("spectra")) - len(table):
        legend += f" Not drawn, as left out or with nothing to compare: {counted(unplaced, 'spectrum', 'spectra')}."
    yield Plate("spectra_quality", "Quality of the spectra", legend, sheet)


def _scatter(panel: Panel, cohort: str, spectra: pd.DataFrame) -> None:
    outlier, control = spectra["outlier"].astype(bool), spectra["qc"].astype(bool)
    panel.frame(f"{cohort_label(cohort)}: {counted(outlier.sum(), 'outlier')} in {count(len(spectra))}")
    for members, ink in (~outlier & ~control, _ORDINARY), (~outlier & control, _CONTROL), (outlier, _OUTLIER):
        panel.points(spectra["current"][members], spectra["similarity"][members], ink)


def _point_at(panel: Panel, masses: list[float], height: float, ink: Ink) -> None:
    """A peak too near the one before goes without its mass."""
    panel.line(masses, [height] * len(masses), ink)
    free = -np.inf
    for mass, x in zip(masses, panel.across(masses), strict=True):
        half = width_of(count(mass), SMALL) / 2
        if x - half > free:
            panel.sheet.text(x, panel.down(height)[0] - 9, count(mass), "center", size=SMALL)
            free = x + half
