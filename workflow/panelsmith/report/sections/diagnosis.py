"""The first paper's results: the comparison of classifiers, the screen, and the selected panels."""

from collections.abc import Iterator, Mapping

import pandas as pd

from panelsmith.config.methods import PANELS
from panelsmith.config.study import DiagnosisStudy
from panelsmith.report import words
from panelsmith.report.blocks import Block, Equation, Prose, Section, flag, numeric, section, table, text
from panelsmith.report.figures.drawing import Drawn
from panelsmith.report.lookup import Lookup
from panelsmith.report.sections.columns import MARKER, NOTE, P
from panelsmith.report.sections.equations import linear_terms

_PANEL = text("Panel", "panel", words.panel_label)
_CLASSIFIER = text("Classifier", "classifier", words.classifier_label)
_RATES = {
    "sensitivity": "Sens.",
    "specificity": "Spec.",
    "accuracy": "Acc.",
    "balanced_accuracy": "Bal. acc.",
    "auc": "AUC",
}
_RESULTS = (
    *(numeric(key.upper(), key, words.count) for key in ("tp", "tn", "fp", "fn")),
    *(numeric(label, key, lambda rate: words.fixed(rate, 3)) for key, label in _RATES.items()),
    numeric("Panel size", "panel_size", lambda size: words.fixed(size, 1)),
    numeric("Empty", "empty_fraction", words.percent),
    numeric("Stabilised", "stabilised_fraction", words.percent),
)
_PROTOCOLS = {"nested": "chosen inside each split", "published": "chosen on all patients (optimistic)"}
_KEY = (
    "True and false positives and negatives are summed over the splits, and give the sensitivity, specificity, "
    "accuracy and balanced accuracy. The AUC is the mean. Empty: splits with no panel. Stabilised: Firth's or a "
    "shrunk fit. Each classifier calls at its own threshold here, so a saved model's sensitivity and specificity can "
    "differ."
)


def diagnosis_sections(lookup: Lookup, study: DiagnosisStudy, figures: Mapping[str, Drawn]) -> list[Section]:
    comparison = (
        f"Each classifier met the same {words.count(study.holdout.iterations)} random splits at each training size. "
        "The nested protocol chooses the panel inside each split. The published protocol chooses it once, on all "
        "patients, which flatters it. The best of many rows is optimistic too, so it does not decide the headline."
    )
    panels = "These panels were chosen on all training patients, so their apparent AUC is optimistic."
    if study.selection.class_weights:
        panels += " The classes are weighted, so p is the probability of a case where both are equally common."
    return [
        section(
            "comparison", "Classifiers compared", [figures.get("comparison"), *_holdout(lookup, study)], comparison
        ),
        section("screening", "The screen", _screen(lookup, study, figures)),
        section("selected", "Selected panels", _panels(lookup), panels),
    ]


def _holdout(lookup: Lookup, study: DiagnosisStudy) -> Iterator[Block | None]:
    columns = [_CLASSIFIER, numeric("Training", "train_fraction", words.percent), *_RESULTS]
    for protocol, meaning in _PROTOCOLS.items():
        for panel in PANELS:
            rows = lookup.table("holdout", protocol=protocol, panel=panel)
            first = (protocol, panel) == ("nested", PANELS[0])
            title = f"{words.panel_label(panel)} panel, {protocol} protocol: {meaning}"
            legend = _KEY if first else "Columns as in the first table of this section."
            yield table(
                f"holdout-{protocol}-{panel}", title, rows, columns, legend=legend, source="holdout", folded=not first
            )
    title = f"{study.folds}-fold cross-validation of the whole method"
    rows, legend = lookup.table("cross_validation"), "Each patient is tested once, by a panel chosen without them."
    yield table("cross_validation", title, rows, [_PANEL, _CLASSIFIER, *_RESULTS], legend=legend, folded=True)


def _screen(lookup: Lookup, study: DiagnosisStudy, figures: Mapping[str, Drawn]) -> Iterator[Block | None]:
    if (screen := lookup.table("screen")).empty:
        return
    normal = screen[["shapiro_p_case", "shapiro_p_control"]].min(axis="columns").dropna()
    yield Prose(
        f"Of {words.counted(len(screen), 'marker')}, "
        f"{words.count(screen['selected'].sum()) if screen['selected'].any() else 'none'} passed the Wilcoxon screen "
        f"at a false discovery rate of {study.screen.fdr:g}. By the Shapiro-Wilk test, "
        f"{words.count((normal < 0.05).sum())} of {words.count(len(normal))} were not normal in some class (p < 0.05)."
    )
    yield figures.get("ranked_p")
    columns = [
        numeric("Rank", "rank", words.count),
        MARKER,
        numeric("p", "p", _small_p),
        numeric("q", "q", _small_p),
        flag("Passed", "selected"),
        numeric("AUC", "auc"),
        numeric("Median, cases", "median_case", words.number),
        numeric("Median, controls", "median_control", words.number),
        numeric("Normality p, cases", "shapiro_p_case", words.p_value),
        numeric("Normality p, controls", "shapiro_p_control", words.p_value),
        NOTE,
    ]
    legend = "An AUC above 0.5 means that cases are higher. q is the Benjamini-Hochberg adjusted p."
    yield table("screen", "Markers by rising p", screen, columns, legend=legend, folded=True)


def _small_p(p: float) -> str:
    """A ranking needs the size of its smallest p-values."""
    return words.number(p, 2) if 0 < p < 0.001 else words.p_value(p)


def _panels(lookup: Lookup) -> Iterator[Block | None]:
    if "apparent_auc" in (panels := lookup.table("panels")):
        written: dict[frozenset[str], str] = {}
        for name, rows in panels[panels["apparent_auc"].notna()].groupby("panel", sort=False):
            title, first = (
                f"{words.panel_label(str(name))} panel",
                written.setdefault(frozenset(rows["marker"]), str(name)),
            )
            same = first != name and len(rows) > 1
            yield Prose(f"The same as the {first} panel.", lead=title) if same else _equation(title, rows)
    columns = [
        _PANEL,
        numeric("Step", "step", words.count),
        text("Action", "action"),
        MARKER,
        numeric("Chi-square", "chi2", words.number),
        P,
        flag("Firth's fit", "firth"),
    ]
    legend = "These p-values only rank the candidates. Selection and class weights make them no evidence of an effect."
    yield table("selection", "Steps of selection", lookup.table("selection"), columns, legend=legend, folded=True)


def _equation(title: str, rows: pd.DataFrame) -> Equation | Prose:
    if len(rows) == 1:
        return Prose("No marker was selected.", lead=title)
    firth = " The markers separate the classes, so this is Firth's fit." * bool(rows["firth"].iloc[0])
    remark = f"Apparent AUC {words.fixed(rows['apparent_auc'].iloc[0], 3)}.{firth}"
    return Equation(title, "logit(p)", linear_terms(rows), (remark,))
