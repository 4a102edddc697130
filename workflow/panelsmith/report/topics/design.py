"""Rows that belong together: the estimate within pairs, and what the methods text says of the design."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.evaluation_sets import set_named
from panelsmith.ingest.design import NEAR_COPY
from panelsmith.report import words
from panelsmith.report.blocks import Prose, Section, section, table
from panelsmith.report.columns import MARKED_COHORT, model_column, numeric
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds, beats_chance

# Within pairs, the estimate is worth a caution when it is this much higher.
FAR_APART = 0.1
_ACROSS = ("across", "across_low", "across_high")


def sections(results: Results) -> Iterator[Section]:
    rows = results.honest_first(results.table("performance", "value", metric=_metric(results)))
    if rows.empty:
        return
    name, judged = words.metric_label(results.metric), zip(rows["cohort"], rows["model"], strict=True)
    across = [results.estimate(set_named(cohort), model=model) for cohort, model in judged]
    rows = pd.concat([rows.reset_index(drop=True), pd.DataFrame(across, columns=list(_ACROSS))], axis="columns")
    columns = [
        MARKED_COHORT,
        model_column(results),
        numeric(f"{name} within pairs (95% CI)", ("value", "low", "high"), words.estimate),
        numeric(f"{name} across pairs (95% CI)", _ACROSS, words.estimate),
    ]
    text = (
        "Within pairs, each row is compared only with the rows that it is matched or related to. That shows whether "
        "the markers follow the outcome. Across pairs, it is compared with everyone, as a new patient would be."
    )
    shown = table("within_pairs", "Within and across pairs", rows, columns, source="performance")
    yield section("pairs", "Within pairs", [Prose(text), shown])


def sentences(results: Results) -> Sentences:
    study = results.fitted_study
    if study.where:
        chosen = (f"{name} was {' or '.join(values)}" for name, values in study.where.items())
        yield Paragraph.DATA, f"Only rows in which {words.joined(chosen)} were analysed."
    if len(results.table("excluded", reason=NEAR_COPY)):
        yield Paragraph.DATA, "Rows with one outcome whose markers were near-copies of each other were averaged."
    if study.pair or len(results.table("performance", metric=_metric(results))):
        rows = f"Rows with the same {study.pair}" if study.pair else "Rows whose markers were near-copies"
        yield Paragraph.VALIDATION, f"{rows} were drawn together in every split, fold, permutation and bootstrap."
        yield Paragraph.STATISTICS, "Variances allowed for the likeness of related rows."


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    within = results.estimate(grounds.basis, _metric(results))
    if beats_chance(within) and (
        within.value > grounds.estimate.value + FAR_APART or not beats_chance(grounds.estimate)
    ):
        yield (
            f"Within pairs the {words.metric_label(results.metric)} is {words.phrase(within)}. The panel tells a row "
            "from its own match better than it judges a single new patient, for whom the estimate across pairs holds."
        )


TOPIC = Topic(sections, sentences, cautions)


def _metric(results: Results) -> str:
    return f"{results.metric}_within_pair"
