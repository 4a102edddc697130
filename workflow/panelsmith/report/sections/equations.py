"""The saved models, written out so that a reader can score a patient by hand."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.learn.model import Combined, Model
from panelsmith.learn.rules import SupportVectors
from panelsmith.report import words
from panelsmith.report.blocks import Block, Equation, Prose, table, text
from panelsmith.report.lookup import Lookup
from panelsmith.report.sections.columns import FEATURE, MODEL

DIGITS = 4
_SCALES = {"percentile": "P({})", "indicator": "[{}]"}


def linear_terms(rows: pd.DataFrame) -> tuple[str, ...]:
    """From `marker`, `coefficient` and perhaps `scale`. The first row is the intercept."""
    intercept, *slopes = rows.to_dict("records")
    terms = (
        f"{_signed(row['coefficient'])} × {_SCALES.get(row.get('scale', ''), '{}').format(row['marker'])}"
        for row in slopes
    )
    return (_exact(intercept["coefficient"]), *terms)


def model_blocks(lookup: Lookup) -> Iterator[Block | None]:
    for name, model in lookup.results.frozen.models.items():
        title = words.model_label(name) + " (the headline)" * (name == lookup.headline)
        rows = lookup.table("equations", model=name)
        if not model.names:
            yield Prose("The panel is empty, so this model makes no call.", lead=title)
        elif isinstance(model, Combined):
            who, score = (
                ("either SVM1 or SVM2 does", "larger")
                if model.mode == "either"
                else ("both SVM1 and SVM2 do", "smaller")
            )
            yield Prose(
                f"Calls high risk when {who}. Its score is the {score} of theirs. Together they use "
                f"{words.joined(model.names)}.",
                lead=title,
            )
        elif len(rows) and rows["coefficient"].notna().all():
            yield Equation(title, "score", linear_terms(rows), (*_notation(rows), *_use(lookup, model)))
        else:
            yield Prose(" ".join([_unwritable(model), *_use(lookup, model)]), lead=title)
    yield _percentiles(lookup)


def _exact(value: float) -> str:
    return words.number(value, DIGITS)


def _signed(value: float) -> str:
    return f"{words.MINUS if value < 0 else '+'} {_exact(abs(value))}"


def _notation(rows: pd.DataFrame) -> Iterator[str]:
    if (rows["scale"] == "percentile").any():
        yield "P(x) is the percentile of x among the training patients, from 0 to 100, as in the table below."
    if (rows["scale"] == "indicator").any():
        yield "[x: level] is 1 for a patient with that level, and otherwise 0."


def _use(lookup: Lookup, model: Model) -> Iterator[str]:
    if calibration := model.calibration:
        plain = (calibration.intercept, calibration.slope) == (0, 1)
        linear = "score" if plain else f"({_exact(calibration.intercept)} {_signed(calibration.slope)} × score)"
        formula = f"1 / (1 + exp(−{linear}))" if calibration.link == "logit" else f"1 − exp(−exp({linear}))"
        subject = (
            "Probability of a case, at the training prevalence" if lookup.diagnosis else f"Risk by {lookup.horizon}"
        )
        yield f"{subject}: {formula}."
    yield f"A score above {_exact(model.threshold)} is called {'a case' if lookup.diagnosis else 'high risk'}."


def _unwritable(model: Model) -> str:
    kind = "A model"
    if isinstance(rule := model.rule, SupportVectors):
        kind = f"A radial-kernel SVM with {words.counted(len(rule.weights), 'support vector')},"
    return f"{kind} on {words.joined(model.names)}. It has no short equation, and `model.json` holds it whole."


def _percentiles(lookup: Lookup) -> Block | None:
    if (knots := lookup.table("percentiles")).empty:
        return None
    pairs = [
        f"{value:.{DIGITS + 1}g}\N{NO-BREAK SPACE}→\N{NO-BREAK SPACE}{percentile:.1f}".replace("-", words.MINUS)
        for value, percentile in zip(knots["value"], knots["percentile"], strict=True)
    ]
    rows = (
        knots.assign(scale=pairs)
        .groupby(["model", "marker"], sort=False)["scale"]
        .agg(",\N{EN SPACE}".join)
        .reset_index()
    )
    columns = [MODEL, FEATURE, text("Value → percentile", "scale")]
    legend = "Between two values, interpolate in a straight line. Beyond the ends, take the end's percentile."
    return table("percentiles", "Percentile scales", rows, columns, legend=legend, folded=True)
