from pathlib import Path

import numpy as np
import pandas as pd
import pytest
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


PLATFORMS = Config.model_validate(
    yaml.safe_load((FOLDER / "platforms/config.yaml").read_text()), context={"folder": FOLDER / "platforms"}
).studies


@pytest.mark.parametrize("study", PLATFORMS[:-1], ids=lambda study: study.name)
def test_each_platform_gives_the_same_cohort_which_a_plain_table_gives_again(study, tmp_path):
    truth = pd.read_csv(FOLDER / "platforms/long.csv").pivot(index="id", columns="analyte", values="value")
    if study.format == "maxquant":
        truth.iloc[:4, 0] = np.nan
    truth = np.log2(truth).round(3) if study.format == "olink" else truth
    reading = read_cohort(study)
    known = reading.cohort.features.schema
    assert [note for note in reading.notes if note.level == "warning"] == []
    plain = [study.model_copy(update={"format": "table", "id_pattern": None, "data": tmp_path / n}) for n in "ab"]
    truth.to_csv(plain[0].data)
    truth.rename(columns=known.codes).to_csv(plain[1].data)
    for each in [reading, *(read_cohort(source, known=known, need_outcome=False) for source in [study, *plain])]:
        assert each.cohort.ids.tolist() == truth.index.tolist()
        np.testing.assert_array_equal(each.cohort.features.matrix(list(truth)), truth)
