# The checked config, and what every rule shares.

import json
import sys
import time
from pathlib import Path

from snakemake.settings.types import DeploymentMethod
from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parents[1]
if (ROOT / "workflow" / "panelsmith").is_dir():
    sys.path.insert(0, str(ROOT / "workflow"))

from panelsmith.config.base import NAME_PATTERN
from panelsmith.pipeline import costs, layout
from panelsmith.pipeline.configs import config_folder, default_config, load_config
from panelsmith.pipeline.plan import Plan, stamp_path
from panelsmith.pipeline.terminal import or_exit, show_failures, show_headlines
from panelsmith.sources import PACKAGE

STARTED = time.time()

# Snakemake would merge this file into a user's own, so it is read only when theirs has no more than a seed.
if "studies" not in config and not (workflow.overwrite_configfiles and set(config) - {"seed"}):

    configfile: or_exit(default_config, ROOT)


CONFIG = or_exit(load_config, config, or_exit(config_folder, workflow.configfiles))
# Under `module`, results may have a prefix.
RESULTS = Path(workflow.modifier.path_modifier.replace_prefix("results/"))
PLAN = Plan(CONFIG, ROOT / "scripts", RESULTS, refresh=workflow.is_main_process)
ENVIRONMENT = str(ROOT / "envs" / "panelsmith.yaml")
PYTHON = "python" if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method else sys.executable
RUN = "{params.command:q} 2>&1 | tee {log:q} >&2"


wildcard_constraints:
    study=NAME_PATTERN,
    cohort=NAME_PATTERN,
    classifier=NAME_PATTERN,
    scheme=NAME_PATTERN,


def unthrottle():
    """Snakemake's limit on submissions leaks a timer with each job, until planning takes a whole core. Only a cluster
    needs that limit, and no option lifts it."""
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


def command(wildcards, input, output):
    """The stamp among the inputs names the script to run."""
    job = {"input": dict(input.items()), "output": dict(output.items()), "wildcards": dict(wildcards.items())}
    return [PYTHON, "-P", str(PACKAGE / "pipeline" / "launch.py"), str(PLAN.scripts), json.dumps(job)]


def stamp(script):
    return lambda wildcards: f"results/{stamp_path(script, dict(wildcards.items()))}"


def job(script, kernels=True):
    """A job's stamp, and what it waits for: the kernels or, in a study that was refused, a job that always fails.

    Neither may be `ancient`. Snakemake would then overlook the changed inputs of all jobs that wait for one to rerun.
    """

    def inputs(wildcards):
        study = PLAN[wildcards.study]
        waits = [f"results/.work/compiled-{part}" for part in ("shared", study.analysis) if kernels and not study.model]
        if PLAN.verdicts[study.name].problems:
            waits = work(wildcards, "refused")
        return {"stamp": stamp(script)(wildcards), "waits": waits}

    return unpack(inputs)


def needs(script):
    """Memory and run time, which follow the size of the cohort and double on each retry."""

    def limit(estimate):
        return lambda wildcards, attempt: estimate(
            costs.variant(script, PLAN[wildcards.study], dict(wildcards.items())),
            PLAN[wildcards.study],
            PLAN.verdicts[wildcards.study].size,
            attempt,
        )

    return {"mem_mb": limit(costs.megabytes), "runtime": limit(costs.minutes)}


def work(wildcards, *names):
    return [f"results/{wildcards.study}/work/{name}" for name in names]


def own(*names):
    """Files that only a study with data of its own has."""
    return lambda wildcards: [] if PLAN[wildcards.study].model else work(wildcards, *names)


def batches(wildcards, name, cohort=None):
    cohort = cohort or wildcards.cohort
    count = len(layout.spectra_batches(PLAN[wildcards.study], cohort))
    return work(wildcards, *(f"spectra/{cohort}/{batch}/{name}" for batch in range(count)))


def reference(wildcards, cohort=None):
    study = PLAN[wildcards.study]
    if layout.source_of(study, cohort or wildcards.cohort).format != "spectra":
        return []
    return work(wildcards, "spectra/frozen-peaks.json" if study.model else "spectra/peaks.json")


def panels(wildcards, scheme=None, models=True):
    """All that has been found in a set of splits. Where only its markers matter, the compact models stay unread."""
    study, scheme = PLAN[wildcards.study], scheme or wildcards.scheme
    found = ["compact-models.json" if models else "compact.json"]
    if study.analysis == "diagnosis":
        found.append("selected.json")
    for loss in layout.searches(study):
        parts = layout.search_parts(study, scheme)
        found += [f"{loss}-{part + 1}-of-{parts}-models.json" for part in range(parts)]
    return work(wildcards, *(f"splits/{scheme}/{name}" for name in found))


def judged(wildcards):
    study = PLAN[wildcards.study]
    return {
        "model": f"results/{study.name}/model.json",
        "cohort": own("cohort.npz")(wildcards),
        "is_training": own("is-training.npy")(wildcards),
        "new": work(wildcards, *(f"cohorts/{name}/cohort.npz" for name in study.cohorts)),
        "nested": work(wildcards, *(f"splits/{scheme}/held-out.npz" for scheme in layout.validation_schemes(study))),
    }


def patient_tables(wildcards):
    study = PLAN[wildcards.study]
    cohorts = ["validation"] * bool(study.split and not study.model) + list(study.cohorts)
    names = ["tables/cohort.tsv"] * (not study.model) + [f"cohorts/{name}/predictions.tsv" for name in cohorts]
    return [f"results/{study.name}/{name}" for name in names]


def everything(wildcards):
    study = PLAN[wildcards.study]
    diagnosis = layout.kind_of(study) == "diagnosis"
    findings = [
        *["ingest.json"] * (not study.model),
        *(f"cohorts/{name}/findings.json" for name in study.cohorts),
        "evaluate.json",
        *["describe.json"] * diagnosis,
        *["survival.json"] * (study.analysis == "prognosis"),
    ]
    return {
        "model": f"results/{study.name}/model.json",
        "findings": work(wildcards, *findings),
        "patient_tables": patient_tables(wildcards),
        "holdout": work(wildcards, *(f"splits/{s}/holdout-{name}.json" for name, s in layout.holdout_jobs(study))),
        "cross_validation": work(wildcards, *["cross-validation.json"] * diagnosis),
        "searches": work(wildcards, *(f"splits/all/{loss}-1-of-1-searches.json" for loss in layout.searches(study))),
        "by_size": own(f"splits/{layout.headline_scheme(study)}/compact-by-size.json")(wildcards),
        "permutations": work(wildcards, *(f"permutations/{name}.json" for name in layout.permutation_jobs(study))),
    }
