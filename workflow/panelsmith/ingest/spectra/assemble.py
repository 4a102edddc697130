"""Step 4: join the measured batches into the peak matrix, with the tables that show its quality."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats
from panelsmith.ingest.records import PeakMatrix, SpectrumFile
from panelsmith.ingest.spectra.bruker import COUNTS
from panelsmith.ingest.spectra.calibration import FEWEST_ANCHORS, LARGEST_SHIFT
from panelsmith.ingest.spectra.grid import Grid
from panelsmith.ingest.spectra.measure import SUM_UNIT, Measured, Measurement
from panelsmith.ingest.spectra.quality import column_means, outliers, similarity, variation
from panelsmith.ingest.spectra.reference import FractionReference, Reference
from panelsmith.messages import InputError, Note, listing

_DRAWN_BINS = 1500
_FEWEST_STRAYS = 3


def assemble(files: Sequence[SpectrumFile], batches: Sequence[Measured], reference: Reference) -> PeakMatrix:
    """A row for each of `files`, and the peaks of each fraction that has a usable spectrum among them.

    Raises one InputError for the bad files of all batches. The tables are:

    - `spectra`: id, file, fraction, qc, tic, mass_shift_ppm, similarity, outlier, left_out (the reason, or empty)
    - `peaks`: marker, fraction, mass, detected_share, mean_intensity and, with QC samples, qc_cv (a share)
    - `mean_spectrum`: fraction, mass, intensity
    """
    if problems := {problem for batch in batches for problem in batch.problems}:
        raise InputError(*sorted(problems))
    by_file = {(spectrum.path, spectrum.fraction): spectrum for batch in batches for spectrum in batch.spectra}
    spectra = [by_file[str(file.path), file.fraction] for file in files]
    table = _spectra_table(files, spectra)
    usable = table[table["left_out"] == ""]
    if usable.empty:
        reasons = listing(sorted(set(table["left_out"])))
        raise InputError(f"No spectrum can be used: {reasons}. Check the files and their fractions.")

    fractions = [fraction for fraction in reference.fractions if fraction.fraction in set(usable["fraction"])]
    blocks, peaks, means = [], [], []
    for fraction in fractions:
        rows = ((table["left_out"] == "") & (table["fraction"] == fraction.fraction)).to_numpy(dtype=np.bool_)
        members = list(compress(spectra, rows))
        block = np.full((len(files), len(fraction.peaks)), np.nan)
        block[rows] = [spectrum.values for spectrum in members]
        blocks.append(block)
        likeness = similarity(block[rows])
        table.loc[rows, "similarity"] = likeness
        table.loc[rows, "outlier"] = outliers(table["tic"].to_numpy()[rows], likeness) | _strays(fraction, members)
        peaks.append(_peaks_table(fraction, block[rows], members))
        if table["qc"].any():
            peaks[-1]["qc_cv"] = variation(block[table["qc"].to_numpy()])
        total = np.sum([batch.sums[fraction.fraction] for batch in batches if fraction.fraction in batch.sums], axis=0)
        means.append(_mean_spectrum(fraction, total * SUM_UNIT / len(members), Grid(reference.settings)))

    tables = {
        "spectra": table.sort_values(["id", "fraction", "file", "tic"], ignore_index=True),
        "peaks": pd.concat([part for part in peaks if len(part)] or peaks, ignore_index=True),
        "mean_spectrum": pd.concat(means, ignore_index=True),
    }
    names = tuple(name for fraction in fractions for name in fraction.names)
    notes = (*_spectra_notes(table), *_reference_notes(fractions, reference))
    return PeakMatrix(tuple(files), names, np.hstack(blocks), notes, tables)


def _spectra_table(files: Sequence[SpectrumFile], spectra: list[Measurement]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "id": [file.sample for file in files],
            "file": ["/".join(file.path.parts[-4 if file.path.name == COUNTS else -1 :]) for file in files],
            "fraction": [file.fraction for file in files],
            "qc": [file.qc for file in files],
            "tic": np.array([spectrum.tic for spectrum in spectra], dtype=np.float64),
            "mass_shift_ppm": np.array([spectrum.shift for spectrum in spectra], dtype=np.float64) * 1e6,
            "similarity": np.nan,
            "outlier": False,
            "left_out": [spectrum.left_out for spectrum in spectra],
        }
    )


def _strays(fraction: FractionReference, spectra: list[Measurement]) -> Bools:
    """The spectra that do not meet the anchors. A few are outliers; a majority is another assay."""
    strays = np.array([spectrum.shift is None for spectrum in spectra]) & (len(fraction.anchors) >= FEWEST_ANCHORS)
    if strays.sum() >= _FEWEST_STRAYS and strays.mean() > 0.5:
        names = listing(sorted(spectrum.path for spectrum in compress(spectra, strays)), most=3)
        raise InputError(
            f"{strays.sum():,} of {len(spectra):,} spectra lack the peaks that most training spectra share ({names}). "
            f"Check that they are of the same assay and fraction, with masses right to within {LARGEST_SHIFT:.0%}."
        )
    return np.asarray(strays)


def _peaks_table(fraction: FractionReference, values: Floats, spectra: list[Measurement]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "marker": fraction.names,
            "fraction": fraction.fraction,
            "mass": fraction.peaks,
            "detected_share": np.mean([spectrum.detected for spectrum in spectra], axis=0),
            "mean_intensity": column_means(values),
        }
    )


def _mean_spectrum(fraction: FractionReference, mean: Floats, grid: Grid) -> pd.DataFrame:
    """The lowest and highest point of each short bin, which draw the same picture as all points."""
    bins = pd.Series(mean).groupby(np.arange(len(mean)) * _DRAWN_BINS // len(mean))
    kept = np.union1d(bins.idxmin(), bins.idxmax())
    masses = grid.masses(grid.cells_within(*fraction.mass_range))
    return pd.DataFrame({"fraction": fraction.fraction, "mass": masses[kept], "intensity": mean[kept]})


def _spectra_notes(table: pd.DataFrame) -> Iterator[Note]:
    for reason, count in sorted(Counter(filter(None, table["left_out"])).items()):
        yield Note(f"Spectra left out ({reason}): {count:,} of {len(table):,}. See the spectra table.", "warning")
    if count := int(table["outlier"].sum()):
        yield Note(
            f"Spectra with an outlying ion current or peak profile: {count:,} of {len(table):,}. "
            "They stay in the analysis, and are marked in the spectra table."
        )
    if count := int((table["outlier"] & table["mass_shift_ppm"].isna()).sum()):
        yield Note(
            f"Spectra that could not be calibrated, and are read at their own masses: {count:,} of {len(table):,}. "
            "Check them: they have no mass shift in the spectra table.",
            "warning",
        )


def _reference_notes(fractions: list[FractionReference], reference: Reference) -> Iterator[Note]:
    for fraction in fractions:
        spectra = f"The spectra of fraction {fraction.fraction}" if fraction.fraction else "The spectra"
        low, high = fraction.mass_range
        if not np.allclose(fraction.mass_range, reference.settings.mass_range, rtol=0.01):
            yield Note(f"{spectra} are measured from {low:,.0f} to {high:,.0f} Da, the range covered in training.")
        if len(fraction.anchors) < FEWEST_ANCHORS:
            yield Note(f"{spectra} share too few peaks for their masses to be calibrated.", "warning")
