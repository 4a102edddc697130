"""The long export of Ciphergen's Biomarker Wizard: a row for each peak of each spectrum."""

import numpy as np
import pandas as pd

from panelsmith.config.source import Source
from panelsmith.ingest.assay import (
    Assay,
    data_path,
    empty_matrix,
    filled_text,
    id_column,
    notation_of,
    number_groups,
    optional_text,
    refuse_repeats,
)
from panelsmith.ingest.masses import mass_names
from panelsmith.ingest.numbers import read_numbers
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.sample_sheet import FRACTION
from panelsmith.ingest.spelling import respell
from panelsmith.ingest.table import Table, read_table
from panelsmith.messages import InputError, Note, counted, listing

_SAMPLE = ("Spectrum Tag", "Sample Tag", "Sample Name", "Sample", "id")
_SPECTRUM = ("Spectrum #", "Spectrum Number", "Spectrum Name")
_PEAK = ("Peak #", "Peak Number", "Cluster #")
_INTENSITY = ("Intensity", "Peak Intensity", "Peak Height")
_MASS = ("Substance Mass", "M/Z", "Mass")
# Four times the widest usual cluster window.
_WIDEST_PEAK = 0.02


def read_peak_list(source: Source, problems: Problems) -> Assay:
    """A marker for each peak number, named by its median mass, and a measurement for each spectrum."""
    expected = [*filter(None, [source.id]), *_PEAK, *_INTENSITY, *_MASS]
    table = read_table(data_path(source), expected=expected, sheet=source.sheet, encoding=source.encoding)
    sample, peak, intensity, mass = _columns(table, source)
    spectrum, fraction = table.find_header(_SPECTRUM), table.find_header(FRACTION)
    ids = filled_text(table, sample, problems)
    peak_numbers = respell(filled_text(table, peak, problems))
    spectra, fractions = optional_text(table, spectrum), respell(optional_text(table, fraction))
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
    names = np.empty(len(centres), dtype=object)
    fraction_of_peak = np.array(fractions)[first_of_peak]
    for name in set(fractions):
        within = np.flatnonzero(fraction_of_peak == name)
        within = np.array(sorted(within, key=lambda each: peak_numbers[first_of_peak[each]]))
        names[within] = mass_names(centres[within], name)

    measurements, first = number_groups(ids, spectra, fractions)
    values = empty_matrix(table.origin, len(first), len(names))
    values[measurements, peaks] = heights
    wide = sorted(names[(by_peak.max() - by_peak.min()).to_numpy() > _WIDEST_PEAK * centres])
    text = (
        f"The masses of {counted(len(wide), 'peak number')} ({listing(wide)}) differ by over {_WIDEST_PEAK:.0%}. "
        "If the list joins separate exports, one number may stand for different peaks."
    )
    layout = tuple(column for column in (sample, spectrum, fraction, peak, intensity, mass) if column is not None)
    notes = (Note(text, "warning"),) if wide else ()
    return Assay(table, ids, [ids[row] for row in first], tuple(names), values, layout, notes)


def _columns(table: Table, source: Source) -> list[int]:
    headers = [_SAMPLE + _SPECTRUM, _PEAK, _INTENSITY, _MASS]
    columns = [table.find_header(spellings) for spellings in headers]
    named = table.find_header([source.id]) if source.id else None
    # `id` may name the clinical table's column alone; the join then shows whether the vendor's tags are those ids.
    if source.id and (named is not None or not source.samples):
        columns[0] = id_column(table, source.id) if named is None else named
    if absent := [spellings[0] for spellings, column in zip(headers, columns, strict=True) if column is None]:
        raise InputError(*(table.lacks(name, "format: peak-list") for name in absent))
    return [column for column in columns if column is not None]
