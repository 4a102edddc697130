import math

import pytest

from panelsmith.report import words


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (words.p_value, 0.0, "<0.001"),
        (words.p_value, 0.00049, "<0.001"),
        (words.p_value, 0.0504, "0.050"),
        (words.p_value, 0.456, "0.46"),
        (words.p_value, math.nan, "–"),
        (words.p_phrase, 1e-30, "p < 0.001"),
        (words.fixed, -0.001, "0.00"),
        (words.fixed, -1.5, "−1.50"),
        (words.number, 12345.678, "12,346"),
        (words.number, 0.99996, "1.00"),
        (words.number, -1.234e-9, "−1.23 × 10⁻⁹"),
        (words.number, math.inf, "∞"),
        (words.percent, 0.001, "<1%"),
        (words.percent, 0.999, ">99%"),
        (words.percent, 1.0, "100%"),
    ],
)
def test_what_a_reader_sees(show, value, text):
    assert show(value) == text


def test_an_estimate_shows_only_what_exists():
    assert words.estimate(0.834, 0.751, 0.889) == "0.83 (0.75 to 0.89)"
    assert words.estimate(0.5, math.nan, math.nan) == "0.50"
