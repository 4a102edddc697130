"""The headline's panel, and those that logistic selection chose on all training patients."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.config.study import DiagnosisStudy
from panelsmith.report import words
from panelsmith.report.blocks import Block, Equation, Prose, Section, section, table
from panelsmith.report.columns import MARKER, P, flag, numeric, text
from panelsmith.report.results import Results
from panelsmith.report.topic import Topic
from panelsmith.report.topics.models import linear_terms


def sections(results: Results) -> Iterator[Section]:
    if isinstance(results.study, DiagnosisStudy):
        intro = "These panels were chosen on all training patients, so their apparent AUC is optimistic."
        if results.study.selection.class_weights:
            intro += " In logistic selection the classes are weighted, so p is for classes of equal size."
        yield section("selected", "Selected panels", _panels(results), intro, folded=True)


TOPIC = Topic(sections, shared=("panels", "selection"))


def _panels(results: Results) -> Iterator[Block | None]:
    if len(rows := results.table("equations", model=results.headline)) > 1 and rows["coefficient"].notna().all():
        remark = "The saved models, below, say how to work out each term."
        yield Equation(f"{results.label(results.headline)} (the headline)", "score", linear_terms(rows), (remark,))
    elif results.panel:
        yield Prose(words.joined(results.panel) + ".", lead=f"{results.label(results.headline)} (the headline)")
    if "apparent_auc" in (panels := results.table("panels")):
        written: dict[frozenset[str], str] = {}
        for name, rows in panels[panels["apparent_auc"].notna()].groupby("panel", sort=False):
            title = f"{str(name).capitalize()} panel"
            first = written.setdefault(frozenset(rows["marker"]), str(name))
            same = first != name and len(rows) > 1
            yield Prose(f"The same as the {first} panel.", lead=title) if same else _equation(title, rows)
    columns = [
        text("Panel", "panel", str.capitalize),
        numeric("Step", "step", words.count),
        text("Action", "action"),
        MARKER,
        numeric("Chi-square", "chi2", words.number),
        P,
        flag("Firth's fit", "firth"),
    ]
    legend = "These p-values only rank the candidates. Selection and class weights make them no evidence of an effect."
    yield table("selection", "Steps of selection", results.table("selection"), columns, legend=legend, folded=True)


def _equation(title: str, rows: pd.DataFrame) -> Equation | Prose:
    if len(rows) == 1:
        return Prose("No marker was selected.", lead=title)
    firth = " The markers separate the classes, so this is Firth's fit." if rows["firth"].iloc[0] else ""
    remark = f"Apparent AUC {words.fixed(rows['apparent_auc'].iloc[0], 3)}.{firth}"
    return Equation(title, "logit(p)", linear_terms(rows), (remark,))
