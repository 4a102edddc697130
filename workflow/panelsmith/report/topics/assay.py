"""How good the assay was: what the raw spectra look like, which of them stand out, and how well readers agreed."""

import math
from collections.abc import Iterator

from matplotlib.axes import Axes

from panelsmith.ingest.formats import FORMATS
from panelsmith.messages import counted
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, section, table
from panelsmith.report.columns import COHORT, MARKER, numeric, text
from panelsmith.report.inks import BLACK, GREEN, GREY, HOLLOW, UNMARKED, VERMILION, Ink, cohort_ink, dots, model_ink
from panelsmith.report.lettering import width_of
from panelsmith.report.plots import SMALL, Plot, Span, frame, grid, note, scatter
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic

MOST_FRACTIONS, MOST_COHORTS = 12, 3
_ORDINARY, _CONTROL, _OUTLIER = dots(GREY, size=4), dots(GREEN, "s", 5) | HOLLOW, dots(VERMILION, "^", 7)


def sections(results: Results) -> Iterator[Section]:
    yield section("assay", "Assay quality", _assay(results), folded=True)


def sentences(results: Results) -> Sentences:
    study = results.fitted_study
    yield from ((Paragraph.DATA, text) for text in FORMATS[study.format].sentences(study))
    if len(results.table("agreement")):
        yield Paragraph.DATA, "Where readers differed, a third reader or a consensus decided."


TOPIC = Topic(sections, sentences, shared=("peaks", "mean_spectrum", "agreement"))


def _assay(results: Results) -> Iterator[Block | None]:
    yield mean_spectrum
    yield spectra_quality
    if len(spectra := results.table("spectra")):
        marks = spectra.assign(n=1, left_out=spectra["left_out"] != "")
        counts = marks.groupby(["cohort", "fraction"], sort=False)[["n", "qc", "outlier", "left_out"]].sum()
        labels = {"n": "Spectra", "qc": "Quality control", "outlier": "Outlying, kept", "left_out": "Left out"}
        columns = [COHORT, text("Fraction", "fraction"), *(numeric(v, key, words.count) for key, v in labels.items())]
        yield table("spectra", "Spectra", counts.reset_index(), columns)
    peaks = [
        COHORT,
        MARKER,
        numeric("Mass (Da)", "mass", lambda mass: words.fixed(mass, 1)),
        numeric("Detected in", "detected_share", words.percent),
        numeric("Mean intensity", "mean_intensity", words.number),
        numeric("CV in quality control", "qc_cv", words.percent),
    ]
    yield table("peaks", "Peaks", results.table("peaks"), peaks, folded=True)
    agreement = [
        COHORT,
        MARKER,
        numeric("Cores read twice", "cores", words.count),
        numeric("Same score", "agreement", words.percent),
        numeric("Cohen's kappa", "kappa"),
    ]
    yield table("agreement", "Agreement between readers", results.table("agreement"), agreement)


