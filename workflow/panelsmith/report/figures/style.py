"""One look for all figures. Lengths are in points."""

from dataclasses import dataclass

BLACK, MUTED, GREY, PALE, FAINT, WHITE = "#222222", "#555555", "#999999", "#bbbbbb", "#e8e8e8", "#ffffff"
# Okabe and Ito's colours for models and Paul Tol's muted ones for cohorts. Both sets are safe for the colour-blind.
BLUE, ORANGE, GREEN, PINK, SKY, VERMILION = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
MODEL_COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION)
COHORT_COLOURS = ("#332288", "#44aa99", "#aa4499", "#999933", "#882255", "#117733", "#cc6677")
# Shapes tell the series apart in a print without colour.
SHAPES = "os^Dv<>"

TEXT, SMALL = 10.0, 9.0


@dataclass(frozen=True)
class Ink:
    """How a series is drawn. A `width` of 0 gives no line, and an empty `shape` no marks."""

    colour: str = BLACK
    width: float = 1.6
    dashes: tuple[float, ...] = ()
    shape: str = ""
    size: float = 5.5
    hollow: bool = False


DASHED, DOTTED = (3.0, 2.0), (1.0, 2.0)
REFERENCE = Ink(GREY, 1.0, DOTTED)
RULE = Ink(MUTED, 0.7)
GRID = Ink(FAINT, 0.7)
RISK_COLOURS = {"high": VERMILION, "low": BLUE}


def dots(colour: str, shape: str = "o", size: float = 5.5, *, hollow: bool = False) -> Ink:
    return Ink(colour, 0, shape=shape, size=size, hollow=hollow)
