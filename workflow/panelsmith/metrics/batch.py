"""Whether the batch goes with the outcome or with missing values, so that a batch effect could pass for a marker."""

import numpy as np
import pandas as pd

from panelsmith.arrays import Floats
from panelsmith.cohort import POSITIVE, Cohort
from panelsmith.findings import Findings
from panelsmith.messages import Note
from panelsmith.metrics.association import Association, compare_counts, compare_values, logrank
from panelsmith.metrics.incidence import observed_share
from panelsmith.metrics.variables import batch_codes, gaps

SUSPECT = 0.05


def is_confounded(cohort: Cohort) -> bool:
    return cohort.batch is not None and _outcome_test(cohort).p < SUSPECT


def batch_checks(cohort: Cohort, horizon: float | None) -> Findings:
    """Nothing for a cohort without batches.

    `batch`: batch, n, positives (cases, or events by the horizon), positive_share (for follow-up, the estimated
    risk by the horizon), missing_share (of the values of all features).
    `batch_tests`: test ("outcome" or "missing values"), method, statistic, p.
    """
    if cohort.batch is None:
        return Findings()
    names, code = np.unique(cohort.batch, return_inverse=True)
    members = code == np.arange(len(names))[:, None]
    n, positives = members.sum(axis=1), (members & (cohort.labels(horizon) == POSITIVE)).sum(axis=1)
    share = np.array([observed_share(cohort.take(own), horizon) for own in members])
    method = "chi-square" if horizon is None else "log-rank"
    outcome, lacking = _outcome_test(cohort), gaps(cohort).mean(axis=0)
    missing_share, missing = np.bincount(code, lacking) / n, compare_values([lacking[batch] for batch in members])

    notes = []
    if outcome.p < SUSPECT:
        what = "share of cases" if horizon is None else "risk by the horizon"
        notes.append(
            f"The outcome differs between batches ({_evidence(outcome.p, what, share)}). Anything that differs between "
            "batches, such as handling or the instrument, will then look like a marker. Trust only the estimates that "
            "compare patients within a batch."
        )
    if missing.p < SUSPECT:
        notes.append(
            f"Some batches lack more values than others ({_evidence(missing.p, 'share missing', missing_share)}), so "
            "an imputed value can stand in for the batch."
        )
    sizes = {"batch": names, "n": n, "positives": positives, "positive_share": share, "missing_share": missing_share}
    tests = [("outcome", method, *outcome), ("missing values", "Kruskal-Wallis", *missing)]
    columns = ["test", "method", *Association._fields]
    tables = {"batch": pd.DataFrame(sizes), "batch_tests": pd.DataFrame(tests, columns=columns)}
    return Findings(tables, tuple(Note(text, "warning") for text in notes))


def _outcome_test(cohort: Cohort) -> Association:
    code = batch_codes(cohort)
    if cohort.time is None:
        positives = np.bincount(code[cohort.case], minlength=code.max() + 1)
        return compare_counts(np.array([positives, np.bincount(code) - positives]))
    test = logrank(cohort, code)
    return Association(test.chi2, test.p)


def _evidence(p: float, what: str, shares: Floats) -> str:
    known = shares[~np.isnan(shares)]
    span = f"the {what} runs from {known.min():.0%} to {known.max():.0%}; " if len(known) > 1 else ""
    return span + ("p < 0.001" if p < 0.001 else f"p = {p:.2g}")
