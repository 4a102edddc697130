"""Pairs the peaks of two cohorts whose masses differ by one common factor.

Nearest peaks are the wrong partners wherever peaks lie closer than the shift. So the shift comes first: among the
differences in log mass of all nearby pairs, true partners pile up at one value and the others spread evenly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.ingest.masses import parse_mass

LARGEST_SHIFT = 0.01
# Half-widths of the pile, from the rounding of a name up. A pile wider than the scatter between two instruments
# is no one shift.
_SPREADS = np.geomspace(1e-6, 4e-3, 25)
_WIDEST_SPREAD = 2e-3
_TOLERANCE_IN_SPREADS = 3
_LEAST_LOG_LIKELIHOOD_RATIO = 10
_LEAST_SHARE_PAIRED = 0.3
_MOST_PAIRS = 300_000
# Prefixes are set this far apart on the axis of log mass, so that one search serves them all and never mixes two.
_PREFIX_GAP = 1000.0


@dataclass(frozen=True)
class MassMatches:
    """`partners` maps a training marker to its column, and `rivals` an ambiguous one to the columns that it could be.

    `shift` is the share by which the new masses are higher, or None where no one shift stands out.
    """

    partners: dict[str, str]
    rivals: dict[str, tuple[str, ...]] = field(default_factory=dict)
    shift: float | None = None


class _Peaks(NamedTuple):
    """Sorted by `place`: the log mass, offset by prefix. `unit` is the last digit of a typical name, in Da."""

    names: list[str]
    mass: Floats
    place: Floats
    unit: float


class _Shift(NamedTuple):
    centre: float
    spread: float


def match_masses(markers: Sequence[str], columns: Sequence[str]) -> MassMatches:
    """Both hold mass names only. Equal names are partners, unless they are equal by accident."""
    same = {name: name for name in set(markers) & set(columns)}
    if len(same) == min(len(markers), len(columns)):
        return MassMatches(same)
    prefixes: dict[str, int] = {}
    old, new = _peaks(markers, prefixes), _peaks(columns, prefixes)
    shift = _estimate_shift(old, new)
    names_hold = _beyond_chance(len(same), old, new)
    if shift is None:
        return MassMatches(same if names_hold else {})
    unmoved = abs(shift.centre) <= _TOLERANCE_IN_SPREADS * shift.spread
    return _pair(old, new, shift, settled=same if names_hold and unmoved else {})


def _peaks(names: Sequence[str], prefixes: dict[str, int]) -> _Peaks:
    names = sorted(names)
    parsed = list(filter(None, map(parse_mass, names)))
    mass = np.array([peak.mass for peak in parsed])
    place = np.log(mass) + _PREFIX_GAP * np.array([prefixes.setdefault(peak.prefix, len(prefixes)) for peak in parsed])
    decimals = [len(name[len(peak.prefix) :].partition(".")[2]) for name, peak in zip(names, parsed, strict=True)]
    order = np.argsort(place, kind="stable")
    return _Peaks([names[i] for i in order], mass[order], place[order], 10 ** -float(np.median(decimals)))


def _within(places: Floats, centres: Floats, radius: Floats | float) -> tuple[Ints, Ints]:
    """For each centre, the first of the sorted `places` within `radius` of it, and how many there are."""
    first = places.searchsorted(centres - radius)
    return first, places.searchsorted(centres + radius, side="right") - first


def _beyond_chance(equal_names: int, old: _Peaks, new: _Peaks) -> bool:
    """Whether nearly all names are equal, or a hundred times as many as a shift would make equal by accident."""
    _, neighbours = _within(new.place, old.place, LARGEST_SHIFT)
    by_chance = float((neighbours * new.unit / old.mass).sum()) / (2 * LARGEST_SHIFT)
    return equal_names >= min(0.9 * min(len(old.names), len(new.names)), 100 * by_chance)


def _estimate_shift(old: _Peaks, new: _Peaks) -> _Shift | None:
    """The pile that chance explains least, by a Poisson scan. None if it is faint or small, or has a rival."""
    first, counts = _within(new.place, old.place, LARGEST_SHIFT)
    # Where peaks are very dense, an even sample of the training masses shows the pile as well as all of them.
    stride = 1 + int(counts.sum()) // _MOST_PAIRS
    first, counts, places = first[::stride], counts[::stride], old.place[::stride]
    if not counts.any():
        return None
    partners = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    differences = np.sort(new.place[partners] - np.repeat(places, counts))

    sizes = np.array([_within(differences, differences, spread)[1].max() for spread in _SPREADS])
    expected = (len(differences) - sizes + 1) * _SPREADS / (LARGEST_SHIFT - _SPREADS)
    # One pair is spent on choosing where the pile lies.
    seen = np.maximum(sizes - 1, expected)
    evidence = seen * np.log(seen / expected) - seen + expected
    best = int(evidence.argmax())
    spread, excess = float(_SPREADS[best]), sizes[best] - expected[best]

    first, counts = _within(differences, differences, spread)
    centre = float(np.median(differences[first[counts.argmax()] :][: counts.max()]))
    rival = counts[np.abs(differences - centre) > _TOLERANCE_IN_SPREADS * spread].max(initial=0) - expected[best]
    enough = excess * stride >= _LEAST_SHARE_PAIRED * min(len(old.names), len(new.names))
    stands_out = evidence[best] >= _LEAST_LOG_LIKELIHOOD_RATIO and rival <= excess / 2
    return _Shift(centre, spread) if enough and stands_out and spread <= _WIDEST_SPREAD else None


def _pair(old: _Peaks, new: _Peaks, shift: _Shift, settled: dict[str, str]) -> MassMatches:
    """A marker and a column are partners when each is the only one within tolerance of the other."""
    old, new = _without(old, settled), _without(new, settled)
    scatter, rounding = _TOLERANCE_IN_SPREADS * shift.spread, max(old.unit, new.unit) / 2
    first, options = _within(new.place, old.place + shift.centre, scatter + rounding / old.mass)
    _, claims = _within(old.place, new.place - shift.centre, scatter + rounding / new.mass)
    # An equal name that the shift does not account for was given by the user.
    unclaimed = {name for name, count in zip(new.names, claims, strict=True) if not count}
    partners, rivals = dict(settled), {}
    for marker, start, count in zip(old.names, first.tolist(), options.tolist(), strict=True):
        if count == 1 and claims[start] == 1:
            partners[marker] = new.names[start]
        elif count:
            rivals[marker] = tuple(new.names[start : start + count])
        elif marker in unclaimed:
            partners[marker] = marker
    return MassMatches(partners, rivals, float(np.expm1(shift.centre)))


def _without(peaks: _Peaks, names: dict[str, str]) -> _Peaks:
    keep = [index for index, name in enumerate(peaks.names) if name not in names]
    return _Peaks([peaks.names[index] for index in keep], peaks.mass[keep], peaks.place[keep], peaks.unit)
