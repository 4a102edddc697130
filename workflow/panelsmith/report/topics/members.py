"""The markers of the headline's panel: their values by outcome, their effects, and how they go with the covariates."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps

from panelsmith.evaluation_sets import TRAINING, EvaluationSet
from panelsmith.findings import FEWEST_DESCRIBED
from panelsmith.messages import counted
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, Table, section, table
from panelsmith.report.columns import MARKER, NOTE, PATIENTS, P, numeric, text
from panelsmith.report.inks import BLACK, MUTED, OUTCOME_COLOURS, Ink, optimism, outcome_labels
from panelsmith.report.lettering import fitted
from panelsmith.report.plots import SMALL, Margins, Plot, Span, frame, grid, note, shortened
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Topic
from panelsmith.report.topics.markers import effect_columns

_MOST_BOXES, _ACROSS, _MOST_ROWS = 12, 4, 30


def sections(results: Results) -> Iterator[Section]:
    yield section("members", "The panel's markers", _blocks(results), finding=_finding(results))


TOPIC = Topic(sections, shared=("members", "member_values", "member_covariates", "member_profiles"))


def _blocks(results: Results) -> Iterator[Block | None]:
    cohorts = results.cohorts_in(results.table("members"))
    yield from (member_boxes, heat_map) if cohorts else ()
    for place, cohort in enumerate(cohorts):
        rows = results.table("members", cohort=cohort)
        legend = f"Each {results.ratio} is for one SD in {results.scaled_in}, without the other markers."
        legend += " These patients chose the panel, so its markers look too good." if cohort.optimistic else ""
        title, columns = f"{cohort.title}: each member alone", [MARKER, *effect_columns(results), NOTE]
        yield table(f"members-{cohort.name}", title, rows, columns, legend=legend, source="members", folded=place > 0)
        yield _values(results, cohort)
    if cohorts:
        yield _relations(results, TRAINING if TRAINING in cohorts else cohorts[0])


def _finding(results: Results) -> Iterator[str]:
    every = results.table("members", "effect")
    for cohort in results.cohorts_in(every)[:1]:
        rows = matching(every, cohort=cohort)
        sides = {"higher": rows[rows["low"] > 1], "lower": rows[rows["high"] < 1]}
        outcome = "odds of being a case" if results.diagnosis else "risk"
        said = [
            f"of {words.joined(own['marker'])} went with {side} {outcome}" for side, own in sides.items() if len(own)
        ]
        clear, size = sum(map(len, sides.values())), counted(len(rows), "marker")
        yield (
            f"In {cohort.phrase}, {clear or 'none'} of the panel's {size} had an effect alone (p < 0.05)"
            + (f": higher values {', and those '.join(said)}." if said else ".")
        )
        best = rows.sort_values("p").iloc[0]
        yield (
            f"The strongest alone was {best['marker']}, whose {results.ratio} per SD was "
            f"{words.tested_ratio(*best[['effect', 'low', 'high', 'p']])}"
            + (", which is optimistic since these patients chose it." if cohort.optimistic else ".")
        )


def _values(results: Results, cohort: EvaluationSet) -> Table | None:
    source, labels = results.table("member_values", cohort=cohort), {"all": "All"} | outcome_labels(results)
    if source.empty:
        return None
    rows = matching(source, group="all")[["marker", "missing"]].set_index("marker")
    for group in labels:
        rows = rows.join(matching(source, group=group).set_index("marker")[["median", "q1", "q3"]].add_prefix(group))
    columns = [numeric(label, (f"{k}median", f"{k}q1", f"{k}q3"), words.quartiles) for k, label in labels.items()]
    columns = [MARKER, *columns, numeric("Missing", "missing", words.count)]
    title, legend = f"{cohort.label}: the members' values", "Median (quartiles) of the values that were measured."
    legend += " They are normalised." if results.frozen.normaliser else ""
    name = f"member-values-{cohort.name}"
    return table(name, title, rows.reset_index(), columns, legend=legend, source="member_values", folded=True)


def _relations(results: Results, cohort: EvaluationSet) -> Table | None:
    def related(record: Mapping[Any, Any]) -> str:
        if not record["level"]:
            return "" if pd.isna(record["rho"]) else f"\N{GREEK SMALL LETTER RHO} = {words.fixed(record['rho'])}"
        return f"{record['level']}: {words.number(record['median'])}"

    source = results.table("member_covariates", "marker", "covariate", cohort=cohort)
    if source.empty:
        return None
    said = source.assign(said=list(map(related, source.to_dict("records"))))
    rows = said.groupby(["marker", "covariate"], sort=False).agg({"said": "; ".join, "p": "first", "n": "sum"})
    columns = [MARKER, text("Covariate", "covariate"), text("Relation", "said"), P, PATIENTS]
    legend = (
        "Spearman's correlation with a number. For a category, the marker's median in each level, and the "
        "Kruskal-Wallis test. No p allows for the number of tests."
    )
    title = f"{cohort.label}: the members against the covariates"
    return table("member_covariates", title, rows.reset_index(), columns, legend=legend, folded=True)


def member_boxes(results: Results) -> Iterator[Plot]:
    every = results.table("member_values", "cohort", "median", "group")
    every = every[(every["group"] != "all") & every["cohort"].isin(results.table("members", "cohort")["cohort"])]
    for cohort in results.cohorts_in(every)[:1]:
        values, effects = matching(every, cohort=cohort), results.table("members", cohort=cohort).set_index("marker")
        markers, labels = list(dict.fromkeys(values["marker"]))[:_MOST_BOXES], outcome_labels(results)
        key = {label: Ink(color=OUTCOME_COLOURS[group], lw=7) for group, label in labels.items()}
        figure, axes = grid(len(markers), _ACROSS, 40, key, Margins(left=12, right=16, above=34, below=18))
        for ax, marker in zip(axes, markers, strict=True):
            rows, effect = matching(values, marker=marker).set_index("group"), effects.loc[marker].to_dict()
            low, high = rows["p10"].min(), rows["p90"].max()
            frame(ax, Span("", low, high, steps=3 if high < 1e4 else 2, log=0 < 20 * low < high), ["", ""])
            ticks = [tick for tick in ax.get_xticks() if ax.get_xlim()[0] <= tick <= ax.get_xlim()[1]]
            ax.set_xticks(ticks[::2] if len(ticks) > 3 and high >= 1e4 else ticks)
            ax.grid(visible=False, axis="y")
            note(ax, fitted(marker, SMALL, ax.bbox.width), (0, 1), (0, 16), weight="bold")
            note(ax, fitted(_effect(results, effect), SMALL, ax.bbox.width + 24), (0, 1), (0, 4), color=MUTED)
            for place, group in enumerate(labels):
                if group in rows.index:
                    colour, own = OUTCOME_COLOURS[group], rows.loc[group].to_dict()
                    ax.plot([own["p10"], own["p90"]], [place] * 2, color=colour, lw=1.2)
                    ax.plot([own["q1"], own["q3"]], [place] * 2, color=colour, lw=11)
                    ax.plot([own["median"]] * 2, [place - 0.38, place + 0.38], color=BLACK)
        measure = "AUC" if results.diagnosis else "hazard ratio (HR) per SD"
        legend = (
            f"Each marker's values in {cohort.phrase}, under its {measure} and 95% interval. A box spans the "
            "quartiles, its stroke is the median, and its line runs from the 10th to the 90th percentile. A wide range "
            "has a log axis. Missing values are left out of the boxes."
        )
        lower, censored = " An AUC under 0.5 means lower values in cases.", " So are the patients censored before then."
        legend += lower if results.diagnosis else censored
        legend += shortened(markers, len(effects), "markers") + optimism([cohort])
        yield Plot("member_boxes", f"The panel's markers by outcome: {cohort.title}", legend, figure, folded=True)


def _effect(results: Results, row: Mapping[Any, Any]) -> str:
    if results.diagnosis:
        return f"AUC {words.estimate(*(row.get(key, np.nan) for key in ('auc', 'auc_low', 'auc_high')))}"
    return f"HR {words.ratio(row['effect'], row['low'], row['high'])}"


def heat_map(results: Results) -> Iterator[Plot]:
    every = results.table("member_profiles", "marker", "percentile")
    for cohort in results.cohorts_in(every)[:1]:
        rows = results.table("member_profiles", cohort=cohort)
        cells = rows.pivot_table("percentile", "marker", "band", sort=False, dropna=False)
        bands = rows.drop_duplicates("band")
        total, cells = len(cells), cells.head(_MOST_ROWS)
        # Those that rise with the score come first.
        cells = cells.loc[(cells.fillna(50) - 50).dot(cells.columns.to_numpy()).sort_values(ascending=False).index]
        figure, [ax] = grid(1, 1, 16 * len(cells), {}, Margins(left=168, above=30))
        label = "Patients, in bands from the lowest score of these markers to the highest"
        frame(ax, Span(label), list(cells.index))
        ax.set(xlim=(0.5, len(bands) + 0.5), xticks=bands["band"])
        ax.grid(visible=False)
        edges = np.arange(len(bands) + 1) + 0.5, np.arange(len(cells) + 1) - 0.5
        ax.pcolormesh(*edges, cells.to_numpy(), cmap=colormaps["RdBu_r"], vmin=-10, vmax=110, edgecolors="white", lw=1)
        for (row, column), value in np.ndenumerate(cells.to_numpy()):
            colour = "white" if abs(value - 50) > 36 else BLACK
            ax.text(column + 1, row, words.count(value), color=colour, size=SMALL, ha="center", va="center")
        above = {
            "Patients": map(words.count, bands["n"]),
            "Cases" if results.diagnosis else f"Event by {results.horizon}": map(words.percent, bands["observed"]),
        }
        for (name, texts), up in zip(above.items(), (19, 6), strict=True):
            note(ax, fitted(name, SMALL, 160), (0, 1), (-4, up), ha="right", color=MUTED)
            for band, said in zip(bands["band"], texts, strict=True):
                note(ax, said, (band, 1), (0, up), xycoords=ax.get_xaxis_transform(), ha="center")
        legend = (
            f"Each cell is a marker's mean percentile among the patients of {cohort.phrase}: red above the middle, and "
            f"blue below. A band has at least {counted(FEWEST_DESCRIBED, 'patient')}, since a column for each would "
            "publish their values. The bands come from these same markers, so a trend alone is no evidence; the "
            "outcomes above them are."
        )
        legend += shortened(list(cells.index), total, "markers") + optimism([cohort])
        yield Plot("heat_map", f"Heat map of the panel: {cohort.title}", legend, figure)
