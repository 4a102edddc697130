"""Who was analysed and who was not, who they were, and which of them the models were judged on."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from panelsmith.config.source import ClassOutcome, SurvivalOutcome
from panelsmith.config.study import AnyStudy, DiagnosisStudy
from panelsmith.evaluation_sets import TRAINING, VALIDATION, WHOLE_STUDY, EvaluationSet, Role, set_named
from panelsmith.messages import counted
from panelsmith.report import words
from panelsmith.report.blocks import Box, Flow, Section, Table, section, table
from panelsmith.report.columns import Column, numeric, text
from panelsmith.report.results import Results, matching
from panelsmith.report.steps import time_unit
from panelsmith.report.topic import Paragraph, Sentences, Topic

_VARIABLES = {
    "patients": "Patients",
    "class": "Class",
    "outcome": "End of follow-up",
    "follow-up": "Follow-up",
    "at the horizon": "At the horizon",
    "sets": "Sets of related rows",
    "batch": "Batch",
}
_GROUPS = {"control": "Controls", "case": "Cases", "low": "Low risk", "high": "High risk"}
_COUNTS = "Count (percent), or median (quartiles)."


def sections(results: Results) -> Iterator[Section]:
    yield section("flow", "Flow of patients", _flows(results), finding=_numbers(results))
    yield section(
        "patients", "Characteristics", [_characteristics(results), *_by_group(results)], finding=_follow_up(results)
    )


def sentences(results: Results) -> Sentences:
    yield from ((Paragraph.DATA, text) for text in _patients(results, results.fitted_study))
    yield from ((Paragraph.VALIDATION, text) for text in _splits(results))


TOPIC = Topic(sections, sentences, shared=("characteristics", "characteristics_by_group"))


def _sources(results: Results) -> dict[EvaluationSet, list[EvaluationSet]]:
    """What was read, and the cohorts that came of each."""
    sources = {} if results.study.model else {WHOLE_STUDY: [TRAINING, VALIDATION]}
    return sources | {each: [each] for each in results.new_cohorts}


def _flows(results: Results) -> Iterator[Flow]:
    for source, cohorts in _sources(results).items():
        reasons = Counter(results.table("excluded", cohort=source).get("reason", ()))
        sizes = {each: int(sum(_about(results, each, "patients").values())) for each in cohorts}
        groups = tuple(_group(results, each, size) for each, size in sizes.items() if size)
        title = "The study's data" if source == WHOLE_STUDY else f"New cohort: {source.label}"
        start = Box(title, (f"{words.count(sum(sizes.values()) + reasons.total())} in the files",))
        left_out = tuple(f"{words.count(size)}: {reason}" for reason, size in sorted(reasons.items()))
        yield Flow(start, left_out, groups or (Box("Nobody could be evaluated"),))


def _numbers(results: Results) -> Iterator[str]:
    for source, cohorts in _sources(results).items():
        reasons = sorted(Counter(results.table("excluded", cohort=source).get("reason", ())).items())
        if reasons:
            whose = "the study's data" if source == WHOLE_STUDY else source.phrase
            left_out = words.joined(
                f"{counted(n, 'patient')} ({why.removesuffix(' (scored only)')})" for why, n in reasons
            )
            yield f"From {whose} we left out {left_out}."
        for cohort in cohorts:
            if size := sum(_about(results, cohort, "patients").values()):
                classes = words.joined(counted(n, level) for level, n in _about(results, cohort, "class").items())
                yield f"In {cohort.phrase} there were {counted(size, 'patient')}{f': {classes}' if classes else ''}."
                yield from _sets(results, cohort)


def _sets(results: Results, cohort: EvaluationSet) -> Iterator[str]:
    """Two eyes or three visits are no two or three people, and a manuscript must say so."""
    for sets in _about(results, cohort, "sets").values():
        rows, pair = sum(_about(results, cohort, "patients").values()), results.study.pair
        yield (
            f"Each row is counted as a patient: the {words.count(rows)} rows of {cohort.phrase} formed "
            f"{counted(sets, 'set')}{f' by {pair}' if pair else ' of related rows'}."
        )


def _follow_up(results: Results) -> Iterator[str]:
    rows = results.table("characteristics", "median", variable="follow-up")
    for cohort in results.cohorts_in(rows):
        events = _about(results, cohort, "outcome").get("event", 0)
        median = matching(rows, cohort=cohort)["median"].iloc[0]
        yield (
            f"In {cohort.phrase} there were {counted(events, 'event')}, over a median follow-up of "
            f"{words.number(median)} {time_unit(results)}."
        )


def _about(results: Results, cohort: EvaluationSet, variable: str) -> dict[str, int]:
    rows = results.table("characteristics", cohort=cohort, variable=variable)
    return dict(zip(rows["level"], rows["n"], strict=True)) if len(rows) else {}


def _group(results: Results, cohort: EvaluationSet, size: int) -> Box:
    label = "Evaluated" if cohort.role is Role.NEW else cohort.label
    title = f"{label}: {counted(size, 'patient')}"
    if results.diagnosis:
        return Box(title, tuple(counted(n, level) for level, n in _about(results, cohort, "class").items()))
    counts = _about(results, cohort, "at the horizon").items()
    return Box(
        title, tuple(f"{words.count(n)}: {level.replace('the horizon', results.horizon)}" for level, n in counts)
    )


def _characteristics(results: Results) -> Table | None:
    source, legend = results.table("characteristics"), _COUNTS
    if not results.diagnosis:
        legend += f" Follow-up is by reverse Kaplan-Meier. The horizon is {results.horizon}."
    if len(source) and source["p"].notna().any():
        legend += " Each p compares the cohort to its left with training."
    rows, columns = _side_by_side(source, "cohort", lambda name: set_named(name).label)
    return table("characteristics", "Patients by cohort", rows, columns, legend=legend)


def _by_group(results: Results) -> Iterator[Table | None]:
    source, kind = results.table("characteristics_by_group"), "class" if results.diagnosis else "risk group"
    for place, cohort in enumerate(results.cohorts_in(source)):
        rows, columns = _side_by_side(matching(source, cohort=cohort), "group", _GROUPS.__getitem__)
        legend = _COUNTS
        if not results.diagnosis:
            legend += f" The groups are the calls of {results.label(results.headline)}, and differ in whatever it uses."
        name, title = f"groups-{cohort.name}", f"{cohort.label}: patients by {kind}"
        yield table(name, title, rows, columns, legend=legend, source="characteristics_by_group", folded=place > 0)


def _side_by_side(source: pd.DataFrame, key: str, heading: Callable[[str], str]) -> tuple[pd.DataFrame, list[Column]]:
    """A row for each level, with columns for each value of `key`."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    described = set()
    for record in source.to_dict("records"):
        variable, level, who = record["variable"], record["level"], record[key]
        row = rows.setdefault((variable, level), {"variable": _VARIABLES.get(variable, variable), "level": level})
        row[f"value {who}"] = _described(record)
        # The test and the gaps belong to the variable, and stand with its first level.
        if (variable, who) not in described:
            described.add((variable, who))
            row[f"p {who}"] = record["p"]
            row[f"value {who}"] += f"; {record['missing']:,} missing" if record["missing"] else ""
    columns = [text("Characteristic", "variable"), text("Level", "level")]
    for who in dict.fromkeys(source.get(key, ())):
        columns += [numeric(heading(who), f"value {who}", str), numeric("p", f"p {who}", words.p_value)]
    return pd.DataFrame(rows.values()), columns


