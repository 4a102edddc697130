"""A sample sheet of raw spectra, whose peaks are found by jobs of their own."""

import os
import re
from collections.abc import Mapping

import numpy as np

from panelsmith.config.source import Source
from panelsmith.ingest.assay import Assay, Format, Request
from panelsmith.ingest.glance import Glance
from panelsmith.ingest.sample_sheet import FILE, read_sample_sheet, spectrum_files, spectrum_paths

_WIDEST_SHEET = 30


def _read(request: Request) -> Assay:
    table, peaks = read_sample_sheet(request.source), request.peaks
    ids = [file.sample for file in spectrum_files(table, request.source, request.problems)]
    if peaks is None:
        return Assay(table, ids, ids, values=np.empty((len(ids), 0)), pending=True)
    measured = [file.sample for file in peaks.files]
    return Assay(table, ids, measured, peaks.names, peaks.values, notes=peaks.notes, tables=dict(peaks.tables))


def _sentences(source: Source) -> list[str]:
    spectra = source.spectra
    return [
        f"Spectra were restricted to {spectra.mass_range[0]:,g} to {spectra.mass_range[1]:,g} Da, or the part of "
        "that range which they covered, baseline-corrected (SNIP), calibrated on shared peaks and normalised to "
        f"the total ion current. Peaks were detected at a signal-to-noise ratio of {spectra.snr[0]:g} and "
        f"clustered in windows of {100 * spectra.window:g}% of their mass. Clusters found in at least "
        f"{100 * spectra.min_fraction:g}% of spectra were kept, and completed at a ratio of {spectra.snr[1]:g}. "
        "These steps used no outcome and no validation patient's spectrum, and were not repeated in resampling."
    ]


def _recognise(glance: Glance) -> Mapping[str, object] | None:
    """A table of peaks may name its files too, but is wider."""
    if not any(map(glance.has, FILE)) or len(glance.table.names) > _WIDEST_SHEET:
        return None
    paths = spectrum_paths(glance.table, glance.table.find_header(FILE), glance.path)
    sample = glance.table.find_header(["id", "sample id", "sample", "sample name", "patient id", "patient"])
    found = 2 * sum(map(os.path.isfile, paths)) > len(paths)
    return {"id": None if sample is None else glance.table.names[sample]} if found else None


SPECTRA = Format(
    "spectra", _read, _sentences, recognise=_recognise, own_columns=re.compile("file(name)?|path|fraction")
)
