"""How Snakemake is started: with the profile that was meant, and with no module from the working folder."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from panelsmith.config.loading import read_config
from panelsmith.messages import InputError, listing
from panelsmith.sources import workflow_root

ROOT = workflow_root()
# In a checkout `profiles` is a link to this folder, which an archive or a copy may have lost.
PROFILES = ROOT / "workflow" / "profiles" if (ROOT / "workflow" / "profiles").is_dir() else ROOT / "profiles"
SHIPPED = ("default", "slurm")
# Snakemake's word for no profile.
NO_PROFILE = "none"


class Options(NamedTuple):
    """Those of Snakemake's options that matter here."""

    configfiles: Sequence[Path]
    workflow_profile: str
    directory: str | None


def read_options(arguments: Sequence[str]) -> Options:
    parser = argparse.ArgumentParser(prog="panelsmith run", add_help=False)
    parser.add_argument("--configfile", "--configfiles", dest="configfiles", nargs="+", type=Path, default=())
    # Otherwise --config would be taken as short for --configfile.
    parser.add_argument("--config", nargs="*")
    parser.add_argument("--workflow-profile", default="default")
    parser.add_argument("--directory", "-d")
    options, _ = parser.parse_known_args(arguments)
    return Options(options.configfiles, options.workflow_profile, options.directory)


def find_profile(name: str) -> Path | None:
    """The profile's file. Snakemake would take any folder of that name, and go on with no profile if it found none."""
    if name == NO_PROFILE:
        return None
    short = name.removeprefix("profiles/")
    places = [Path("profiles", short), PROFILES / short]
    for place in places if short in SHIPPED else [Path(name), *places]:
        for file in (place, *sorted(place.glob("profile*.yaml")), *sorted(place.glob("config*.yaml"))):
            if file.is_file():
                # Nobody asked for this one, so it may run no templates.
                if short == "default":
                    read_config(file)
                return file.absolute()
    raise InputError(f"There is no profile '{name}'. Ours are {listing(SHIPPED)}; give the path of any other.")


def start_snakemake(arguments: Sequence[str], profile: Path | None, *overrides: str) -> NoReturn:
    """In place of this process. Of an option that stands twice, Snakemake takes the last."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    ours = ["--snakefile", str(ROOT / "Snakefile"), "--workflow-profile", str(profile or NO_PROFILE), *overrides]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *arguments[:end], *ours, *arguments[end:]])


def restart_if_profile_missed(configfiles: Sequence[Path]) -> None:
    """For plain `snakemake` on our Snakefile. Without its profile, a cluster study would run on the login node."""
    if "snakemake" not in Path(sys.argv[0]).parts[-2:]:
        return
    options = read_options(sys.argv[1:])
    name = options.workflow_profile
    if name.removeprefix("profiles/") not in SHIPPED:
        # After --directory, nothing says where a relative path began.
        if not options.directory:
            find_profile(name)
        return
    meant = find_profile(name)
    searched = (Path(name), Path("profiles", name), ROOT / "profiles" / name)
    taken = next((place for place in searched if place.exists()), None)
    if meant and not (taken and taken.samefile(meant.parent)):
        files = ["--configfile", *map(str, configfiles)] if configfiles else []
        start_snakemake(sys.argv[1:], meant, "--directory", str(Path.cwd()), *files)
