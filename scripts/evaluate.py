"""Describe each cohort, and judge the frozen models on it, and the other explanations of their results."""

from panelsmith.findings import merge, save_findings
from panelsmith.pipeline.alternatives import alternatives
from panelsmith.pipeline.cohorts import evaluate, gather
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_held_out


def main(job: Job) -> None:
    judged, blinded = gather(job), load_held_out(job.input("blinded")) if job.inputs["blinded"] else {}
    save_findings(
        job.output["findings"], merge([evaluate(judged, job.study), *alternatives(judged, blinded, job.study)])
    )
