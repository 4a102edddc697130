"""The values that patients lack, and what was done about them."""

from collections.abc import Iterator

from panelsmith.evaluation_sets import NESTED, POOLED
from panelsmith.messages import counted, listing
from panelsmith.names import BLANKS_LOW, BLINDED
from panelsmith.report import words
from panelsmith.report.blocks import Block, Prose, Section, section, table
from panelsmith.report.columns import COHORT, FEATURE, P, Q, numeric, text
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds, beats_chance
from panelsmith.resampling.training import gap_rule

OFTEN = 0.1
# Two readings of the blanks that differ by this much are both shown on the first screen.
MATTERS = 0.03
_FILLS = {
    "auto": (
        "A marker's missing values were taken for undetected, and set below its lowest value, where the training "
        "patients showed that gaps went with low values or with the outcome. Otherwise they took the training median. "
        "That was decided anew in each split"
    ),
    "low": "A marker's missing values were taken for undetected, and set below its lowest training value",
    "median": "A marker's missing values took its training median",
}


def sections(results: Results) -> Iterator[Section]:
    yield section("gaps", "Missing values", [*_missing(results), *_by_outcome(results)], folded=True)


def sentences(results: Results) -> Sentences:
    said, study = "No analysed patient had a missing value.", results.fitted_study
    if results.study.model or len(results.table("missing")):
        # A format 1 model has no such setting, and took medians.
        rule = gap_rule(study) if "missing_markers" in results.frozen.settings else "median"
        kept = "" if rule == "median" else ", unless one class mostly had them"
        said = (
            f"Features missing in over {100 * study.max_missing:g}% of the training patients were left out{kept}. "
            f"{_FILLS[rule]}. A patient who lacked over half of a panel, undetected values apart, got no call."
        )
    yield Paragraph.DATA, said


def doubts(results: Results, _: Grounds) -> Iterator[str]:
    without = results.alternative(NESTED, BLINDED)
    if without.exists and not beats_chance(without) and without.value < results.estimate(NESTED).value - MATTERS:
        yield "it rests on which values are missing"


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    metric = words.metric_label(results.metric)
    if (without := results.alternative(NESTED, BLINDED)).exists:
        telling = results.table("missing_tests", follows_outcome=True)["marker"].tolist()
        markers = [name for name in telling if name in results.frozen.training.schema.markers]
        removed = f"Without {'it' if len(markers) == 1 else 'those markers'}, and with other" if markers else "With"
        yield (
            f"Which values are missing follows the outcome{f', in {listing(telling, 5)}' if telling else ''}. That may "
            f"be biology, or how samples and records were handled. {removed} gaps filled at random, the nested "
            f"{metric} is {words.phrase(without)}."
        )
    for cohort in (grounds.basis, *grounds.new):
        if abs((low := results.alternative(cohort, BLANKS_LOW)).value - results.estimate(cohort).value) >= MATTERS:
            yield (
                f"In {cohort.phrase}, blanks in the panel took the training median. If they are values too low to "
                f"detect, the {metric} there is {words.phrase(low)}; then fit with `missing_markers: low`."
            )
    for cohort in grounds.working:
        if (share := results.estimate(cohort, "no_call_fraction").value) >= OFTEN:
            yield f"In {cohort.phrase}, {words.percent(share)} of patients lack over half of the panel and got no call."


TOPIC = Topic(sections, sentences, cautions, shared=("missing", "missing_tests"), doubts=doubts)


def _by_outcome(results: Results) -> Iterator[Block | None]:
    if (tests := results.table("missing_tests")).empty:
        return
    positive, negative = ("cases", "controls") if results.diagnosis else ("those with the event", "those without it")
    overall, rows = tests.iloc[0], tests.iloc[1:]
    verdict = "No single feature's gaps clearly follow the outcome."
    if telling := rows["follows_outcome"].sum():
        verdict = f"The gaps of {counted(telling, 'feature')} clearly follow the outcome."
    yield Prose(
        f"In training, {positive} lack {words.percent(overall['share_positive'])} of their values and {negative} "
        f"{words.percent(overall['share_negative'])} ({words.p_phrase(overall['p'])}). {verdict}"
    )
    columns = [
        FEATURE,
        numeric(f"Missing in {positive}", "share_positive", words.percent),
        numeric(f"Missing in {negative}", "share_negative", words.percent),
        P,
        Q,
        text("Filled as", "filled"),
    ]
    yield table("missing_tests", "Missing values by outcome", rows, columns, folded=len(rows) > 10)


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
