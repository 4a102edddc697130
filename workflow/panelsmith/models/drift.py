"""How a new cohort's features compare with those of the training patients."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Ints
from panelsmith.cohort import Features
from panelsmith.findings import FEWEST_DESCRIBED, Findings, merge
from panelsmith.messages import Note, listing
from panelsmith.models.distributions import Distributions, summarise
from panelsmith.models.units import on_other_scale, ratio_of_sizes
from panelsmith.names import OTHER_SCALE

# A mean has moved when it is this many training SDs, and this many standard errors, away.
SHIFT_SDS, SHIFT_ERRORS = 1.0, 5.0
# A feature is scarce when the share of patients who lack it is this much above that in training.
MORE_MISSING = 0.25
NEW_LEVEL = "not in training"


def compare_distributions(
    name: str,
    features: Features,
    training: Distributions,
    panel: tuple[str, ...],
    explained: Collection[str] = (),
    *,
    same_units: bool = False,
) -> Findings:
    """`drift`: a row for each numeric feature, and for each level of a categorical one. See docs/outputs.md.

    The size of an `explained` marker has another cause than its unit. With `same_units`, so has every feature's.
    """
    own = summarise(features)
    numbers = _numbers(features, training, own, panel, same_units)
    numbers.loc[numbers["marker"].isin(explained), "flag"] = ""
    parts = numbers, _levels(len(features), training, own, panel)
    table = merge(Findings({"drift": part}) for part in parts).of_cohort(name).tables["drift"]
    warnings = (*_unmeasured(name, features, panel, training), *_warnings(name, table[table["in_panel"]]))
    notes = tuple(Note(text, "warning") for text in warnings)
    described = [column for column in ("q1", "median", "q3", "share", "shift", "ratio") if column in table]
    table.loc[table.pop("count") < FEWEST_DESCRIBED, described] = np.nan
    return Findings({"drift": table}, notes)


def _numbers(
    features: Features, training: Distributions, own: Distributions, panel: tuple[str, ...], same_units: bool
) -> pd.DataFrame:
    old, new = _frame(training), _frame(own)
    old, new = old.align(new, join="inner", axis="index")
    x = features.matrix(list(new.index))
    counts = (~np.isnan(x)).sum(axis=0)
    shift = (new["mean"] - old["mean"]) / old["sd"].where(old["sd"] > 0)
    ratio, in_panel = ratio_of_sizes(new, old), new.index.isin(panel)
    rescaled = on_other_scale(x, new, old, in_panel) & (not same_units)
    shown = ["q1", "median", "q3", "missing"]
    table = pd.concat([old[shown].add_prefix("training_"), new[shown]], axis="columns").assign(
        shift=shift, ratio=ratio, flag=np.select([rescaled, _moved(shift, counts)], [OTHER_SCALE, "shifted"], "")
    )
    table.insert(0, "in_panel", in_panel)
    return table.assign(count=counts).reset_index(names="marker")


def _levels(patients: int, training: Distributions, own: Distributions, panel: tuple[str, ...]) -> pd.DataFrame:
    """Each level as an indicator, among the patients who have any."""
    rows = []
    for name, shares in training.levels.items():
        had, has = sum(shares.values()), sum(own.levels[name].values())
        for level in shares if had and has else ():
            old, new, count = shares[level] / had, own.levels[name][level] / has, round(has * patients)
            shift = (new - old) / np.sqrt(old * (1 - old)) if 0 < old < 1 else np.nan
            flag = NEW_LEVEL if new and not old else "shifted" if _moved(shift, count) else ""
            rows.append((name, name in panel, level, old, new, shift, flag, count))
    columns = ["marker", "in_panel", "level", "training_share", "share", "shift", "flag", "count"]
    return pd.DataFrame(rows, columns=columns).astype({"in_panel": bool})


def _moved(shift: "pd.Series[float] | float", counts: Ints | int) -> Bools:
    return np.asarray(np.abs(shift) > np.maximum(SHIFT_SDS, SHIFT_ERRORS / np.sqrt(counts)))


def _frame(distributions: Distributions) -> pd.DataFrame:
    return pd.DataFrame({key: own for key, own in vars(distributions).items() if key != "levels"}).set_index("names")


def _unmeasured(name: str, features: Features, panel: tuple[str, ...], training: Distributions) -> Iterator[str]:
    """An empty column passes for the feature, and a filled value would stand in for it unseen."""
    shares = pd.Series(np.isnan(features.matrix(panel)).mean(axis=0), index=list(panel))
    before = dict(zip(training.names, training.missing, strict=True))
    before |= {feature: 1 - sum(levels.values()) for feature, levels in training.levels.items()}
    scarce = shares[shares - np.array([before.get(feature, 0) for feature in panel]) > MORE_MISSING]
    if len(scarce):
        lacked = listing(f"{feature} (in {share:.0%})" for feature, share in scarce.items())
        yield (
            f"Cohort '{name}' often lacks {lacked}. "
            "The models fill in a typical or an undetected value, so the scores are not those of the whole panel."
        )


def _warnings(name: str, panel: pd.DataFrame) -> Iterator[str]:
    if not (rows := panel[panel["flag"] == OTHER_SCALE]).empty:
        times = (np.format_float_positional(ratio, precision=2, fractional=False, trim="-") for ratio in rows["ratio"])
        sizes = listing(map("{} ({}×)".format, rows["marker"], times))
        yield (
            f"Cohort '{name}' may be in other units than the training data. Typical values against training: {sizes}. "
            "So the models that use those give no score or call. Convert the values, or for another platform set "
            "`rescale`. If the units are the same, set `same_units: true` beside its `data`, or give `predict` "
            "--same-units."
        )
    if not (rows := panel[panel["flag"] == "shifted"]).empty:
        yield (
            f"In cohort '{name}', the mean of {listing(row_names(rows))} is over a standard deviation from that in "
            "training. Check that the units, the assay and the population are the same."
        )
    if not (rows := panel[panel["flag"] == NEW_LEVEL]).empty:
        yield (
            f"Cohort '{name}' has patients with {listing(row_names(rows))}, which no training patient had. The models "
            "learnt nothing of them. Merge levels with 'levels'."
        )


def row_names(drift: pd.DataFrame) -> list[str]:
    """'age', 'stage: II'."""
    rows = drift.reindex(columns=["marker", "level"]).to_numpy()
    return [marker if pd.isna(level) else f"{marker}: {level}" for marker, level in rows]
