"""Files that are whole or absent, and never hold a pickle."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter

T = TypeVar("T")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # A dataclass takes no config of its own here, so it rides in a tuple.
    return TypeAdapter(tuple[kind], config=ConfigDict(ser_json_inf_nan="constants"))


def save(path: Path, kind: type[T], value: T) -> None:
    """Write dataclasses, and lists or dicts of them, as JSON."""
    path.write_bytes(_adapter(kind).dump_json((value,)))  # type: ignore[arg-type]


def load(path: Path, kind: type[T]) -> T:
    value: T = _adapter(kind).validate_json(path.read_bytes())[0]  # type: ignore[arg-type]
    return value
