"""Imports point one way. The scan that fingerprints the jobs finds them, and is checked against the parser."""

import ast

import pytest

from panelsmith.sources import PACKAGE, imported_files

# A package may import itself, and those on later lines. Modules at the top of the library are the last line.
LAYERS = [
    {"__main__"},
    {"cli", "estimators"},
    {"pipeline"},
    {"report"},
    {"questions"},
    {"models"},
    {"methods"},
    {"resampling"},
    {"diagnosis", "prognosis", "regression"},
    {"learn"},
    {"metrics", "ingest"},
    {"config"},
]
FILES = sorted(PACKAGE.rglob("*.py"))


def package_of(file):
    return file.relative_to(PACKAGE).with_suffix("").parts[0]


def depth(file):
    return next((index for index, layer in enumerate(LAYERS) if package_of(file) in layer), len(LAYERS))


def test_every_package_has_a_layer():
    assert {package_of(file) for file in FILES if file.parent != PACKAGE} <= set().union(*LAYERS)


def test_imports_point_one_way():
    wrong = [
        f"{file.relative_to(PACKAGE)} imports {other.relative_to(PACKAGE)}"
        for file in FILES
        for other in imported_files(file)
        if package_of(file) != package_of(other) and depth(other) <= depth(file) and depth(other) < len(LAYERS)
    ]
    assert wrong == []


@pytest.mark.parametrize("folder", [PACKAGE, PACKAGE.parents[1] / "scripts"])
def test_the_fingerprints_miss_no_import(folder):
    for file in folder.rglob("*.py"):
        found = {".".join(p.relative_to(PACKAGE.parent).with_suffix("").parts) for p in imported_files(file)}
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("panelsmith") for alias in node.names), file
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("panelsmith"):
                assert {node.module, f"{node.module}.__init__"} & found, file


def test_the_library_does_not_import_snakemake():
    assert [
        file for file in FILES if "import snakemake" in (text := file.read_text()) or "from snakemake" in text
    ] == []
