import pytest

from tests.studies import QUICK_DIAGNOSIS, QUICK_PROGNOSIS, diagnosis_table, prognosis_table
from tests.workflow.project import Project


@pytest.fixture(scope="session")
def diagnosed(tmp_path_factory):
    """A finished diagnosis. Tests that change it take a copy."""
    project = Project(tmp_path_factory.mktemp("diagnosis"))
    project.save("dx.csv", diagnosis_table(1))
    project.configure(QUICK_DIAGNOSIS)
    project.output = project.run()
    return project


@pytest.fixture(scope="session")
def prognosed(tmp_path_factory):
    """A finished prognosis with a validation cohort and batches, read from a path of awkward characters."""
    project = Project(tmp_path_factory.mktemp("prognosis") / "é 'a' $HOME")
    project.folder.mkdir()
    project.study = QUICK_PROGNOSIS | {"data": 'my {data} "$x".csv', "batch": "site", "svm_permutations": 2}
    project.data = prognosis_table(1, 120).assign(site=["north", "south"] * 60)
    project.save(project.study["data"], project.data)
    project.configure(project.study)
    project.output = project.run()
    return project
