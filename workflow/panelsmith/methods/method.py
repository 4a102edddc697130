"""All that the workflow and the report know about one way to reach a model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from panelsmith.resampling.loop import Fit
from panelsmith.resampling.training import PanelSearch


@dataclass(frozen=True)
class Method:
    """`name` is what `freeze` takes and the tables show, and `label` what the report calls it.

    `fit` may read `outcome`, `seed`, `folds`, `max_missing` and the config keys in `settings`; any other raises an
    error. `sentences` describes it, under a study's settings, for the methods text.

    The panels in `searches` are chosen by rules of their own. `shuffles` is the key that counts its permutations, in
    which `fit_scores` stands in for a `fit` that spends time on more than the order of its scores. `panel` is its name
    in the table of panels, if it has one there.
    """

    name: str
    analysis: Literal["diagnosis", "prognosis"]
    label: str
    fit: Fit
    sentences: Callable[[Any], Iterator[str]]
    settings: tuple[str, ...] = ()
    searches: tuple[PanelSearch, ...] = ()
    shuffles: Literal["permutations", "svm_permutations"] | None = "permutations"
    fit_scores: Fit | None = None
    panel: str | None = None


def in_both(method: Method) -> tuple[Method, Method]:
    """For a method that serves either analysis."""
    return replace(method, analysis="diagnosis"), replace(method, analysis="prognosis")
