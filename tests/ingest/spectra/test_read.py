import base64
import contextlib
import gzip
import socket
import zlib

import numpy as np
import pynumpress
import pytest
from hypothesis import given
from hypothesis import strategies as st

from panelsmith.config.source import Source
from panelsmith.ingest import limits
from panelsmith.ingest.spectra.bruker import read_bruker
from panelsmith.ingest.spectra.markup import parse_markup
from panelsmith.ingest.spectra.read import read_spectrum
from panelsmith.messages import InputError
from panelsmith.pipeline.user_files import files_of

MASS, INTENSITY = [2500.25, 2501.0, 2502.5], [3.0, -0.5, 1200.0]
PLAIN = "2500.25,3\n2501,-0.5\n2502.5,1.2e3\n"


def mzml(kind="profile", scans=1, terms="", compression="no", pack=np.ndarray.tobytes):
    arrays = "".join(
        f'<binaryDataArray><cvParam accession="MS:1000523" name="64-bit float"/><cvParam name="{name} array"/>'
        f'<cvParam name="{compression} compression"/>'
        f"<binary>{base64.b64encode(pack(np.array(values, '<f8'))).decode()}</binary></binaryDataArray>"
        for name, values in [("m/z", MASS), ("intensity", INTENSITY)]
    )
    scan = (
        f'<spectrum id="a" index="0"><cvParam name="{kind} spectrum"/>{terms}'
        f'<binaryDataArrayList count="2">{arrays}</binaryDataArrayList></spectrum>'
    )
    return f'<mzML xmlns="http://psi.hupo.org/ms/mzml"><run><spectrumList>{scan * scans}</spectrumList></run></mzML>'


def mzxml(scan='centroided="0"', run="", scans=1):
    peaks = base64.b64encode(np.column_stack([MASS, INTENSITY]).astype(">f4").tobytes()).decode()
    data = f'<peaks precision="32" byteOrder="network">{peaks}</peaks>'
    body = "".join(f'<scan num="{i + 1}" msLevel="1" {scan}>{data}</scan>' for i in range(scans))
    return f"<mzXML><msRun><dataProcessing {run}/>{body}</msRun></mzXML>"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("read") / "spectrum"

    def read_content(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_spectrum(path)

    return read_content


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("reading a spectrum used the network"))


