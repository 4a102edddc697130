"""A methods section, written from the settings that ran. What did not run is not mentioned."""

from collections.abc import Iterator

from panelsmith.config.source import ClassOutcome, SurvivalOutcome
from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.names import BY_BATCH
from panelsmith.report import words
from panelsmith.report.blocks import Prose
from panelsmith.report.lookup import Lookup
from panelsmith.report.sections.model_methods import diagnosis_methods, prognosis_methods


def methods(lookup: Lookup) -> list[Prose]:
    fitted = fitted_study(lookup)
    models = (
        diagnosis_methods(fitted, compared=not lookup.study.model)
        if isinstance(fitted, DiagnosisStudy)
        else prognosis_methods(fitted)
    )
    paragraphs = {
        "Data": [*_patients(lookup, fitted), *_assay(lookup, fitted), *_gaps(lookup, fitted)],
        "Models": [*models, f"{words.model_label(lookup.headline)} was the primary model."],
        "Validation": [*_resampling(lookup), *_other_patients(lookup)],
        "Statistics": [*_figures(lookup), *_survival(lookup), _software(lookup, fitted)],
    }
    return [Prose(" ".join(sentences), lead) for lead, sentences in paragraphs.items() if sentences]


def fitted_study(lookup: Lookup) -> AnyStudy:
    """The settings under which the models were fitted. A study that is given its models finds them in their file."""
    study, frozen = lookup.study, lookup.results.frozen
    if not study.model:
        return study
    return type(study).model_validate(
        {**frozen.settings, "name": study.name, "data": study.model, "freeze": list(frozen.models)}
    )


def _patients(lookup: Lookup, study: AnyStudy) -> Iterator[str]:
    training, outcome = lookup.results.frozen.training, study.outcome
    schema = training.schema
    if lookup.study.simulated:
        yield "The data were simulated."
    if isinstance(outcome, ClassOutcome):
        cases, controls = (words.joined(values) for values in (outcome.case, outcome.control))
        groups = (
            f"{words.counted(training.positives, 'case')}, labelled {cases}, and "
            f"{words.counted(training.patients - training.positives, 'control')}, labelled {controls}"
        )
    else:
        groups = words.counted(training.positives, "event")
    verb = "had been developed earlier" if lookup.study.model else "were developed"
    candidates = words.counted(len(schema.markers), "candidate marker")
    if schema.covariates:
        candidates += f" and {words.counted(len(schema.covariates), 'covariate')} ({words.joined(schema.covariates)})"
    yield f"The models {verb} on {words.counted(training.patients, 'patient')} ({groups}), from {candidates}."
    if isinstance(outcome, SurvivalOutcome):
        yield f"High risk was defined as the event at or before {lookup.horizon}."
        if outcome.competing:
            yield (
                f"Competing events ({words.joined(outcome.competing)}) were handled by Aalen-Johansen incidences and "
                "cause-specific hazard ratios."
            )
    if study.subject:
        yield "Each patient's replicates were averaged."


def _assay(lookup: Lookup, study: AnyStudy) -> Iterator[str]:
    if study.format == "spectra":
        spectra = study.spectra
        yield (
            f"Spectra were restricted to {spectra.mass_range[0]:,g} to {spectra.mass_range[1]:,g} Da, or the part of "
            "that range which they covered, baseline-corrected (SNIP), calibrated on shared peaks and normalised to "
            f"the total ion current. Peaks were detected at a signal-to-noise ratio of {spectra.snr[0]:g} and "
            f"clustered in windows of {100 * spectra.window:g}% of their mass. Clusters found in at least "
            f"{100 * spectra.min_fraction:g}% of spectra were kept, and completed at a ratio of {spectra.snr[1]:g}. "
            "These steps used no outcome and no validation patient's spectrum, and were not repeated in resampling."
        )
    if study.format == "ihc-scores":
        bounds = words.joined(f"{bound:g}%" for bound in study.ihc.extent_bounds)
        yield (
            f"A core's score was its intensity (0 to {study.ihc.max_intensity}) times its extent grade (0 to "
            f"{len(study.ihc.extent_bounds)}, with upper limits of {bounds} stained). A patient's score was the "
            "mean over the readable cores."
        )
    if len(lookup.table("agreement")):
        yield "Where readers differed, a third reader or a consensus decided."


def _gaps(lookup: Lookup, study: AnyStudy) -> Iterator[str]:
    if lookup.study.model or len(lookup.table("missing")):
        level = ", or the commonest level" * bool(lookup.results.frozen.training.schema.levels)
        yield (
            f"Features missing in over {100 * study.max_missing:g}% of the training patients were left out, and other "
            f"missing values took the training median{level}. A patient who lacked over half of a panel got no call."
        )
    else:
        yield "No analysed patient had a missing value."


