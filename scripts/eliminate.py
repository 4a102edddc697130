"""Run the SVM elimination for one loss, on all training patients or in some of the folds."""

from panelsmith.learn.model import Panel
from panelsmith.methods.svm import search_svm
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.splits import splits_of
from panelsmith.prognosis.search import Search
from panelsmith.resampling.loop import Found
from panelsmith.storage import save


def main(job: Job) -> None:
    name = job.task.wildcards["search"]
    searched = {split.key: search_svm(name, split.training) for split in splits_of(job)}
    save(job.output["panels"], Found, {key: {name: Panel.of(model)} for key, (_, model) in searched.items()})
    save(job.output["steps"], list[Search], [search for search, _ in searched.values()])
