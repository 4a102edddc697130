"""How a new cohort's features compare with those of the training patients."""

import numpy as np
import pandas as pd

from panelsmith.cohort import Features
from panelsmith.findings import FEWEST_DESCRIBED, Findings
from panelsmith.messages import Note, listing
from panelsmith.models.distributions import Distributions, summarise

# Typical values this many times larger or smaller point to another unit.
OTHER_UNIT = 3.0
# Fewer non-zero values than this cannot show a change of unit in one marker, only in a whole panel.
FEWEST_VALUES = 8
# A mean has moved when it is this many training SDs, and this many standard errors, away.
SHIFT_SDS, SHIFT_ERRORS = 1.0, 5.0
# A feature is scarce when the share of patients who lack it is this much above that in training.
MORE_MISSING = 0.25


def compare_distributions(name: str, features: Features, training: Distributions, panel: tuple[str, ...]) -> Findings:
    """`drift`: cohort, marker, in_panel, quartiles and missing share in both, shift (in training SDs), ratio, flag."""
    old, new = _frame(training), _frame(summarise(features))
    old, new = old.align(new, join="inner", axis="index")
    x = features.matrix(list(new.index))
    counts, non_zero = (~np.isnan(x)).sum(axis=0), (np.nan_to_num(x) != 0).sum(axis=0)
    shift = (new["mean"] - old["mean"]) / old["sd"].where(old["sd"] > 0)
    ratio = new["magnitude"].where(new["magnitude"] > 0) / old["magnitude"].where(old["magnitude"] > 0)
    in_panel = new.index.isin(panel)
    scale = np.log(ratio).abs()
    whole_panel = in_panel & (abs(np.log(ratio[in_panel].dropna()).median()) > 2 * np.log(OTHER_UNIT))
    rescaled = (scale > np.log(OTHER_UNIT)) & ((non_zero >= FEWEST_VALUES) | whole_panel)
    moved = shift.abs() > np.maximum(SHIFT_SDS, SHIFT_ERRORS / np.sqrt(counts))
    shown = ["q1", "median", "q3", "missing"]
    table = pd.concat([old[shown].add_prefix("training_"), new[shown]], axis="columns").assign(
        shift=shift, ratio=ratio, flag=np.select([rescaled, moved], ["other scale", "shifted"], "")
    )
    table = table.reset_index(names="marker")
    table.insert(0, "cohort", name)
    table.insert(2, "in_panel", in_panel)
    notes = (*_unmeasured(name, features, panel, old), *_warnings(name, table[in_panel]))
    table.loc[counts < FEWEST_DESCRIBED, ["q1", "median", "q3", "shift", "ratio"]] = np.nan
    return Findings({"drift": table}, notes)


def _frame(distributions: Distributions) -> pd.DataFrame:
    return pd.DataFrame(vars(distributions)).set_index("names")


def _unmeasured(name: str, features: Features, panel: tuple[str, ...], training: pd.DataFrame) -> tuple[Note, ...]:
    """An empty column passes for the feature, and a filled value would stand in for it unseen."""
    shares = pd.Series(np.isnan(features.matrix(panel)).mean(axis=0), index=list(panel))
    scarce = shares[shares - training["missing"].reindex(shares.index, fill_value=0) > MORE_MISSING]
    text = (
        f"Cohort '{name}' often lacks {listing(f'{feature} (in {share:.0%})' for feature, share in scarce.items())}. "
        "The models fill in a typical or an undetected value, so the scores are not those of the whole panel."
    )
    return (Note(text, "warning"),) if len(scarce) else ()


def _warnings(name: str, panel: pd.DataFrame) -> tuple[Note, ...]:
    notes = []
    if not (rows := panel[panel["flag"] == "other scale"]).empty:
        sizes = listing(
            f"{marker} ({_times(ratio)}×)" for marker, ratio in zip(rows["marker"], rows["ratio"], strict=True)
        )
        notes.append(
            f"Cohort '{name}' may be in other units than the training data. Typical values against training: {sizes}. "
            "Its scores and calls mean nothing unless the units agree."
        )
    if not (rows := panel[panel["flag"] == "shifted"]).empty:
        notes.append(
            f"In cohort '{name}', the mean of {listing(rows['marker'])} is over a standard deviation from that in "
            "training. Check that the units, the assay and the population are the same."
        )
    return tuple(Note(text, "warning") for text in notes)


def _times(ratio: float) -> str:
    return np.format_float_positional(ratio, precision=2, fractional=False, trim="-")
