"""Files that are whole or absent, and never hold a pickle."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from isal import igzip
from pydantic import ConfigDict, TypeAdapter

T = TypeVar("T")
D = TypeVar("D")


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


def encode(kind: type[T], value: T) -> bytes:
    """Dataclasses, and lists or dicts of them, as JSON."""
    return _adapter(kind).dump_json((value,))  # type: ignore[arg-type]


def write_bytes(path: Path, content: bytes) -> None:
    """Gzipped where the name says so."""
    path.write_bytes(igzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def read_bytes(path: Path) -> bytes:
    return igzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def save(path: Path, kind: type[T], value: T) -> None:
    write_bytes(path, encode(kind, value))


def load(path: Path, kind: type[T]) -> T:
    value: T = _adapter(kind).validate_json(read_bytes(path))[0]  # type: ignore[arg-type]
    return value


def load_or(path: Path, kind: type[T], default: D) -> T | D:
    """For a record that can be made again, where it is absent or damaged."""
    try:
        return load(path, kind)
    except (OSError, ValueError):
        return default
