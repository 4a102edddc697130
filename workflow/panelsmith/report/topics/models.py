"""The saved models: how they were reached, and written out so that a reader can score a patient by hand."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from panelsmith.learn.model import Model, Predictor, selects
from panelsmith.learn.rules import SupportVectors
from panelsmith.messages import counted
from panelsmith.models.equations import MISSING
from panelsmith.names import BASELINE
from panelsmith.report import words
from panelsmith.report.blocks import Block, Equation, Prose, Section, section, table
from panelsmith.report.columns import FEATURE, model_column, text
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds, Verdict, judge, weigh

DIGITS, HEAVIEST = 4, 10
_SCALES = {"percentile": "P({})", "indicator": "[{}]"}


def sections(results: Results) -> Iterator[Section]:
    intro = (
        "Numbers are rounded here. `model.json` holds them in full, with the values that fill gaps, and scores new "
        "patients."
    )
    if results.frozen.normaliser:
        intro += " Each marker stands for its normalised value, as in Methods, and not for the measured one."
    if not (verdict := judge(weigh(results))).credible and verdict is not Verdict.UNJUDGED:
        intro = f"The headline model was not shown to work, and is given for the record only. {intro}"
    yield section("models", "The saved models", _models(results), intro)


def sentences(results: Results) -> Sentences:
    study, version = results.fitted_study, results.frozen.versions["panelsmith"]
    baseline = results.frozen.models.get(BASELINE)
    if isinstance(baseline, Model) and baseline.preprocessor.names:
        # A file from before 0.3.0, which today's sentences would misdescribe.
        yield Paragraph.MODELS, "The covariates were candidates like any marker. The original report gives the methods."
    else:
        for method in (results.methods[model] for model in results.models if model in results.methods):
            yield from ((Paragraph.MODELS, text) for text in method.sentences(study))
    yield Paragraph.MODELS, f"{results.label(results.headline)} was the primary model."
    yield Paragraph.STATISTICS, f"The models were fitted with panelsmith {version}, with seed {study.seed}."


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    if grounds.credible and set(results.panel) <= set(results.frozen.training.schema.covariates):
        yield "The panel holds clinical covariates only, so it says nothing for the markers."


TOPIC = Topic(sections, sentences, cautions, shared=("equations", "percentiles", "points"))


def linear_terms(rows: pd.DataFrame) -> tuple[str, ...]:
    """From `marker`, `coefficient` and perhaps `scale`. The first row is the intercept."""
    intercept, *slopes = rows.to_dict("records")
    terms = (
        f"+ points({row['marker']})"
        if row.get("scale") == "points"
        else f"{_signed(row['coefficient'])} × {_SCALES.get(row.get('scale', ''), '{}').format(row['marker'])}"
        for row in slopes
    )
    return (_exact(intercept["coefficient"]), *terms)


def _models(results: Results) -> Iterator[Block | None]:
    for name, model in results.frozen.models.items():
        title = results.label(name) + (" (the headline)" if name == results.headline else "")
        rows, folded = results.table("equations", model=name), name != results.headline
        linear = len(rows) and rows["coefficient"].notna().all()
        if isinstance(model, Model) and model.names and selects(model) and linear:
            yield Equation(title, "score", linear_terms(rows), (*_notation(rows), *_use(results, model)), folded)
        else:
            yield Prose(_in_words(results, model), lead=title, folded=folded)
    yield _percentiles(results)
    yield _points(results)


def _in_words(results: Results, model: Predictor) -> str:
    if not model.names:
        return "The panel is empty, so this model makes no call."
    if isinstance(model, Model):
        return " ".join([_unwritable(model) if selects(model) else _too_long(model), *_use(results, model)])
    who, score = ("either member does", "larger") if model.mode == "either" else ("both members do", "smaller")
    used = words.joined(model.names)
    return f"Calls high risk when {who}. Its score is the {score} of theirs. Together they use {used}."


def _exact(value: float) -> str:
    return words.number(value, DIGITS)


def _signed(value: float) -> str:
    return f"{words.MINUS if value < 0 else '+'} {_exact(abs(value))}"


def _notation(rows: pd.DataFrame) -> Iterator[str]:
    if (rows["scale"] == "percentile").any():
        yield "P(x) is the percentile of x among the training patients, from 0 to 100, by the table of scales."
    if (rows["scale"] == "points").any():
        yield "points(x) is what the covariate x adds, by the table of points."
    if (rows["scale"] == "indicator").any():
        yield "[x: level] is 1 for a patient with that level, and otherwise 0."


def _use(results: Results, model: Model) -> Iterator[str]:
    if calibration := model.calibration:
        plain = (calibration.intercept, calibration.slope) == (0, 1)
        linear = "score" if plain else f"({_exact(calibration.intercept)} {_signed(calibration.slope)} × score)"
        formula = f"1 / (1 + exp(−{linear}))" if calibration.link == "logit" else f"1 − exp(−exp({linear}))"
        subject = (
            "Probability of a case, at the training prevalence" if results.diagnosis else f"Risk by {results.horizon}"
        )
        yield f"{subject}: {formula}."
    yield f"A score above {_exact(model.threshold)} is called {'a case' if results.diagnosis else 'high risk'}."


def _too_long(model: Model) -> str:
    heaviest = np.argsort(-np.abs(model.weights), kind="stable")[:HEAVIEST]
    return (
        f"A weighted sum of the normal scores of {counted(len(model.panel), 'marker')}"
        f"{', and of the points below' if model.covariates else ''}. The largest weights are those of "
        f"{words.joined(model.panel[j] for j in heaviest)}. `equations.tsv` has them all, and `model.json` the scales."
    )


def _unwritable(model: Model) -> str:
    kind = "A model"
    if isinstance(rule := model.rule, SupportVectors):
        kind = f"A radial-kernel SVM with {counted(len(rule.weights), 'support vector')},"
    return f"{kind} on {words.joined(model.names)}. It has no short equation, and `model.json` holds it whole."


def _percentiles(results: Results) -> Block | None:
    if (knots := results.table("percentiles")).empty:
        return None
    values = [f"{value:.{DIGITS + 1}g}".replace("-", words.MINUS) for value in knots["value"]]
    rows = _scales(knots, "marker", values, map("{:.1f}".format, knots["percentile"]))
    columns = [model_column(results), FEATURE, text("Value → percentile", "scale")]
    legend = "Between two values, interpolate in a straight line. Beyond the ends, take the end's percentile."
    return table("percentiles", "Percentile scales", rows, columns, legend=legend, folded=True)


def _points(results: Results) -> Block | None:
    if (points := results.table("points")).empty:
        return None
    named = points["covariate"].isin(list(results.frozen.training.schema.levels)) | (points["value"] == MISSING)
    values = (
        text if level else f"{float(text):.{DIGITS + 1}g}" for text, level in zip(points["value"], named, strict=True)
    )
    rows = _scales(points, "covariate", values, (words.fixed(each, 3) for each in points["points"]))
    columns = [model_column(results), text("Covariate", "covariate"), text("Value → points", "scale")]
    legend = (
        "Between two numbers, interpolate in a straight line. Beyond the ends, take the end's points. Beside markers, "
        "the points also offset whatever of those follows the covariate, so they are not its effect."
    )
    return table("points", "The covariates' points", rows, columns, legend=legend, folded=True)


def _scales(rows: pd.DataFrame, feature: str, values: Iterable[str], results: Iterable[str]) -> pd.DataFrame:
    """A row for each model and feature, with what each value turns into."""
    pairs = map("\N{NO-BREAK SPACE}→\N{NO-BREAK SPACE}".join, zip(values, results, strict=True))
    scales = rows.assign(scale=list(pairs)).groupby(["model", feature], sort=False)["scale"]
    return scales.agg(",\N{EN SPACE}".join).reset_index()
