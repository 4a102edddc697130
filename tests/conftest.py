import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--cluster", action="store_true", help="also run the tests that start a Slurm of their own")


@pytest.fixture(scope="session")
def public_data():
    """The folder of real public cohorts, which are not part of the project."""
    if not os.environ.get("PANELSMITH_DATA"):
        pytest.skip("PANELSMITH_DATA does not name the folder of public cohorts")
    return Path(os.environ["PANELSMITH_DATA"]).resolve()
