"""What the markers add to the covariates."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.evaluation_sets import NESTED
from panelsmith.messages import counted
from panelsmith.names import ADDED, ADDED_COMPLETE, BASELINE, MARKERS_ALONE
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import MARKED_COHORT, numeric
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic


def sections(results: Results) -> Iterator[Section]:
    if BASELINE not in results.models[1:]:
        return
    models = {BASELINE: "Covariates alone", MARKERS_ALONE: "Markers alone"}
    models[results.headline] = results.label(results.headline)
    rows = [
        {"cohort": cohort.name, "p": results.estimate(cohort, ADDED).value}
        | {"complete": results.estimate(cohort, ADDED_COMPLETE).value}
        | {"gain": words.estimate(*results.gain(cohort), digits=3)}
        | {model: words.estimate(*results.estimate(cohort, model=model)) for model in models}
        for cohort in results.cohorts
        if not cohort.optimistic
    ]
    columns = [
        MARKED_COHORT,
        *(numeric(label, model, str) for model, label in models.items()),
        numeric("Gain", "gain", str),
        numeric("Added p", "p", words.p_value),
    ]
    gaps = _has_gaps(results)
    columns += [numeric("p, complete cases", "complete", words.p_value)] if gaps else []
    legend = (
        "With 95% intervals. The p-value says whether the markers know anything of the outcome that the covariates do "
        "not, and the gain how much that helps to rank patients. The test is the more sensitive, so it can pass where "
        "the gain's interval holds 0."
    )
    if gaps:
        legend += (
            " Missing covariates are multiply imputed, which supposes that they are missing at random. The last column "
            "leaves those patients out: it has less power, but needs no model of them."
        )
    title = f"The {words.metric_label(results.metric)} with and without the markers"
    shown = table("added_value", title, pd.DataFrame(rows), columns, legend=legend, source="performance")
    yield section("added", "What the markers add", [shown], finding=_finding(results))


def _has_gaps(results: Results) -> bool:
    return len(results.table("performance", metric=ADDED_COMPLETE)) > 0


def _finding(results: Results) -> Iterator[str]:
    for cohort in results.cohorts:
        if not cohort.optimistic and (gain := results.gain(cohort)).exists:
            test = words.added_test(results.estimate(cohort, ADDED).value)
            yield (
                f"In {cohort.phrase}, the {words.metric_label(results.metric)} of the covariates alone was "
                f"{words.estimate(*results.estimate(cohort, model=BASELINE))}, and the markers changed it by "
                f"{words.estimate(*gain, digits=3)}{test}."
            )


def sentences(results: Results) -> Sentences:
    tested = results.cohorts_in(results.table("performance", "value", metric=ADDED))
    if tested:
        text = (
            "Added value was tested one-sidedly, by the generalised covariance measure between a model's score and the "
            "outcome's residuals, each adjusted for the covariates and for the clinical model's own score."
        )
        if _has_gaps(results):
            text += " It was pooled over the imputations of missing covariates by Rubin's rules."
        yield Paragraph.STATISTICS, text
    if NESTED in tested:
        shuffles = counted(len(results.table("added_permutations")) - 1, "permutation")
        text = (
            f"In nested validation its p-value came from {shuffles} of the markers' residuals on the covariates, among "
            f"patients of similar clinical risk, each with a {results.study.folds}-fold cross-validation of the whole "
            "method."
        )
        yield Paragraph.STATISTICS, text


TOPIC = Topic(sections, sentences, shared=("added_permutations",))
