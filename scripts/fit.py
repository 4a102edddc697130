"""Fit the frozen models to all training patients, or take them from the file that the study names."""

from panelsmith.config.inheritance import portable
from panelsmith.ingest.spectra.reference import Reference
from panelsmith.methods.registry import fit_models
from panelsmith.models.frozen import FrozenModels, alone, freeze, read_models, write_models
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.splits import splits_of
from panelsmith.pipeline.user_files import data_hashes
from panelsmith.prognosis.frozen_cutoff import Cutoff
from panelsmith.storage import load


def main(job: Job) -> None:
    (job.output["public"] / "models").mkdir(parents=True)
    frozen = read_models(job.study.model) if job.study.model else _fit(job)
    write_models(job.output["model"], frozen)


def _fit(job: Job) -> FrozenModels:
    [(_, training, _)] = splits_of(job)
    spectra = next(iter(load(job.input("peaks"), list[Reference])), None)
    cutoffs = load(job.input("cutoffs"), list[Cutoff]) if job.inputs["cutoffs"] else []
    settings = {key: value for key, value in portable(job.stamp.settings).items() if key not in ("name", "model")}
    hashes = data_hashes(job.study, job.stamp.cites)
    frozen = freeze(fit_models(training), training.measured, settings, hashes, spectra, cutoffs, training.normaliser)
    for name in frozen.models:
        write_models(job.output["public"] / "models" / f"{name}.json", alone(frozen, name, training.measured))
    return frozen
