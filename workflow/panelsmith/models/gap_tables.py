"""Whether missing values follow the outcome, and what a cohort's result would be if its blanks meant something else."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from panelsmith.cohort import Cohort, Features
from panelsmith.findings import Findings
from panelsmith.learn.gaps import compare_gaps, fill_gaps
from panelsmith.learn.model import Predictor
from panelsmith.messages import Note, listing
from panelsmith.metrics.fdr import benjamini_hochberg
from panelsmith.metrics.variables import gaps
from panelsmith.predictions import Prediction
from panelsmith.resampling.blinded import count_p
from panelsmith.resampling.training import Training

ALL_FEATURES = "(all features)"


def gap_tests(training: Training) -> Findings:
    """`missing_tests`: marker, share_positive, share_negative, p, q, follows_outcome, filled. Row 1 is overall."""
    cohort, names = training.measured, training.measured.features.schema.names
    lacking, labels = gaps(cohort), cohort.labels(training.study.horizon)
    if not lacking.any():
        return Findings()
    compared, filled = compare_gaps(lacking, labels), np.full(len(names), "typical", dtype=object)
    if filling := training.cohort.features.store.filling:
        filled[np.flatnonzero(filling.low)] = "low"
    unused = ~np.isin(names, training.usable(names))
    table = pd.DataFrame({"marker": names, "share_positive": compared.shares[0], "share_negative": compared.shares[1]})
    table = table.assign(p=scipy.special.erfc(compared.z / np.sqrt(2)), q=np.nan, follows_outcome=compared.telling)
    table["filled"] = np.where(unused, "left out", filled)
    table = table.iloc[np.flatnonzero(lacking.any(axis=1))].sort_values("p", kind="stable")
    table["q"] = benjamini_hochberg(table["p"].to_numpy())
    overall = table.iloc[:1].assign(marker=ALL_FEATURES, p=count_p(lacking, labels), q=np.nan, filled="")
    overall[["share_positive", "share_negative"]], overall["follows_outcome"] = compared.shares.mean(axis=1), False
    left_out = f"Left out, as over {training.study.max_missing:.0%} of training patients lack them"
    notes = (Note(f"{left_out}: {listing(sorted(np.array(names)[unused]))}."),) if unused.any() else ()
    return Findings({"missing_tests": pd.concat([overall, table], ignore_index=True)}, notes)


def with_blanks_low(model: Predictor, cohort: Cohort) -> Prediction | None:
    """The model's scores if its markers' blanks lie below this cohort's lowest values; None if it takes them so."""
    features, members = cohort.features, model.members
    typical = {name for each in members for name in each.names if name not in each.preprocessor.undetected}
    lacking = features.missing(sorted(typical.intersection(features.schema.markers)))
    if not (lacking.any(axis=0) & ~lacking.all(axis=0)).any():
        return None
    filled = fill_gaps(features, cohort.status, "low", 1.0).store
    # A marker that nobody has was not measured.
    values = filled.values.copy()
    values[features.missing(features.schema.names).all(axis=0)] = np.nan
    return model.predict(Features(replace(filled, values=values, filling=None), np.arange(len(features))))
