"""The columns that questions ask about. They are read apart from the cohort, so a new question refits nothing.

An annotation is text: a label, or a number as Python writes it, or '' where the value is missing.
"""

from dataclasses import replace

import numpy as np

from panelsmith.arrays import Floats, Texts
from panelsmith.cohort import Cohort, Schema
from panelsmith.config.questions import Questions
from panelsmith.config.source import Source
from panelsmith.ingest.outcomes import read_outcomes
from panelsmith.ingest.patients import Column, Patients
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.read import open_files
from panelsmith.ingest.spelling import fold, respell


def annotated(cohort: Cohort, source: Source, study: Questions, known: Schema | None = None) -> Cohort:
    """With the columns of the `study`'s questions. A new cohort, read with the `known` features, may lack them."""
    features = {fold(name): name for name in cohort.features.schema.names}
    found = {name: _of_feature(cohort, features[fold(name)]) for name in study.asked_columns if fold(name) in features}
    rest = [name for name in study.asked_columns if name not in found]
    if rest or study.endpoints:
        _, patients = open_files(source, None, known, Problems())
        read = {name: _of_column(patients.column(name)) for name in rest if _has(patients, name, study, known)}
        read |= _endpoints(patients, source, study, known)
        patients.problems.refuse()
        row = {name: index for index, name in enumerate(patients.ids)}
        found |= {name: column[[row[name] for name in cohort.ids]] for name, column in read.items()}
    return replace(cohort, annotations={**cohort.annotations, **found})


def numbers_of(annotation: Texts) -> Floats | None:
    """None for labels."""
    try:
        return np.where(annotation == "", "nan", annotation).astype(np.float64)
    except ValueError:
        return None


def under_endpoint(cohort: Cohort, name: str) -> Cohort | None:
    """The same patients with this endpoint as their outcome, which some may lack. None if it was not read."""
    status, time = (cohort.annotations.get(_key(name, part)) for part in ("status", "time"))
    if status is None:
        return None
    return replace(cohort, status=status.astype(np.int64), time=None if time is None else numbers_of(time))


def _key(endpoint: str, part: str) -> str:
    """No column's name holds a tab."""
    return f"{endpoint}\t{part}"


def _has(patients: Patients, name: str, study: Questions, known: Schema | None) -> bool:
    if not (present := patients.has(name)) and not known:
        key = "subgroups" if name in study.subgroups else "treatment" if name == study.treatment else "signatures"
        key = key if name in study.asked_columns else "endpoints"
        patients.problems.add(patients.links[-1].table.lacks(name, key))
    return present


def _endpoints(patients: Patients, source: Source, study: Questions, known: Schema | None) -> dict[str, Texts]:
    found = {}
    # Nothing says which unit an endpoint has in a file whose follow-up is in another than the study's.
    same_unit = getattr(source.outcome, "unit", None) == getattr(study.outcome, "unit", None)
    for name in study.endpoints:
        endpoint, own = study.endpoint(name), replace(patients, problems=Problems())
        present = [_has(patients, column, study, known) for column in endpoint.columns]
        if all(present) and (same_unit or not getattr(endpoint, "time", None)):
            status, time, _ = read_outcomes(own, endpoint, training=not known)[:3]
            patients.problems.found += (f"endpoints.{name}: {problem}" for problem in own.problems.found)
            found[_key(name, "status")] = status.astype(np.str_)
            found |= {} if time is None else {_key(name, "time"): _of_numbers(time)}
    return found


def _of_numbers(values: Floats) -> Texts:
    return np.array(["" if np.isnan(value) else repr(value).removesuffix(".0") for value in values.tolist()], np.str_)


def _of_feature(cohort: Cohort, name: str) -> Texts:
    values, levels = cohort.features.matrix([name])[:, 0], cohort.features.schema.levels.get(name)
    if levels is None:
        return _of_numbers(values)
    return np.array([*levels, ""], np.str_)[np.nan_to_num(values, nan=-1).astype(np.int64)]


def _of_column(column: Column) -> Texts:
    numbers = column.numbers(faults := Problems())
    return np.array(respell(column.text), np.str_) if faults.found else _of_numbers(numbers)
