"""The markers' principal components, by outcome and by batch."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.messages import counted
from panelsmith.report import inks, words
from panelsmith.report.blocks import Section, section
from panelsmith.report.inks import Ink
from panelsmith.report.plots import Plot, Span, frame, grid, scatter
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic

_SIZE = 4.5
_CONTROL = inks.dots(inks.GREEN, "P", 6.5)
_OUTLIER = inks.dots(inks.BLACK, size=11) | Ink(mfc="none", mew=1)


def sections(results: Results) -> Iterator[Section]:
    yield section("components", "Principal components", [pca], finding=_finding(results), folded=True)


def sentences(results: Results) -> Sentences:
    if len(results.table("components")):
        text = "Principal components of the standardised markers, with skewed ones logged, described the samples."
        yield Paragraph.STATISTICS, text


# `component_scores` names the outliers, and stays private.
TOPIC = Topic(sections, sentences, shared=("components",))


def _finding(results: Results) -> Iterator[str]:
    if (shares := results.table("components")).empty:
        return

    def both(column: str) -> str:
        return words.joined(map(words.percent, shares[column]))

    batches = f", and batch for {both('between_batches')}" if shares["between_batches"].notna().any() else ""
    yield f"The first two principal components held {both('variance')} of the markers' variance."
    yield f"The outcome accounted for {both('between_outcomes')} of theirs{batches}."
    if outliers := int(results.table("component_scores", "outlier")["outlier"].sum()):
        yield f"{counted(outliers, 'patient')} lay far from the rest, and stayed in the analysis."


def pca(results: Results) -> Iterator[Plot]:
    table, shares = results.table("component_scores"), results.table("components")
    if table.empty or shares.empty:
        return
    patients, labels = table[~table["qc"]], inks.outcome_labels(results)
    outcomes = {"Censored earlier": (patients[patients["outcome"] == ""], inks.dots(inks.PALE, "s", _SIZE - 1))} | {
        label: (patients[patients["outcome"] == own], inks.dots(inks.OUTCOME_COLOURS[own], shape, _SIZE))
        for (own, label), shape in zip(labels.items(), "o^", strict=True)
    }
    marked = {"Quality control": (table[table["qc"]], _CONTROL), "Outlier": (table[table["outlier"]], _OUTLIER)}
    panels = {"By outcome": outcomes} | ({"By batch": _batches(patients)} if patients["batch"].nunique() > 1 else {})
    key = {label: ink for each in (*panels.values(), marked) for label, (rows, ink) in each.items() if len(rows)}
    figure, axes = grid(len(panels), 2, 230, key)
    x, y = (
        Span(f"Component {number} ({words.percent(share)})", table[f"pc{number}"].min(), table[f"pc{number}"].max())
        for number, share in zip(shares["component"], shares["variance"], strict=True)
    )
    for ax, (title, series) in zip(axes, panels.items(), strict=True):
        frame(ax, x, y, title)
        for rows, ink in (series | marked).values():
            scatter(ax, rows["pc1"], rows["pc2"], ink)
    legend = (
        "Each mark is a patient of the study, placed by all the markers and without the outcome. Those that lie close "
        "together have similar markers. A panel can work where the outcomes overlap here."
    )
    legend += " Batches that lie apart differ in their assay or their patients." if len(panels) > 1 else ""
    legend += " Quality-control samples of one pool should lie close together." if table["qc"].any() else ""
    if table["outlier"].any():
        legend += " `component_scores.tsv` names the outliers, and is not in `share/`. Check those samples."
    yield Plot("pca", "Principal components of the markers", legend, figure)


def _batches(patients: pd.DataFrame) -> dict[str, tuple[pd.DataFrame, Ink]]:
    """The largest, of as many as there are colours."""
    shown = sorted(patients["batch"].value_counts().sort_index().nlargest(len(inks.COHORT_COLOURS)).index)
    return {"Other batches": (patients[~patients["batch"].isin(shown)], inks.dots(inks.PALE, "o", _SIZE - 1))} | {
        f"Batch {batch}": (patients[patients["batch"] == batch], inks.dots(colour, shape, _SIZE))
        for batch, colour, shape in zip(shown, inks.COHORT_COLOURS, inks.SHAPES, strict=False)
    }
