"""Screen the markers in each split's training patients."""

from panelsmith.diagnosis.screen import screen
from panelsmith.learn.model import Panel
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.panels import save_panels, training_sets


def main(job: Job) -> None:
    study = job.diagnosis
    passed = [Panel(screen(each.features, each.case, study.screen, study.max_missing)) for each in training_sets(job)]
    save_panels(job.output["screened"], {"screened": passed})
