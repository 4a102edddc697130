"""The effect of a treatment in each risk group, whether it differs between them, and how alike the arms were."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.findings import FEWEST_DESCRIBED, Findings
from panelsmith.ingest.spelling import fold, meaning
from panelsmith.metrics.heterogeneity import heterogeneity_p
from panelsmith.metrics.intervals import Interval
from panelsmith.metrics.partial_likelihood import Ties
from panelsmith.metrics.ratios import fit_ratios
from panelsmith.metrics.variables import indicator, values_of
from panelsmith.names import EVERYONE, RISK_GROUPS
from panelsmith.predictions import NO_CALL
from panelsmith.questions.question import Asked, Question
from panelsmith.questions.risk_strata import group_numbers, observed_risk
from panelsmith.questions.variables import annotation, fitted_columns, labels, level_problems, levels

COLUMNS = ["group", "n", "treated", "positives", "risk_treated", "risk_reference", "ratio", "low", "high", "p", "note"]
_UNTREATED = ("control", "placebo", "observation", "obs", "untreated", "none", "no", "n", "0")


def answer(asked: Asked) -> Iterator[Findings]:
    """For the headline model, and each arm against the reference.

    `treatment`: model, cohort, arm, reference, COLUMNS, interaction_p.
    `treatment_balance`: cohort, arm, reference, variable, level, treated, untreated (means), difference (in SDs).
    """
    if not (name := asked.study.treatment):
        return
    names, reference = RISK_GROUPS[asked.study.risk_groups], reference_arm(asked.study, asked.first)
    for scored in asked.held_out:
        arms, group = labels(scored.cohort, name, asked.first), group_numbers(asked, scored)
        if reference not in arms or len(arms) < 2 or (group == NO_CALL).all():
            yield scored.lacks(f"the treatment, which needs risk groups, the arm '{reference}' and another")
            continue
        for arm in (arm for arm in arms if arm != reference):
            keep = (arms[arm] | arms[reference]) & (group != NO_CALL)
            cohort, treated = scored.cohort.take(keep), arms[arm][keep]
            effects = by_group(cohort, treated, group[keep], names, asked.study.horizon, asked.study.ties)
            balance = _balance(asked, cohort, treated, group[keep])
            which = {"cohort": scored.among.name, "arm": arm, "reference": reference}
            effects = _led_by({"model": asked.headline} | which, effects)
            yield Findings({"treatment": effects, "treatment_balance": _led_by(which, balance)})


def reference_arm(study: AnyStudy, first: Cohort) -> str:
    """The one under `reference`, or else one whose name says so, or else the first."""
    name = study.treatment or ""
    arms = {meaning(arm): arm for arm in labels(first, name, first)}
    if given := [level for column, level in study.reference.items() if fold(column) == fold(name)]:
        return arms.get(meaning(given[0]), given[0])
    return next((arms[word] for word in map(meaning, _UNTREATED) if word in arms), next(iter(arms.values()), ""))


def by_group(
    cohort: Cohort, treated: Bools, group: Ints, names: tuple[str, ...], horizon: float | None, ties: Ties
) -> pd.DataFrame:
    """Each group has a fit of its own, so that no test rests on how the groups' own risks compare."""
    members, rows = {EVERYONE: group >= 0} | {name: group == number for number, name in enumerate(names)}, []
    for name, own in members.items():
        patients, arm = cohort.take(own), treated[own]
        if len(patients) < FEWEST_DESCRIBED:
            rows.append((name, len(patients), *[np.nan] * 8, "not estimable: too few patients"))
            continue
        risks = (observed_risk(patients.take(side), horizon).value for side in (arm, ~arm))
        ratio = fit_ratios(patients, arm[:, None].astype(np.float64), ties).ratio(0)
        rows.append((name, len(patients), int(arm.sum()), int(patients.case.sum()), *risks, *ratio))
    table = pd.DataFrame(rows, columns=COLUMNS)
    effects = np.log(table[["ratio", "low", "high"]].to_numpy(float)[1:])
    return table.assign(interaction_p=heterogeneity_p(Interval(*row) for row in effects))


def _balance(asked: Asked, cohort: Cohort, treated: Bools, group: Ints) -> pd.DataFrame:
    rows = []
    for variable, level, values in _baseline(asked, cohort, group):
        one, other = (pd.Series(values[side]).dropna() for side in (treated, ~treated))
        if min(len(one), len(other)) >= FEWEST_DESCRIBED:
            gap, spread = one.mean() - other.mean(), np.sqrt((one.var() + other.var()) / 2)
            difference = gap / spread if spread else gap and gap * np.inf
            error = np.sqrt(1 / len(one) + 1 / len(other))
            rows.append((variable, level, one.mean(), other.mean(), difference, error))
    return pd.DataFrame(rows, columns=["variable", "level", "treated", "untreated", "difference", "error"])


def _baseline(asked: Asked, cohort: Cohort, group: Ints) -> Iterator[tuple[str, str, Floats]]:
    """What is known of the patients before treatment: the risk group, the covariates and the subgroups."""
    schema = cohort.features.schema
    for number, name in enumerate(RISK_GROUPS[asked.study.risk_groups]):
        yield "risk group", name, 1.0 * (group == number)
    for name in schema.covariates:
        if name in schema.levels:
            yield from ((name, level, indicator(cohort, name, level)) for level in schema.levels[name])
        else:
            yield name, "", values_of(cohort, name)
    described = {fold(name) for name in (*schema.covariates, asked.study.treatment or "")}
    for name in (name for name in asked.study.subgroups if fold(name) not in described):
        for level, members in levels(cohort, name, asked.first).items():
            yield name, level, np.where(annotation(cohort, name) == "", np.nan, members)


def _led_by(columns: dict[str, str], table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**columns)[[*columns, *table.columns]]


def problems(study: AnyStudy, cohort: Cohort) -> Iterator[str]:
    if name := study.treatment:
        arms = labels(cohort, name, cohort)
        yield from fitted_columns(cohort, [name], "treatment")
        yield from level_problems(arms, name, "treatment")
        if arms and (reference := reference_arm(study, cohort)) not in arms:
            yield f"`reference` names '{reference}', but the arms of '{name}' are {', '.join(arms)}. Correct it."


QUESTION = Question(answer, problems)
