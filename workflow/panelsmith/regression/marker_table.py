"""Each marker as a continuous term, alone and beside the covariates."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats, Ints, column_quantiles
from panelsmith.cohort import Cohort
from panelsmith.learn.normal import normal_scores
from panelsmith.learn.ranks import rank_scores
from panelsmith.messages import progress
from panelsmith.metrics.fdr import benjamini_hochberg
from panelsmith.metrics.intervals import concordance_logit
from panelsmith.metrics.likelihoods import Frame, Point, count_events
from panelsmith.metrics.partial_likelihood import Ties
from panelsmith.metrics.ratios import ALIASED, LARGEST_RATIO, is_small_group, not_estimable, obstacle, set_apart
from panelsmith.regression.adjusted import Adjusters, Pooled
from panelsmith.regression.imputation import impute
from panelsmith.regression.rubin import pool
from panelsmith.regression.terms import MarkerScales, design, joined, standardised

# Numbers in one array. More would leave the processor's cache.
AT_ONCE = 200_000
MAX_STEPS, LONGEST_STEP, SETTLED = 25, 2.0, 1e-5
# A wide study shares so many imputations among its markers, and each has at least the fewest.
IMPUTATIONS_IN_ALL, FEWEST_IMPUTATIONS = 20_000, 5
# Firth's fit and its profile take a hundred times as long, so only so many markers that separate the outcomes get them.
MOST_SEPARATING = 200
_RATIO = ("effect", "low", "high", "p")


def marker_table(scales: MarkerScales, adjusters: Adjusters, panel: Collection[str], ties: Ties) -> pd.DataFrame:
    """The table `markers` of docs/tables.md."""
    measured, names = adjusters.cohort.features, scales.names
    filled, values = replace(adjusters.cohort, features=scales.filled(measured)), scales.values(measured)
    first = np.isin(names, list(panel))
    none = Adjusters(filled, (), adjusters.seed)
    table = pd.DataFrame({"marker": names, **_effects(none, values, first, ties)})
    table.insert(5, "q", benjamini_hochberg(table["p"].to_numpy()))
    notes = table.pop("note")
    adjusted = (
        _effects(adjusters, values, first, ties, normal_scores(filled.features, names)) if adjusters.covariates else {}
    )
    table = table.assign(**{f"adjusted_{key}": adjusted.get(key, np.nan) for key in _RATIO})
    if adjusters.covariates:
        table["adjusted_q"] = benjamini_hochberg(table["adjusted_p"].to_numpy())
        notes = notes.where(
            (notes != "") | (adjusted["note"] == ""), "adjusted: " + pd.Series(adjusted["note"], dtype=str)
        )
    if adjusters.lacking.any() and not adjusters.lacking.all():
        keep = ~adjusters.lacking
        x = adjusters.design([each.codes for each in adjusters.covariates])[:, keep]
        complete = _fit_markers(filled.take(keep), values[:, keep], first, ties, x)
        table = table.assign(**{f"complete_{key}": complete[key] for key in _RATIO})
    if filled.time is None and count_events(filled) > 1:
        table = table.assign(**_separation(filled, scales, measured.matrix(names)))
    missing = measured.missing(names).sum(axis=0)
    return table.assign(scale=scales.labels, sd=scales.sd, missing=missing, in_panel=first, note=notes)


def _effects(
    adjusters: Adjusters, values: Floats, first: Bools, ties: Ties, scores: Floats | None = None
) -> dict[str, Floats]:
    """Gaps in the covariates are imputed anew for each marker, from its normal `scores` among the rest."""
    cohort, covariates, n = adjusters.cohort, adjusters.covariates, len(adjusters.cohort)
    count = min(adjusters.count, max(IMPUTATIONS_IN_ALL // len(values), FEWEST_IMPUTATIONS))
    start = impute(cohort, covariates, np.empty((1, n, 0)), count, adjusters.seed + 1)

    def imputed(markers: Ints) -> Floats:
        assert scores is not None
        return design(
            covariates, impute(cohort, covariates, scores[markers, None, :, None], count, adjusters.seed, start), n
        )

    return _fit_markers(cohort, values, first, ties, adjusters.design(start), imputed if count > 1 else None)


def _fit_markers(
    cohort: Cohort, values: Floats, first: Bools, ties: Ties, x: Floats, imputed: Callable[[Ints], Floats] | None = None
) -> dict[str, Floats]:
    """`x` is (imputations, patients, columns), and `imputed` gives some markers theirs in its place."""
    frame, apart = Frame(cohort, ties), np.array([set_apart(row) for row in values])
    crowded = (
        f"more terms ({x.shape[-1] + 1}) than {frame.counted} ({frame.events})" if x.shape[-1] >= frame.events else ""
    )
    reasons = [frame.obstacle or crowded or obstacle(others) for others in apart]
    notes = np.array([reason and not_estimable(reason).note for reason in reasons], dtype=object)
    ratios, todo = np.full((len(_RATIO), len(values)), np.nan), np.flatnonzero(notes == "")
    if len(todo):
        small = np.array([is_small_group(others, cohort) for others in range(len(cohort) + 1)])[apart]
        null = _maximise(frame.start(standardised(x[:1], axis=-2)))[0].beta[0].clip(-LONGEST_STEP, LONGEST_STEP)
        step = max(AT_ONCE // (len(x) * len(cohort) * (len(null) + 1)), 1)
        for markers in progress(np.split(todo, range(step, len(todo), step)), "each marker's ratio"):
            own = joined(standardised(imputed(markers) if imputed else x, axis=-2), values[markers, None, :, None])
            own[..., -1] -= own[..., -1].mean(axis=-1, keepdims=True)
            estimates = _last_column(frame, np.concatenate(own), null, small[markers].repeat(len(x)))
            logs, variances = estimates.reshape(2, len(markers), len(x))
            ratios[:, markers] = pool(logs, variances)
    failed = sorted(todo[np.isnan(ratios[0, todo])], key=lambda marker: not first[marker])
    notes[failed] = not_estimable("it separates the outcomes, or the other terms determine it").note
    for marker in failed[:MOST_SEPARATING]:
        own = joined(imputed(np.array([marker]))[0] if imputed else x, values[marker, :, None])
        *ratios[:, marker], notes[marker] = Pooled.of(cohort, own, ties).ratio(x.shape[-1])
    return dict(zip(_RATIO, ratios, strict=True)) | {"note": notes}


@np.errstate(all="ignore")
def _last_column(frame: Frame, x: Floats, null: Floats, small: Bools) -> Floats:
    """(2, fits): the last coefficient and its variance in each fit of `x`; NaN where it needs more care.

    The others start from `null`. A `small` group's variance is no less than the likelihood-ratio test implies.
    """
    point, settled = _maximise(replace(frame.start(x), beta=np.tile(np.append(null, 0), (len(x), 1))))
    covariance = np.asarray(np.linalg.inv(_regular(point)), dtype=np.float64)
    beta, variance = point.beta[:, -1], covariance[:, -1, -1].copy()
    if small.any():
        without = _maximise(replace(frame.start(x[small, :, :-1]), beta=np.tile(null, (small.sum(), 1))))[0]
        gain = 2 * (point.unpenalised[small] - without.unpenalised)
        variance[small] = np.maximum(variance[small], np.where(gain > SETTLED, beta[small] ** 2 / gain, 0))
    sound = settled & (np.abs(beta) < np.log(LARGEST_RATIO)) & (variance > 0) & (variance < np.log(LARGEST_RATIO) ** 2)
    return np.where(sound, [beta, variance * frame.inflation(point, covariance)[:, -1]], np.nan)


@np.errstate(all="ignore")
def _maximise(point: Point) -> tuple[Point, Bools]:
    """Newton's method on many fits, and which of them settled. A rare level may run off without harm to the rest."""
    settled = np.ones(len(point.beta), dtype=np.bool_)
    for _ in range(MAX_STEPS if point.beta.size else 0):
        step = np.nan_to_num(np.linalg.solve(_regular(point), point.gradient[..., None])[..., 0])
        settled = (np.abs(step[:, -1]) < SETTLED) & ((step * point.gradient).sum(axis=1) < SETTLED)
        if settled.all():
            break
        point = replace(
            point, beta=point.beta + step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
        )
    return point, settled