def mean_spectrum(results: Results) -> Iterator[Plot]:
    if (table := results.table("mean_spectrum", "mass", "intensity")).empty:
        return
    peaks = results.table("peaks", "marker", "fraction", "mass").drop_duplicates("marker")
    every_cohort, every_fraction = results.cohorts_in(table), list(dict.fromkeys(table["fraction"]))
    cohorts, fractions = every_cohort[:MOST_COHORTS], every_fraction[:MOST_FRACTIONS]
    inks = {cohort: cohort_ink(results, cohort) | UNMARKED | Ink(lw=0.8) for cohort in cohorts}
    in_panel = dots(model_ink(results, results.headline)["color"], "v", 7)
    key = {cohort.label: ink for cohort, ink in inks.items()}
    key[f"Peak used by {results.label(results.headline)}"] = in_panel
    figure, axes = grid(len(fractions), 1, 220 if len(fractions) == 1 else 120, key)
    x = Span("Mass-to-charge ratio (Da)", table["mass"].min(), table["mass"].max(), 10)
    for fraction, ax in zip(fractions, axes, strict=True):
        spectra, found = matching(table, fraction=fraction), matching(peaks, fraction=fraction)
        tallest, title = spectra["intensity"].max(), counted(len(found), "peak")
        y = Span("Mean intensity (normalised)", -0.08 * tallest, 1.2 * tallest)
        frame(ax, x, y, f"Fraction {fraction}: {title}" if fraction else title)
        for cohort in reversed(cohorts):
            ax.plot(*matching(spectra, cohort=cohort)[["mass", "intensity"]].to_numpy().T, **inks[cohort])
        ax.vlines(found["mass"], -0.08 * tallest, -0.035 * tallest, BLACK, lw=0.7)
        _point_at(ax, sorted(found["mass"][found["marker"].isin(results.panel)]), 1.06 * tallest, in_panel)
    legend = (
        "The mean of the spectra after baseline removal, calibration and scaling to their total ion current. The ticks "
        "under it are the peaks that became markers. Look for a flat baseline and a tick at each clear peak. Cases and "
        "controls are averaged together, so a tall peak need not be a useful one."
    )
    if len(every_fraction) > len(fractions) or len(every_cohort) > len(cohorts):
        legend += f" At most {MOST_FRACTIONS} fractions and {MOST_COHORTS} cohorts are drawn; the table has all."
    yield Plot("mean_spectrum", "Mean spectrum and peaks", legend, figure)


def _point_at(ax: Axes, masses: list[float], height: float, ink: Ink) -> None:
    """A peak too near the one before goes without its mass."""
    ax.plot(masses, [height] * len(masses), **ink)
    free = -math.inf
    for mass in masses:
        x, half = ax.transData.transform((mass, height))[0], width_of(words.count(mass), SMALL) / 2
        if x - half > free:
            note(ax, words.count(mass), (mass, height), (0, 6), xycoords="data", ha="center")
            free = x + half


def spectra_quality(results: Results) -> Iterator[Plot]:
    if (table := results.table("spectra", "tic", "similarity")).empty:
        return
    table = table.assign(current=table["tic"] / table.groupby(["cohort", "fraction"])["tic"].transform("median"))
    cohorts, controls = results.cohorts_in(table), {"Quality control": _CONTROL} if table["qc"].any() else {}
    figure, axes = grid(
        len(cohorts), min(len(cohorts), 2), 220, {"Spectrum": _ORDINARY, **controls, "Outlier": _OUTLIER}
    )
    label = "Total ion current ÷ the median of its fraction"
    x = Span(label, min(table["current"].min(), 0.5), max(table["current"].max(), 2), 6, log=True)
    y = Span("Correlation with the mean peak profile", min(table["similarity"].min(), 0.9))
    for cohort, ax in zip(cohorts, axes, strict=True):
        own = matching(table, cohort=cohort)
        outlier, control = own["outlier"].astype(bool), own["qc"].astype(bool)
        frame(ax, x, y, f"{cohort.label}: {counted(outlier.sum(), 'outlier')} in {len(own):,}")
        for members, ink in (~outlier & ~control, _ORDINARY), (~outlier & control, _CONTROL), (outlier, _OUTLIER):
            scatter(ax, own["current"][members], own["similarity"][members], ink)
    legend = (
        "Each mark is a spectrum. An outlier has far more or less signal than the others of its fraction, a profile "
        "unlike theirs, or masses that could not be calibrated. Outliers stay in the analysis; the spectra table names "
        "them, so that you can check those runs. A tight cloud does not rule out a batch effect."
    )
    if unplaced := len(results.table("spectra")) - len(table):
        legend += f" Not drawn, as left out or with nothing to compare: {counted(unplaced, 'spectrum', 'spectra')}."
    yield Plot("spectra_quality", "Quality of the spectra", legend, figure)
