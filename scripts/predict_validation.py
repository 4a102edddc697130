"""Score the patients whom `split` set aside."""

from panelsmith.findings import write_table
from panelsmith.models.frozen import read_models
from panelsmith.models.scoring import predict, prediction_table
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort, load_mask


def main(job: Job) -> None:
    cohort = load_cohort(job.input("cohort")).take(~load_mask(job.input("is_training")))
    write_table(job.output["predictions"], prediction_table(cohort, predict(read_models(job.input("model")), cohort)))
