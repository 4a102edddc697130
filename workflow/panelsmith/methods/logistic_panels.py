"""The first paper's panels: the Wilcoxon screen, and then forward or stepwise logistic selection."""

from collections.abc import Iterator

from panelsmith.config.study import DiagnosisStudy
from panelsmith.diagnosis.screen import screen
from panelsmith.diagnosis.selection import Selector
from panelsmith.learn.model import Panel
from panelsmith.resampling.training import PanelSearch, Training


def _screen(training: Training) -> Panel:
    cohort, study = training.cohort, training.diagnosis
    return Panel(screen(cohort.features, cohort.case, study.screen, cohort.groups))


def _selector(training: Training) -> Selector:
    cohort, candidates = training.cohort, training.panel(SCREENED).names
    return Selector(cohort.features, cohort.case, candidates, training.diagnosis.selection, cohort.groups)


SCREENED = PanelSearch("screened", "screen", _screen)
SEARCHES = (
    PanelSearch("forward", "select", lambda training: Panel(training.once(_selector).forward.panel)),
    PanelSearch("stepwise", "select", lambda training: Panel(training.once(_selector).stepwise.panel)),
    PanelSearch("common", "select", lambda training: Panel(training.once(_selector).panels.common)),
)


def sentences(study: DiagnosisStudy) -> Iterator[str]:
    selection = study.selection
    weights = ", with the smaller class weighted up to the larger" if selection.class_weights else ""
    test = "signed-rank tests within matched sets" if study.pair else "rank-sum tests"
    yield (
        f"Markers were screened by two-sided Wilcoxon {test} at a Benjamini-Hochberg false discovery rate "
        f"of {study.screen.fdr:g}. Among those that passed, panels of at most {selection.max_markers} were chosen "
        f"by forward and stepwise logistic regression (p ≤ {selection.enter:g} to enter, p ≤ {selection.stay:g} "
        f"to stay){weights}, using Firth's penalty under separation. The common panel held the markers that both chose."
    )
