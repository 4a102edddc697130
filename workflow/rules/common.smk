# The checked config, and what every rule shares. Each rule's jobs, settings and cost are in pipeline/stages.py.

import json
import os
import sys
import time
from pathlib import Path

from snakemake import PIP_DEPLOYMENTS_PATH
from snakemake.settings.types import DeploymentMethod
from snakemake.utils import min_version

min_version("9.27")
if os.name != "posix":
    sys.exit("The workflow needs Linux or macOS. On Windows, install and run panelsmith in WSL.")

ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parents[1]
IS_MODULE = Path(workflow.main_snakefile).resolve() != (ROOT / "Snakefile").resolve()
if not IS_MODULE:
    # A user's statistics.py is not to be run. Snakemake puts these on the path, and starts cluster jobs with `python -m`.
    unsafe = {path.resolve() for path in (ROOT, Path(), Path(PIP_DEPLOYMENTS_PATH))}
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() not in unsafe]
    os.environ.update(PYTHONSAFEPATH="1")
if (ROOT / "workflow" / "panelsmith").is_dir():
    sys.path.insert(0, str(ROOT / "workflow"))

import panelsmith.config
from panelsmith.memory import spare_the_allocator

if not IS_MODULE:
    panelsmith.config.described = False
    spare_the_allocator()

from panelsmith.config.base import NAME_PATTERN
from panelsmith.names import RESULT_FILES, WIDE_COHORT
from panelsmith.pipeline.configs import config_folder, default_config, load_config
from panelsmith.pipeline.invocation import restart_if_profile_missed
from panelsmith.pipeline.lock import join_run, lock_run
from panelsmith.pipeline.outdated import mark_outdated
from panelsmith.pipeline.plan import Plan
from panelsmith.pipeline.receipts import read_receipt
from panelsmith.pipeline.stages import STAGES
from panelsmith.pipeline.tasks import OWN, SET_ASIDE, Task
from panelsmith.pipeline.terminal import or_exit, show_failures, show_headlines
from panelsmith.resampling.schemes import ByBatch, Everyone, validations
from panelsmith.sources import PACKAGE

if workflow.is_main_process and not IS_MODULE:
    or_exit(restart_if_profile_missed, workflow.overwrite_configfiles)

# Snakemake would merge this file into a user's own, so it is read only when theirs has no more than a seed.
if "studies" not in config and not (workflow.overwrite_configfiles and set(config) - {"seed"}):

    configfile: or_exit(default_config, ROOT)


CONFIG = or_exit(load_config, config, or_exit(config_folder, workflow.configfiles))
or_exit(lock_run if workflow.is_main_process else join_run)
STARTED = time.time()
# Under `module`, results may have a prefix.
RESULTS = Path(workflow.modifier.path_modifier.replace_prefix("results/"))
PLAN = or_exit(Plan, CONFIG, ROOT / "scripts", RESULTS, refresh=workflow.is_main_process)
ENVIRONMENT = str(ROOT / "envs" / "panelsmith.yaml")
PYTHON = "python" if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method else sys.executable
# About a wait in a cluster's queue.
SHORT_SECONDS = 300
SECONDS_A_THREAD = 10
# The rule that fills each folder of a study's results, and the one file there that another makes.
PUBLISHERS = {"tables": "tables", "models": "fit", "figures": "report", "share": "report", WIDE_COHORT: "ingest"}


wildcard_constraints:
    study=NAME_PATTERN,
    cohort=NAME_PATTERN,
    scheme=NAME_PATTERN,


def script(path):
    """Snakemake's own `script:` would import Snakemake in every job, which takes longer than many of them."""
    return f"{{params.job[0]:q}} {path} {{params.job[1]:q}} 2>&1 | tee {{log:q}} >&2"


def job(wildcards, input, output, threads):
    """The interpreter, and what a script is to know of its job."""
    files = {"input": dict(input.items()), "output": dict(output.items())}
    described = {"study": wildcards.get("study"), "threads": threads, **files}
    return [[PYTHON, "-P", str(PACKAGE / "pipeline" / "launch.py"), str(ROOT)], json.dumps(described)]


def stamp_file(folder, rule, stamp):
    return f"results/{folder.stamp_path(rule, stamp).relative_to(RESULTS).as_posix()}"


def stamp(rule):
    """A job's stamp, and what it waits for: the kernels or, in a study that was refused, a job that always fails.

    Neither may be `ancient`. Snakemake would then overlook the changed inputs of all jobs that wait for one to rerun.
    """

    def inputs(wildcards):
        plan = PLAN[wildcards.study]
        if plan.problems:
            return {"waits": work(wildcards, "refused")}
        tasks = plan.tasks(rule, **dict(wildcards.items()))
        parts = ("shared", plan.study.analysis) if STAGES[rule].kernels and not plan.study.model else ()
        return {
            "stamp": [stamp_file(plan, rule, plan.stamp(rule, task)) for task in tasks]
            or work(wildcards, "no-such-job"),
            "waits": [f"results/.work/compiled-{part}" for part in parts],
        }

    return unpack(inputs)


def needs(rule):
    """Memory and run time, which follow the size of the cohort and double on each retry."""

    def minutes(wildcards, attempt):
        plan = PLAN[wildcards.study]
        tasks = plan.tasks(rule, **dict(wildcards.items()))
        return max((STAGES[rule].minutes(plan.planned, task, attempt) for task in tasks), default=1)

    def megabytes(wildcards, attempt):
        return STAGES[rule].megabytes(PLAN[wildcards.study].planned, attempt)

    return {"runtime": minutes, **memory(megabytes)}


