"""The long export of Ciphergen's Biomarker Wizard: a row for each peak of each spectrum."""

from collections.abc import Mapping

import numpy as np

from panelsmith.config.source import Source
from panelsmith.ingest.assay import Assay, Format, Request, empty_matrix, notation_of, read_data
from panelsmith.ingest.glance import Glance
from panelsmith.ingest.masses import mass_names
from panelsmith.ingest.numbers import read_numbers
from panelsmith.ingest.replicates import number_groups, refuse_repeats
from panelsmith.ingest.sample_sheet import FRACTION
from panelsmith.ingest.spelling import respell
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError

_SAMPLE = ("Spectrum Tag", "Sample Tag", "Sample Name", "Sample", "id")
_SPECTRUM = ("Spectrum #", "Spectrum Number", "Spectrum Name")
_PEAK = ("Peak #", "Peak Number", "Cluster #")
_INTENSITY = ("Intensity", "Peak Intensity", "Peak Height")
_MASS = ("Substance Mass", "M/Z", "Mass")
# Four times the widest usual cluster window.
_WIDEST_PEAK = 0.02


def _read(request: Request) -> Assay:
    """A marker for each peak number, named by its median mass, and a measurement for each spectrum."""
    import pandas as pd

    source, problems = request.source, request.problems
    table = read_data(source, [*filter(None, [source.id]), *_PEAK, *_INTENSITY, *_MASS])
    sample, peak, intensity, mass = _columns(table, source)
    spectrum, fraction = table.find_header(_SPECTRUM), table.find_header(FRACTION)
    ids = table.filled(sample, problems)
    peak_numbers = respell(table.filled(peak, problems))
    spectra, fractions = table.text(spectrum), respell(table.text(fraction))
    remedy = "Delete one, or tell replicates apart in a 'Spectrum' column."
    refuse_repeats(table, [ids, spectra, fractions, peak_numbers], "sample and peak", remedy, problems)

    heights, masses = read_numbers(table, [intensity, mass], notation_of(source), problems).T
    peaks, first_of_peak = number_groups(fractions, peak_numbers)
    by_peak = pd.Series(np.where(masses > 0, masses, np.nan)).groupby(peaks)
    centres = by_peak.median().to_numpy()
    problems.add_each(
        first_of_peak[np.isnan(centres)],
        lambda row: f"{table.place(row, mass)}: peak {peak_numbers[row]} has no positive mass on any row. Give it one.",
    )
    wide = (by_peak.max() - by_peak.min()).to_numpy() > _WIDEST_PEAK * centres
    astray = pd.Series(np.where(masses > 0, np.abs(masses - centres[peaks]), 0)).groupby(peaks).idxmax().to_numpy()
    problems.add_each(
        astray[wide],
        lambda row: (
            f"{table.place(row, mass)}: peak {peak_numbers[row]} is at {masses[row]:g} here, and its median is "
            f"{centres[peaks[row]]:g}. So its number stands for different peaks. Separate exports number their peaks "
            "differently: export all spectra together. If it is one peak, correct the mass."
        ),
    )
    names = np.empty(len(centres), dtype=object)
    fraction_of_peak = np.array(fractions)[first_of_peak]
    for name in set(fractions):
        within = np.flatnonzero(fraction_of_peak == name)
        within = np.array(sorted(within, key=lambda each: peak_numbers[first_of_peak[each]]))
        names[within] = mass_names(centres[within], name)

    measurements, first = number_groups(ids, spectra, fractions)
    values = empty_matrix(table.origin, len(first), len(names))
    values[measurements, peaks] = heights
    layout = tuple(column for column in (sample, spectrum, fraction, peak, intensity, mass) if column is not None)
    return Assay(table, ids, [ids[row] for row in first], tuple(names), values, layout)


def _columns(table: Table, source: Source) -> list[int]:
    headers = [_SAMPLE + _SPECTRUM, _PEAK, _INTENSITY, _MASS]
    columns = [table.find_header(spellings) for spellings in headers]
    named = table.find_header([source.id]) if source.id else None
    # `id` may name the clinical table's column alone; the join then shows whether the vendor's tags are those ids.
    if source.id and (named is not None or not source.samples):
        columns[0] = table.require(source.id, "id") if named is None else named
    if absent := [spellings[0] for spellings, column in zip(headers, columns, strict=True) if column is None]:
        raise InputError(*(table.lacks(name, "format: peak-list") for name in absent))
    return [column for column in columns if column is not None]


def _recognise(glance: Glance) -> Mapping[str, object] | None:
    return {} if any(glance.has(peak, mass) for peak in _PEAK for mass in _MASS) else None


PEAK_LIST = Format("peak-list", _read, recognise=_recognise)
