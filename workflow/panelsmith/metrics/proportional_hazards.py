"""The test of the assumption behind a hazard ratio."""

from collections.abc import Sequence

import numpy as np

from panelsmith.arrays import Ints
from panelsmith.cohort import Cohort
from panelsmith.metrics.association import ChiSquare
from panelsmith.metrics.partial_likelihood import Likelihood, hazard_steps
from panelsmith.metrics.ratios import ALIASED, Fit, independent_columns


def proportional_hazards(cohort: Cohort, fit: Fit, features: Sequence[str]) -> list[tuple[str, ChiSquare]]:
    """Score tests that effects do not change with time, as R's `cox.zph`: for each feature, and then "GLOBAL".

    `features` names the feature behind each column. Time is on the Kaplan-Meier scale. The test needs a maximum of the
    likelihood, so Firth's fit has none.
    """
    point = fit.optimum
    if not isinstance(point, Likelihood) or point.firth:
        return []
    times, hazards = hazard_steps(cohort.follow_up, cohort.case)
    clock = 1 - np.append(1, np.cumprod(1 - hazards))[times.searchsorted(point.sets.time)]
    clock -= clock.mean()
    score, cross = clock @ point.residuals, point.weighted_information(clock)
    variance = point.weighted_information(clock**2) - cross @ np.linalg.solve(point.information, cross)

    def test(columns: Ints) -> ChiSquare:
        block = variance[np.ix_(columns, columns)]
        if not independent_columns(block, ALIASED * len(clock)).all():
            return ChiSquare.of(np.nan, 0)
        return ChiSquare.of(float(score[columns] @ np.linalg.solve(block, score[columns])), len(columns))

    names = np.array(features)[fit.fitted]
    tests = [(str(name), test(np.flatnonzero(names == name))) for name in dict.fromkeys(names)]
    return [*tests, ("GLOBAL", test(np.arange(len(names))))]
