"""Recognises training patients in a new cohort, from hashes of their id and values."""

import hashlib
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.ingest.replicates import unmistakable

# Values are compared to this many significant bits, about four digits, so that saving a file again changes nothing.
SIGNIFICANT_BITS = 13
# A panel on which fewer training patients than this differ would mistake strangers who share an id.
DISTINCTIVE = 0.9


@dataclass(frozen=True)
class Fingerprints:
    """A hash for each training patient whom the features `names`, with the id or without it, can identify."""

    names: tuple[str, ...]
    with_id: bool
    hashes: tuple[str, ...]


def fingerprint(training: Cohort, panel: tuple[str, ...], *, with_id: bool) -> tuple[Fingerprints, ...]:
    """In order of preference. A new cohort always has the panel, but may lack other features or have corrected them."""
    distinctive = with_id and len(set(_hashes(training, panel, with_id=False))) >= DISTINCTIVE * len(training)
    keys = [panel] if distinctive else dict.fromkeys(filter(None, [training.features.schema.names, panel]))
    own = [_fingerprints(training, key, with_id=with_id) for key in keys]
    if not with_id:
        return tuple(own)
    # Patients are often given new ids when a cohort is shared.
    markers = training.features.schema.markers
    known = training.take(unmistakable(np.array([_rounded(row) for row in training.features.matrix(markers)])))
    return (*own, _fingerprints(known, markers, with_id=False))


def recognise(cohort: Cohort, fingerprints: tuple[Fingerprints, ...]) -> Bools:
    """Who in `cohort`, which has the training schema, is a training patient."""
    seen = np.zeros(len(cohort), dtype=np.bool_)
    for _, alternatives in groupby(fingerprints, key=lambda known: known.with_id):
        for known in alternatives:
            seen |= np.isin(_hashes(cohort, known.names, with_id=known.with_id), known.hashes)
            if not np.isnan(cohort.features.matrix(known.names)).all(axis=0).any():
                break
    return seen


def _fingerprints(cohort: Cohort, names: tuple[str, ...], *, with_id: bool) -> Fingerprints:
    return Fingerprints(names, with_id, tuple(sorted(_hashes(cohort, names, with_id=with_id))))


def _rounded(x: Floats) -> Floats:
    mantissa, exponent = np.frexp(x)
    return np.asarray(np.ldexp(np.round(mantissa * 2**SIGNIFICANT_BITS), exponent - SIGNIFICANT_BITS) + 0.0)


def _hashes(cohort: Cohort, names: tuple[str, ...], *, with_id: bool) -> list[str]:
    x, levels = cohort.features.matrix(names), cohort.features.schema.levels
    for column, name in enumerate(names):
        if name in levels:
            # Each cohort numbers its own levels.
            codes = [int(hashlib.sha256(level.encode()).hexdigest()[:3], 16) for level in levels[name]]
            x[:, column] = np.array([*codes, np.nan])[np.nan_to_num(x[:, column], nan=-1).astype(np.int64)]
    rows = (np.where(np.isnan(row), np.inf, _rounded(row)).astype("<f8") for row in x)
    return [
        hashlib.sha256((str(id_).casefold().encode() if with_id else b"") + b"\0" + row.tobytes()).hexdigest()[:16]
        for id_, row in zip(cohort.ids, rows, strict=True)
    ]
