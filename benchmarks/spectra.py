"""CPU time from raw spectra to a peak matrix, beside MALDIquant. Neither side's start-up is counted."""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import PEERS, Timing, cpu_seconds, output_of, public_data, show
from panelsmith.config.source import Spectra
from panelsmith.ingest.records import PeakMatrix, SpectrumFile
from panelsmith.ingest.spectra.assemble import assemble
from panelsmith.ingest.spectra.detect import detect
from panelsmith.ingest.spectra.measure import measure as measure_spectra
from panelsmith.ingest.spectra.reference import build_reference

SETTINGS = Spectra(mass_range=(2000, 20000), window=0.003, min_fraction=0.1)


def peak_matrix(files: list[SpectrumFile]) -> PeakMatrix:
    with TemporaryDirectory() as folder:
        scratch = Path(folder) / "traces"
        detections = detect(files, SETTINGS, scratch)
        reference = build_reference([detections], SETTINGS)
        return assemble(files, [measure_spectra(detections, reference, scratch)], reference)


def measure() -> list[Timing]:
    sheet = public_data() / "seldi-breast" / "samples.csv"
    files = [
        SpectrumFile(sheet.parent / row["file"], row["id"]) for row in csv.DictReader(sheet.read_text().splitlines())
    ]
    seconds = cpu_seconds(lambda: peak_matrix(files))
    peer_seconds = float(output_of("Rscript", PEERS / "spectra.R", sheet))
    return [Timing(f"{len(files)} SELDI spectra to a peak matrix, CPU time", seconds, "MALDIquant", peer_seconds)]


if __name__ == "__main__":
    show(measure())
