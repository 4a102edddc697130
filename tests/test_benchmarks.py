import importlib
import pkgutil

import pytest

import benchmarks


@pytest.mark.parametrize(
    "name", [each.name for each in pkgutil.iter_modules(benchmarks.__path__) if each.name != "__main__"]
)
def test_a_benchmark_finds_what_it_imports(name):
    """They are too slow to run here, and would otherwise break unseen."""
    assert importlib.import_module(f"benchmarks.{name}").__doc__
