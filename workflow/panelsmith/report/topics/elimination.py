"""The path of each SVM search, as it dropped one feature at a time."""

from collections.abc import Iterator

from panelsmith.messages import counted
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, section, table
from panelsmith.report.columns import flag, numeric, text
from panelsmith.report.inks import BLACK, HOLLOW, Ink, dots, model_ink, model_key
from panelsmith.report.plots import Plot, Span, frame, grid
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Topic


def sections(results: Results) -> Iterator[Section]:
    intro = "The lowest leave-one-out loss picks the model. As the best of many, it is no estimate of performance."
    yield section("search", "SVM elimination", [elimination, *_elimination(results)], intro, folded=True)


TOPIC = Topic(sections, shared=("elimination",))


def _elimination(results: Results) -> Iterator[Block | None]:
    columns = [
        numeric("Features left", "size", words.count),
        text("Dropped", "dropped"),
        numeric("log₂ σ", "log2_sigma", lambda value: words.fixed(value, 1)),
        numeric("log₂ C", "log2_c", lambda value: words.fixed(value, 1)),
        numeric("Leave-one-out loss", "loo_loss", words.count),
        flag("Chosen", "chosen"),
    ]
    for model in sorted(set(results.table("elimination", "model")["model"])):
        title, rows = f"Elimination path of {results.label(model)}", results.table("elimination", model=model)
        yield table(f"elimination-{model}", title, rows, columns, source="elimination", folded=True)


def elimination(results: Results) -> Iterator[Plot]:
    if (table := results.table("elimination", "loo_loss")).empty:
        return
    models, chosen = sorted(set(table["model"])), dots(BLACK, size=12) | HOLLOW
    figure, [ax] = grid(1, 1, 200, model_key(results, models) | {"Chosen": chosen})
    x = Span("Features kept (elimination runs from right to left)", 1, table["size"].max(), 10, whole=True)
    frame(ax, x, Span("Leave-one-out loss (errors)", 0, table["loo_loss"].max(), whole=True))
    ax.plot(table["size"][table["chosen"]], table["loo_loss"][table["chosen"]], **chosen, clip_on=False)
    for model in models:
        steps = matching(table, model=model)
        ink = model_ink(results, model) | Ink(lw=1.3, ms=4.5 if len(steps) <= 100 else 0)
        ax.plot(steps["size"], steps["loo_loss"], **ink)
    legend = (
        f"The loss among {counted(table['patients'].max(), 'training patient')} as the search drops one feature at a "
        "time. The methods say how many errors a missed high-risk patient counts as in each search. The loss is no "
        "measure of performance: the search picks whatever makes it small, and finds a dip in pure noise too. Judge "
        "the models by held-out patients."
    )
    yield Plot("elimination", "Backward elimination", legend, figure)