@given(
    delimiter=st.sampled_from([",", ", ", ";", "; ", "\t", " ", "   ", "|"]),
    decimal=st.sampled_from(".,"),
    quote=st.sampled_from(["", '"']),
    header=st.sampled_from(["", "M/Z,Intensity\n", "Probe 12, 3.5 µl\n\n# 2024\nm/z\tI\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    trailing=st.booleans(),
    zipped=st.booleans(),
)
def test_text_reads_the_same_however_saved(
    read, delimiter, decimal, quote, header, newline, encoding, trailing, zipped
):
    quote = '"' if decimal in delimiter else quote
    rows = [[quote + cell.replace(".", decimal) + quote for cell in line.split(",")] for line in PLAIN.split()]
    text = header + "".join(delimiter.join(row) + delimiter * trailing + "\n" for row in rows)
    content = text.replace("\n", newline).encode(encoding)
    np.testing.assert_array_equal(read(gzip.compress(content) if zipped else content), [MASS, INTENSITY])


@pytest.mark.parametrize(
    "content",
    [
        "-12.1,9\n0,9\n" + PLAIN,
        "\n".join(PLAIN.split()[::-1]),
        '"","mass","intensity"\n' + "".join(f'"{i}",{line}\n' for i, line in enumerate(PLAIN.split(), start=1)),
        "Intensity,M/Z\n" + "".join(f"{intensity},{mass}\n" for mass, intensity in zip(MASS, INTENSITY, strict=True)),
        mzml(),
        mzml(terms='<cvParam cvRef="MS" accession="MS:1999999" name="a term of the future" value="3"/>'),
        mzml(compression="zlib", pack=zlib.compress),
        mzxml(),
        mzxml(run='centroided="1"'),
        gzip.compress(mzml().encode(), mtime=0),
    ],
    ids=["below zero", "falling", "row numbers", "turned", "mzML", "new term", "zlib", "mzXML", "own scan", "gzip"],
)
def test_other_layouts(read, content):
    np.testing.assert_array_equal(read(content), [MASS, INTENSITY])


REFUSALS = [
    (" \n", "is empty"),
    ("mass,intensity\n", "is not mzML, mzXML or text"),
    ("2500.5,1\n", "fewer than two points"),
    ("m,i\n" + PLAIN + "2503,12a\n", "'2503,12a' in line 5"),
    (PLAIN + "2503,\n2504,1\n", "line 4"),
    (PLAIN + "2503,inf\n", "infinite value at point 4"),
    ("2500.5\t3\n2501.5\t1,200\n", "line 2"),
    ("2500.5,1,2\n2501.5,3,4\n", "two columns, but 3"),
    (PLAIN * 2, "out of order"),
    (gzip.compress(PLAIN.encode())[:-9], "cannot be read"),
    ("<spectrum/>", "neither mzML nor mzXML"),
    (mzml()[:300], "damaged or incomplete"),
    (mzml("centroid"), "is centroided"),
    (mzxml('centroided="1"'), "is centroided"),
    (mzxml("", 'centroided="1"'), "is centroided"),
    (mzml(scans=2), "more than one spectrum"),
    (mzxml(scans=2), "more than one spectrum"),
    (mzml(terms='<cvParam cvRef="MS" accession="MS:1000511" name="ms level" value="2"/>'), "holds fragments"),
    (mzxml().replace('msLevel="1"', 'msLevel="2"'), "holds fragments"),
    (mzml().replace("m/z array", "time array"), "has no masses"),
    (mzxml().replace("<peaks", '<peaks contentType="TOF"'), "has no masses"),
    (mzml(compression="zlib", pack=lambda values: zlib.compress(values)[:-5]), "cut short"),
    (mzml(scans=0), "no spectrum"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_numpress(read):
    content = mzml(compression="MS-Numpress linear prediction", pack=lambda x: pynumpress.encode_linear(abs(x), 1000))
    np.testing.assert_array_equal(read(content), np.abs([MASS, INTENSITY]))


def test_two_swapped_neighbours_are_put_in_order(read):
    points = np.column_stack([np.arange(2500, 3000), np.arange(500) % 7])
    lines = [f"{mass},{intensity}" for mass, intensity in points]
    lines[40:42] = lines[41], lines[40]
    np.testing.assert_array_equal(read("\n".join(lines)), points.T)


@pytest.mark.parametrize(
    "content",
    [gzip.compress(PLAIN.encode() * 100), mzml(compression="zlib", pack=lambda _: zlib.compress(bytes(8000)))],
    ids=["file", "array"],
)
def test_a_spectrum_that_unpacks_past_the_limit(read, monkeypatch, content):
    monkeypatch.setitem(limits.MOST, "bytes of a spectrum", 2000)
    with pytest.raises(InputError, match="which is the limit"):
        read(content)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_spectrum(tmp_path / "absent.csv")


@pytest.mark.parametrize("content", [PLAIN, mzml(), mzxml()], ids=["text", "mzML", "mzXML"])
def test_a_damaged_file_is_refused_or_read_as_a_spectrum(read, content):
    rng = np.random.default_rng(0)
    for start in rng.integers(len(content), size=150):
        patch = rng.choice(["", "\0", "<", '"', "\n", ",", "é", "9"])
        with contextlib.suppress(InputError):
            mass, intensity = read(content[:start] + patch + content[start + rng.integers(12) :])
            assert len(mass) == len(intensity)
            assert (np.diff(mass) >= 0).all()


@pytest.mark.parametrize(
    ("name", "points", "lowest"),
    [("A1-0_A1.mzXML", 22431, 999.9388), ("HC49_1.mzML", 42388, 1000.015), ("IMAC_normal_01(1).csv", 11883, 1000.1335)],
)
def test_real_files(public_data, name, points, lowest):
    mass, _ = read_spectrum(public_data / "spectra-formats" / name)
    assert (len(mass), mass[0]) == (points, pytest.approx(lowest))


@given(st.sampled_from(["linear prediction", "positive integer", "short logged float"]), st.binary(max_size=40))
def test_no_numpress_array_ends_the_process(kind, packed):
    content = mzml(compression=f"MS-Numpress {kind}", pack=lambda _: packed)
    with contextlib.suppress(InputError), np.errstate(all="ignore"):
        mass, intensity = parse_markup(content.encode())
        assert len(mass) == len(intensity)


@pytest.mark.parametrize("kind", ["linear prediction", "positive integer"])
@given(st.lists(st.integers(1, 10**6), min_size=3, max_size=30))
def test_every_sound_numpress_array_is_read(kind, numbers):
    array = np.array(numbers, dtype=np.float64)
    packed = pynumpress.encode_pic(array) if kind == "positive integer" else pynumpress.encode_linear(array, 10)
    content = mzml(compression=f"MS-Numpress {kind}", pack=lambda _: packed)
    assert parse_markup(content.encode()).mass.tolist() == numbers


ACQU = {"BYTORDA": 0, "DELAY": 21021, "DW": 2, "ML1": 2322804.10760584, "ML2": 274.099200641536, "TD": 13}
ACQU |= {"ML3": -0.00129879810255285}
HPC = {"HPClUse": "yes", "HPClBLo": 1002, "HPClBHi": 9000, "HPClOrd": 1}
HPC |= {"HPCStr": "<V1.0CHPCData Order 1 vCoeff V1.0VectorDouble 2 0.5 -0.0001 c2 0 c0 0>"}
CUBIC = {"NTBCal": "<V1.0CTOF2CalibrationConstants 21021 2 274.1 2322804.1 -0.0013 0.00002 0.3 2>"}


def bruker(folder, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "acqu").write_text("".join(f"##${key}= {value} \n" for key, value in (ACQU | settings).items()))
    np.arange(13, dtype=">i4" if settings.get("BYTORDA") else "<i4").tofile(folder / "fid")
    return folder / "fid"


@pytest.mark.parametrize(
    ("settings", "point", "mass"),
    [({}, 2, 1000.3244287), ({"BYTORDA": 1}, 0, 999.9387912), (HPC, 12, 1001.8539568), (CUBIC, 2, 999.9634605)],
)
def test_bruker_masses_are_those_of_readbrukerflexdata(tmp_path, settings, point, mass):
    spectrum = read_bruker(bruker(tmp_path, **settings))
    assert spectrum.mass[point] == pytest.approx(mass, abs=1e-6)
    assert spectrum.intensity.tolist() == list(range(13))


@pytest.mark.parametrize(
    ("settings", "message"), [({"TD": 14}, "13 of the 14"), ({"SPType": 2}, "LIFT"), ({"ML1": 0}, "no calibration")]
)
def test_bruker_faults(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        read_spectrum(bruker(tmp_path, **settings))


def test_a_bruker_folder_stands_for_its_spectrum_and_both_files_are_hashed(tmp_path):
    fid = bruker(tmp_path / "0_A1/1/1SLin")
    (sheet := tmp_path / "sheet.csv").write_text("id,file\nA,0_A1\n")
    assert files_of(Source(data=sheet, format="spectra")) == [sheet, fid, fid.with_name("acqu")]
