"""Draw the figures, write the page, and fill the folder that is safe to send."""

from panelsmith.models.frozen import read_models
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.outdated import EARLIER_REPORT
from panelsmith.pipeline.tables import collect
from panelsmith.pipeline.user_files import data_hashes
from panelsmith.report.page import write_report
from panelsmith.report.results import Results
from panelsmith.report.share import fill_share
from panelsmith.report.summary import Summary
from panelsmith.storage import save


def main(job: Job) -> None:
    study, frozen, public = job.study, read_models(job.input("model")), job.output["public"]
    hashes = {name: data_hashes(source, job.stamp.cites) for name, source in study.cohorts.items()}
    results = Results(study, frozen, collect(job, frozen), hashes)
    public.mkdir()
    save(job.output["summary"], Summary, write_report(results, job.output["page"], public / "figures"))
    fill_share(public / "share", results, job.output["page"], public / "figures")
    (job.folder / EARLIER_REPORT).unlink(missing_ok=True)
