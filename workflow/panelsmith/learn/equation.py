"""A linear rule, written on its features' own scales."""

from panelsmith.learn.preprocess import Preprocessor
from panelsmith.learn.rules import Linear

INTERCEPT = "(intercept)"


def unstandardised(rule: Linear, preprocessor: Preprocessor) -> list[tuple[str, float]]:
    """Each term with its coefficient, the intercept first. A feature with knots stays on its percentile scale."""
    slopes = rule.coefficients / preprocessor.scale
    intercept = rule.intercept - float(slopes @ preprocessor.centre)
    return [(INTERCEPT, intercept), *zip(preprocessor.terms, slopes.tolist(), strict=True)]
