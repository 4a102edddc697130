"""How many markers the panel needs, and how much of their choice is chance."""

from collections.abc import Iterator

import numpy as np

from panelsmith.evaluation_sets import NESTED
from panelsmith.messages import counted
from panelsmith.names import BASELINE, FULL
from panelsmith.report import words
from panelsmith.report.blocks import Section, Table, section, table
from panelsmith.report.columns import FEATURE, flag, numeric
from panelsmith.report.inks import BLACK, REFERENCE, Ink, drawn_models, model_ink, unshown_models
from panelsmith.report.plots import TEXT, Margins, Plot, Span, frame, grid, shortened
from panelsmith.report.results import Results
from panelsmith.report.topic import Topic
from panelsmith.report.verdict import Grounds, beats_chance

MOST_STABLE, STABLE, OFTEN_EMPTY = 25, 0.5, 0.1
# Of AUC or C-index.
MUCH = 0.03


def sections(results: Results) -> Iterator[Section]:
    blocks = [panel_size, stability, _stability(results)]
    yield section("steadiness", "Panel size and stability", blocks, finding=_finding(results), folded=True)


def _finding(results: Results) -> Iterator[str]:
    if (steady := _steady(results)) is not None and results.panel:
        yield (
            f"Of the panel's {counted(len(results.panel), 'member')}, {len(steady) or 'none'} came back in at least "
            "half of the nested splits."
        )


def _steady(results: Results) -> set[str] | None:
    chosen = results.table("stability", model=results.headline, cohort=NESTED)
    return set(chosen["marker"][chosen["frequency"] >= STABLE]) & set(results.panel) if len(chosen) else None


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    yield from _cost_of_the_cap(results, grounds)
    if (share := results.estimate(NESTED, "empty_fraction").value) >= OFTEN_EMPTY:
        yield f"The method found no panel in {words.percent(share)} of the nested splits. Those count as chance."
    if grounds.credible and (steady := _steady(results)) is not None and 2 * len(steady) < len(results.panel):
        yield (
            f"The panel is unstable: {f'only {len(steady)}' if steady else 'none'} of its {len(results.panel)} "
            "members came back in at least half of the nested splits. Other patients would give another panel."
        )


def _cost_of_the_cap(results: Results, grounds: Grounds) -> Iterator[str]:
    cohort = grounds.basis
    lead, full = results.gain(cohort, over=FULL).taken_from(0), results.estimate(cohort, model=FULL)
    # A quarter of the interval is about one standard error.
    clear = lead.value >= MUCH and lead.value >= (lead.high - lead.low) / 4
    if clear and beats_chance(full) and cohort in grounds.sound and not grounds.confounded:
        yield (
            f"A small panel {'gives' if lead.low > 0 else 'may give'} up much. With all "
            f"{counted(len(results.frozen.models[FULL].panel), 'marker')}, the {words.metric_label(results.metric)} in "
            f"{cohort.phrase} was {words.fixed(full.value)}: higher by {words.estimate(*lead)}. The panel stays the "
            "result, since a model that is chosen for its lead looks too good. Report both. If all markers can be "
            "measured, test that model in new patients."
        )


TOPIC = Topic(sections, cautions=cautions, shared=("stability", "panel_size"))


def _stability(results: Results) -> Table | None:
    if (rows := results.table("stability", cohort=NESTED, model=results.headline)).empty:
        return None
    columns = [FEATURE, numeric("Share of splits", "frequency", words.percent), flag("In the saved panel", "saved")]
    title = f"How often {results.label(results.headline)} chose each feature"
    return table("stability", title, rows.assign(saved=rows["marker"].isin(results.panel)), columns, folded=True)


