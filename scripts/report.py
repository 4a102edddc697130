"""Draw the figures and write the page."""

from panelsmith.findings import load_findings
from panelsmith.models.frozen import read_models
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.provenance import data_hashes
from panelsmith.report.page import write_report
from panelsmith.report.results import Results
from panelsmith.report.summary import Summary
from panelsmith.storage import save


def main(job: Job) -> None:
    study = job.study
    hashes = {name: data_hashes(source, job.stamp) for name, source in study.cohorts.items()}
    results = Results(study, read_models(job.input("model")), load_findings(job.input("findings")), hashes)
    save(job.output["summary"], Summary, write_report(results, job.output["page"], job.output["figures"]))
