"""How far the features of the validation cohort and of new cohorts lie from those of training."""

from collections.abc import Iterator

from panelsmith.metrics.intervals import Interval
from panelsmith.models.drift import row_names
from panelsmith.names import OTHER_SCALE
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, section, table
from panelsmith.report.columns import COHORT, FEATURE, MARKER, flag, numeric, text
from panelsmith.report.forest import ARROWS, MOST_FEATURES, Mark, forest
from panelsmith.report.inks import cohort_ink
from panelsmith.report.plots import Plot, Span, shortened
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic

# One wild shift must not squeeze all others into a dot.
_WIDEST_SHIFT = 5.0


def sections(results: Results) -> Iterator[Section]:
    yield section("new-cohorts", "Other cohorts against training", _new_cohorts(results), folded=True)


def sentences(results: Results) -> Sentences:
    if names := list(results.study.cohorts):
        cohorts = f"{'cohort' if len(names) == 1 else 'cohorts'} {words.joined(names)}"
        yield Paragraph.VALIDATION, f"The saved models were applied without refitting to the new {cohorts}."
    if names := [name for name, source in results.study.cohorts.items() if source.rescale]:
        text = "each marker was first mapped to the training distribution by its percentiles, without using outcomes"
        yield Paragraph.VALIDATION, f"In {words.joined(names)}, {text}."


TOPIC = Topic(sections, sentences, shared=("drift", "matches"))


def _new_cohorts(results: Results) -> Iterator[Block | None]:
    yield drift_forest
    if len(drift := results.table("drift")):
        columns = [
            COHORT,
            FEATURE,
            text("Level", "level"),
            flag("In a model", "in_panel"),
            numeric("Training", ("training_median", "training_q1", "training_q3"), words.quartiles),
            numeric("This cohort", ("median", "q1", "q3"), words.quartiles),
            numeric("Share in training", "training_share", words.percent),
            numeric("Share here", "share", words.percent),
            numeric("Shift (SD)", "shift"),
            numeric("Ratio", "ratio", words.number),
            text("Flag", "flag"),
        ]
        legend = (
            "Median (quartiles). The shift is that of the mean, and the ratio that of typical values, against training."
        )
        ordered = drift.sort_values("in_panel", ascending=False, kind="stable")
        yield table("drift", "Features in other cohorts", ordered, columns, legend=legend, folded=True)
    matches = [COHORT, MARKER, text("Matched to", "column"), numeric("Mass shift (ppm)", "shift_ppm", words.count)]
    yield table("matches", "Peaks matched by mass", results.table("matches"), matches, folded=True)


def drift_forest(results: Results) -> Iterator[Plot]:
    if (table := results.table("drift", "shift", in_panel=True)).empty:
        return
    table = table.assign(marker=row_names(table))
    ranked = table["shift"].abs().groupby(table["marker"]).max().sort_values(ascending=False, kind="stable")
    markers, columns = list(ranked.index[:MOST_FEATURES]), []
    for cohort in results.cohorts_in(table):
        own = matching(table, cohort=cohort).set_index("marker").reindex(markers, columns=["shift", "ratio", "flag"])
        ink = cohort_ink(results, cohort)
        columns.append((cohort.label, [Mark(Interval(row[0]), _note(*row), ink) for row in own.to_numpy()]))
    reach = min(max(ranked.iloc[0], 1.0), _WIDEST_SHIFT)
    figure, _ = forest(markers, columns, Span("Shift of the mean (training SDs)", -reach, reach))
    legend = (
        "How far the mean of each feature that the models use lies from its mean in training. Near 0 is as expected. "
        "A large shift may come from other units, another assay or other patients, such as a different share of "
        "cases; find out which before you trust the scores. No shift does not show that the models still work."
    )
    legend += shortened(markers, len(ranked), "features, those that moved most") + ARROWS
    yield Plot("drift", "Other cohorts against training", legend, figure)


def _note(shift: float, ratio: float, flag: str) -> str:
    if flag == OTHER_SCALE:
        return f"Other scale: {words.number(ratio, 2)}×"
    size = words.fixed(shift) if abs(shift) < 1000 else words.number(shift, 2)
    return f"{size}, shifted" if flag == "shifted" else size
