"""Each feature alone, at the cutoff that was learnt for it in training."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product, repeat

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelsmith.arrays import Floats
from panelsmith.config.study import PrognosisStudy
from panelsmith.evaluation_sets import POOLED, TRAINING, EvaluationSet
from panelsmith.findings import FEWEST_DESCRIBED
from panelsmith.messages import counted, listing
from panelsmith.prognosis.cutoff_tables import MOST_DRAWN
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, section, table
from panelsmith.report.columns import FEATURE, HAZARD_RATIO, NOTE, P, Q, flag, numeric, text
from panelsmith.report.forest import ARROWS, NAMES_ROOM, forest, ratio_marks, ratio_span
from panelsmith.report.inks import MUTED, REFERENCE, Ink, cohort_ink, flagged, optimism
from panelsmith.report.lettering import fitted, width_of
from panelsmith.report.plots import SMALL, TEXT, WIDTH, Margins, Plot, Span, frame, grid, note, shortened
from panelsmith.report.results import Results, matching
from panelsmith.report.steps import RISK_COLOURS, follow_up, oriented
from panelsmith.report.topic import Paragraph, Sentences, Topic

_COLUMNS = 5


def sections(results: Results) -> Iterator[Section]:
    if isinstance(results.study, PrognosisStudy):
        blocks = [cutoff_forest, *_cutoffs(results, results.study), marker_roc, marker_survival]
        finding = _finding(results, results.study.cutoffs.alpha)
        yield section("univariate", "Each feature at its cutoff", blocks, words.Q_MEANS, finding=finding, folded=True)


def _finding(results: Results, alpha: float) -> Iterator[str]:
    for cohort in results.cohorts:
        if len(rows := results.table("cutoffs", "q", cohort=cohort)):
            passed = rows[rows["significant"]].sort_values("p")["marker"]
            which = f"{words.count(len(passed))} ({listing(passed)})" if len(passed) else "none"
            search = ", allowing for the search for the cutoff" if cohort.optimistic else ""
            yield (
                f"Of {counted(len(rows), 'feature')} at their training cutoffs, {which} passed a false discovery "
                f"rate of {alpha:g} in {cohort.phrase}{search}."
            )


def sentences(results: Results) -> Sentences:
    if isinstance(study := results.study, PrognosisStudy) and len(results.table("cutoffs")):
        fixed = words.joined(f"{name} at {value:g}" for name, value in study.cutoffs.fixed.items())
        text = (
            "For the univariate table, each feature was cut at the point of its training ROC curve nearest "
            f"(0, 1){f', except {fixed}' if fixed else ''}. Training p-values were corrected for that search by "
            f"permutation, and the false discovery rate was held at {study.cutoffs.alpha:g}."
        )
        yield Paragraph.STATISTICS, text


# A patient's time or weight recurs in every feature's curve. Joined on it, `marker_survival` or `marker_roc` would
# give back their row.
TOPIC = Topic(sections, sentences, shared=("cutoffs",))


def _cutoffs(results: Results, study: PrognosisStudy) -> Iterator[Block | None]:
    columns = [
        FEATURE,
        numeric("High from", "rounded", _cutoff),
        text("High is", "level"),
        numeric("High / low", ("n_high", "n_low"), lambda high, low: f"{words.count(high)} / {words.count(low)}"),
        numeric("AUC", "auc"),
        HAZARD_RATIO,
        P,
        numeric("Corrected p", "p_corrected", words.p_value),
        Q,
        flag(f"q ≤ {study.cutoffs.alpha:g}", "significant"),
        NOTE,
    ]
    for cohort in results.cohorts:
        if len(rows := results.table("cutoffs", cohort=cohort)):
            legend = "Hazard ratios are for high against low values, and p is the log-rank test. " + (
                "The cutoffs were chosen on the training outcomes, which inflates both. Only a corrected p allows "
                "for that."
                if cohort.optimistic
                else "The cutoffs were fixed before these patients were seen."
            )
            legend += " Each cutoff has digits enough to give its row's counts."
            rows = rows.drop(columns="optimistic").sort_values("p", kind="stable")
            title = f"{cohort.title}: cutoffs, by rising p"
            yield table(f"cutoffs-{cohort.name}", title, rows, columns, legend=legend, source="cutoffs", folded=True)


@dataclass(frozen=True, eq=False)
class Strongest:
    """The features to draw, their rows of the table `cutoffs`, and the sentence that says how they were picked."""

    markers: list[str]
    table: pd.DataFrame
    caveat: str

    @classmethod
    def of(cls, results: Results) -> "Strongest":
        """Ranked in training, since a pick by held-out results would make those optimistic too."""
        table = results.table("cutoffs", "marker", "cohort", "n_high")
        if table.empty:
            return cls([], table, "")
        ranked = matching(table, cohort=TRAINING).sort_values(["p", "marker"])["marker"]
        markers = list(ranked.head(MOST_DRAWN))
        caveat = " The smallest p-value in training comes first." + shortened(markers, len(ranked), "features")
        return cls(markers, table[table["marker"].isin(markers) & (table["cohort"] != POOLED.name)], caveat)

    def rows(self, cohort: EvaluationSet) -> pd.DataFrame:
        """In the order of `markers`, and empty for those that the cohort lacks."""
        return matching(self.table, cohort=cohort).set_index("marker").reindex(self.markers)

    def curves(self, results: Results, name: str) -> tuple[pd.DataFrame, list[EvaluationSet]]:
        """Their rows of a table, in the first held-out cohort and in training. A small axes can show no more."""
        table = results.table(name, "marker", "cohort")
        table = table[table["marker"].isin(self.markers)]
        cohorts = results.cohorts_in(table)
        return table, list(dict.fromkeys([cohorts[0], TRAINING])) if cohorts else []

    def caveats(self, shown: Sequence[EvaluationSet]) -> str:
        others = set(self.table["cohort"]) - {cohort.name for cohort in shown}
        return self.caveat + (" The other cohorts are in the tables." if others else "") + optimism(shown)

    def conditions(self, *, riskier: bool = False) -> list[str]:
        """What puts a patient in each feature's high group or, if `riskier`, the one that did worse in training."""
        rows = self.rows(TRAINING)
        below = (rows["direction"] == "low") & riskier
        return [
            f"{'is not' if low else 'is'} {level}" if math.isnan(cutoff) else f"{'<' if low else '≥'} {_cutoff(cutoff)}"
            for cutoff, level, low in zip(rows["rounded"], rows["level"], below, strict=True)
        ]


