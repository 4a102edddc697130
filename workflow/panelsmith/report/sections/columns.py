"""The columns that several tables share."""

import pandas as pd

from panelsmith.names import OPTIMISTIC_COHORTS
from panelsmith.report import words
from panelsmith.report.blocks import numeric, text
from panelsmith.report.lookup import Lookup

MARKER = text("Marker", "marker")
FEATURE = text("Feature", "marker")
MODEL = text("Model", "model", words.model_label)
COHORT = text("Cohort", "cohort", words.cohort_label)
PATIENTS = numeric("Patients", "n", words.count)
P = numeric("p", "p", words.p_value)
Q = numeric("q", "q", words.p_value)
NOTE = text("Note", "note")


def marked_label(cohort: str) -> str:
    return words.cohort_label(cohort) + " (optimistic)" * (cohort in OPTIMISTIC_COHORTS)


MARKED_COHORT = text("Cohort", "cohort", marked_label)


def honest_first(lookup: Lookup, frame: pd.DataFrame) -> pd.DataFrame:
    """By cohort, as `Lookup.cohorts`, and with the optimistic rows marked."""
    if frame.empty:
        return frame
    places = {cohort: place for place, cohort in enumerate(lookup.cohorts)}
    ordered = frame.sort_values("cohort", key=lambda cohorts: cohorts.map(places), kind="stable")
    return ordered.assign(optimistic=ordered["cohort"].isin(OPTIMISTIC_COHORTS))
