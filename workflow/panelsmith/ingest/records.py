"""The records that reading a cohort passes on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.messages import Note

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Reading:
    """A cohort, and what was learnt on the way to it.

    `training` marks the training patients where `split` names a column. `tables` holds `excluded` (id, reason), and
    whatever else the format reports. Only a table with an `id` column may identify a patient. `patient_of` leads from
    a sample's id to its patient's. `repeats` marks the rows of a new cohort that are copies of one which counts.
    `others` are a study's patients of other classes, who are not in `cohort`.
    `controls` has a row for each quality-control sample, and a column for each marker.
    """

    cohort: Cohort
    training: Bools | None = None
    notes: tuple[Note, ...] = ()
    tables: "Mapping[str, pd.DataFrame]" = field(default_factory=dict)
    patient_of: Mapping[str, str] = field(default_factory=dict)
    repeats: Bools | None = None
    others: Cohort | None = None
    controls: "pd.DataFrame | None" = None


@dataclass(frozen=True)
class SpectrumFile:
    """One row of a sample sheet. `fraction` is empty where the sheet has no such column."""

    path: Path
    sample: str
    fraction: str = ""
    qc: bool = False


class Spectrum(NamedTuple):
    """As its file holds it."""

    mass: Floats
    intensity: Floats


@dataclass(frozen=True, eq=False)
class PeakMatrix:
    """`values` is (files, peaks): NaN for the peaks of other fractions, and throughout for a spectrum left out."""

    files: tuple[SpectrumFile, ...]
    names: tuple[str, ...]
    values: Floats
    notes: tuple[Note, ...] = ()
    tables: "Mapping[str, pd.DataFrame]" = field(default_factory=dict)
