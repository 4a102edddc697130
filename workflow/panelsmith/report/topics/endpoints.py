"""The same scores and calls against other outcomes."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.config.source import SurvivalOutcome
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import COHORT, model_column, text
from panelsmith.report.results import Results, first_estimate, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.topics.horizons import measures, side_by_side


def sections(results: Results) -> Iterator[Section]:
    if (rows := results.table("endpoints")).empty:
        return
    wide = side_by_side(results, rows, ["endpoint", "horizon"])
    wide["endpoint"] = [_title(results, *row) for row in wide[["endpoint", "horizon"]].to_numpy()]
    columns = [COHORT, text("Endpoint", "endpoint"), model_column(results), *measures("Positive")]
    legend = (
        "With 95% intervals. Nothing was fitted to these endpoints. The C-index covers all follow-up, and the other "
        "measures are by the horizon. Patients who lack an endpoint are left out of its row."
    )
    own, others = matching(wide, model=results.headline), wide[wide["model"] != results.headline]
    blocks = [
        table("endpoints", "Performance for other endpoints", own, columns, legend=legend),
        table("endpoints-others", "The other models, by endpoint", others, columns, source="endpoints", folded=True),
    ]
    yield section("endpoints", "Other endpoints", blocks, finding=_finding(results, rows))


def _name(results: Results, key: str) -> str:
    return results.study.endpoints[key].name or key


def _title(results: Results, key: str, horizon: float) -> str:
    endpoint, name = results.study.endpoint(key), _name(results, key)
    return f"{name}, {endpoint.time_text(horizon)}" if isinstance(endpoint, SurvivalOutcome) else name


def _finding(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    for key, endpoint in results.study.endpoints.items():
        metric = "c_index" if isinstance(endpoint, SurvivalOutcome) else "auc"
        own = matching(rows, model=results.headline, endpoint=key, metric=metric).dropna(subset="value")
        for cohort in results.cohorts_in(own):
            estimate = words.phrase(first_estimate(matching(own, cohort=cohort)))
            yield f"For {_name(results, key)}, the {words.metric_label(metric)} in {cohort.phrase} was {estimate}."


def sentences(results: Results) -> Sentences:
    if len(rows := results.table("endpoints")):
        names = words.joined(_name(results, key) for key in dict.fromkeys(rows["endpoint"]))
        yield Paragraph.VALIDATION, f"The same scores and calls were also judged against {names}, without refitting."


TOPIC = Topic(sections, sentences, shared=("endpoints",))
