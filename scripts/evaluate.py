"""Describe each cohort, judge the frozen models and the other explanations of their results, and answer questions."""

from panelsmith.findings import merge, save_findings
from panelsmith.pipeline.alternatives import alternatives
from panelsmith.pipeline.cohorts import evaluate, gather
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.questions import asked_of, other_classes
from panelsmith.pipeline.workfiles import load_held_out
from panelsmith.questions.registry import answers


def main(job: Job) -> None:
    judged, blinded = gather(job), load_held_out(job.input("blinded")) if job.inputs["blinded"] else {}
    evaluated = evaluate(judged, job.study)
    answered = answers(asked_of(judged, job.study, evaluated, other_classes(job)))
    save_findings(job.output["findings"], merge([evaluated, *alternatives(judged, blinded, job.study), answered]))
