"""The values that patients lack, and what was done about them."""

from collections.abc import Iterator

from panelsmith.evaluation_sets import POOLED
from panelsmith.messages import counted
from panelsmith.report import words
from panelsmith.report.blocks import Block, Prose, Section, section, table
from panelsmith.report.columns import COHORT, FEATURE, numeric
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds

OFTEN = 0.1


def sections(results: Results) -> Iterator[Section]:
    yield section("gaps", "Missing values", _missing(results))


def sentences(results: Results) -> Sentences:
    text = "No analysed patient had a missing value."
    if results.study.model or len(results.table("missing")):
        level = ", or the commonest level" if results.frozen.training.schema.levels else ""
        text = (
            f"Features missing in over {100 * results.fitted_study.max_missing:g}% of the training patients were left "
            f"out, and other missing values took the training median{level}. A patient who lacked over half of a panel "
            "got no call."
        )
    yield Paragraph.DATA, text


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    for cohort in grounds.working:
        if (share := results.estimate(cohort, "no_call_fraction").value) >= OFTEN:
            yield f"In {cohort.phrase}, {words.percent(share)} of patients lack over half of the panel and got no call."


TOPIC = Topic(sections, sentences, cautions, shared=("missing",))


def _missing(results: Results) -> Iterator[Block | None]:
    missing = results.table("missing")
    if missing.empty:
        if results.cohorts:
            yield Prose("No analysed patient lacks a value.")
        return
    missing = missing[missing["cohort"] != POOLED.name].sort_values("fraction", ascending=False, kind="stable")
    features = len(results.frozen.training.schema.names)
    yield Prose(f"Values are missing in {words.count(missing['marker'].nunique())} of {counted(features, 'feature')}.")
    columns = [FEATURE, COHORT, numeric("Missing", "missing", words.count), numeric("Share", "fraction", words.percent)]
    yield table("missing", "Missing values by feature", missing, columns, folded=len(missing) > 10)
