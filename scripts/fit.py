"""Fit the frozen models to all training patients, and save them together and one by one."""

from panelsmith.ingest.spectra.reference import Reference
from panelsmith.models.frozen import alone, freeze, write_models
from panelsmith.pipeline.analyses import fit_models
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.panels import load_panels, of_split
from panelsmith.pipeline.provenance import data_hashes, portable_settings
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.prognosis.frozen_cutoff import Cutoff
from panelsmith.storage import load


def main(job: Job) -> None:
    training = load_cohort(job.input("training"))
    models = fit_models(training, job.study, of_split(load_panels(job.inputs["panels"])))
    spectra = load(job.input("reference"), Reference) if job.inputs["reference"] else None
    cutoffs = load(job.input("cutoffs"), list[Cutoff]) if job.inputs["cutoffs"] else []
    frozen = freeze(models, training, portable_settings(job.stamp), data_hashes(job.study, job.stamp), spectra, cutoffs)
    write_models(job.output["model"], frozen)
    job.output["each"].mkdir()
    for name in models:
        write_models(job.output["each"] / f"{name}.json", alone(frozen, name, training))
