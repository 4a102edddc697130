import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pybaselines import Baseline
from pydantic import ValidationError
from scipy.stats import spearmanr

import panelsmith
from panelsmith.arrays import median
from panelsmith.config.source import Spectra
from panelsmith.ingest.records import SpectrumFile
from panelsmith.ingest.spectra.assemble import assemble
from panelsmith.ingest.spectra.detect import detect
from panelsmith.ingest.spectra.measure import measure
from panelsmith.ingest.spectra.peaks import snip
from panelsmith.messages import InputError
from tests.spectra import PEAKS, SETTINGS, as_json, process, save, simulate, stored


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spectra")
    rng = np.random.default_rng(0)
    heights = np.linspace(200, 60, len(PEAKS)) * rng.lognormal(0, 0.25, (21, len(PEAKS)))
    shifts = rng.permutation(np.linspace(-0.006, 0.006, 21))
    files = [
        save(folder, f"s{i:02d}", simulate(i, heights=heights[i], shift=shifts[i], gain=1 + i / 50), qc=i < 4)
        for i in range(21)
    ]
    matrix, reference = process(files, folder)
    return SimpleNamespace(files=files, heights=heights, shifts=shifts, matrix=matrix, reference=reference)


def score(study, folder, spectrum):
    return process([save(folder, "new", spectrum)], folder, reference=study.reference)[0]


@pytest.mark.parametrize(("size", "reach"), [(3, 1), (40, 1), (40, 2), (41, 20), (900, 20)])
def test_the_baseline_is_that_of_pybaselines(size, reach):
    values = np.random.default_rng(size).lognormal(size=size) + np.linspace(9, 0, size) ** 2
    np.testing.assert_allclose(snip(values, reach), Baseline().snip(values, max_half_window=reach)[0], rtol=1e-11)


@pytest.mark.parametrize("shape", [(1,), (6,), (3, 7), (3, 400)])
def test_the_median_is_numpys(shape):
    values = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_array_equal(median(values), np.median(values, axis=-1))


def test_known_peaks_shifts_and_heights_are_recovered(study):
    np.testing.assert_allclose(study.reference.fractions[0].peaks, PEAKS, rtol=1e-4)
    np.testing.assert_allclose(study.matrix.tables["spectra"]["mass_shift_ppm"], study.shifts * 1e6, atol=100)
    ratio = study.matrix.values / study.heights
    np.testing.assert_allclose(ratio / ratio.mean(axis=1, keepdims=True), 1, atol=0.06)
    assert study.matrix.notes == ()


def test_tables_describe_the_matrix(study):
    peaks, mean, values = study.matrix.tables["peaks"], study.matrix.tables["mean_spectrum"], study.matrix.values
    assert tuple(peaks["marker"]) == study.matrix.names == study.reference.names
    assert (peaks["detected_share"] == 1).all()
    np.testing.assert_allclose(peaks["mean_intensity"], values.mean(axis=0))
    np.testing.assert_allclose(peaks["qc_cv"], values[:4].std(axis=0, ddof=1) / values[:4].mean(axis=0))
    tops = [mean["intensity"][np.abs(mean["mass"] / peak - 1) < 0.002].max() for peak in PEAKS]
    np.testing.assert_allclose(tops, values.mean(axis=0), rtol=0.03)
    assert len(mean) <= 3000
    assert np.trapezoid(mean["intensity"], mean["mass"]) / 7500 == pytest.approx(1, abs=0.03)


def test_order_and_batches_change_nothing(study, tmp_path):
    order = np.random.default_rng(1).permutation(len(study.files))
    matrix, reference = process([study.files[i] for i in order], tmp_path, batches=4)
    assert as_json(reference) == as_json(study.reference)
    np.testing.assert_array_equal(matrix.values, study.matrix.values[order])
    for name, table in matrix.tables.items():
        pd.testing.assert_frame_equal(table, study.matrix.tables[name], check_exact=True)


def test_a_spectrum_scores_alone_as_in_training(study, tmp_path):
    detections = detect([study.files[7]], study.reference.settings, tmp_path / "traces")
    measured = stored(measure(detections, study.reference, tmp_path / "traces"))
    np.testing.assert_array_equal(
        assemble([study.files[7]], [measured], study.reference).values[0], study.matrix.values[7]
    )


@pytest.mark.parametrize(
    "change",
    [{"gain": 1e-6}, {"gain": 1e9}, {"shift": 0.025}, {"shift": -0.02}, {"drift": 0.005}, {"extent": (2500, 10000)}],
)
def test_gain_and_calibration_do_not_change_the_values(study, tmp_path, change):
    expected = score(study, tmp_path, simulate(0)).values
    found = score(study, tmp_path, simulate(0, **change)).values
    np.testing.assert_allclose(found, expected, rtol=1e-6 if "gain" in change else 0.04)


