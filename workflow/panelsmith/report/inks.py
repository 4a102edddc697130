"""The colours and marks of models and cohorts, and what a legend has to say of them."""

from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import Any

import pandas as pd

from panelsmith.evaluation_sets import POOLED, VALIDATION, EvaluationSet
from panelsmith.names import BASELINE
from panelsmith.report.results import Results, matching

BLACK, MUTED, GREY, PALE, FAINT = "#222222", "#555555", "#999999", "#bbbbbb", "#e8e8e8"
# Okabe and Ito's colours for models and Paul Tol's muted ones for cohorts. Both sets are safe for the colour-blind.
BLUE, ORANGE, GREEN, PINK, SKY, VERMILION = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
MODEL_COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION)
COHORT_COLOURS = ("#332288", "#44aa99", "#aa4499", "#999933", "#882255", "#117733", "#cc6677")
# Shapes tell the series apart in a print without colour.
SHAPES = "os^Dv<>"
# How a series is drawn: the keywords of `Axes.plot`.
Ink = dict[str, Any]
OUTCOME_COLOURS = {"negative": BLUE, "positive": VERMILION}
REFERENCE: Ink = {"color": GREY, "lw": 1.0, "ls": ":"}
UNMARKED: Ink = {"marker": ""}
HOLLOW: Ink = {"mfc": "white", "mew": 1.1}


def dots(colour: str, shape: str = "o", size: float = 5.5) -> Ink:
    return {"color": colour, "marker": shape, "ms": size, "ls": ""}


def outcome_labels(results: Results) -> dict[str, str]:
    """For the two outcomes, as the tables of the markers name them."""
    if results.diagnosis:
        return {"negative": "Controls", "positive": "Cases"}
    return {"negative": f"No event by {results.horizon}", "positive": f"Event by {results.horizon}"}


def drawn_models(results: Results, table: pd.DataFrame) -> list[str]:
    """Those in `table`, of as many as there are colours."""
    return [model for model in results.models[: len(MODEL_COLOURS)] if model in set(table["model"])]


def model_ink(results: Results, model: str, cohort: EvaluationSet | None = None) -> Ink:
    # A model that combines others needs their searches, whether or not they are saved.
    order = [*results.models, *sorted(set(results.table("elimination").get("model", ())))]
    place = order.index(model) % len(MODEL_COLOURS)
    colour = MUTED if model == BASELINE else MODEL_COLOURS[place]
    return {"color": colour, "lw": 2.2 if model == results.headline else 1.3, "marker": SHAPES[place]} | flagged(cohort)


def model_key(results: Results, models: Iterable[str], **ink: Any) -> dict[str, Ink]:
    return {results.label(model): model_ink(results, model) | ink for model in models}


def cohort_ink(results: Results, cohort: EvaluationSet) -> Ink:
    colours = {POOLED: GREY} | dict(zip([VALIDATION, *results.new_cohorts], cycle(COHORT_COLOURS)))
    return {"color": colours.get(cohort, MUTED), "marker": "o"} | flagged(cohort)


def flagged(cohort: EvaluationSet | None) -> Ink:
    return HOLLOW | {"ls": (0, (3, 2))} if cohort and cohort.optimistic else {}


def model_curves(
    results: Results, table: pd.DataFrame, cohort: EvaluationSet
) -> Iterator[tuple[str, pd.DataFrame, Ink]]:
    """Each model's rows in the cohort. The headline comes last, to be drawn on top."""
    own = matching(table, cohort=cohort)
    for model in reversed(drawn_models(results, own)):
        yield model, matching(own, model=model), model_ink(results, model, cohort)


def optimism(cohorts: Iterable[EvaluationSet]) -> str:
    """The sentence that a legend needs if any of `cohorts` is optimistic."""
    text = (
        " A cohort marked optimistic holds patients that were used in fitting, so it looks too good: do not quote it."
    )
    return text if any(cohort.optimistic for cohort in cohorts) else ""


def unshown_models(results: Results) -> str:
    most = len(MODEL_COLOURS)
    return f" Only the first {most} models are drawn; the tables have all." if len(results.models) > most else ""
