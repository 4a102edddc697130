"""The data: who was analysed and who was not, what they lack, and how good the assay was."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from panelsmith.names import WHOLE_STUDY
from panelsmith.report import words
from panelsmith.report.blocks import (
    Block,
    Box,
    Flow,
    Prose,
    Section,
    Table,
    flag,
    numeric,
    section,
    table,
    text,
)
from panelsmith.report.figures.drawing import Drawn
from panelsmith.report.lookup import Lookup
from panelsmith.report.sections.columns import COHORT, FEATURE, MARKER, PATIENTS, P

_VARIABLES = {
    "patients": "Patients",
    "class": "Class",
    "outcome": "End of follow-up",
    "follow-up": "Follow-up",
    "at the horizon": "At the horizon",
    "batch": "Batch",
}


def data_sections(lookup: Lookup, figures: Mapping[str, Drawn]) -> list[Section]:
    return [
        section("flow", "Flow of patients", _flows(lookup)),
        section("patients", "Characteristics", [_characteristics(lookup)]),
        section("gaps", "Missing values", _missing(lookup)),
        section("assay", "Assay quality", _assay(lookup, figures)),
        section("batches", "Batches", _batches(lookup)),
        section("new-cohorts", "New cohorts against training", _new_cohorts(lookup, figures)),
    ]


def _flows(lookup: Lookup) -> Iterator[Flow]:
    sources = {} if lookup.study.model else {WHOLE_STUDY: ("training", "validation")}
    for source, cohorts in (sources | {name: (name,) for name in lookup.study.cohorts}).items():
        reasons = Counter(lookup.table("excluded", cohort=source).get("reason", ()))
        sizes = {name: int(sum(_about(lookup, name, "patients").values())) for name in cohorts}
        groups = tuple(_group(lookup, name, size) for name, size in sizes.items() if size)
        title = "The study's data" if source == WHOLE_STUDY else f"New cohort: {source}"
        start = Box(title, (f"{words.count(sum(sizes.values()) + reasons.total())} in the files",))
        left_out = tuple(f"{words.count(size)}: {reason}" for reason, size in sorted(reasons.items()))
        yield Flow(start, left_out, groups or (Box("Nobody could be evaluated"),))


def _about(lookup: Lookup, cohort: str, variable: str) -> dict[str, int]:
    rows = lookup.table("characteristics", cohort=cohort, variable=variable)
    return dict(zip(rows["level"], rows["n"], strict=True)) if len(rows) else {}


def _group(lookup: Lookup, cohort: str, size: int) -> Box:
    label = "Evaluated" if cohort in lookup.study.cohorts else words.cohort_label(cohort)
    title = f"{label}: {words.counted(size, 'patient')}"
    if lookup.diagnosis:
        return Box(title, tuple(words.counted(n, level) for level, n in _about(lookup, cohort, "class").items()))
    counts = _about(lookup, cohort, "at the horizon").items()
    return Box(title, tuple(f"{words.count(n)}: {level.replace('the horizon', lookup.horizon)}" for level, n in counts))


def _characteristics(lookup: Lookup) -> Table | None:
    source = lookup.table("characteristics")
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    described = set()
    for record in source.to_dict("records"):
        variable, level, cohort = record["variable"], record["level"], record["cohort"]
        label = _VARIABLES.get(variable, variable)
        row = rows.setdefault((variable, level), {"variable": label, "level": level})
        row[f"value {cohort}"] = _described(record)
        # The test and the gaps belong to the variable, and stand with its first level.
        if (variable, cohort) not in described:
            described.add((variable, cohort))
            row[f"p {cohort}"] = record["p"]
            row[f"value {cohort}"] += f"; {record['missing']:,} missing" if record["missing"] else ""
    columns = [text("Characteristic", "variable"), text("Level", "level")]
    for cohort in dict.fromkeys(source.get("cohort", ())):
        columns += [
            numeric(words.cohort_label(cohort), f"value {cohort}", str),
            numeric("p", f"p {cohort}", words.p_value),
        ]
    legend = "Count (percent), or median (quartiles)."
    if not lookup.diagnosis:
        legend += f" Follow-up is by reverse Kaplan-Meier. The horizon is {lookup.horizon}."
    if len(source) and source["p"].notna().any():
        legend += " Each p compares the cohort to its left with training."
    return table("characteristics", "Patients by cohort", pd.DataFrame(rows.values()), columns, legend=legend)


def _described(record: Mapping[Any, Any]) -> str:
    if record["variable"] == "patients":
        return words.count(record["n"])
    if record["level"]:
        return f"{words.count(record['n'])} ({words.percent(record['percent'] / 100)})"
    lacking = "not reached" if record["variable"] == "follow-up" else words.DASH
    quartiles = [record[key] for key in ("median", "q1", "q3")]
    show = words.count if all(value % 1 == 0 for value in quartiles) else words.number
    median, q1, q3 = (lacking if pd.isna(value) else show(value) for value in quartiles)
    return median if median == q1 == lacking else f"{median} ({q1} to {q3})"


def _missing(lookup: Lookup) -> Iterator[Block | None]:
    missing = lookup.table("missing")
    if missing.empty:
        if lookup.cohorts:
            yield Prose("No analysed patient lacks a value.")
        return
    missing = missing[missing["cohort"] != "pooled"].sort_values("fraction", ascending=False, kind="stable")
    features = len(lookup.results.frozen.training.schema.names)
    yield Prose(
        f"Values are missing in {words.count(missing['marker'].nunique())} of {words.counted(features, 'feature')}."
    )
    columns = [FEATURE, COHORT, numeric("Missing", "missing", words.count), numeric("Share", "fraction", words.percent)]
    yield table("missing", "Missing values by feature", missing, columns, folded=len(missing) > 10)


def _assay(lookup: Lookup, figures: Mapping[str, Drawn]) -> Iterator[Block | None]:
    yield figures.get("mean_spectrum")
    yield figures.get("spectra_quality")
    if len(spectra := lookup.table("spectra")):
        marks = spectra.assign(n=1, left_out=spectra["left_out"] != "")
        counts = marks.groupby(["cohort", "fraction"], sort=False)[["n", "qc", "outlier", "left_out"]].sum()
        labels = {"n": "Spectra", "qc": "Quality control", "outlier": "Outlying, kept", "left_out": "Left out"}
        columns = [COHORT, text("Fraction", "fraction"), *(numeric(v, key, words.count) for key, v in labels.items())]
        yield table("spectra", "Spectra", counts.reset_index(), columns)
    peaks = [
        COHORT,
        MARKER,
        numeric("Mass (Da)", "mass", lambda mass: words.fixed(mass, 1)),
        numeric("Detected in", "detected_share", words.percent),
        numeric("Mean intensity", "mean_intensity", words.number),
        numeric("CV in quality control", "qc_cv", words.percent),
    ]
    yield table("peaks", "Peaks", lookup.table("peaks"), peaks, folded=True)
    agreement = [
        COHORT,
        MARKER,
        numeric("Cores read twice", "cores", words.count),
        numeric("Same score", "agreement", words.percent),
        numeric("Cohen's kappa", "kappa"),
    ]
    yield table("agreement", "Agreement between readers", lookup.table("agreement"), agreement)


def _batches(lookup: Lookup) -> Iterator[Block | None]:
    columns = [
        text("Batch", "batch"),
        PATIENTS,
        numeric("Cases" if lookup.diagnosis else f"Events by {lookup.horizon}", "positives", words.count),
        numeric("Share of cases" if lookup.diagnosis else "Estimated risk", "positive_share", words.percent),
        numeric("Values missing", "missing_share", words.percent),
    ]
    yield table("batch", "Training patients by batch", lookup.table("batch"), columns)
    tests = [text("Batches compared on", "test"), text("Test", "method"), P]
    yield table("batch_tests", "Do the batches differ?", lookup.table("batch_tests"), tests)


def _new_cohorts(lookup: Lookup, figures: Mapping[str, Drawn]) -> Iterator[Block | None]:
    def quartiles(median: float, q1: float, q3: float) -> str:
        return f"{words.number(median)} ({words.number(q1)} to {words.number(q3)})"

    yield figures.get("drift")
    if len(drift := lookup.table("drift")):
        columns = [
            COHORT,
            FEATURE,
            flag("In a model", "in_panel"),
            numeric("Training", ("training_median", "training_q1", "training_q3"), quartiles),
            numeric("New cohort", ("median", "q1", "q3"), quartiles),
            numeric("Shift (SD)", "shift"),
            numeric("Ratio", "ratio", words.number),
            text("Flag", "flag"),
        ]
        legend = (
            "Median (quartiles). The shift is that of the mean, and the ratio that of typical values, against training."
        )
        ordered = drift.sort_values("in_panel", ascending=False, kind="stable")
        yield table("drift", "Features in new cohorts", ordered, columns, legend=legend, folded=True)
    matches = [COHORT, MARKER, text("Matched to", "column"), numeric("Mass shift (ppm)", "shift_ppm", words.count)]
    yield table("matches", "Peaks matched by mass", lookup.table("matches"), matches, folded=True)
