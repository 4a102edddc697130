"""The screen, the steps of selection and the fitted panels, on all training patients."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import shapiro

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort
from panelsmith.config.methods import Screen, Selection
from panelsmith.diagnosis.screen import screen_markers
from panelsmith.diagnosis.selection import Selector
from panelsmith.findings import Findings
from panelsmith.learn.logistic import fit_logistic
from panelsmith.learn.model import unstandardised
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.messages import Note, listing
from panelsmith.metrics.discrimination import auc

_TERM_COLUMNS = ["panel", "marker", "coefficient"]
TOO_OFTEN_MISSING = "left out: too often missing"
CONSTANT = "constant"
SEPARATES = "separates the classes"
# The sample sizes for which the Shapiro-Wilk p-value holds.
SHAPIRO_FEWEST, SHAPIRO_MOST = 3, 5000


def selection_tables(cohort: Cohort, screen: Screen, selection: Selection, max_missing: float) -> Findings:
    """Three tables. Every number in them comes from the patients that chose the markers, so none is validated.

    `screen`, by rising p: marker, p, p_asymptotic, q, selected, rank, threshold (rank × FDR / markers tested), exact
    (p is from the permutation distribution), auc (above 0.5 where cases are higher), median_case, median_control,
    shapiro_p_case, shapiro_p_control, n_missing, note. Medians and Shapiro-Wilk tests use the observed values only.

    `selection`: panel (forward or stepwise), step, action (enter or remove), marker, chi2, p, firth.

    `panels`: panel, marker, coefficient (log odds for each of the marker's own units), firth, apparent_auc. Each panel
    starts with `(intercept)`, which is all that an empty one has.
    """
    markers = cohort.features.schema.markers
    values = np.where(cohort.features.missing(markers), np.nan, cohort.features.matrix(markers)).T
    screened = _screen_table(cohort, values, screen)
    candidates = tuple(screened.marker[screened.selected])
    selector = Selector(cohort.features, cohort.case, candidates, selection, cohort.groups)
    steps = _step_table(selector)
    fits = [_panel_table(cohort, name, panel, selection) for name, panel in selector.panels._asdict().items()]
    panels = pd.concat(fits, ignore_index=True)
    notes = (
        *_marker_notes(screened, max_missing),
        *_copy_notes(markers, values, set(screened.marker[screened.note.isin([CONSTANT, TOO_OFTEN_MISSING])])),
        *_panel_notes(selector, len(candidates), screen),
        *_firth_notes(steps, panels),
    )
    return Findings({"screen": screened, "selection": steps, "panels": panels}, notes)


def _screen_table(cohort: Cohort, values: Floats, settings: Screen) -> pd.DataFrame:
    screened = screen_markers(cohort.features, cohort.case, settings, cohort.groups)
    tests, tested = screened.tests, ~np.isnan(screened.q)
    cases, controls = values[:, cohort.case], values[:, ~cohort.case]
    reasons = [~tested, tests.constant, np.isin(tests.auc, [0, 1])]
    table = pd.DataFrame(
        {
            "marker": cohort.features.schema.markers,
            "p": np.where(tested, tests.p, np.nan),
            "p_asymptotic": np.where(tested, tests.p_asymptotic, np.nan),
            "q": screened.q,
            "selected": screened.selected,
            "exact": tests.exact & tested,
            "auc": np.where(tested, tests.auc, np.nan),
            "median_case": pd.DataFrame(cases.T).median(),
            "median_control": pd.DataFrame(controls.T).median(),
            "shapiro_p_case": shapiro_wilk(cases),
            "shapiro_p_control": shapiro_wilk(controls),
            "n_missing": np.isnan(values).sum(axis=1),
            "note": np.select(reasons, [TOO_OFTEN_MISSING, CONSTANT, SEPARATES], ""),
        }
    ).sort_values("p", kind="stable", ignore_index=True)
    rank = table.p.rank(method="first")
    table.insert(5, "rank", rank.astype("Int64"))
    table.insert(6, "threshold", rank * settings.fdr / rank.count())
    return table


def shapiro_wilk(values: Floats) -> Floats:
    """The p-value of each row's observed values; NaN where they are all equal, too few or too many."""
    counts, p = np.count_nonzero(~np.isnan(values), axis=1), np.full(len(values), np.nan)
    varies = np.fmin.reduce(values, axis=1) < np.fmax.reduce(values, axis=1)
    # Rows of one length go in one call, which is much faster than leaving their gaps to SciPy.
    for count in np.unique(counts[varies & (counts >= SHAPIRO_FEWEST) & (counts <= SHAPIRO_MOST)]):
        rows = varies & (counts == count)
        p[rows] = shapiro(np.sort(values[rows], axis=1)[:, :count], axis=1).pvalue
    return p


def _step_table(selector: Selector) -> pd.DataFrame:
    rows = [
        (panel, number, step.action, step.marker, step.chi2, step.p, step.firth)
        for panel, path in (("forward", selector.forward), ("stepwise", selector.stepwise))
        for number, step in enumerate(path.steps, start=1)
    ]
    types = {"panel": str, "step": int, "action": str, "marker": str, "chi2": float, "p": float, "firth": bool}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _panel_table(cohort: Cohort, name: str, panel: tuple[str, ...], settings: Selection) -> pd.DataFrame:
    preprocessor = fit_preprocessor(cohort.features, panel)
    x = preprocessor.transform(cohort.features)
    rule = fit_logistic(x, cohort.case, class_weights=settings.class_weights)
    table = pd.DataFrame([(name, *term) for term in unstandardised(rule, preprocessor)], columns=_TERM_COLUMNS)
    return table.assign(firth=rule.stabilised, apparent_auc=auc(rule.score(x), cohort.case))


def _marker_notes(screened: pd.DataFrame, max_missing: float) -> Iterator[Note]:
    def named(note: str) -> str:
        return listing(sorted(screened.marker[screened.note == note]))

    if markers := named(TOO_OFTEN_MISSING):
        yield Note(f"Left out of the screen, as missing in all or over {max_missing:.0%} of the patients: {markers}.")
    if markers := named(CONSTANT):
        yield Note(f"Constant in the training patients, so given p = 1 and never selected: {markers}.")
    if markers := named(SEPARATES):
        yield Note(
            f"One marker alone separates the training cases from the controls completely: {markers}. "
            "Check that this does not come from the diagnosis itself, or from how the samples were handled.",
            "warning",
        )


def _copy_notes(markers: tuple[str, ...], values: Floats, unused: set[str]) -> Iterator[Note]:
    alike = defaultdict(list)
    for marker, row in zip(markers, values, strict=True):
        if marker not in unused:
            alike[row.tobytes()].append(marker)
    if copies := [" = ".join(names) for names in alike.values() if len(names) > 1]:
        yield Note(
            f"Some markers are identical in the training patients: {listing(copies)}. "
            "Forward and stepwise selection can take only the first of each set."
        )


def _panel_notes(selector: Selector, candidates: int, screen: Screen) -> Iterator[Note]:
    panels = selector.panels._asdict()
    if not candidates:
        yield Note(
            f"No marker passed the screen at a false discovery rate of {screen.fdr:g}, "
            f"so the {listing(panels)} panels are empty."
        )
    elif empty := [name for name, panel in panels.items() if not panel]:
        yield Note(f"Of the markers that passed the screen, {listing(empty)} selection kept none.")
    if 0 < len(selector.forward.panel) == selector.cap < candidates:
        yield Note(
            f"Forward selection stopped at a panel size of {selector.cap}, "
            "the most that `selection.max_markers` and the size of the smaller class allow."
        )


def _firth_notes(steps: pd.DataFrame, panels: pd.DataFrame) -> Iterator[Note]:
    if separated := list(dict.fromkeys([*steps.panel[steps.firth], *panels.panel[panels.firth]])):
        yield Note(
            f"In {listing(separated)} selection the markers separated the classes, wholly or in part, so maximum "
            "likelihood had no finite solution. Firth's fit stands in where the tables say `firth`."
        )
