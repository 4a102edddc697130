"""The same scores and calls, judged against outcomes to which nothing was fitted."""

from collections.abc import Iterator
from dataclasses import replace

from panelsmith.cohort import UNKNOWN, Cohort
from panelsmith.config.source import SurvivalOutcome
from panelsmith.config.study import AnyStudy
from panelsmith.findings import Findings
from panelsmith.ingest.annotations import under_endpoint
from panelsmith.questions.horizons import METRICS, at_horizons, unreached
from panelsmith.questions.question import Asked, Question
from panelsmith.questions.variables import fitted_columns


def answer(asked: Asked) -> Iterator[Findings]:
    """`endpoints`: model, cohort, metric, value, low, high, endpoint, horizon."""
    study = asked.study
    for name, endpoint in study.endpoints.items():
        for scored in asked.held_out:
            cohort = under_endpoint(scored.cohort, name)
            known = cohort and replace(scored, cohort=cohort).take(cohort.status != UNKNOWN)
            if not known or not known.can_be_judged:
                yield scored.lacks(f"the endpoint '{name}', which too few have, or in another unit of time")
            elif isinstance(endpoint, SurvivalOutcome):
                rows = at_horizons(known, study, endpoint.horizons, (*METRICS, "c_index"))
                yield Findings({"endpoints": rows.assign(endpoint=name)})
            else:
                rows = known.estimates(study, None, METRICS)
                yield Findings({"endpoints": rows.assign(horizon=float("nan"), endpoint=name)})


def problems(study: AnyStudy, cohort: Cohort) -> Iterator[str]:
    for name, endpoint in study.endpoints.items():
        yield from fitted_columns(cohort, endpoint.columns, f"endpoints.{name}")
        if isinstance(endpoint, SurvivalOutcome) and (own := under_endpoint(cohort, name)):
            yield from unreached(own, endpoint.horizons, f"endpoints.{name}.horizon")


QUESTION = Question(answer, problems)
