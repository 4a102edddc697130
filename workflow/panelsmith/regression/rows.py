"""A row of the table of odds or hazard ratios."""

import math
from typing import NamedTuple

ALONE = "from the fit of the covariates alone"


class Row(NamedTuple):
    model: str
    cohort: str
    analysis: str
    term: str
    ratio: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    n: int = 0
    events: int = 0
    events_per_variable: float = math.nan
    imputed: int = 0
    imputations: int = 0
    strata: int = 1
    method: str = ""
    optimistic: bool = False
    note: str = ""
