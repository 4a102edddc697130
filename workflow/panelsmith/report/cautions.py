"""What should stop a reader from trusting the headline. Each has a bar high enough that it is worth reading."""

from collections.abc import Iterator

from panelsmith.report import words
from panelsmith.report.lookup import Lookup
from panelsmith.report.verdict import Evidence, Verdict, beats_chance

FEW_PATIENTS = 30
WIDE_INTERVAL = 0.2
USEFUL = 0.7
OFTEN = 0.1
STABLE = 0.5
# A calibration figure is poor when it is outside this range and its interval excludes the ideal.
FAIR_SLOPE, FAIR_INTERCEPT = (2 / 3, 1.5), 0.5


def cautions(lookup: Lookup, evidence: Evidence, verdict: Verdict) -> tuple[str, ...]:
    """The finer points are left out where there is no panel to trust in the first place."""
    noted = [note.text for note in lookup.results.findings.notes if note.level == "warning"]
    own = [*_size(lookup, evidence, verdict), *_empty_panels(lookup)]
    if verdict.credible:
        own += [*_training(lookup, evidence), *_panel(lookup)]
        own += [text for cohort in (evidence.basis, *evidence.new) for text in _use(lookup, evidence, cohort)]
    return (*noted, *own)


def _size(lookup: Lookup, evidence: Evidence, verdict: Verdict) -> Iterator[str]:
    figure = evidence.figure
    n, positives = (lookup.figure(evidence.basis, metric).value for metric in ("n", "n_positive"))
    if lookup.diagnosis:
        groups = [
            words.counted(size, noun)
            for size, noun in ((positives, "case"), (n - positives, "control"))
            if size < FEW_PATIENTS
        ]
    else:
        groups = [f"{words.counted(positives, 'event')} by {lookup.horizon}"] * (positives < FEW_PATIENTS)
    # Without a finding, the width matters where it leaves room for a useful panel. A confounded interval cannot say.
    matters = verdict.credible or (figure.high >= USEFUL and not evidence.confounded and not evidence.empty)
    wide = matters and figure.high - figure.low > WIDE_INTERVAL
    span = (
        f"the true {words.metric_label(lookup.metric)} could be anywhere from {words.interval(figure.low, figure.high)}"
    )
    if groups:
        yield f"The result rests on only {' and '.join(groups)}{f', and {span}' if wide else ''}."
    elif wide:
        yield f"The interval is wide: {span}."


def _empty_panels(lookup: Lookup) -> Iterator[str]:
    if (share := lookup.figure("nested", "empty_fraction").value) >= OFTEN:
        yield f"The method found no panel in {words.percent(share)} of the nested splits. Those count as chance."


def _training(lookup: Lookup, evidence: Evidence) -> Iterator[str]:
    if evidence.basis == "validation" and evidence.permutation_passed is False:
        yield (
            "The training cohort did not pass its permutation test, so the result rests on the validation cohort alone."
        )
    if evidence.confounded and evidence.by_batch.exists and evidence.by_batch.high < evidence.figure.value:
        name = words.metric_label(lookup.metric)
        yield f"Part of the headline is the batch: within a batch left out, the {name} is {evidence.by_batch.phrase()}."


def _panel(lookup: Lookup) -> Iterator[str]:
    if set(lookup.panel) <= set(lookup.results.frozen.training.schema.covariates):
        yield "The panel holds clinical covariates only, so it says nothing for the markers."
    if len(chosen := lookup.table("stability", model=lookup.headline, cohort="nested")):
        steady = set(chosen["marker"][chosen["frequency"] >= STABLE]) & set(lookup.panel)
        if 2 * len(steady) < len(lookup.panel):
            yield (
                f"The panel is unstable: {f'only {len(steady)}' if steady else 'none'} of its {len(lookup.panel)} "
                "members came back in at least half of the nested splits. Other patients would give another panel."
            )


def _use(lookup: Lookup, evidence: Evidence, cohort: str) -> Iterator[str]:
    """Faults in the calls and probabilities of a panel that ranks patients well."""
    if not beats_chance(lookup.figure(cohort)) or cohort in evidence.other_units:
        return
    place = words.cohort_phrase(cohort)
    slope, intercept = (lookup.figure(cohort, f"calibration_{part}") for part in ("slope", "intercept"))
    faults = {
        "too extreme": slope.value < FAIR_SLOPE[0] and slope.high < 1,
        "too timid": slope.value > FAIR_SLOPE[1] and slope.low > 1,
        "too low on the whole": intercept.value > FAIR_INTERCEPT and intercept.low > 0,
        "too high on the whole": intercept.value < -FAIR_INTERCEPT and intercept.high < 0,
    }
    if found := [fault for fault, present in faults.items() if present]:
        yield (
            f"In {place} the probabilities are {' and '.join(found)} (calibration slope {words.fixed(slope.value)}, "
            f"intercept {words.fixed(intercept.value)}). Recalibrate them before quoting a patient's risk."
        )
    if (share := lookup.figure(cohort, "no_call_fraction").value) >= OFTEN:
        yield f"In {place}, {words.percent(share)} of patients lack over half of the panel and got no call."
