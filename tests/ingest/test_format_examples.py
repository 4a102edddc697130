from pathlib import Path

import yaml

from panelsmith.config.study import Config
from panelsmith.ingest.read import read_cohort

FOLDER = Path(__file__).parents[2] / "examples" / "formats"


def test_each_example_reads_without_a_warning():
    config = Config.model_validate(yaml.safe_load((FOLDER / "config.yaml").read_text()), context={"folder": FOLDER})
    readings = {study.name: read_cohort(study) for study in config.studies}
    sizes = {name: (len(each.cohort), len(each.cohort.features.schema.names)) for name, each in readings.items()}
    assert sizes.pop("spectra")[0] > 0
    assert sizes == {"transposed": (60, 30), "peak-list": (50, 12), "ihc-scores": (80, 6), "workbook": (90, 7)}
    assert [note for each in readings.values() for note in each.notes if note.level == "warning"] == []
