"""Whole runs of the product, in a folder of their own, timed from outside."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import yaml

from benchmarks.timing import ROOT

SNAKEMAKE = (sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"))
COMMAND = (sys.executable, "-m", "panelsmith")


class Usage(NamedTuple):
    """`megabytes` is the peak of the largest single process."""

    wall: float
    cpu: float
    megabytes: float


def example(name: str) -> dict:
    [study] = [each for each in yaml.safe_load((ROOT / "config.yaml").read_bytes())["studies"] if each["name"] == name]
    return study | {"data": str(ROOT / study["data"])}


@contextmanager
def project(*studies: dict) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(yaml.safe_dump({"studies": list(studies)}))
        yield Path(folder)


def timed(folder: Path, *command: str) -> Usage:
    start, log = time.perf_counter(), folder / "terminal.log"
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, stdout=file, stderr=file) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(log.read_text()[-3000:])
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
