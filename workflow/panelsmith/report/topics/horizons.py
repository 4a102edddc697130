"""The same scores and calls at other horizons."""

from collections.abc import Iterator, Sequence

import pandas as pd

from panelsmith.config.source import SurvivalOutcome
from panelsmith.metrics.intervals import Interval
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import COHORT, Column, model_column, numeric, parts_of
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic


def sections(results: Results) -> Iterator[Section]:
    outcome, rows = results.study.outcome, results.table("horizons")
    if rows.empty or not isinstance(outcome, SurvivalOutcome):
        return
    wide = side_by_side(results, rows, ["horizon"]).sort_values("horizon", kind="stable")
    wide = results.honest_first(wide)
    columns = [COHORT, model_column(results), numeric("Horizon", "horizon", outcome.time_text), *measures("Events")]
    legend = (
        f"With 95% intervals. The models were fitted for {results.horizon}, and keep their scores and calls at the "
        "other horizons. A dash marks what follow-up cannot give."
    )
    own, others = matching(wide, model=results.headline), wide[wide["model"] != results.headline]
    blocks = [
        table("horizons", f"Performance for {results.event} by each horizon", own, columns, legend=legend),
        table("horizons-others", "The other models by each horizon", others, columns, source="horizons", folded=True),
    ]
    yield section("horizons", "Other horizons", blocks, finding=_finding(results, outcome, rows))


def side_by_side(results: Results, rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """A row for each cohort, model and value of `keys`, with three columns for each metric."""
    records = [
        dict(zip(["cohort", "model", *keys], key, strict=True))
        | {f"{row['metric']} {part}": row[part] for row in own.to_dict("records") for part in Interval._fields}
        for key, own in rows.groupby(["cohort", "model", *keys], sort=False, dropna=False)
    ]
    return results.honest_first(pd.DataFrame(records))


def measures(positives: str) -> list[Column]:
    columns = [numeric("Patients", "n value", words.count), numeric(positives, "n_positive value", words.count)]
    return columns + [
        numeric(words.metric_label(metric), parts_of(metric), words.estimate)
        for metric in ("c_index", "auc", "sensitivity", "specificity")
    ]


def _finding(results: Results, outcome: SurvivalOutcome, rows: pd.DataFrame) -> Iterator[str]:
    aucs = matching(rows, model=results.headline, metric="auc").dropna(subset="value")
    for cohort in results.cohorts_in(aucs):
        own = matching(aucs, cohort=cohort)[["horizon", *Interval._fields]].to_numpy()
        each = (f"{words.phrase(Interval(*rest))} at {outcome.time_text(time)}" for time, *rest in own)
        yield f"In {cohort.phrase}, the AUC for {results.event} was {words.joined(each)}."


def sentences(results: Results) -> Sentences:
    if isinstance(outcome := results.study.outcome, SurvivalOutcome) and len(results.table("horizons")):
        others = words.joined(map(outcome.time_text, outcome.horizons[1:]))
        yield Paragraph.VALIDATION, f"The same scores and calls were also judged at {others}, without refitting."


TOPIC = Topic(sections, sentences, shared=("horizons",))