def _cutoff(value: float) -> str:
    """With every digit that it has."""
    return repr(float(value)).removesuffix(".0").replace("-", words.MINUS)


def cutoff_forest(results: Results) -> Iterator[Plot]:
    strongest = Strongest.of(results)
    if not strongest.markers or strongest.table["hr"].isna().all():
        return
    cohorts = results.cohorts_in(strongest.table)
    # After a name in a right-to-left script, a browser would mirror the ≥.
    names = [
        f"{fitted(marker, SMALL, max(NAMES_ROOM - 22 - width_of(high, SMALL), 50))}\N{LEFT-TO-RIGHT MARK} {high}"
        for marker, high in zip(strongest.markers, strongest.conditions(), strict=True)
    ]
    columns = [(each.title, ratio_marks(strongest.rows(each), repeat(cohort_ink(results, each)))) for each in cohorts]
    figure, _ = forest(names, columns, ratio_span(strongest.table))
    legend = (
        f"The hazard of {results.event} in patients who meet each condition, against those who do not, with 95% "
        "intervals. Right of the dotted line the condition goes with a worse outcome. Each is taken alone, with no "
        "adjustment for the others or for their number. Cutoffs were learnt in training unless the settings fix them."
    )
    yield Plot("cutoff_forest", "Hazard ratio of each feature", legend + strongest.caveats(cohorts) + ARROWS, figure)


def marker_roc(results: Results) -> Iterator[Plot]:
    strongest = Strongest.of(results)
    table, cohorts = strongest.curves(results, "marker_roc")
    if not cohorts:
        return
    inks = {cohort: cohort_ink(results, cohort) | Ink(lw=1.3) for cohort in cohorts}
    remark = f"A dot calls high risk by the condition under its name. AUCs are in {cohorts[0].label}."
    notes = [f"AUC {words.fixed(auc)}" for auc in strongest.rows(cohorts[0])["auc"]]
    headings = zip(strongest.markers, strongest.conditions(riskier=True), notes, strict=True)
    key, x, y = {cohort.title: ink for cohort, ink in inks.items()}, Span("1 − specificity", steps=2), "Sensitivity"
    figure, axes = _multiples(list(headings), key, remark, x, y)
    for ax in axes.values():
        ax.plot([0, 1], [0, 1], **REFERENCE)
    for cohort in reversed(cohorts):
        for marker, curve in matching(table, cohort=cohort).groupby("marker"):
            axes[marker].plot(curve["fpr"], curve["tpr"], markevery=curve["is_cutoff"].tolist(), **inks[cohort])
    legend = (
        f"How well each feature alone picks out the patients who had {results.event} by {results.horizon}. Its "
        "cutoff and direction come from the training patients, so a held-out curve may lie under the diagonal."
    )
    yield Plot("marker_roc", "ROC curve of each feature", legend + strongest.caveats(cohorts), figure)


