"""Simulated spectra with known peaks, and the four steps run as the workflow runs them."""

from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from pydantic import TypeAdapter

from panelsmith.config.source import Spectra
from panelsmith.ingest.records import SpectrumFile
from panelsmith.ingest.spectra.assemble import assemble
from panelsmith.ingest.spectra.detect import detect
from panelsmith.ingest.spectra.measure import measure
from panelsmith.ingest.spectra.reference import build_reference

PEAKS = np.array([2800.0, 3300, 3900, 4400, 4460, 5200, 6100, 7000, 7900, 8800])
SETTINGS = Spectra(mass_range=(2500, 10000))


def simulate(seed, *, peaks=PEAKS, heights=100.0, shift=0.0, drift=0.0, extent=(2300, 10500), gain=1.0):
    """Masses read too high by `shift` at 5,000 Da, and by `drift` more for each factor of e."""
    mass = np.linspace(*np.sqrt(extent), 5000) ** 2
    centres = peaks * (1 + shift + drift * np.log(peaks / 5000))
    signal = (np.exp(-0.5 * ((mass[:, None] / centres - 1) / 0.0012) ** 2) * heights).sum(axis=1)
    noise = np.random.default_rng(seed).normal(size=len(mass))
    return mass, gain * (20 + 300 * np.exp(-mass / 3000) + signal + noise)


def save(folder, name, spectrum, **row):
    path = folder / f"{name}.csv"
    path.write_text("".join(f"{mass:.3f},{intensity:.9g}\n" for mass, intensity in zip(*spectrum, strict=True)))
    return SpectrumFile(path, name, **row)


def as_json(result):
    return TypeAdapter(type(result)).dump_json(result)


def stored(result):
    return TypeAdapter(type(result)).validate_json(as_json(result))


def process(files, folder, settings=SETTINGS, *, reference=None, batches=1):
    scratch = Path(mkdtemp(dir=folder))
    found = [stored(detect(files[i::batches], settings, scratch / str(i))) for i in range(batches)]
    reference = reference or stored(build_reference(found, settings))
    measured = [measure(batch, reference, scratch / str(i)) for i, batch in enumerate(found)]
    return assemble(files, measured, reference), reference
