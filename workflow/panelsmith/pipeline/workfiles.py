"""The arrays that jobs pass to each other under `work/`."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from panelsmith.cohort import Cohort, Features, Measurements, Schema
from panelsmith.pipeline.decimals import Decimals, as_decimals
from panelsmith.predictions import HeldOut

_OPTIONAL = ("time", "batch", "groups")


def save_cohort(path: Path, cohort: Cohort) -> None:
    features = cohort.features
    arrays: dict[str, Any] = {name: getattr(cohort, name) for name in ("ids", "status", *_OPTIONAL)}
    arrays["annotations"] = _as_bytes({name: column.tolist() for name, column in cohort.annotations.items()})
    arrays |= {"schema": _as_bytes(asdict(features.schema)), "absent": _as_bytes(features.store.absent)}
    values = features.store.values.take(features.rows, 1)
    decimals = as_decimals(values)
    arrays |= decimals._asdict() if decimals else {"values": values}
    write = np.savez_compressed if decimals else np.savez
    write(path, allow_pickle=False, **{name: array for name, array in arrays.items() if array is not None})


def load_cohort(path: Path) -> Cohort:
    with np.load(path) as arrays:
        saved = json.loads(arrays["schema"].tobytes())
        levels = {name: tuple(each) for name, each in saved["levels"].items()}
        schema = Schema(tuple(saved["markers"]), tuple(saved["covariates"]), levels, saved["codes"])
        values = arrays["values"] if "values" in arrays else Decimals(arrays["planes"], int(arrays["places"])).unpack()
        store = Measurements(schema, values, absent=tuple(json.loads(arrays["absent"].tobytes())))
        features = Features(store, np.arange(len(arrays["ids"])))
        annotations = {k: np.array(v, dtype=np.str_) for k, v in json.loads(arrays["annotations"].tobytes()).items()}
        optional = {name: arrays.get(name) for name in _OPTIONAL}
        return Cohort(arrays["ids"], features, arrays["status"], **optional, annotations=annotations)


def save_held_out(path: Path, models: Mapping[str, HeldOut]) -> None:
    """Only the test patients' entries are kept."""
    arrays: dict[str, Any] = {"panels": _as_bytes({name: held_out.panels for name, held_out in models.items()})}
    for name, held_out in models.items():
        arrays[f"{name}.test"] = held_out.test
        arrays |= {f"{name}.{key}": getattr(held_out, key)[held_out.test] for key in ("score", "probability", "call")}
    np.savez_compressed(path, allow_pickle=False, **arrays)


def load_held_out(*parts: Path) -> dict[str, HeldOut]:
    """Each of `parts` continues the splits of the one before."""
    saved, models = [], {}
    for path in parts:
        with np.load(path) as arrays:
            saved.append(dict(arrays))
    panels = [json.loads(arrays["panels"].tobytes()) for arrays in saved]
    for name in panels[0]:
        test = np.concatenate([arrays[f"{name}.test"] for arrays in saved])
        held_out = models[name] = HeldOut.blank(test, tuple(tuple(panel) for part in panels for panel in part[name]))
        for key in ("score", "probability", "call"):
            getattr(held_out, key)[test] = np.concatenate([arrays[f"{name}.{key}"] for arrays in saved])
    return models


def _as_bytes(value: object) -> Any:
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)