def _described(record: Mapping[Any, Any]) -> str:
    if record["variable"] in ("patients", "sets"):
        return words.count(record["n"])
    if record["level"]:
        return f"{words.count(record['n'])} ({words.percent(record['percent'] / 100)})"
    lacking = "not reached" if record["variable"] == "follow-up" else words.DASH
    quartiles = [record[key] for key in ("median", "q1", "q3")]
    show = words.count if all(value % 1 == 0 for value in quartiles) else words.number
    median, q1, q3 = (lacking if pd.isna(value) else show(value) for value in quartiles)
    return median if median == q1 == lacking else f"{median} ({q1} to {q3})"


def _patients(results: Results, study: AnyStudy) -> Iterator[str]:
    training, outcome = results.frozen.training, study.outcome
    schema = training.schema
    if results.study.simulated:
        yield "The data were simulated."
    if isinstance(outcome, ClassOutcome):
        cases, controls = (words.joined(values) for values in (outcome.case, outcome.control))
        groups = (
            f"{counted(training.positives, 'case')}, labelled {cases}, and "
            f"{counted(training.patients - training.positives, 'control')}, labelled {controls}"
        )
    else:
        groups = counted(training.positives, "event")
    verb = "had been developed earlier" if results.study.model else "were developed"
    candidates = counted(len(schema.markers), "candidate marker")
    if schema.covariates:
        candidates += f" and {counted(len(schema.covariates), 'covariate')} ({words.joined(schema.covariates)})"
    yield f"The models {verb} on {counted(training.patients, 'patient')} ({groups}), from {candidates}."
    yield from _sets(results, TRAINING)
    if isinstance(outcome, SurvivalOutcome):
        yield f"High risk was defined as {results.event} at or before {results.horizon}."
        if outcome.competing:
            yield (
                f"Competing events ({words.joined(outcome.competing)}) were handled by Aalen-Johansen incidences and "
                "cause-specific hazard ratios."
            )
    if study.subject:
        yield "Each patient's replicates were averaged."


def _splits(results: Results) -> Iterator[str]:
    if (study := results.study).model:
        return
    if isinstance(study, DiagnosisStudy):
        fractions = [f"{100 * share:g}%" for share in sorted(study.holdout.train_fractions)]
        yield (
            f"The training cohort was split at random {study.holdout.iterations:,} times, by class, with "
            f"{words.joined(fractions)} of patients for fitting. In the nested protocol, imputation, scaling, "
            "screening, selection and tuning were repeated inside each split. In the published protocol, which is "
            "optimistic, panels were chosen once on all patients. The saved models' nested estimates are from the "
            f"{fractions[-1]} splits. The whole method was also checked by {study.folds}-fold cross-validation."
        )
    else:
        repeats = f", repeated {study.nested.repeats} times" if study.nested.repeats > 1 else ""
        yield (
            f"Imputation, scaling, selection and tuning were repeated inside a stratified {study.folds}-fold "
            f"cross-validation of the training cohort{repeats} (nested validation)."
        )
    if study.split:
        how = "drawn at random, stratified by outcome" if study.split.fraction else "named in the data"
        size = counted(results.estimate(VALIDATION, "n").value, "patient")
        yield f"The primary result is from a validation cohort of {size}, {how}, who had no part in fitting."
