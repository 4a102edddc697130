"""The package's JIT decorators.

Numba's own cache misses a change to a callee in another file, and then returns wrong numbers. So each module's kernels
are cached in a folder named by the hash of that module and all it imports. The folders live under `NUMBA_CACHE_DIR`, or
else in the user's cache, which also serves a read-only install.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core import caching, event
from platformdirs import user_cache_path

from panelsmith.sources import code_hash

F = TypeVar("F", bound=Callable[..., Any])
# Cluster nodes of different kinds share a home, and would overwrite each other's machine code.
CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("panelsmith"), numba.__version__, get_host_cpu_name())


class Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        return str(CACHE / code_hash(Path(self._py_file))[:16])

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self:
        return cls(function, file)


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, compilation: Any) -> None:
        if not self.announced and compilation.data["dispatcher"].py_func.__module__.startswith("panelsmith"):
            print("Compiling kernels. This happens once for each installation.", file=sys.stderr, flush=True)
            self.announced = True

    def on_end(self, _: Any) -> None:
        pass


def _compiler(**options: bool) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        outer, numba.config.CACHE_LOCATOR_CLASSES = numba.config.CACHE_LOCATOR_CLASSES, f"{__name__}.Locator"
        try:
            compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
            return cast(F, compile_(function))
        finally:
            numba.config.CACHE_LOCATOR_CLASSES = outer

    return decorate


event.register("numba:compile", _Announcer())
kernel = _compiler()
# Without reference counting: for inner loops that pass arrays about and allocate none.
inner_kernel = _compiler(_nrt=False)
