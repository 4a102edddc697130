import pytest

from panelsmith.ingest.read import read_cohort
from panelsmith.methods.registry import fit_models
from panelsmith.models.frozen import freeze, write_models
from panelsmith.resampling.training import Training
from tests.studies import study_of


@pytest.fixture
def train(tmp_path):
    """Fits a study to a table, saves model.json, and returns the training cohort and the models before saving."""

    def run(settings, table, **changes):
        study = study_of(settings, tmp_path, **changes)
        table.to_csv(study.data, index=False)
        cohort = read_cohort(study).cohort
        training, dumped = Training(cohort, study), study.model_dump(mode="json", by_alias=True)
        frozen = freeze(fit_models(training), cohort, dumped, {}, normaliser=training.normaliser)
        write_models(tmp_path / "model.json", frozen)
        return cohort, frozen

    return run
