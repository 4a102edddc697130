"""Spectra of Bruker's flex instruments: counts in `fid`, and the constants of their times of flight in `acqu`.

The format is not published. The formulas are those of Titulaer et al. 2006, as R's readBrukerFlexData applies them.
"""

import re
from pathlib import Path

import numpy as np
from numpy.polynomial import Polynomial

from panelsmith.arrays import Floats
from panelsmith.ingest.files import unpacked
from panelsmith.ingest.records import Spectrum
from panelsmith.messages import InputError, naming

COUNTS = "fid"
_SETTING = re.compile(r"^##\$(\w+)=(.*?)(?=^##|\Z)", re.M | re.S)
_CUBIC = re.compile(r"V1\.0CTOF2CalibrationConstants((?: +[-+.\deE]+){7})")
_CORRECTION = re.compile(r"V1\.0VectorDouble +\d+ (.*?) c2")
_NEWTON_STEPS = 8


def counts_below(folder: Path) -> list[Path]:
    """The instrument puts each spectrum some folders below its spot, as in 0_A1/1/1SLin."""
    return sorted(path for path in folder.rglob(COUNTS) if path.is_file())


def parts_of(path: Path) -> list[Path]:
    """The files of a spectrum."""
    return [path, *filter(Path.is_file, [path.with_name("acqu")])] if path.name == COUNTS else [path]


def read_bruker(fid: Path) -> Spectrum:
    with naming("its file acqu"):
        text = unpacked(fid.with_name("acqu"), "bytes of a spectrum").decode("latin-1")
    said = {key: " ".join(value.split()) for key, value in _SETTING.findall(text)}
    content = unpacked(fid, "bytes of a spectrum")
    try:
        if said.get("SPType", "0") != "0" or said.get("TLift", "0") != "0":
            raise InputError("holds fragments (LIFT or PSD), and no survey spectrum. Name the spectrum of MS level 1.")
        points = int(said["TD"])
        if not 0 < 4 * points <= len(content):
            raise InputError(f"has {len(content) // 4:,} of the {points:,} points that acqu states. Copy it again.")
        counts = np.frombuffer(content, ">i4" if said["BYTORDA"] == "1" else "<i4", points)
        with np.errstate(all="ignore"):
            mass = _masses(said, points)
    except InputError:
        raise
    except (LookupError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"its file acqu has no calibration that can be read ({error}). Export it as mzML.") from None
    return Spectrum(mass, counts.clip(0).astype(np.float64))


def _masses(said: dict[str, str], points: int) -> Floats:
    """The time of flight is a polynomial in the root of the mass."""

    def number(key: str) -> float:
        return float(said[key].replace(",", "."))

    time = number("DELAY") + number("DW") * np.arange(points)
    constants = [number("ML2"), number("ML1"), number("ML3"), 0, 0]
    if cubic := _CUBIC.search(said.get("NTBCal", "")):
        constants = [float(each) for each in cubic[1].split()[2:]]
    start, scale, square, cube, offset = constants
    flight = Polynomial([start, np.sqrt(1e12 / scale), square, cube])
    root = (time - start) / flight.coef[1]
    for _ in range(_NEWTON_STEPS):
        root -= (flight(root) - time) / flight.deriv()(root)
    mass = np.asarray(root * abs(root) - offset)
    if said.get("HPClUse") == "yes" and min(map(number, ["HPClBLo", "HPClBHi", "HPClOrd"])) > 0:
        # The high-precision calibration corrects the masses between its limits.
        inside = (mass >= number("HPClBLo")) & (mass <= number("HPClBHi"))
        mass[inside] -= Polynomial(list(map(float, _CORRECTION.findall(said["HPCStr"])[0].split())))(mass[inside])
    return mass
