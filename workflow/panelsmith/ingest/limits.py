"""The largest inputs that are read. Each lies well above real use."""

from panelsmith.messages import InputError

MOST = {
    "bytes": 1_000_000_000,
    "bytes in one line": 50_000_000,
    "bytes of a spectrum": 100_000_000,
    "cells": 50_000_000,
    "samples": 50_000,
    "markers": 500_000,
}
_REMEDY = {
    "bytes": "Delete the columns that the study does not use, or round the values",
    "bytes in one line": "Check that it is the right file; a table with so many markers needs filtering first",
    "bytes of a spectrum": "Export one summed spectrum to each file, or a narrower range of masses",
    "cells": "Filter the markers without looking at the outcome, or split a new cohort over several files",
    "samples": "Train on a random subset, or split a new cohort over several files; check `format` too",
    "markers": "Filter them without looking at the outcome, or bin neighbouring masses; check `format` too",
}


def check_limit(origin: str, count: int, unit: str) -> None:
    if count > MOST[unit]:
        problem = f"holds more than {MOST[unit]:,} {unit}, which is the limit. {_REMEDY[unit]}."
        raise InputError(f"{origin}: {problem}" if origin else problem)
