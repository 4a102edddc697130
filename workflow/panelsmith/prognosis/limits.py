"""What a prognosis can be asked for. Light enough for the check of a study's inputs."""

from collections.abc import Mapping

from panelsmith.cohort import Schema
from panelsmith.messages import InputError, suggest

# The work of the paper's search grows with the square of the features. More than so many are first narrowed.
WHOLE_SEARCH, NARROWED_TO = 50, 40


def fixed_cutoffs(schema: Schema, fixed: Mapping[str, float]) -> dict[str, float]:
    """`fixed` under the cohort's own names, since the config may write a column in any letter case."""
    numeric = [name for name in schema.names if name not in schema.levels]
    known = {name.casefold(): name for name in numeric} | {name: name for name in numeric}
    found = {given: known.get(given) or known.get(given.casefold(), "") for given in fixed}
    if unknown := [given for given, name in found.items() if not name]:
        problem = "cutoffs.fixed: '{}' is not a numeric marker or covariate of this study. Correct or remove it.{}"
        raise InputError(*(problem.format(given, suggest(given, numeric)) for given in unknown))
    return {name: fixed[given] for given, name in found.items()}
