"""Spectra as mzML and mzXML."""

import io
import warnings
import zlib
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from lxml import etree
from psims.controlled_vocabulary.controlled_vocabulary import load_psims, obo_cache
from pyteomics import mzml, mzxml
from pyteomics.auxiliary import PyteomicsError

from panelsmith.ingest.spectra.spectrum import Spectrum
from panelsmith.messages import InputError


def parse_markup(content: bytes) -> Spectrum:
    try:
        scans = _first_scans(content)
        if len(scans) != 1:
            count = "more than one spectrum" if scans else "no spectrum"
            raise InputError(f"holds {count}. Export one summed spectrum to each file.")
        scan = scans[0]
        centroided = "centroid spectrum" in scan or scan.get("centroided", _run_is_centroided(content))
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
    with reader:
        return list(islice(reader, 2))


def _run_is_centroided(content: bytes) -> bool:
    """mzXML may say so once for all its scans."""
    for _, element in etree.iterparse(io.BytesIO(content), events=["start"], huge_tree=True):
        if etree.QName(element).localname in {"scan", "run"}:
            break
        if element.get("centroided") in {"1", "true"}:
            return True
    return False


@cache
def _vocabulary() -> Any:
    """The copy that psims ships. Left alone, pyteomics downloads the vocabulary for each file."""
    obo_cache.use_remote = False
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # psims leaves its file open
        return load_psims()
