"""Recognises training patients in a new cohort, from hashes of id and values together."""

import hashlib
from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Bools
from panelsmith.cohort import Cohort

# Values are compared to this many significant bits, about four digits, so that saving a file again changes nothing.
SIGNIFICANT_BITS = 13
# A panel on which fewer training patients than this differ would mistake strangers who share an id.
DISTINCTIVE = 0.9


@dataclass(frozen=True)
class Fingerprints:
    """One hash for each training patient, of the features `names`, and of the id unless rows were merely numbered."""

    names: tuple[str, ...]
    with_id: bool
    hashes: tuple[str, ...]


def fingerprint(training: Cohort, panel: tuple[str, ...], *, with_id: bool) -> tuple[Fingerprints, ...]:
    """In order of preference. A new cohort always has the panel, but may lack other features or have corrected them."""
    distinctive = with_id and len(set(_hashes(training, panel, with_id=False))) >= DISTINCTIVE * len(training)
    keys = [panel] if distinctive else dict.fromkeys(filter(None, [training.features.schema.names, panel]))
    return tuple(Fingerprints(k, with_id, tuple(sorted(_hashes(training, k, with_id=with_id)))) for k in keys)


def recognise(cohort: Cohort, fingerprints: tuple[Fingerprints, ...]) -> Bools:
    """Who in `cohort`, which has the training schema, is a training patient."""
    seen = np.zeros(len(cohort), dtype=np.bool_)
    for known in fingerprints:
        seen |= np.isin(_hashes(cohort, known.names, with_id=known.with_id), known.hashes)
        if not np.isnan(cohort.features.matrix(known.names)).all(axis=0).any():
            break
    return seen


def _hashes(cohort: Cohort, names: tuple[str, ...], *, with_id: bool) -> list[str]:
    x, levels = cohort.features.matrix(names), cohort.features.schema.levels
    for column, name in enumerate(names):
        if name in levels:
            # Each cohort numbers its own levels.
            codes = [int(hashlib.sha256(level.encode()).hexdigest()[:3], 16) for level in levels[name]]
            x[:, column] = np.array([*codes, np.nan])[np.nan_to_num(x[:, column], nan=-1).astype(np.int64)]
    mantissa, exponent = np.frexp(x)
    rounded = np.ldexp(np.round(mantissa * 2**SIGNIFICANT_BITS), exponent - SIGNIFICANT_BITS)
    rows = np.where(np.isnan(x), np.inf, rounded + 0.0).astype("<f8")
    return [
        hashlib.sha256((str(id_).casefold().encode() if with_id else b"") + b"\0" + row.tobytes()).hexdigest()[:16]
        for id_, row in zip(cohort.ids, rows, strict=True)
    ]