def _regular(point: Point) -> Floats:
    return np.nan_to_num(point.information, posinf=0, neginf=0) + ALIASED * np.eye(point.beta.shape[-1])


def _separation(cohort: Cohort, scales: MarkerScales, x: Floats) -> dict[str, Floats]:
    """Each marker's AUC, with DeLong's variance, and the cases' median over the controls'.

    The medians are of the measured values `x`, since a ratio to a filled gap would be as large as the fill was small.
    """
    case = cohort.case
    everyone, variance = rank_scores(cohort.features, cohort.features.columns(scales.names)), np.zeros(x.shape[1])
    for own in ~case, case:
        within = rank_scores(cohort.features.take(own), cohort.features.columns(scales.names))
        # Each patient's share of the other class that lies below them.
        below = 0.5 + (everyone[:, own] - within) / (2 * (~own).sum())
        centred = below - below.mean(axis=1, keepdims=True)
        if cohort.groups is not None:
            centred = np.column_stack([centred, centred @ (cohort.groups[own, None] == np.unique(cohort.groups[own]))])
        parts = np.split(centred**2, [own.sum()], axis=1)
        variance += np.maximum(*(part.sum(axis=1) for part in parts)) / (own.sum() * (own.sum() - 1))
    sizes = int(case.sum()), int((~case).sum())
    intervals = [
        concordance_logit(auc, own, *sizes) for auc, own in zip(below.mean(axis=1).tolist(), variance, strict=True)
    ]
    cases, controls = (column_quantiles(x[own], 0.5)[0] for own in (case, ~case))
    amounts = ~(x < 0).any(axis=0) & (controls > 0)
    fold = np.divide(cases, controls, out=np.full(len(cases), np.nan), where=amounts)
    return dict(zip(("auc", "auc_low", "auc_high"), np.array(intervals).T, strict=True)) | {"fold_change": fold}
