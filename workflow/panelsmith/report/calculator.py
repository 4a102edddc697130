"""The linear models as sums of points, on a page that scores one patient. assets/calculator.js does the adding up."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from panelsmith.ingest.formats import FORMATS
from panelsmith.ingest.numbers import Notation, to_number
from panelsmith.learn.model import Model, Predictor
from panelsmith.learn.rules import Linear, NormalScores
from panelsmith.learn.scoring import NORMAL_KNOTS, NORMAL_SHARES
from panelsmith.report import words
from panelsmith.report.page import Report
from panelsmith.report.results import Results
from panelsmith.report.templates import render

# Each weighs about 600 bytes on the page.
MOST_INPUTS = 5_000
# What stands for the training range, in standard deviations, where a model file is too old to hold it.
_USUAL = 3
_RANGE = "training range"


@dataclass(frozen=True)
class Term:
    """What a feature adds to the score: the `points` of each of its `levels`, or at each of its rising `values`.

    Between values the points are linear. Beyond them they go on along `slope`. `ends` bound the usual values, which
    `span` names. A blank adds `blank`, for the reason that `filling` gives.
    """

    name: str
    points: list[float]
    blank: float
    filling: str
    values: list[float]
    ends: list[float]
    levels: tuple[str, ...] = ()
    slope: float = 0.0
    span: str = _RANGE


def write_calculator(path: Path, report: Report) -> None:
    results = report.results
    frozen, models = results.frozen, []
    left_out: dict[str, list[str]] = {}
    for name, model in frozen.models.items():
        if reason := _obstacle(results, model):
            left_out.setdefault(reason, []).append(results.label(name))
        elif isinstance(model, Model):
            models.append({"name": name, "label": results.label(name), **_described(results, model)})
    study, normaliser = results.fitted_study, frozen.normaliser
    notation = Notation(study.decimal, (*study.missing, "0") if FORMATS[study.format].zero_is_blank else study.missing)
    markers = {"markers": frozen.training.schema.markers}
    normalising = any(model["normalised"] for model in models)
    data = {
        "models": models,
        "normaliser": asdict(normaliser) | markers if normaliser and normalising else None,
        "covariates": frozen.training.schema.covariates,
        "simulated": results.study.simulated,
        "decimal": study.decimal,
        "blanks": {"marker": _blanks(notation), "covariate": _blanks(notation.clinical())},
        "calls": ["control", "case"] if results.diagnosis else ["low risk", "high risk"],
        "risk": "Probability of a case" if results.diagnosis else f"Risk by {results.horizon}",
    }
    render("calculator.html", path, results=results, answer=report.answer, data=data, left_out=left_out)


def _obstacle(results: Results, model: Predictor) -> str:
    if not model.names:
        return "an empty panel"
    if not isinstance(model, Model) or not isinstance(model.rule, Linear | NormalScores):
        return "not linear"
    inputs = len({*model.names, *(results.frozen.training.schema.markers if _normalised(results, model) else ())})
    return f"{inputs:,} values are too many for a page" if inputs > MOST_INPUTS else ""


def _normalised(results: Results, model: Model) -> bool:
    frozen = results.frozen
    return frozen.normaliser is not None and not set(model.names) <= set(frozen.training.schema.covariates)


def _blanks(notation: Notation) -> dict[str, object]:
    codes = [code for code in map(to_number, notation.missing) if code is not None]
    return {"words": sorted(notation.blanks), "codes": codes}


def _described(results: Results, model: Model) -> dict[str, object]:
    """`required` are the features whose blanks count against a call, of which over half of `size` forbid one."""
    assert isinstance(model.rule, Linear | NormalScores)
    undetected = set(model.preprocessor.undetected)
    return {
        "intercept": model.rule.intercept,
        "terms": [vars(term) for term in _terms(results, model)],
        "threshold": model.threshold,
        "calibration": model.calibration and asdict(model.calibration),
        "required": [name for name in model.panel if name not in undetected],
        "size": len(model.panel),
        "normalised": _normalised(results, model),
    }


def _terms(results: Results, model: Model) -> Iterator[Term]:
    own = model.preprocessor
    slopes, groups, undetected = model.weights / own.scale, own.groups, set(own.undetected)
    for index, name in enumerate(own.names):
        columns = np.flatnonzero(groups == index)
        if name in own.levels:
            points = (np.r_[0, slopes[columns]] - slopes[columns] @ own.centre[columns]).tolist()
            filling = f"taken as the commonest level, {own.levels[name][0]}"
            yield Term(name, points, points[0], filling, [], [], own.levels[name])
            continue
        [at] = columns
        centre, scale, fill = own.centre[at], own.scale[at], own.fill[at]
        known, knots = results.frozen.training.ranges.get(name), own.knots.get(name)
        values = ends = np.array(known or (centre - _USUAL * scale, centre + _USUAL * scale))
        span = _RANGE if known or knots else f"training mean ± {_USUAL} SD"
        if knots:
            values, ends, fill = knots.values, knots.values[[0, -1]], np.interp(fill, knots.percentiles, knots.values)
            points, blank, slope = slopes[at] * (knots.percentiles - centre), slopes[at] * (own.fill[at] - centre), 0
        elif isinstance(model.rule, NormalScores):
            places, ties = np.unique(model.rule.knots[at], return_inverse=True)
            values = centre + scale * places
            points = model.weights[at] * np.bincount(ties, NORMAL_KNOTS) / np.bincount(ties)
            blank, slope = np.interp(fill, values, points), 0
            ends, span = values[[0, -1]], f"middle {words.percent(np.ptp(NORMAL_SHARES))} of training"
        else:
            points, blank, slope = slopes[at] * (values - centre), slopes[at] * (fill - centre), slopes[at]
        filling = "undetected, and so as low" if name in undetected else f"the training median, {words.number(fill)}"
        yield Term(name, points.tolist(), blank, f"taken as {filling}", values.tolist(), ends.tolist(), (), slope, span)
    for each in model.covariates:
        filling, values = "given the model's points for an unknown value", each.values.tolist()
        yield Term(
            each.name, each.points.tolist(), each.missing, filling, values, values[:1] + values[-1:], each.levels
        )
