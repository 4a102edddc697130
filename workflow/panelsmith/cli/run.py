"""`panelsmith run`: Snakemake on our workflow, in a folder that may hold anything."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from typing import NoReturn

from panelsmith.config.loading import read_config, read_yaml
from panelsmith.messages import InputError
from panelsmith.pipeline.invocation import find_profile, read_options, start_snakemake

# With any of these, Snakemake has been told how much to run at once.
_SETS_CORES = re.compile(r"-[cje].*|--(cores|jobs|executor|profile)(=.*)?")


def run(arguments: Sequence[str]) -> NoReturn:
    options = read_options(arguments)
    # Snakemake loads these before the Snakefile, which checks all else.
    for path in options.configfiles:
        read_config(path)
    profile = find_profile(options.workflow_profile)
    settings = read_yaml(profile) if profile else {}
    if settings.get("executor") == "slurm" and not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError("Slurm's executor is not installed. Run `pip install snakemake-executor-plugin-slurm`.")
    given = [*arguments, *(f"--{key}" for key in settings)]
    cores = [] if any(map(_SETS_CORES.fullmatch, given)) else ["--cores", "all"]
    start_snakemake([*cores, *arguments], profile)
