"""Run the SVM elimination for one loss, on all training patients or in some of the folds."""

from panelsmith.learn.model import Panel
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.panels import save_panels, training_sets
from panelsmith.prognosis.fitting import Search, search_svm
from panelsmith.storage import save


def main(job: Job) -> None:
    name = job.wildcards["loss"]
    searches = [search_svm(name, cohort, job.prognosis, job.label) for cohort in training_sets(job)]
    save_panels(job.output["models"], {name: [Panel(model.names, model) for _, model in searches]})
    save(job.output["searches"], list[Search], [search for search, _ in searches])
