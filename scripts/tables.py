"""Gather every job's results into the study's tables, and into one workbook."""

from panelsmith.findings import write_table
from panelsmith.models.frozen import read_models
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.tables import collect
from panelsmith.report.workbook import write_workbook


def main(job: Job) -> None:
    tables, folder = collect(job, read_models(job.input("model"))).tables, job.output["public"] / "tables"
    folder.mkdir(parents=True)
    for name, table in tables.items():
        write_table(folder / f"{name}.tsv", table)
    write_workbook(job.output["workbook"], tables, job.inputs["patient_tables"])
