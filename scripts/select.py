"""Choose the forward, stepwise and common panels among each split's screened markers."""

from panelsmith.diagnosis.selection import Panels, select_panels
from panelsmith.learn.model import Panel
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.panels import load_panels, save_panels, training_sets


def main(job: Job) -> None:
    screened = load_panels(job.inputs["screened"])["screened"]
    chosen = [
        select_panels(cohort.features, cohort.case, candidates.names, job.diagnosis.selection)
        for cohort, candidates in zip(training_sets(job), screened, strict=True)
    ]
    save_panels(job.output["panels"], {name: [Panel(getattr(c, name)) for c in chosen] for name in Panels._fields})
