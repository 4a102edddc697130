"""The package's JIT decorators.

Numba's own cache misses a change to a callee in another file, and then returns wrong numbers. So each module's kernels
are cached in a folder named by the hash of that module and all it imports. The folders live under `NUMBA_CACHE_DIR`, or
else in the user's cache, which also serves a read-only install.

Numba also runs whatever it finds there. So each file's hash is noted as it is written, and a file whose hash was never
noted is removed before Numba can see it.
"""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core import event
from platformdirs import user_cache_path

from panelsmith.sources import code_hash

F = TypeVar("F", bound=Callable[..., Any])
# Cluster nodes of different kinds share a home, and would overwrite each other's machine code.
CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("panelsmith"), numba.__version__, get_host_cpu_name())
_being_written: set[Path] = set()


@dataclass(frozen=True)
class Locator:
    """Where a kernel is cached, in the form that Numba's setting NUMBA_CACHE_LOCATOR_CLASSES takes."""

    folder: Path
    line: int

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self:
        return cls(_checked_folder(Path(file)), function.__code__.co_firstlineno)

    def get_cache_path(self) -> str:
        return str(self.folder)

    def get_source_stamp(self) -> str:
        return self.folder.name

    def get_disambiguator(self) -> str:
        return str(self.line)

    def ensure_cache_path(self) -> None:
        """Numba calls this when it has compiled a kernel, and is about to save it."""
        with _writing():
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        _announce()
        _being_written.add(self.folder)


class _Sealer(event.Listener):  # type: ignore[misc]
    """Numba saves a kernel just before it releases the compiler's lock."""

    def on_start(self, _: Any) -> None:
        pass

    def on_end(self, _: Any) -> None:
        while _being_written:
            with _writing():
                for _file, seal in _seals(_being_written.pop()):
                    seal.touch()


@cache
def _checked_folder(source: Path) -> Path:
    folder = CACHE / code_hash(source)[:16]
    with _writing(), suppress(FileNotFoundError):
        for file, seal in _seals(folder):
            if not seal.exists():
                file.unlink(missing_ok=True)
    return folder


def _seals(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Each of Numba's files, and the empty file that vouches for its present content."""
    for file in folder.iterdir():
        if file.suffix in (".nbi", ".nbc"):
            # Another job may have removed it.
            with suppress(FileNotFoundError):
                yield file, folder / f"{file.name}.{hashlib.sha256(file.read_bytes()).hexdigest()[:16]}"


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Compiled kernels are kept there. Set NUMBA_CACHE_DIR to a folder that you can write to"
        raise OSError(error.errno, f"{error.strerror}. {remedy}", str(CACHE)) from None


@cache
def _announce() -> None:
    print("Compiling kernels. This happens once for each installation.", file=sys.stderr, flush=True)


def _compiler(**options: bool) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        outer, numba.config.CACHE_LOCATOR_CLASSES = numba.config.CACHE_LOCATOR_CLASSES, f"{__name__}.Locator"
        try:
            compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
            return cast(F, compile_(function))
        finally:
            numba.config.CACHE_LOCATOR_CLASSES = outer

    return decorate


event.register("numba:compiler_lock", _Sealer())
kernel = _compiler()
# Without reference counting: for inner loops that pass arrays about and allocate none.
inner_kernel = _compiler(_nrt=False)