def memory(megabytes):
    """Slurm's executor prefers a site's `mem_mb_per_cpu` to `mem_mb`, and some sites take no other. A job has one CPU."""
    per_cpu = "mem_mb_per_cpu" in (workflow.resource_settings.default_resources or ())
    return dict.fromkeys(["mem_mb", "mem_mb_per_cpu"] if per_cpu else ["mem_mb"], megabytes)


def threads_for(rule):
    """For a rule whose one job cannot be cut in parts. A cluster's submissions have one core."""

    def threads(wildcards):
        seconds = STAGES[rule].seconds(PLAN[wildcards.study].planned, Task())
        return 1 + int(seconds // SECONDS_A_THREAD) if workflow.is_main_process and workflow.local_exec else 1

    return threads


def unthrottle():
    """Snakemake's default limit on jobs a second starts a timer whenever it schedules. Each sets off another, and the
    last holds up the exit by a second. No local run comes near that limit, and no option lifts it."""
    limiter = getattr(workflow.scheduler, "job_rate_limiter", None)
    if workflow.local_exec and limiter and limiter.max_jobs >= 100 * limiter.timespan:
        workflow.scheduler.job_rate_limiter = None


def if_short(rule, group):
    """On a cluster, a rule's jobs join this group, unless they are long enough to be worth running side by side."""

    def of_study(wildcards):
        plan = PLAN[wildcards.study]
        seconds = sum(STAGES[rule].seconds(plan.planned, task) for task in plan.tasks(rule))
        return group if seconds < SHORT_SECONDS else None

    return of_study


def work(wildcards, *names):
    return [f"results/{wildcards.study}/work/{name}" for name in names]


def each(rule, path, **fixed):
    """An input: the file `path` of each of a rule's jobs in this study, or of those with the `fixed` wildcards.

    A function among those is asked for its value.
    """

    def files(wildcards):
        values = {key: value(wildcards) if callable(value) else value for key, value in fixed.items()}
        tasks = PLAN[wildcards.study].tasks(rule, **values)
        return [f"results/{wildcards.study}/{path.format(**task.wildcards)}" for task in tasks]

    return files


def joined(*inputs):
    return lambda wildcards: [path for files in inputs for path in files(wildcards)]


def same(name):
    return lambda wildcards: wildcards[name]


def headline_scheme(wildcards):
    return validations(PLAN[wildcards.study].study)[0].name


def model_panels(wildcards):
    """The panels that the frozen models need, as found in a job's splits."""
    searches = {
        "select": "work/splits/{scheme}/selected.json",
        "compact": "work/splits/{scheme}/compact.json",
        "eliminate": "work/splits/{scheme}/{search}-part-{part}.json",
    }
    rules = set(PLAN[wildcards.study].planned.outline.searches.values())
    scheme = wildcards.get("scheme", Everyone().name)
    return joined(*(each(rule, path, scheme=scheme) for rule, path in searches.items() if rule in rules))(wildcards)


def detected(cohort):
    """What was found in each batch of a cohort's spectra."""
    folder = "work/spectra/{cohort}/{batch}"
    return {
        "detections": each("detect", f"{folder}/detections.json", cohort=cohort),
        "traces": each("detect", f"{folder}/traces.bin", cohort=cohort),
    }


def set_aside(wildcards):
    return {"cohort": work(wildcards, "cohort.npz"), "is_training": work(wildcards, "is-training.npy")}


def of_new_cohorts(file):
    return lambda wildcards: work(
        wildcards, *(f"cohorts/{name}/{file}" for name in PLAN[wildcards.study].study.cohorts)
    )


def judged(wildcards):
    """The models, and the cohorts and splits in which they are judged."""
    study, held_out = PLAN[wildcards.study].study, "work/splits/{scheme}/held-out-{part}.npz"
    return {
        "model": f"results/{study.name}/model.json",
        "training": each("ingest", "work/training.npz")(wildcards),
        **(set_aside(wildcards) if study.split and not study.model else {}),
        "nested": each("nested", held_out, scheme=headline_scheme)(wildcards),
        "by_batch": each("nested", held_out, scheme=ByBatch().name)(wildcards),
        "new": of_new_cohorts("cohort.npz")(wildcards),
    }


def trials(wildcards):
    """The headline's out-of-fold ratios, in the true cohort and in each permutation."""
    return each("permute", "work/permutations/{family}-ratios-{first}.json")(wildcards)


def results(wildcards):
    """All that the tables are made from."""
    inputs = {
        "findings": joined(
            each("ingest", "work/ingest.json.gz"),
            each("predict", "work/cohorts/{cohort}/findings.json.gz"),
            *(each(rule, f"work/{rule}.json.gz") for rule in ("evaluate", "describe", "survival", "regress")),
        ),
        "holdout": each("holdout", "work/splits/{scheme}/holdout-{classifiers}.json"),
        "searches": each("eliminate", "work/splits/{scheme}/{search}-part-{part}-steps.json", scheme=Everyone().name),
        "by_size": each("compact", "work/splits/{scheme}/compact-by-size.json", scheme=headline_scheme),
        "permutations": each("permute", "work/permutations/{family}-from-{first}.json"),
    }
    return {"model": f"results/{wildcards.study}/model.json"} | {k: files(wildcards) for k, files in inputs.items()}


def publisher(wildcards):
    """The folder in which a file's rule makes it. A file that the user put in its place is no rule's to replace."""
    plan, rule = PLAN[wildcards.study], PUBLISHERS.get(wildcards.file) or PUBLISHERS[wildcards.file.partition("/")[0]]
    published = read_receipt(plan.stamps(rule)).published
    foreign = published and wildcards.file not in published and (plan.path / wildcards.file).exists()
    return work(wildcards, "no-such-job" if foreign else f"public/{rule}")
