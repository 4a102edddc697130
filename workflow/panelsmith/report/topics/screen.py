"""The Wilcoxon screen of each marker alone."""

from collections.abc import Iterator

import numpy as np

from panelsmith.config.study import DiagnosisStudy
from panelsmith.messages import counted
from panelsmith.report import words
from panelsmith.report.blocks import Block, Prose, Section, section, table
from panelsmith.report.columns import MARKER, NOTE, flag, numeric
from panelsmith.report.inks import BLUE, GREY, VERMILION, Ink, dots
from panelsmith.report.plots import Plot, Span, frame, grid, scatter
from panelsmith.report.results import Results
from panelsmith.report.topic import Topic

# Exact rank-sum tails can be far below anything that an axis could show beside the rest.
_LEAST_P = 1e-100


def sections(results: Results) -> Iterator[Section]:
    if isinstance(results.study, DiagnosisStudy):
        yield section("screening", "The screen", _screen(results, results.study), words.Q_MEANS, folded=True)


TOPIC = Topic(sections, shared=("screen",))


def _screen(results: Results, study: DiagnosisStudy) -> Iterator[Block | None]:
    if (screen := results.table("screen")).empty:
        return
    normal = screen[["shapiro_p_case", "shapiro_p_control"]].min(axis="columns").dropna()
    yield Prose(
        f"Of {counted(screen['p'].count(), 'marker')} tested, "
        f"{words.count(screen['selected'].sum()) if screen['selected'].any() else 'none'} passed the Wilcoxon screen "
        f"at a false discovery rate of {study.screen.fdr:g}. By the Shapiro-Wilk test, "
        f"{words.count((normal < 0.05).sum())} of {words.count(len(normal))} were not normal in some class (p < 0.05)."
    )
    if study.pair or len(results.table("performance", metric="auc_within_pair")):
        yield Prose("Cases were compared with their own matches, by signed ranks. Each AUC is the one across pairs.")
    yield ranked_p
    columns = [
        numeric("Rank", "rank", words.count),
        MARKER,
        numeric("p", "p", _small_p),
        numeric("q", "q", _small_p),
        flag("Passed", "selected"),
        numeric("AUC", "auc"),
        numeric("Median, cases", "median_case", words.number),
        numeric("Median, controls", "median_control", words.number),
        numeric("Normality p, cases", "shapiro_p_case", words.p_value),
        numeric("Normality p, controls", "shapiro_p_control", words.p_value),
        NOTE,
    ]
    legend = "An AUC above 0.5 means that cases are higher. q is the Benjamini-Hochberg adjusted p."
    yield table("screen", "Markers by rising p", screen, columns, legend=legend, folded=True)


def _small_p(p: float) -> str:
    """A ranking needs the size of its smallest p-values."""
    return words.number(p, 2) if 0 < p < 0.001 else words.p_value(p)


def ranked_p(results: Results) -> Iterator[Plot]:
    table, study = results.table("screen", "p", "rank"), results.study
    if table.empty or not isinstance(study, DiagnosisStudy):
        return
    rank, p = table["rank"].to_numpy(dtype=np.float64), table["p"].clip(lower=_LEAST_P).to_numpy()
    selected, tested, fdr = table["selected"].to_numpy(dtype=np.bool_), len(table), study.screen.fdr
    passed, failed, line = dots(BLUE, size=4.5), dots(GREY, size=3.5), Ink(color=VERMILION, lw=1.3)
    figure, axes = grid(
        2, 2, 230, {"Passed the screen": passed, "Did not pass": failed, "Benjamini-Hochberg line": line}
    )
    x, y = Span("Rank of the marker", 0, tested, whole=True), Span("Wilcoxon p-value")
    frame(axes[0], x, y, "Linear axes")
    frame(
        axes[1], x._replace(low=1, log=True), y._replace(low=min(p.min(), fdr / tested), log=True), "Logarithmic axes"
    )
    for ax in axes:
        scatter(ax, rank[~selected], p[~selected], failed)
        scatter(ax, rank[selected], p[selected], passed)
        ax.plot([1, tested], [fdr / tested, fdr], **line)
    legend = (
        f"The p-value of each marker in the training patients, from smallest to largest, on two scales. Markers up to "
        f"the last one under the line pass at a false discovery rate of {fdr:g}: {selected.sum():,} of {tested:,} "
        "here. Passing shows that a marker differs between these cases and controls, not that it would classify a new "
        "patient."
    )
    yield Plot("ranked_p", "Ranked p-values", legend, figure)