def test_a_faint_peak_is_completed_and_an_absent_one_read_off(study, tmp_path):
    # The last peak stands off its reference mass, where the spectrum has less than half of its height.
    spectrum = simulate(0, peaks=PEAKS * ([1] * 9 + [1.0018]), heights=np.array([100] * 8 + [0, 15]))
    settings = SETTINGS.model_copy(update={"snr": (60, 2)})
    reference = replace(study.reference, settings=settings)
    matrix, _ = process([save(tmp_path, "new", spectrum)], tmp_path, settings, reference=reference)
    assert matrix.tables["peaks"]["detected_share"].tolist() == [1] * 8 + [0, 0]
    np.testing.assert_allclose(100 * matrix.values[0, 8:] / matrix.values[0, 0], [0, 15], atol=2)


def test_a_peak_needs_min_fraction_of_the_spectra(tmp_path):
    files = [
        save(tmp_path, f"s{i}", simulate(i, heights=np.array([100] * 8 + [100 * (i < 3), 100 * (i < 2)])))
        for i in range(20)
    ]
    np.testing.assert_allclose(process(files, tmp_path)[1].fractions[0].peaks, PEAKS[:9], rtol=2e-4)


def test_two_runs_more_than_a_window_apart_share_their_peaks(tmp_path):
    files = [save(tmp_path, f"s{i}", simulate(i, shift=0.008 * (i % 2))) for i in range(12)]
    np.testing.assert_allclose(process(files, tmp_path)[1].fractions[0].peaks, PEAKS * 1.004, rtol=2e-4)


def test_noise_alone_gives_no_peak(tmp_path):
    files = [save(tmp_path, f"s{i}", simulate(i, heights=0)) for i in range(30)]
    with pytest.raises(InputError, match=r"No peak is found|No spectrum can be used"):
        process(files, tmp_path)


def test_fractions_are_processed_apart(tmp_path):
    files = [save(tmp_path, f"a{i}", simulate(i), fraction="1") for i in range(10)]
    files += [save(tmp_path, f"b{i}", simulate(i, peaks=PEAKS[:6] * 1.07), fraction="3") for i in range(10)]
    matrix, reference = process(files, tmp_path, batches=3)
    assert [name[:4] for name in matrix.names] == ["F1_M"] * 10 + ["F3_M"] * 6
    np.testing.assert_array_equal(np.isfinite(matrix.values), np.equal.outer(np.arange(20) < 10, np.arange(16) < 10))

    new, _ = process([files[12], replace(files[0], fraction="9")], tmp_path, reference=reference)
    assert new.names == matrix.names[10:]
    np.testing.assert_array_equal(new.values, [matrix.values[12, 10:], np.full(6, np.nan)])
    assert "its fraction was not in training" in new.notes[0].text


def test_useless_spectra_are_left_out_and_odd_ones_flagged(study, tmp_path):
    mass, _ = simulate(0)
    usual = study.heights.mean(axis=0)
    odd = {
        "zero": (mass, 0 * mass),
        "flat": (mass, 0 * mass + 5),
        "faint": simulate(0, heights=usual, gain=0.05),
        "reversed": simulate(0, heights=usual[::-1]),
        "stray": simulate(0, peaks=PEAKS * 1.075),
    }
    matrix, _ = process(study.files + [save(tmp_path, name, spectrum) for name, spectrum in odd.items()], tmp_path)
    table = matrix.tables["spectra"].set_index("id")
    left_out = {"flat": "no peak stands above the noise", "zero": "all intensities are zero"}
    assert table["left_out"][table["left_out"] != ""].to_dict() == left_out
    assert set(table.index[table["outlier"]]) == {"faint", "reversed", "stray"}
    assert np.isnan(matrix.values).all(axis=1).tolist() == [False] * 21 + [True, True, False, False, False]
    assert [note.level for note in matrix.notes] == ["warning", "warning", "info", "warning"]


def test_spectra_of_another_assay_are_refused(study, tmp_path):
    files = [save(tmp_path, f"s{i}", simulate(i, peaks=PEAKS * 1.075)) for i in range(3)]
    with pytest.raises(InputError, match="3 of 3 spectra lack the peaks"):
        process(files, tmp_path, reference=study.reference)


