"""A user's folder, in which Snakemake itself is run."""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from panelsmith.sources import workflow_root


@dataclass
class Project:
    folder: Path
    snakefile: Path = workflow_root() / "Snakefile"

    def configure(self, *studies):
        (self.folder / "config.yaml").write_text(yaml.safe_dump({"studies": list(studies)}))

    def save(self, name, table):
        table.to_csv(self.folder / name, index=False)

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Project(folder, self.snakefile)

    def command(self, *arguments, cores=2):
        return [
            sys.executable,
            "-m",
            "snakemake",
            *arguments,
            "--cores",
            str(cores),
            "--snakefile",
            str(self.snakefile),
        ]

    def run(self, *arguments, cores=2, fails=False):
        """What the terminal showed."""
        command = self.command(*arguments, cores=cores)
        done = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert (done.returncode != 0) == fails, done.stdout[-6000:]
        return done.stdout

    def result(self, path):
        return self.folder / "results" / path

    def names(self, folder):
        return sorted(path.name for path in self.result(folder).iterdir())

    def table(self, study, name):
        return pd.read_csv(self.result(f"{study}/tables/{name}.tsv"), sep="\t")

    def tables(self, study):
        folder = self.result(study)
        return {
            str(path.relative_to(folder)): path.read_text()
            for path in folder.rglob("*.tsv")
            if "work" not in path.parts
        }


def jobs(output):
    """The rules that ran, with their numbers of jobs."""
    table = output.partition("Job stats:")[2].partition("total")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", table, re.MULTILINE)}


def checkout(root):
    """A copy of the workflow, whose code a test may edit."""
    for name in ("workflow", "scripts", "envs"):
        shutil.copytree(workflow_root() / name, root / name)
    shutil.copy(workflow_root() / "Snakefile", root)
    return root
