"""Each marker's coefficient of variation in the quality-control samples, and the filter on it."""

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats
from panelsmith.findings import Findings
from panelsmith.ingest.problems import Problems
from panelsmith.messages import Note, counted

FEWEST_CONTROLS = 3


def precise_markers(
    names: list[str], controls: Floats, max_cv: float | None, origin: str, problems: Problems
) -> tuple[Bools, Findings]:
    """Which markers to keep, given the (controls, markers) values, and the table `qc` (marker, n, mean, cv, kept).

    A marker has no CV, and is kept, where too few controls have it or one of their values is negative.
    """
    frame = pd.DataFrame(controls, columns=names)
    n, mean = frame.count().to_numpy(), frame.mean().to_numpy()
    defined = (n >= FEWEST_CONTROLS) & (mean > 0) & ~(controls < 0).any(axis=0)
    cv = np.where(defined, frame.std().to_numpy(), np.nan) / np.where(defined, mean, 1)
    kept = ~(cv > (np.inf if max_cv is None else max_cv))
    notes = []
    if max_cv is not None and not defined.any():
        problems.add(
            f"{origin}: `qc.max_cv` needs a marker with positive values in {FEWEST_CONTROLS} quality-control samples, "
            f"and the {len(controls):,} that `qc` marks give none. Check `qc.value`, or drop `qc.max_cv`."
        )
    elif max_cv is not None and not kept.any():
        problems.add(f"{origin}: no marker has a CV within `qc.max_cv`; the lowest is {cv.min():.2g}. Raise it.")
    elif max_cv is not None:
        text = f"Left out {counted(int((~kept).sum()), 'marker')} with a CV above {100 * max_cv:g}% in quality control."
        unknown = "" if defined.all() else f" Kept {(~defined).sum():,} whose CV the controls cannot give."
        notes.append(Note(text + unknown))
    table = pd.DataFrame({"marker": names, "n": n, "mean": mean, "cv": cv, "kept": kept})
    return kept, Findings({"qc": table} if defined.any() else {}, tuple(notes))
