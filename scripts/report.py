"""Draw the figures, write the page, the Word file and the calculator, and fill the folder that is safe to send."""

from panelsmith.models.frozen import read_models
from panelsmith.names import CALCULATOR, MANUSCRIPT_FILE
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.outdated import EARLIER_REPORT
from panelsmith.pipeline.tables import collect
from panelsmith.pipeline.user_files import data_hashes
from panelsmith.report.calculator import write_calculator
from panelsmith.report.page import compose, write_page
from panelsmith.report.results import Results
from panelsmith.report.share import fill_share
from panelsmith.report.summary import Summary
from panelsmith.report.word import write_manuscript
from panelsmith.storage import save


def main(job: Job) -> None:
    study, frozen, public = job.study, read_models(job.input("model")), job.output["public"]
    hashes = {name: data_hashes(source, job.stamp.cites) for name, source in study.cohorts.items()}
    results = Results(study, frozen, collect(job, frozen), hashes)
    public.mkdir()
    report = compose(results)
    beside = {CALCULATOR: job.output["calculator"], MANUSCRIPT_FILE: job.output["manuscript"]}
    write_calculator(beside[CALCULATOR], report)
    write_manuscript(beside[MANUSCRIPT_FILE], report)
    save(job.output["summary"], Summary, write_page(report, job.output["page"], public / "figures"))
    fill_share(public / "share", results, job.output["page"], public / "figures", beside)
    (job.folder / EARLIER_REPORT).unlink(missing_ok=True)