@pytest.mark.parametrize("frozen", [False, True])
def test_the_bad_files_of_all_batches_are_refused_together(study, tmp_path, frozen):
    mass, intensity = simulate(0)
    bad = {
        "centroids": ((PEAKS, PEAKS * 0 + 50), "It is centroided"),
        "empty": (([], []), "is empty"),
        "holed": ((np.delete(mass, slice(900, 1000)), np.delete(intensity, slice(900, 1000))), "a gap wider"),
        "kilodalton": ((mass / 1000, intensity), "masses are in Da"),
        "short": (simulate(0, extent=(2300, 8000)), "covers 2,300 to 8,000 Da, but peaks are measured from 2,500"),
    }
    files = [save(tmp_path, name, spectrum) for name, (spectrum, _) in bad.items()]
    with pytest.raises(InputError) as refusal:
        process(study.files[:5] + files, tmp_path, batches=3, reference=study.reference if frozen else None)
    for problem, file, (_, cause) in zip(refusal.value.problems, files, bad.values(), strict=True):
        assert problem.startswith(str(file.path))
        assert cause in problem


def test_dropped_runs_of_zeros_are_not_gaps(study, tmp_path):
    mass, _ = simulate(0)
    intensity = np.round(100 * np.exp(-0.5 * ((mass[:, None] / PEAKS - 1) / 0.0012) ** 2).sum(axis=1))
    kept = np.convolve(intensity, [1, 1, 1], mode="same") > 0
    kept[[0, -1]] = True
    whole = score(study, tmp_path, (mass, intensity)).values
    np.testing.assert_allclose(score(study, tmp_path, (mass[kept], intensity[kept])).values, whole)


def test_the_default_range_narrows_to_the_spectra(study, tmp_path):
    matrix, reference = process(study.files, tmp_path, Spectra())
    assert reference.fractions[0].mass_range == (2500, 10500)
    assert "2,500 to 10,500 Da" in matrix.notes[0].text


def test_one_peak_is_measured_without_calibration(tmp_path):
    matrix, _ = process([save(tmp_path, f"s{i}", simulate(i, peaks=PEAKS[5:6])) for i in range(10)], tmp_path)
    assert len(matrix.names) == 1
    assert ["too few peaks" in note.text for note in matrix.notes] == [True]


def test_the_reference_names_no_sample_and_imports_little(study):
    assert b"s00" not in as_json(study.reference)
    assert b"null" not in as_json(study.reference)
    code = "import sys, panelsmith.ingest.spectra.measure; print({'scipy', 'pandas', 'pyteomics'} & set(sys.modules))"
    root = Path(panelsmith.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "set()"


@pytest.mark.parametrize("setting", [{"mass_range": (9000, 3000)}, {"snr": (2, 4)}, {"window": 0.5}, {"window": 1e-9}])
def test_impossible_settings_are_refused(setting):
    with pytest.raises(ValidationError, match=next(iter(setting))):
        Spectra(**setting)


def sheet_files(sheet):
    return [SpectrumFile(sheet.parent / row.file, row.id) for row in pd.read_csv(sheet).itertuples()]


def test_the_example_gives_its_simulated_peaks(tmp_path):
    matrix, _ = process(
        sheet_files(Path(__file__).parents[3] / "examples/formats/spectra/samples.csv"), tmp_path, Spectra()
    )
    assert matrix.values.shape == (45, 16)
    assert np.isfinite(matrix.values).all()


def test_real_replicates_in_mzml_agree(public_data, tmp_path):
    files = [SpectrumFile(path, path.stem) for path in sorted((public_data / "spectra-formats").glob("HC49*"))]
    matrix, _ = process(files, tmp_path, SETTINGS.model_copy(update={"min_fraction": 1}))
    assert len(matrix.names) > 20
    assert spearmanr(*matrix.values).statistic > 0.95


def test_the_vendors_peaks_are_found_in_real_spectra(public_data, tmp_path):
    files = sheet_files(public_data / "seldi-breast/samples.csv")
    vendor = pd.read_csv(public_data / "seldi-breast/peaks.csv", index_col="id").filter(regex=r"^M\d")
    vendor = vendor.loc[[file.sample for file in files]]
    matrix, reference = process(files, tmp_path, Spectra(mass_range=(2000, 20000), window=0.003, min_fraction=0.1))
    distance = np.abs(reference.fractions[0].peaks[:, None] / [float(name[1:]) for name in vendor] - 1)
    assert len(matrix.names) <= 100
    assert np.count_nonzero(distance.min(axis=0) <= 0.003) == 20
    ours = matrix.values[:, distance.argmin(axis=0)]
    correlations = [spearmanr(ours[:, j], vendor.iloc[:, j]).statistic for j in range(20)]
    assert np.median(correlations) >= 0.977
    assert min(correlations) >= 0.91
