"""Spectra as mzML and mzXML."""

import io
import re
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
from lxml import etree
from psims.controlled_vocabulary.controlled_vocabulary import load_psims, obo_cache
from pyteomics import mzml, mzxml
from pyteomics.auxiliary import PyteomicsError

from panelsmith.ingest.limits import MOST, check_limit
from panelsmith.ingest.records import Spectrum
from panelsmith.messages import InputError

# In half-bytes. The first of a packed integer says how many of its eight others are left out; a 0 may pad the end.
_INTEGERS = r"(?:0.{8}|[19].{7}|[2a].{6}|[3b].{5}|[4c].{4}|[5d].{3}|[6e].{2}|[7f].|8)*+0?"
_NUMPRESS = {
    "MS-Numpress positive integer compression": _INTEGERS,
    "MS-Numpress linear prediction compression": ".{32}" + _INTEGERS,
    "MS-Numpress short logged float compression": r".{16}(?:.{4})*+",
}
_NO_MASSES = "has no masses beside its intensities, as with times of flight. Calibrate it, and export it as m/z."


def parse_markup(content: bytes) -> Spectrum:
    try:
        said = _mzxml_attributes(content)
        if said.get("contentType", said.get("pairOrder", "m/z-int")) != "m/z-int":
            raise InputError(_NO_MASSES)
        scans = _first_scans(content)
        if len(scans) != 1:
            count = "more than one spectrum" if scans else "no spectrum"
            raise InputError(f"holds {count}. Export one summed spectrum to each file.")
        scan = scans[0]
        if int(scan.get("ms level") or scan.get("msLevel") or 1) > 1 or "MSn spectrum" in scan:
            raise InputError("holds fragments (MS/MS), and no survey spectrum. Export the spectrum of MS level 1.")
        if "m/z array" not in scan:
            raise InputError(_NO_MASSES)
        centroided = "centroid spectrum" in scan or scan.get("centroided", said.get("centroided") in {"1", "true"})
        mass, intensity = (np.asarray(scan[key], dtype=np.float64) for key in ("m/z array", "intensity array"))
    except InputError:
        raise
    except (etree.LxmlError, PyteomicsError, zlib.error, KeyError, TypeError, ValueError) as error:
        raise InputError(f"is damaged or incomplete ({error}). Copy or export it again.") from None
    if centroided:
        raise InputError("is centroided, so it has no baseline or noise to measure. Export it in profile mode.")
    if mass.shape != intensity.shape:
        raise InputError(f"has {len(mass):,} masses but {len(intensity):,} intensities. Export it again.")
    return Spectrum(mass, intensity)


def _first_scans(content: bytes) -> list[dict[str, Any]]:
    _, root = next(etree.iterparse(io.BytesIO(content), events=["start"]))
    kind = etree.QName(root).localname
    # A long spectrum is a text node above lxml's usual limit of 10 MB.
    options = {"use_index": False, "read_schema": False, "huge_tree": True}
    if kind in {"mzML", "indexedmzML"}:
        reader = mzml.MzML(io.BytesIO(content), cv=_vocabulary(), **options)
    elif kind == "mzXML":
        reader = mzxml.MzXML(io.BytesIO(content), **options)
    else:
        raise InputError("is XML, but neither mzML nor mzXML. Export it as one of these, or as two-column text.")
    reader.compression_type_map = reader.compression_type_map | {"zlib compression": _inflate}
    for name, layout in _NUMPRESS.items():
        decode = partial(_numpress, reader.compression_type_map[name], layout)
        reader.compression_type_map |= {
            name: decode,
            f"{name} followed by zlib compression": partial(decode, zipped=True),
        }
    # pyteomics warns of arrays that it cannot name, which are never the two that are needed.
    with reader, warnings.catch_warnings(action="ignore", category=UserWarning):
        return list(islice(reader, 2))


def _numpress(decode: Callable[[bytes], Any], layout: str, packed: bytes, *, zipped: bool = False) -> Any:
    """The library aborts the whole process on an array that ends in the middle of a number."""
    packed = _inflate(packed) if zipped else packed
    if not re.fullmatch(layout, packed.hex()):
        raise ValueError("a Numpress array is cut short")
    return decode(packed)


def _inflate(packed: bytes) -> bytes:
    stream = zlib.decompressobj()
    content = stream.decompress(packed, MOST["bytes of a spectrum"] + 1)
    check_limit("", len(content), "bytes of a spectrum")
    if not stream.eof:
        raise zlib.error("an array is cut short")
    return content


def _mzxml_attributes(content: bytes) -> dict[str, str]:
    """What mzXML says of the whole run and of its first array, which pyteomics does not pass on."""
    said: dict[str, str] = {}
    tags = ["{*}dataProcessing", "{*}peaks", "{*}run"]
    for _, element in etree.iterparse(io.BytesIO(content), events=["start"], tag=tags, huge_tree=True):
        said = dict(element.attrib) | said
        if etree.QName(element).localname != "dataProcessing":
            break
    return said


@cache
def _vocabulary() -> Any:
    """The copy that psims ships. Left alone, pyteomics downloads the vocabulary for each file."""
    obo_cache.use_remote = False
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # psims leaves its file open
        terms = load_psims().terms
    # A term that is newer than this copy is read as the root, which says nothing.
    return defaultdict(lambda: terms["MS:0000000"], terms)
