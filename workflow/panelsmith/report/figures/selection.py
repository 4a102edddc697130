"""How the markers were chosen, and how much of that choice is chance."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from panelsmith.config.study import DiagnosisStudy, PrognosisStudy
from panelsmith.names import BASELINE
from panelsmith.report.figures.material import Material, Plate, plain, shortened
from panelsmith.report.figures.panels import Box, Panel, grid, single
from panelsmith.report.figures.scales import linear, logarithmic, rows, unit
from panelsmith.report.figures.sheet import MARGIN, WIDTH, Sheet
from panelsmith.report.figures.style import BLACK, BLUE, GREY, REFERENCE, SMALL, VERMILION, Ink, dots
from panelsmith.report.words import count, counted, fixed, metric_label, model_label, p_phrase

MOST_STABLE = 25
# Exact rank-sum tails can be far below anything that an axis could show beside the rest.
_LEAST_P = 1e-100
_NULL_BINS = 40


def ranked_p(material: Material) -> Iterator[Plate]:
    table, study = material.table("screen", "p", "rank"), material.results.study
    if table.empty or not isinstance(study, DiagnosisStudy):
        return
    rank, p = table["rank"].to_numpy(dtype=np.float64), table["p"].clip(lower=_LEAST_P).to_numpy()
    selected, tested, fdr = table["selected"].to_numpy(dtype=np.bool_), len(table), study.screen.fdr
    passed, failed, threshold = dots(BLUE, size=4.5), dots(GREY, size=3.5), Ink(VERMILION, 1.3)
    sheet = Sheet()
    sheet.key([("Passed the screen", passed), ("Did not pass", failed), ("Benjamini-Hochberg line", threshold)])
    views = {
        "Linear axes": (linear(0, tested, "Rank of the marker", steps=5, whole=True), unit("Wilcoxon p-value")),
        "Logarithmic axes": (
            logarithmic(1, tested, "Rank of the marker"),
            logarithmic(min(p.min(), fdr / tested), 1, "Wilcoxon p-value"),
        ),
    }
    for (title, scales), box in zip(views.items(), grid(sheet, 2, columns=2, height=230), strict=True):
        panel = Panel(sheet, box, *scales).frame(title)
        panel.points(rank[~selected], p[~selected], failed)
        panel.points(rank[selected], p[selected], passed)
        panel.line([1, tested], [fdr / tested, fdr], threshold)
    legend = (
        f"The p-value of each marker in the training patients, from smallest to largest, on two scales. Markers up to "
        f"the last one under the line pass at a false discovery rate of {fdr:g}: {count(selected.sum())} of "
        f"{count(tested)} here. Passing shows that a marker differs between these cases and controls, not that it "
        "would classify a new patient."
    )
    yield Plate("ranked_p", "Ranked p-values", legend, sheet)


def panel_size(material: Material) -> Iterator[Plate]:
    table = material.table("panel_size", "value")
    if table.empty:
        return
    model, metric = table["model"].iloc[0], metric_label(table["metric"].iloc[0])
    sheet, ink = Sheet(), material.model_ink(model)
    sheet.key([(f"{model_label(model)}: mean and middle half of the splits", ink), ("Chance", REFERENCE)])
    x = linear(1, table["size"].max(), "Markers in the panel", steps=12, whole=True)
    y = linear(min(table["q1"].min(), table["value"].min(), 0.5), 1, f"Held-out {metric}")
    panel = Panel(sheet, single(sheet, 200), x, y).frame()
    panel.level(0.5, REFERENCE)
    panel.band(table["size"], table["q1"], table["q3"], ink.colour)
    panel.line(table["size"], table["value"], ink)
    legend = (
        f"The {metric} in held-out patients when the compact panel is given each size, with the markers chosen anew in "
        "every split. Where the curve flattens, a further assay adds little. The band is the spread between splits, "
        "not a confidence interval, and the highest point is optimistic if you pick it from this figure."
    )
    yield Plate("panel_size", "Performance against panel size", legend, sheet)


def stability(material: Material) -> Iterator[Plate]:
    table = material.table("stability", "model", "cohort", "marker", "frequency")
    table = table[(table["cohort"] == "nested") & (table["model"] != BASELINE)]
    if not (models := material.models_in(table)):
        return
    finals = {model: material.results.frozen.models[model].names for model in models}
    shares = table.pivot(index="marker", columns="model", values="frequency")[models]
    shares = shares.reindex(sorted(set(shares.index).union(*finals.values()))).fillna(0)
    # A marker of the final model that the splits seldom chose is the one that a reader most needs to see.
    priority = shares.max(axis="columns") + 2 * shares.index.isin(finals[models[0]])
    shown = shares.loc[priority.nlargest(MOST_STABLE).index].sort_values(models, ascending=False, kind="stable")
    sheet, names_room, markers = Sheet(), 150.0, list(shown.index)
    sheet.key([("In the final model", Ink(BLACK, 8)), ("Not in it", Ink(BLACK, 2))])
    top, cell = sheet.bottom + 18, (WIDTH - 2 * MARGIN - names_room) / len(models)
    for column, model in enumerate(models):
        box = Box(MARGIN + names_room + column * cell, top, cell - 14, 15 * len(markers))
        panel = Panel(sheet, box, unit(steps=2 if len(models) > 2 else 5), rows(len(markers))).frame()
        sheet.text(box.left, top - 10, model_label(model), room=cell, bold=True)
        if not column:
            panel.name_rows(markers, names_room - 6)
        final = shown.index.isin(finals[model])
        # Thick bars start left of 0, so that one of no length still shows.
        for members, start, thickness in (final, -0.01, 9), (~final, 0, 2):
            row, ink = np.flatnonzero(members), Ink(material.model_ink(model).colour, thickness)
            panel.segments((start, shown[model][members]), (row, row), ink)
    sheet.text((WIDTH + names_room) / 2, box.bottom + 25, "Share of the splits that chose the marker", "center")
    sheet.bottom = box.bottom + 32
    legend = (
        "How often each marker was chosen when selection was repeated on other subsets of the training patients. A "
        "marker of the final model with a short bar could easily have been another. Correlated markers share their "
        "votes, and a long bar does not show that a marker is useful: the subsets overlap, so chance recurs too."
    )
    which = f"markers, first those of {model_label(models[0])} and then those chosen most often"
    legend += shortened(markers, len(shares), which) + material.unshown_models
    yield Plate("stability", "Stability of the panel", legend, sheet)


def permutation(material: Material) -> Iterator[Plate]:
    table = material.table("permutations", "model", "permutation", "statistic")
    shuffled, true = table[table["permutation"] > 0], table[table["permutation"] == 0]
    if not (models := material.models_in(true[true["model"].isin(shuffled["model"])])):
        return
    sheet, metric = Sheet(), metric_label("c_index" if material.horizon else "auc")
    # An empty panel scores exactly 0.5, which so lies in the middle of a bin.
    edges = (np.arange(_NULL_BINS + 2) - 0.5) / _NULL_BINS
    x = linear(min(table["statistic"].min(), 0.3) - 1 / _NULL_BINS, 1, f"Cross-validated {metric}", steps=8)
    for model, box in zip(models, grid(sheet, len(models), columns=min(len(models), 2), height=160), strict=True):
        null = np.histogram(shuffled["statistic"][shuffled["model"] == model], edges)[0]
        observed, ink = true["statistic"][true["model"] == model].iloc[0], material.model_ink(model)
        y = linear(0, null.max() * 1.2, "Shuffled outcomes (count)", steps=5, whole=True)
        panel = Panel(sheet, box, x, y).frame(model_label(model))
        panel.band(edges.repeat(2)[1:-1].clip(x.low, x.high), np.zeros(2 * len(null)), null.repeat(2), GREY, 0.8)
        panel.segments((observed, observed), (0, null.max() * 1.08), Ink(ink.colour, 2.2))
        p = material.figure(model, "nested", "permutation_p")[0]
        on_right = x.share(observed)[0] > 0.5
        label, place = f"True outcome: {fixed(observed)}, {p_phrase(p)}", panel.across(observed)[0]
        sheet.text(place + (4 if on_right else -4), box.top + 9, label, "right" if on_right else "left", size=SMALL)
    legend = (
        f"The grey bars show the {metric} that the whole method, selection included, reached when the outcomes were "
        "shuffled among the patients. The line is the same figure for the true outcome. A line clear of the bars says "
        "that the signal is not chance. It does not say that the model is good enough to use, or rule out a bias in "
        "how the samples were collected. This is a single cross-validation, so it differs a little from the headline."
    )
    legend += " A shuffle in which no marker was chosen scores 0.5."
    if material.results.study.batch:
        legend += " Outcomes were shuffled within each batch, so bars above 0.5 show what the batches alone give away."
    yield Plate("permutation", "Permutation test", legend + material.unshown_models, sheet)


def elimination(material: Material) -> Iterator[Plate]:
    table, study = material.table("elimination", "loo_loss"), material.results.study
    if table.empty or not isinstance(study, PrognosisStudy):
        return
    sheet, searches = Sheet(), {str(model): steps for model, steps in table.groupby("model")}
    chosen = dots(BLACK, size=12, hollow=True)
    sheet.key([*((model_label(model), material.model_ink(model)) for model in searches), ("Chosen", chosen)])
    x = linear(1, table["size"].max(), "Features kept (elimination runs from right to left)", steps=10, whole=True)
    y = linear(0, table["loo_loss"].max(), "Leave-one-out loss (errors)", whole=True)
    panel = Panel(sheet, single(sheet, 200), x, y).frame()
    panel.points(table["size"][table["chosen"]], table["loo_loss"][table["chosen"]], chosen)
    for model, steps in searches.items():
        ink = replace(material.model_ink(model), width=1.3, size=4.5)
        panel.line(steps["size"], steps["loo_loss"], ink if len(steps) <= 100 else plain(ink))
    cost = study.elimination.false_negative_cost
    weighting = f" For {model_label('svm2')} a missed high-risk patient counts as {counted(cost, 'error')}."
    legend = (
        f"The loss among {counted(table['patients'].max(), 'training patient')} as the search drops one feature at a "
        f"time.{weighting if 'svm2' in searches else ''} This is not a performance figure: the search picks whatever "
        "makes this loss small, and finds a dip in pure noise too. Judge the models by held-out patients."
    )
    yield Plate("elimination", "Backward elimination", legend, sheet)
