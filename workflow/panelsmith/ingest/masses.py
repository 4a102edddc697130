"""Marker names that hold a mass, such as M4521.7 and F3_M4521.7."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

# A bare number, or one after M, m/z or R's X, which may follow a fraction. CD44 and Ki67 are not masses.
_MASS_NAME = re.compile(r"(?P<prefix>(?:.*[\s_.:-])?(?:m/?z|m\.z|m|x)[\s_]?|)(?P<mass>\d+(?:\.\d+)?)", re.I | re.A)
# Below this, a whole number is a serial number (M1, M2, ...), whose neighbours are not the same marker shifted.
_SMALLEST_WHOLE_MASS = 500
_MOST_DECIMALS = 6


class MassName(NamedTuple):
    """`prefix` is all that stands before the number, in upper case: F3_M for F3_M4521.7, and empty for 3016.2."""

    prefix: str
    mass: float


def parse_mass(name: str) -> MassName | None:
    match = _MASS_NAME.fullmatch(name.strip())
    if not match:
        return None
    mass = float(match["mass"])
    if mass <= 0 or ("." not in match["mass"] and mass < _SMALLEST_WHOLE_MASS):
        return None
    return MassName(match["prefix"].upper(), mass)


def mass_names(masses: Iterable[float], fraction: str = "") -> tuple[str, ...]:
    """A name for each mass, with one decimal, or as many more as keep the names apart. Fraction 3 is written F3."""
    prefix = f"F{fraction}_M" if fraction.isdecimal() else f"{fraction}_M" if fraction else "M"
    values = list(masses)
    for decimals in range(1, _MOST_DECIMALS + 1):
        names = [f"{prefix}{mass:.{decimals}f}" for mass in values]
        if len(set(names)) == len(names):
            return tuple(names)
    # Equal masses: trailing zeros tell the names apart and leave the mass as it is.
    seen: Counter[str] = Counter()
    for position, name in enumerate(names):
        names[position] += "0" * seen[name]
        seen[name] += 1
    return tuple(names)
