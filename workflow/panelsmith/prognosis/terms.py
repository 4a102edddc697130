"""The columns of the Cox tables, in the features' own units, with gaps filled from the training cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort
from panelsmith.metrics.cox import FEWEST_PATIENTS
from panelsmith.metrics.variables import indicator, level_counts, values_of

# Outside these standard deviations, the hazard ratio for one unit is astronomical or rounds to 1.
READABLE_SPREAD = (0.2, 1e4)


@dataclass(frozen=True, eq=False)
class Term:
    """`values` is NaN where the patient takes `fill`. A term with an `obstacle` stays out of the fit."""

    name: str
    feature: str
    values: Floats
    fill: float = np.nan
    obstacle: str = ""


def feature_terms(names: Sequence[str], cohort: Cohort, training: Cohort, max_missing: float) -> list[Term]:
    """One term for a number, and one for each level of a category but its reference."""
    terms = []
    for name in names:
        values = values_of(cohort, name)
        missing = max(np.isnan(values).mean(), np.isnan(values_of(training, name)).mean())
        if missing > max_missing or missing == 1:
            where = "" if np.isnan(values).mean() == missing else "training "
            terms.append(Term(name, name, values, obstacle=f"{missing:.0%} of {where}patients lack a value"))
        elif name in training.features.schema.levels:
            terms += _level_terms(name, cohort, training)
        else:
            terms.append(_numeric_term(name, values, values_of(training, name)))
    return terms


def _numeric_term(name: str, values: Floats, training: Floats) -> Term:
    known = training[~np.isnan(training)]
    spread, steps = known.std(), np.diff(np.unique(known))
    readable = READABLE_SPREAD[0] <= spread <= READABLE_SPREAD[1] or (steps == 1).all()
    unit = 1.0 if readable else 10.0 ** round(np.log10(spread))
    return Term(name if readable else f"{name} (per {unit:g})", name, values / unit, float(np.median(known)) / unit)


def _level_terms(name: str, cohort: Cohort, training: Cohort) -> list[Term]:
    """The reference is the commonest level in training, of those that enough of this cohort hold."""
    counts, in_training = level_counts(cohort, name), level_counts(training, name)
    fill = max(in_training, key=in_training.__getitem__)
    reference = max(counts, key=lambda level: (counts[level] >= FEWEST_PATIENTS, in_training.get(level, 0)))
    others = sorted((counts.keys() | in_training.keys()) - {reference})
    if not others:
        return [Term(name, name, indicator(cohort, name, reference), 1.0)]
    return [
        Term(f"{name}: {level} vs {reference}", name, indicator(cohort, name, level), float(level == fill))
        for level in others
    ]