def _resampling(lookup: Lookup) -> Iterator[str]:
    if (study := lookup.study).model:
        return
    if isinstance(study, DiagnosisStudy):
        fractions = [f"{100 * share:g}%" for share in sorted(study.holdout.train_fractions)]
        yield (
            f"The training cohort was split at random {study.holdout.iterations:,} times, by class, with "
            f"{words.joined(fractions)} of patients for fitting. In the nested protocol, imputation, scaling, "
            "screening, selection and tuning were repeated inside each split. In the published protocol, which is "
            "optimistic, panels were chosen once on all patients. The saved models' nested figures are from the "
            f"{fractions[-1]} splits. The whole method was also checked by {study.folds}-fold cross-validation."
        )
    else:
        repeats = f", repeated {study.nested.repeats} times" * (study.nested.repeats > 1)
        yield (
            f"Imputation, scaling, selection and tuning were repeated inside a stratified {study.folds}-fold "
            f"cross-validation of the training cohort{repeats} (nested validation)."
        )
    tested: dict[int, list[str]] = {}
    for model in lookup.results.frozen.models:
        if shuffles := len(lookup.table("permutations", model=model)):
            tested.setdefault(shuffles - 1, []).append(words.model_label(model))
    if tested:
        counts = "; ".join(
            f"{words.counted(shuffles, 'shuffle')} for {words.joined(names)}" for shuffles, names in tested.items()
        )
        yield (
            f"A permutation test repeated a {study.folds}-fold cross-validation of the whole method on outcomes "
            f"shuffled{' within batches' * bool(study.batch)} ({counts})."
        )
    if BY_BATCH in lookup.cohorts:
        yield "Batches were also left out in turn, and tested with models fitted to the others."


def _other_patients(lookup: Lookup) -> Iterator[str]:
    if split := lookup.study.split:
        how = "drawn at random, stratified by outcome" if split.fraction else "named in the data"
        size = words.counted(lookup.figure("validation", "n").value, "patient")
        yield f"The primary result is from a validation cohort of {size}, {how}, who had no part in fitting."
    if names := list(lookup.study.cohorts):
        yield (
            f"The saved models were applied without refitting to the new {'cohort' if len(names) == 1 else 'cohorts'} "
            f"{words.joined(names)}."
        )


def _figures(lookup: Lookup) -> Iterator[str]:
    if not lookup.cohorts:
        return
    if lookup.diagnosis:
        yield (
            "Discrimination was measured by the area under the ROC curve (AUC). On a single cohort, 95% intervals "
            "are DeLong's for the AUC and Wilson's for proportions."
        )
    else:
        yield (
            "Discrimination was measured by Harrell's C-index, with a jackknife 95% interval. Figures at the horizon "
            "used inverse-probability-of-censoring weights and, under censoring, variances from "
            f"{lookup.study.evidence.bootstrap:,} bootstrap resamples."
        )
    if "nested" in lookup.cohorts:
        yield (
            "Nested figures are means over the splits, and their intervals add the sampling variance of the cohort "
            "to the Nadeau-Bengio variance."
        )
    if len(lookup.table("calibration")):
        yield "Probabilities were judged by the Brier score, the calibration slope and intercept, and decision curves."


def _survival(lookup: Lookup) -> Iterator[str]:
    if not isinstance(study := lookup.study, PrognosisStudy):
        return
    if len(lookup.table("cox")):
        adjusted = ", adjusted for the covariates" * bool(study.covariates)
        curves = "cumulative incidence" if study.survival.competing else "Kaplan-Meier"
        yield (
            f"Risk groups were compared by {curves} curves, log-rank and Breslow tests, and Cox regression "
            f"({study.cox.ties.capitalize()}'s rule for ties{adjusted}), with score tests of proportional hazards."
            + " Tests and regressions were stratified by batch."
            * bool(lookup.table("cox")["strata"].max() > 1)
        )
    if len(lookup.table("cutoffs")):
        fixed = words.joined(f"{name} at {value:g}" for name, value in study.cutoffs.fixed.items())
        exception = f", except {fixed}" if fixed else ""
        yield (
            "For the univariate table, each feature was cut at the point of its training ROC curve nearest "
            f"(0, 1){exception}. Training p-values were corrected for that search by "
            f"permutation, and the false discovery rate was held at {study.cutoffs.alpha:g}."
        )


def _software(lookup: Lookup, study: AnyStudy) -> str:
    version = lookup.results.frozen.versions["panelsmith"]
    return f"The models were fitted with panelsmith {version}, with seed {study.seed}."
