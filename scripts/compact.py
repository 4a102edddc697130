"""Fit the compact panel in each split, and score the test patients at each panel size."""

from panelsmith.learn.model import Panel
from panelsmith.learn.validation import discrimination_by_size
from panelsmith.pipeline.analyses import fit_compact
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.panels import load_splits, save_panels, training_sets
from panelsmith.storage import save


def main(job: Job) -> None:
    fits = [fit_compact(cohort, job.study) for cohort in training_sets(job)]
    save_panels(job.output["panels"], {"compact": [Panel(fit.model.names) for fit in fits]})
    save_panels(job.output["models"], {"compact": [Panel(fit.model.names, fit.model) for fit in fits]})
    save(job.output["by_size"], list[list[float]], discrimination_by_size(*load_splits(job), fits))
