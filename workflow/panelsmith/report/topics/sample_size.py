"""How many patients a validation study would need."""

from collections.abc import Iterator

from panelsmith.messages import counted
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import PATIENTS, numeric, text
from panelsmith.report.results import Results
from panelsmith.report.topic import Topic
from panelsmith.report.verdict import weigh

_CRITERIA = {"observed_expected": "Observed over expected", "calibration_slope": "Calibration slope", "auc": "AUC"}


def sections(results: Results) -> Iterator[Section]:
    if results.table("sample_size").empty or not (grounds := weigh(results)).credible:
        return
    if (rows := results.table("sample_size", cohort=grounds.basis)).empty:
        return
    most, by = rows.iloc[rows["n"].argmax()], "" if results.diagnosis else f" by {results.horizon}"
    noun = "case" if results.diagnosis else "event"
    finding = (
        f"By the criteria of Riley et al. (2021), a validation study would need {counted(most['n'], 'patient')}, with "
        f"{counted(most['positives'], noun)}{by}, if its AUC were {words.fixed(most['auc'], 3)} and its "
        f"{'share of cases' if results.diagnosis else 'risk by then, allowing for censoring,'} "
        f"{words.percent(most['prevalence'])}."
    )
    legend = (
        f"The AUC is that of {grounds.basis.phrase}. The model is taken to be well calibrated, with logits that are "
        "normal within each outcome. The AUC is itself uncertain, so these sizes are too."
    )
    if results.study.evidence.prevalence is None:
        legend += f" Set `evidence.prevalence` if {noun}s will be more or less common than here."
    if most["known"] < 1:
        legend += (
            f" Sizes are raised for the {words.percent(1 - most['known'])} who were censored before the horizon, "
            "which only approximates the criteria for survival."
        )
    columns = [
        text("To estimate", "criterion", _CRITERIA.__getitem__),
        numeric("Width of the 95% CI", "width", lambda width: words.fixed(width, 1)),
        PATIENTS,
        numeric(f"{noun.capitalize()}s{by}", "positives", words.count),
    ]
    shown = table("sample_size", "Patients needed for each criterion", rows, columns, legend=legend)
    yield section("sample-size", "The size of a validation study", [shown], finding=[finding], folded=True)


TOPIC = Topic(sections, shared=("sample_size",))
