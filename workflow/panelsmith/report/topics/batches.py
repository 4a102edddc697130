"""Whether the batches differ, and how much of the result is theirs."""

from collections.abc import Iterator

from panelsmith.evaluation_sets import BY_BATCH, NESTED
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import PATIENTS, P, numeric, text
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds


def sections(results: Results) -> Iterator[Section]:
    columns = [
        text("Batch", "batch"),
        PATIENTS,
        numeric("Cases" if results.diagnosis else f"Events by {results.horizon}", "positives", words.count),
        numeric("Share of cases" if results.diagnosis else "Estimated risk", "positive_share", words.percent),
        numeric("Values missing", "missing_share", words.percent),
    ]
    sizes = table("batch", "Training patients by batch", results.table("batch"), columns)
    tests = [text("Batches compared on", "test"), text("Test", "method"), P]
    differences = table("batch_tests", "Do the batches differ?", results.table("batch_tests"), tests)
    yield section("batches", "Batches", [sizes, differences], folded=True)


def sentences(results: Results) -> Sentences:
    if BY_BATCH in results.cohorts:
        yield Paragraph.VALIDATION, "Batches were also left out in turn, and tested with models fitted to the others."


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    if grounds.credible and grounds.basis == NESTED and grounds.by_batch.high < grounds.fair(NESTED).value:
        name, within = words.metric_label(results.metric), words.phrase(grounds.by_batch)
        yield f"The panel may do less well in a new batch: within a batch left out, the {name} is {within}."


TOPIC = Topic(sections, sentences, cautions, shared=("batch", "batch_tests"))
