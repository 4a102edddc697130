from panelsmith.config.inheritance import ONE_FILE, inherit
from panelsmith.config.source import Source


def test_every_reading_key_passes_on_unless_it_describes_the_study_s_own_file():
    settings = dict.fromkeys([*Source.model_fields, "seed"], "given")
    assert set(settings) - set(inherit(settings, {})) == set(settings) & {*ONE_FILE, "split", "seed"}


def test_a_key_that_an_older_model_file_lacks_takes_its_default():
    assert Source(**inherit({"id": "Patient"}, {"data": "a.csv"})) == Source(data="a.csv", id="Patient")
