"""The first paper's comparison: each classifier on each panel, over repeated random splits."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from panelsmith.config.methods import PANELS
from panelsmith.config.study import DiagnosisStudy
from panelsmith.learn.classifiers import CLASSIFIERS
from panelsmith.messages import counted
from panelsmith.methods.registry import comparison_sentences
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, section, table
from panelsmith.report.columns import numeric, text
from panelsmith.report.inks import BLACK, GREY, HOLLOW, REFERENCE, VERMILION, dots
from panelsmith.report.plots import TEXT, Margins, Plot, Span, frame, grid, note
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic

_LABELS = {name: classifier.label for name, classifier in CLASSIFIERS.items()}
_CLASSIFIER = text("Classifier", "classifier", lambda name: _LABELS.get(name, name))
_NESTED, _PUBLISHED = dots(BLACK, size=6.5), dots(VERMILION, "D", 5) | HOLLOW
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


def sections(results: Results) -> Iterator[Section]:
    if isinstance(study := results.study, DiagnosisStudy):
        intro = (
            f"Each classifier met the same {study.holdout.iterations:,} random splits at each training size. The "
            "nested protocol chooses the panel inside each split. The published protocol chooses it once, on all "
            "patients, and is optimistic. The best of many rows is optimistic too, so it does not decide the headline."
        )
        if study.covariates:
            intro += " All of it is from the markers alone, without the covariates."
        blocks = [comparison, *_holdout(results, study)]
        yield section("comparison", "Classifiers compared", blocks, intro, finding=_finding(results), folded=True)


def _finding(results: Results) -> Iterator[str]:
    if len(rows := results.table("holdout", "auc", protocol="nested")):
        rows = rows[rows["train_fraction"] == (largest := rows["train_fraction"].max())]
        yield (
            f"Trained on {words.percent(largest)} of the patients, {counted(len(rows), 'combination')} of panel and "
            f"classifier had nested AUCs of {words.interval(rows['auc'].min(), rows['auc'].max())}."
        )


def sentences(results: Results) -> Sentences:
    if isinstance(study := results.study, DiagnosisStudy) and not study.model:
        yield from ((Paragraph.MODELS, text) for text in comparison_sentences(study))


TOPIC = Topic(sections, sentences, shared=("holdout", "cross_validation"))


def published_auc(results: Results) -> float:
    """That of the headline's panel and classifier at the largest training size; NaN if they were not compared."""
    rows = results.table("holdout", "train_fraction", protocol="published").sort_values("train_fraction")
    aucs = {f"{row['panel']}-{row['classifier']}": float(row["auc"]) for row in rows.to_dict("records")}
    if results.panel != results.frozen.models[results.headline].names:
        return math.nan  # the comparison is without the covariates
    return aucs.get(results.headline, math.nan)


def _holdout(results: Results, study: DiagnosisStudy) -> Iterator[Block | None]:
    columns = [_CLASSIFIER, numeric("Training", "train_fraction", words.percent), *_RESULTS]
    for protocol, meaning in _PROTOCOLS.items():
        for panel in PANELS:
            rows = results.table("holdout", protocol=protocol, panel=panel)
            first = (protocol, panel) == ("nested", PANELS[0])
            title = f"{panel.capitalize()} panel, {protocol} protocol: {meaning}"
            legend = _KEY if first else "Columns as in the first table of this section."
            yield table(
                f"holdout-{protocol}-{panel}", title, rows, columns, legend=legend, source="holdout", folded=not first
            )
    title = f"{study.folds}-fold cross-validation of the whole method"
    rows, legend = results.table("cross_validation"), "Each patient is tested once, by a panel chosen without them."
    columns = [text("Panel", "panel", str.capitalize), _CLASSIFIER, *_RESULTS]
    yield table("cross_validation", title, rows, columns, legend=legend, folded=True)


def comparison(results: Results) -> Iterator[Plot]:
    if (table := results.table("holdout", "auc")).empty:
        return
    classifiers, fractions = list(dict.fromkeys(table["classifier"])), sorted(set(table["train_fraction"]))
    panels, row = list(dict.fromkeys(table["panel"])), np.arange(len(classifiers))
    aucs = table.set_index(["protocol", "train_fraction", "panel", "classifier"])["auc"].to_dict()
    key = {
        "Nested: markers chosen in each split": _NESTED,
        "Published: markers chosen on all patients (optimistic)": _PUBLISHED,
        "Chance": REFERENCE,
    }
    margins = Margins(left=0, below=16, indent=133, foot=28)
    figure, axes = grid(len(fractions) * len(panels), len(panels), 15 * len(classifiers), key, margins)
    for (fraction, panel), ax in zip(product(fractions, panels), axes, strict=True):
        names, title = [_CLASSIFIER.show(each) for each in classifiers], f"{panel.capitalize()} panel"
        frame(ax, Span("", min(table["auc"].min(), 0.5), steps=6), names, title, room=120)
        ax.tick_params(labelleft=panel == panels[0])
        if panel == panels[0]:
            note(ax, f"Trained on {100 * fraction:.3g}%", (0, 1), (-12, 7), ha="right", size=TEXT, weight="bold")
        nested, published = (
            [aucs.get((protocol, fraction, panel, each), np.nan) for each in classifiers] for protocol in _PROTOCOLS
        )
        ax.axvline(0.5, **REFERENCE)
        ax.hlines(row, nested, published, GREY, lw=1.2, zorder=1)
        ax.plot(published, row, **_PUBLISHED)
        ax.plot(nested, row, **_NESTED)
    figure.supxlabel("Mean AUC in the test patients", x=0.58, y=12 / figure.bbox.height, size=TEXT)
    legend = (
        "Each classifier on each panel, over repeated random splits into training and test patients. Trust the black "
        "dots. For the open diamonds the test patients helped to choose the markers, as in the published protocol, and "
        "the gap between the two is the optimism that this brings. Small differences between rows are noise, and the "
        "best of so many is itself optimistic. An empty panel scores 0.5. The tables give sensitivity and specificity."
    )
    yield Plot("comparison", "Classifiers compared", legend, figure)
