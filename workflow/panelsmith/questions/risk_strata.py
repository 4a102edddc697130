"""Three or more risk groups, at bounds that the training patients fixed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import Cohort
from panelsmith.evaluation_sets import Role
from panelsmith.findings import Findings
from panelsmith.messages import Note
from panelsmith.metrics.incidence import reaches
from panelsmith.metrics.intervals import Interval
from panelsmith.metrics.kaplan_meier import aalen_johansen, curve_table
from panelsmith.metrics.ratios import Ratio, fit_ratios
from panelsmith.models.landmarks import equal_groups
from panelsmith.names import RISK_GROUPS
from panelsmith.predictions import NO_CALL, HeldOut
from panelsmith.questions.question import Asked, Question, Scored, share

COLUMNS = ["model", "cohort", "group", "above", "up_to", "n", "positives", "risk", "low", "high"]
COLUMNS += ["ratio", "ratio_low", "ratio_high", "trend_p"]


def answer(asked: Asked) -> Iterator[Findings]:
    """For the headline model. `risk_strata` has COLUMNS, `strata_curves` those of `kaplan_meier`, and `patient_strata`
    has id, cohort and group. Out-of-fold groups only describe, and have no interval or test.
    """
    if asked.study.risk_groups == 2:
        return
    if frozen_bounds(asked) is None:
        yield Findings(notes=(Note("`risk_groups` needs bounds that this model file lacks. Fit it again.", "warning"),))
        return
    for scored in asked.held_out:
        group, names = group_numbers(asked, scored), RISK_GROUPS[asked.study.risk_groups]
        if not (called := group != NO_CALL).any():
            yield scored.lacks("the risk groups, as the model made no call")
            continue
        cohort, group = scored.cohort.take(called), group[called]
        patients = pd.DataFrame({"id": cohort.ids, "cohort": scored.among.name, "group": np.array(names)[group]})
        yield Findings({"risk_strata": _table(asked, scored, cohort, group), "patient_strata": patients})
        if cohort.time is not None:
            curves = {
                (asked.headline, scored.among.name, name): aalen_johansen(cohort.time[own], cohort.status[own])
                for number, name in enumerate(names)
                if (own := group == number).any()
            }
            table = curve_table(curves, "model")
            described = table.assign(low=np.nan, high=np.nan) if scored.among.role is Role.RESAMPLED else table
            yield Findings({"strata_curves": described})


def frozen_bounds(asked: Asked) -> Floats | None:
    landmarks = asked.frozen.training.landmarks
    return landmarks.bounds[asked.headline].get(str(asked.study.risk_groups)) if landmarks else None


def group_numbers(asked: Asked, scored: Scored) -> Ints:
    """Each patient's group under the headline model, from 0 for the lowest; or NO_CALL."""
    said, count, bounds = scored.said[asked.headline], asked.study.risk_groups, frozen_bounds(asked)
    if isinstance(said, HeldOut):
        return out_of_fold_groups(said, count)
    if count == 2:
        return said.call
    return np.full(len(said.call), NO_CALL) if bounds is None else _groups(said.score, said.call, bounds)


def out_of_fold_groups(said: HeldOut, count: int) -> Ints:
    """From the first split that tested each patient. A vote of all would be that of an ensemble, which is better.

    Each split's model has a scale of its own, so its bounds are found among the patients that it scores.
    """
    group, done = np.full(said.test.shape[1], NO_CALL), np.zeros(said.test.shape[1], dtype=np.bool_)
    for test, score, call in zip(said.test, said.score, said.call, strict=True):
        if (new := test & ~done).any():
            group[new] = call[new] if count == 2 else _groups(score[new], call[new], equal_groups(score[test], count))
            done |= new
    return group


def _groups(score: Floats, call: Ints, bounds: Floats) -> Ints:
    return np.where(call == NO_CALL, NO_CALL, bounds.searchsorted(score))


def _table(asked: Asked, scored: Scored, cohort: Cohort, group: Ints) -> pd.DataFrame:
    names, tested, rows = RISK_GROUPS[asked.study.risk_groups], scored.among.role is not Role.RESAMPLED, []
    ends, ratios, trend = np.full(len(names) + 1, np.nan), [Ratio()] * len(names), np.nan
    if tested:
        ends[1:-1], ties = frozen_bounds(asked), asked.study.ties
        if not group.min():
            ratios[1:] = fit_ratios(cohort, np.eye(len(names))[group, 1:], ties).ratios
        trend = fit_ratios(cohort, group[:, None].astype(np.float64), ties).ratio(0).p
    for number, name in enumerate(names):
        own = cohort.take(group == number)
        risk = observed_risk(own, asked.study.horizon)
        sizes = (*ends[number : number + 2], len(own), int(own.case.sum()))
        shown = risk if tested else Interval(risk.value)
        rows.append((asked.headline, scored.among.name, name, *sizes, *shown, *ratios[number][:3], trend))
    return pd.DataFrame(rows, columns=COLUMNS)


def observed_risk(cohort: Cohort, horizon: float | None) -> Interval:
    """The share of cases, or the cumulative incidence by the horizon."""
    if not len(cohort) or (horizon and not reaches(cohort, horizon)):
        return Interval()
    if horizon is None:
        return share(cohort, cohort.case)
    return aalen_johansen(cohort.follow_up, cohort.status).at(horizon).taken_from(1)


QUESTION = Question(answer)