def panel_size(results: Results) -> Iterator[Plot]:
    if (table := results.table("panel_size", "value")).empty:
        return
    model, metric = table["model"].iloc[0], words.metric_label(table["metric"].iloc[0])
    ink = model_ink(results, model)
    full, last = results.estimate(NESTED, model=FULL), int(table["size"].max())
    key = {f"{results.label(model)}: mean and middle half of the splits": ink}
    if full.exists:
        key[f"{results.label(FULL)}: mean"] = model_ink(results, FULL) | {"ls": "", "ms": 8}
    figure, [ax] = grid(1, 1, 200, key | {"Chance": REFERENCE})
    # The full model stands a little apart, since the axis is broken there.
    apart = last + max(last // 5, 1)
    x = Span("Markers in the panel", 1, apart if full.exists else last, 12, whole=True)
    frame(ax, x, Span(f"Held-out {metric}", min(table["q1"].min(), table["value"].min(), 0.5, full.value), steps=6))
    ax.axhline(0.5, **REFERENCE)
    ax.fill_between(table["size"], table["q1"], table["q3"], color=ink["color"], alpha=0.16, lw=0)
    ax.plot(table["size"], table["value"], **ink)
    legend = (
        f"The {metric} in held-out patients when the compact panel is given each size, with the markers chosen anew in "
        "every split. Where the curve flattens, a further assay adds little. The band is the spread between splits, "
        "not a confidence interval, and the highest point is optimistic if you pick it from this figure."
    )
    if full.exists:
        ticks = [int(tick) for tick in ax.get_xticks() if 1 <= tick <= last]
        ax.set_xticks([*ticks, apart], [*map(str, ticks), f"All {len(results.frozen.models[FULL].panel):,}"])
        ax.set_xlim(0.5, apart + last / 12)
        ax.plot([last, apart], [table["value"].iloc[-1], full.value], color=ink["color"], ls=":", lw=1.3)
        ax.plot([apart], [full.value], **key[f"{results.label(FULL)}: mean"])
        legend += " The step to the last point is what the cap on the panel costs."
    if BASELINE in results.models:
        legend += " The covariates are in at every size."
    yield Plot("panel_size", "Performance against panel size", legend, figure)


def stability(results: Results) -> Iterator[Plot]:
    table = results.table("stability", "model", "marker", "frequency", cohort=NESTED)
    if not (models := drawn_models(results, table[table["model"] != BASELINE])):
        return
    finals = {model: results.frozen.models[model].panel for model in models}
    shares = table.pivot(index="marker", columns="model", values="frequency")[models].dropna(how="all")
    shares = shares.reindex(sorted(set(shares.index).union(*finals.values()))).fillna(0)
    # A marker of the final model that the splits seldom chose is the one that a reader most needs to see.
    priority = shares.max(axis="columns") + 2 * shares.index.isin(finals[models[0]])
    shown = shares.loc[priority.nlargest(MOST_STABLE).index].sort_values(models, ascending=False, kind="stable")
    markers = list(shown.index)
    key = {"In the final model": Ink(color=BLACK, lw=8), "Not in it": Ink(color=BLACK, lw=2)}
    figure, axes = grid(len(models), len(models), 15 * len(markers), key, Margins(left=0, indent=158))
    for model, ax in zip(models, axes, strict=True):
        frame(ax, Span(steps=2 if len(models) > 2 else 5), markers, results.label(model), room=144)
        ax.tick_params(labelleft=model == models[0], grid_alpha=0, axis="y")
        # Thick bars start left of 0, so that one of no length still shows.
        final, colour = shown.index.isin(finals[model]), model_ink(results, model)["color"]
        ax.hlines(range(len(markers)), np.where(final, -0.01, 0), shown[model], colour, lw=np.where(final, 9, 2))
    figure.supxlabel("Share of the splits that chose the marker", x=0.6, y=16 / figure.bbox.height, size=TEXT)
    legend = (
        "How often each marker was chosen when selection was repeated on other subsets of the training patients. A "
        "marker of the final model with a short bar could easily have been another. Correlated markers share their "
        "votes, and a long bar does not show that a marker is useful: the subsets overlap, so chance recurs too."
    )
    which = f"markers, first those of {results.label(models[0])} and then those chosen most often"
    legend += shortened(markers, len(shares), which) + unshown_models(results)
    yield Plot("stability", "Stability of the panel", legend, figure)
