"""The package's JIT decorators.

Numba's own cache misses a change to a callee in another file, and then returns wrong numbers. So each module's kernels
are cached in a folder named by the hash of that module and all it imports. The folders live under `NUMBA_CACHE_DIR`, or
else in the user's cache, which also serves a read-only install.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

from panelsmith.sources import code_hash

F = TypeVar("F", bound=Callable[..., Any])
CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("panelsmith"))


def _compiler(**options: bool) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        outer = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(CACHE / code_hash(Path(function.__code__.co_filename))[:16])
        try:
            compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
            return cast(F, compile_(function))
        finally:
            numba.config.CACHE_DIR = outer

    return decorate


kernel = _compiler()
# Without reference counting: for inner loops that pass arrays about and allocate none.
inner_kernel = _compiler(_nrt=False)
