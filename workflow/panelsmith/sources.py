"""Hashes of our own source, which key the compiled kernels and the cached jobs."""

import ast
import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^\s*from panelsmith([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def imported_files(source: Path) -> frozenset[Path]:
    """The library files that `source` names in a `from panelsmith... import`, in functions too."""
    imports = _IMPORT.findall(source.read_text(encoding="utf-8"))
    targets = (f"{module}.{name}" for module, names in imports for name in ("", *re.findall(r"\w+", names)))
    return frozenset(file for target in targets for file in _files_of(target))


@cache
def _files_of(module: str) -> tuple[Path, ...]:
    path = PACKAGE.joinpath(*module.split("."))
    return tuple(file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file())


@cache
def code_hash(source: Path) -> str:
    """One hash of `source` and of every library file that it imports, directly or not."""
    seen, queue = {source}, [source]
    while queue:
        new = imported_files(queue.pop()) - seen
        seen |= new
        queue += new
    return hashlib.sha256("".join(sorted(map(_meaning, seen))).encode()).hexdigest()


@cache
def _meaning(source: Path) -> str:
    """The docstrings in config/ are the manual, and rewording it reruns nothing. Parsing every file would be slow."""
    if source.parent != PACKAGE / "config":
        return file_hash(source)
    tree = ast.parse(source.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [s for s in node.body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()


def workflow_root() -> Path:
    """The folder of the Snakefile: inside the package once installed, and else the top of the checkout."""
    return PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