def marker_survival(results: Results) -> Iterator[Plot]:
    strongest = Strongest.of(results)
    table, cohorts = strongest.curves(results, "marker_survival")
    if not cohorts:
        return
    (table, outcome, kind), first = oriented(results, table), cohorts[0]
    inks = {
        (cohort, group): Ink(color=colour, lw=1.5 if cohort == first else 0.7) | flagged(cohort)
        for cohort, (group, colour) in product(cohorts, RISK_COLOURS.items())
    }
    # The plain p-value of a cutoff that was searched for is far too small.
    column, searched = ("p_corrected", ", corrected for the cutoff search") if first.optimistic else ("p", "")
    notes = ["" if math.isnan(p) else words.p_phrase(p) for p in strongest.rows(first)[column]]
    tests = f"The p-values are log-rank tests in {first.label}{searched}."
    key = {f"{group.capitalize()}: {cohort.title}": ink for (cohort, group), ink in inks.items()}
    headings = zip(strongest.markers, strongest.conditions(), notes, strict=True)
    x = follow_up(results, _shared_times(matching(table, cohort=first))[-1], 4)
    figure, axes = _multiples(list(headings), key, f"High meets the condition under each name. {tests}", x, outcome)
    for (cohort, group), ink in reversed(inks.items()):
        times = _shared_times(matching(table, cohort=cohort))
        for marker, curve in matching(table, cohort=cohort, group=group).groupby("marker"):
            # A curve on which everyone has had the event is known beyond its end.
            known = times[(times <= curve["time"].iloc[-1]) | (curve["censored"].iloc[-1] == 0)]
            axes[marker].plot(known, curve["survival"].iloc[curve["time"].searchsorted(known, "right") - 1], **ink)
    legend = (
        "How patients fared on each side of each feature's cutoff, which comes from the training patients. High means "
        f"that the feature meets the condition under its name, not that the risk is high. {tests} "
        "They do not allow for the number of features, so expect some small ones by chance; the table's q-values do. "
        f"The curves join their exact values at every {FEWEST_DESCRIBED} events or so, and end at the last event, so "
        "that no patient can be traced through them. The table has the steps between."
    )
    yield Plot("marker_survival", f"{kind} by each feature", legend + strongest.caveats(cohorts), figure)


def _shared_times(curves: pd.DataFrame) -> Floats:
    """With several events between any two. A step of one patient would show their side of every feature's cutoff."""
    fullest = matching(curves, marker=curves.groupby("marker")["events"].sum().idxmax())
    events = np.sort(np.repeat(fullest["time"].to_numpy(), fullest["events"]))
    step = max(FEWEST_DESCRIBED, len(events) // 60)
    return np.append(0.0, events[len(events) % step + step - 1 :: step])


def _multiples(
    headings: Sequence[tuple[str, str, str]], key: Mapping[str, Ink], remark: str, x: Span, y_label: str
) -> tuple[Figure, dict[object, Axes]]:
    """A small axes for each marker, under its name, its condition and a note."""
    margins = Margins(left=0, above=34, below=0, indent=50, foot=58)
    figure, axes = grid(len(headings), _COLUMNS, 84, key, margins)
    for index, (ax, (marker, condition, result)) in enumerate(zip(axes, headings, strict=True)):
        frame(ax, x._replace(label=""), Span(steps=2))
        ax.tick_params(labelleft=not index % _COLUMNS, labelbottom=index + _COLUMNS >= len(axes))
        note(ax, fitted(marker, SMALL, ax.bbox.width), (0, 1), (0, 16), weight="bold")
        note(ax, fitted(condition, SMALL, ax.bbox.width - 44), (0, 1), (0, 4), color=MUTED)
        note(ax, result, (1, 1), (0, 4), ha="right")
    figure.supxlabel(fitted(x.label, TEXT, 220), x=0.53, y=24 / figure.bbox.height, size=TEXT)
    figure.supylabel(
        y_label, x=(axes[0].bbox.x0 - 40) / WIDTH, size=TEXT, ha="center", va="top", rotation_mode="anchor"
    )
    figure.text(0.01, 4 / figure.bbox.height, fitted(remark, SMALL, WIDTH - 90), size=SMALL, color=MUTED)
    return figure, {marker: ax for (marker, _, _), ax in zip(headings, axes, strict=True)}
