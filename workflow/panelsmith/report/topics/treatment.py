"""The effect of a treatment in each risk group, and whether the arms can be compared."""

import math
from collections.abc import Iterator

import pandas as pd

from panelsmith.evaluation_sets import NESTED
from panelsmith.metrics.intervals import Interval, Z
from panelsmith.names import EVERYONE
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import COHORT, NOTE, PATIENTS, P, numeric, text
from panelsmith.report.forest import ARROWS, Mark, forest, ratio_marks, ratio_span
from panelsmith.report.inks import BLACK, BLUE, dots
from panelsmith.report.plots import Plot
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds

# The usual bar for a standardised difference that matters.
IMBALANCE = 0.1
_UNKNOWN = (
    "The data cannot show whether treatment was randomised. If it was not, these ratios mix its effect with the "
    "reasons for giving it, and do not show who benefits."
)
_ARMS = [COHORT, text("Arm", "arm"), text("Against", "reference")]


def sections(results: Results) -> Iterator[Section]:
    if (rows := results.honest_first(results.table("treatment"))).empty:
        return
    risk = "Share of cases" if results.diagnosis else f"Risk by {results.horizon}"
    columns = [
        *_ARMS,
        text("Risk group", "group"),
        PATIENTS,
        numeric("In the arm", "treated", words.count),
        numeric(f"{risk}, arm", "risk_treated"),
        numeric(f"{risk}, reference", "risk_reference"),
        numeric(f"{results.ratio.capitalize()} (95% CI)", ("ratio", "low", "high"), words.ratio),
        P,
        NOTE,
    ]
    balance = [*_ARMS, text("Variable", "variable"), text("Level", "level")]
    balance += [numeric("Mean, arm", "treated", words.number), numeric("Mean, reference", "untreated", words.number)]
    balance.append(numeric("Standardised difference", "difference"))
    legend = (
        f"The mean of a level is its share. A difference of over {IMBALANCE} standard deviations can bias the ratios. "
        "Arms that are alike here may still differ in what was not recorded."
    )
    alike = results.honest_first(results.table("treatment_balance"))
    blocks = [
        effects,
        table("treatment", "Treatment in each risk group", rows, columns, legend="Not adjusted for covariates."),
        table("treatment_balance", "How alike the arms were", alike, balance, legend=legend),
    ]
    yield section("treatment", "Treatment", blocks, _UNKNOWN, finding=_finding(results, rows))


def _finding(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    for cohort in results.cohorts_in(rows := rows[rows["group"] != EVERYONE].dropna(subset="ratio")):
        for (arm, reference), own in matching(rows, cohort=cohort).groupby(["arm", "reference"]):
            each = (
                f"{words.ratio(*ratio).replace('(', '(95% CI ')} in the {group} risk group"
                for group, *ratio in own[["group", "ratio", "low", "high"]].to_numpy()
            )
            test = "" if math.isnan(p := own["interaction_p"].iloc[0]) else f" ({words.p_phrase(p)} for interaction)"
            yield (
                f"In {cohort.phrase}, the {results.ratio} of {results.study.treatment} {arm} against "
                f"{reference} was {words.joined(each)}{test}."
            )


def sentences(results: Results) -> Sentences:
    if len(results.table("treatment")):
        text = (
            f"The effect of {results.study.treatment} was estimated within each risk group by "
            f"{'logistic' if results.diagnosis else 'Cox'} regression, without adjustment, and the groups' effects "
            "were compared by a Wald test of interaction. [State whether treatment was randomised.]"
        )
        yield Paragraph.STATISTICS, text


def cautions(results: Results, _: Grounds) -> Iterator[str]:
    if len(results.table("treatment")):
        rows = results.table("treatment_balance", "difference", "error")
        # Small arms differ by a tenth of an SD through luck alone.
        uneven = rows[rows["difference"].abs() > (Z * rows["error"]).clip(lower=IMBALANCE)]
        worst = uneven.loc[uneven["difference"].abs().sort_values(ascending=False).index].drop_duplicates("variable")
        named = [f"{row['variable']} ({words.fixed(abs(row['difference']))} SD)" for row in worst.to_dict("records")]
        yield _UNKNOWN + (f" The arms differ most in {words.joined(named[:3])}." if named else "")


TOPIC = Topic(sections, sentences, cautions, shared=("treatment", "treatment_balance"))


def effects(results: Results) -> Iterator[Plot]:
    rows = results.table("treatment")
    for cohort in results.cohorts_in(rows.dropna(subset="ratio")):
        own, names, headings = matching(rows, cohort=cohort).rename(columns={"ratio": "hr"}), [], []
        marks: list[Mark] = []
        for (arm, reference), groups in own.groupby(["arm", "reference"]):
            p = groups["interaction_p"].iloc[0]
            headings.append(len(marks))
            names += [f"{results.study.treatment}: {arm} against {reference}"]
            marks += [Mark(Interval(), "" if math.isnan(p) else f"Interaction {words.p_phrase(p)}", dots(BLUE))]
            for group, n in groups[["group", "n"]].to_numpy():
                names.append(f"{'All patients' if group == EVERYONE else f'{group.capitalize()} risk'} (n = {n:,})")
            marks += ratio_marks(groups, [dots(BLACK, "D"), *[dots(BLUE, "s")] * len(groups)])
        span = ratio_span(own)._replace(label=f"{results.ratio.capitalize()} (log scale)")
        figure, _ = forest(names, [(cohort.title, marks)], span, headings=headings)
        lower = "odds of being a case" if results.diagnosis else f"hazard of {results.event}"
        legend = (
            f"The effect of {results.study.treatment} within each risk group of {results.label(results.headline)}, "
            f"with 95% intervals. Below 1, the arm has the lower {lower}. Only the test of interaction speaks to "
            f"whether the effect differs between groups. {_UNKNOWN}{ARROWS}"
        )
        if cohort == NESTED:
            legend += " A patient's risk group is from the first split that tested them."
        yield Plot(f"treatment_{cohort.name}", f"Treatment by risk group in {cohort.phrase}", legend, figure)
