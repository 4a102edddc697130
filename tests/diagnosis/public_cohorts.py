"""The public diagnosis cohorts, read without the product's own readers."""

from dataclasses import replace

import pandas as pd

from panelsmith.cohort import Features, Schema
from tests.cohorts import cohort_of


def named_cohort(markers, case):
    names = sorted(markers)
    x = markers[names].to_numpy(float)
    return replace(cohort_of(x, case), features=Features.from_matrix(x, Schema(tuple(names))))


def public_peaks(folder, case, control):
    peaks = pd.read_csv(folder / "peaks.csv")
    peaks = peaks[peaks.label.isin([case, control])]
    return named_cohort(peaks.filter(regex="^M"), peaks.label == case)
