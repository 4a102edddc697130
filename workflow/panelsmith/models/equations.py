"""The frozen models, written out as tables."""

from collections.abc import Iterator, Mapping
from itertools import repeat

import numpy as np
import pandas as pd

from panelsmith.findings import Findings
from panelsmith.learn.model import INTERCEPT, Model, Predictor, unstandardised
from panelsmith.learn.points import Points
from panelsmith.learn.preprocess import Preprocessor
from panelsmith.learn.rules import Linear, NormalScores
from panelsmith.methods.method import Method
from panelsmith.models.frozen import FrozenModels

MISSING = "(missing)"
Term = tuple[str, float, str]


def model_tables(frozen: FrozenModels, methods: Mapping[str, Method]) -> Findings:
    """`equations`: model, marker, coefficient, scale. Each model's score, on the marker's `own units`, on its
    `percentile` on an `indicator` or in `points`. A model that is not linear lists its markers with no coefficient.
    `percentiles`: model, marker, value, percentile. The knots of each percentile scale.
    `points`: model, covariate, value, points. What each covariate on the scale `points` adds to the score.
    `panels` gains the rows of each prognosis model, and of the compact panel's own fit.
    """
    singles = {name: model for name, model in frozen.models.items() if isinstance(model, Model)}
    terms = [(name, *term) for name, model in frozen.models.items() for term in _terms(model)]
    knots = [
        (name, marker, value, percentile)
        for name, model in singles.items()
        for marker, scale in model.preprocessor.knots.items()
        for value, percentile in zip(scale.values, scale.percentiles, strict=True)
    ]
    added = [(name, *row) for name, model in singles.items() for each in model.covariates for row in _points(each)]
    equations = pd.DataFrame(terms, columns=["model", "marker", "coefficient", "scale"])
    percentiles = pd.DataFrame(knots, columns=["model", "marker", "value", "percentile"])
    points = pd.DataFrame(added, columns=["model", "covariate", "value", "points"])
    listed = equations["model"].map({name: method.panel for name, method in methods.items()})
    panels = equations.rename(columns={"model": "panel"}).assign(panel=listed).dropna(subset="panel")
    return Findings({"equations": equations, "percentiles": percentiles, "points": points, "panels": panels})


def _points(covariate: Points) -> Iterator[tuple[str, str, float]]:
    labels = covariate.levels or [f"{value:.15g}" for value in covariate.values]
    yield from zip(repeat(covariate.name), labels, covariate.points.tolist())
    yield covariate.name, MISSING, covariate.missing


def _terms(model: Predictor) -> Iterator[Term]:
    if not isinstance(model, Model) or not isinstance(rule := model.rule, Linear | NormalScores):
        yield from ((name, np.nan, "") for name in model.names)
        return
    if isinstance(rule, Linear):
        yield from _linear_terms(rule, model.preprocessor)
    else:
        yield INTERCEPT, rule.intercept, ""
        yield from zip(model.preprocessor.names, rule.coefficients.tolist(), repeat("normal score"))
    yield from ((covariate.name, 1.0, "points") for covariate in model.covariates)


def _linear_terms(rule: Linear, preprocessor: Preprocessor) -> Iterator[Term]:
    intercept, *terms = unstandardised(rule, preprocessor)
    yield *intercept, ""
    scales = dict.fromkeys(preprocessor.knots, "percentile") | dict.fromkeys(preprocessor.levels, "indicator")
    for (term, slope), group in zip(terms, preprocessor.groups, strict=True):
        yield term, slope, scales.get(preprocessor.names[group], "own units")
