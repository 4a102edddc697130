"""A stamp holds all that a job's result depends on, apart from the outputs of other jobs.

It is the job's input, in a file named by its digest, so a dry run or a second run under another config alters no file
that this one reads. The file is written again, which makes the job rerun, unless the job's `Receipt` says that it ended
well under that digest. File times and `.snakemake/` therefore play no part.
"""

import hashlib
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from panelsmith.messages import InputError
from panelsmith.pipeline.tasks import Task
from panelsmith.sources import code_hash, file_hash
from panelsmith.storage import atomic, encode, load, save

PACKAGES = ("numpy", "numba", "scipy", "pandas", "scikit-learn", "statsmodels", "lifelines")


@dataclass(frozen=True)
class Stamp:
    """`opens` and `cites` map the user's files to their SHA-256. `follows` holds the digests of other stamps."""

    code: tuple[str, ...]
    packages: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    task: Task = field(default_factory=Task)
    opens: Mapping[str, str] = field(default_factory=dict)
    cites: Mapping[str, str] = field(default_factory=dict)
    follows: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(encode(Stamp, self)).hexdigest()[:32]

    def write(self, path: Path) -> None:
        """With the time, since Snakemake overlooks a newer input that has the bytes which it remembers."""
        with atomic(path) as partial:
            save(partial, tuple[Stamp, float], (self, time.time()))

    @staticmethod
    def read(path: Path) -> "Stamp":
        return load(path, tuple[Stamp, float])[0]


def code_of(script: Path, assets: Iterable[Path] = ()) -> tuple[str, ...]:
    return (code_hash(script), *map(file_hash, assets))


def hashes_of(files: Iterable[Path]) -> dict[str, str]:
    # A file that is not there is for the study's check to report, together with all else that is wrong.
    return {str(path): file_hash(path) if path.is_file() else "" for path in files}


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES}


@contextmanager
def unchanged(hashes: Mapping[str, str]) -> Iterator[None]:
    """The bytes that the block reads from these files are those that were hashed, or its result is thrown away."""

    def state(path: Path) -> object:
        return path.is_file() and ((found := path.stat()).st_ino, found.st_size, found.st_ctime_ns)

    def refuse(changed: list[Path]) -> None:
        if changed:
            raise InputError(*(f"{path} changed after this run began. Run the workflow again." for path in changed))

    before = {path: state(path) for path in map(Path, hashes)}
    refuse([path for path in before if not before[path] or file_hash(path) != hashes[str(path)]])
    yield
    refuse([path for path in before if state(path) != before[path]])
