"""Files whose columns have types, as rows of text: Parquet, SPSS, Stata and SAS."""

import io
import math
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from panelsmith.ingest.files import Row, Sheet, cell_text
from panelsmith.ingest.limits import check_limit
from panelsmith.messages import InputError


def read_typed(path: Path, content: bytes, kind: str, encoding: str | None) -> Sheet:
    """Rows are numbered from 1, as their own programs show them. A value with a label is read as that label."""
    columns = _parquet(path, content) if kind == "parquet" else _labelled(path, content, kind, encoding)
    rows = enumerate(map(list, (columns, *zip(*columns.values(), strict=True))))
    height = 1 + max(map(len, columns.values()), default=0)
    return Sheet(str(path), (Row(at, cells, sum(map(bool, cells))) for at, cells in rows if any(cells)), height)


def _parquet(path: Path, content: bytes) -> dict[str, list[str]]:
    from arro3.core import DataType
    from arro3.io import read_parquet

    try:
        if not content.endswith(b"PAR1"):
            raise ValueError("it is cut short")
        batches, cells = [], 0
        for batch in read_parquet(io.BytesIO(content)):
            batches.append(batch)
            cells += batch.num_rows * batch.num_columns
            check_limit(str(path), cells, "cells")
        fields = map(batches[0].schema.field, batches[0].column_names) if batches else ()
        names = [field.name for field in fields if not DataType.is_nested(field.type)]
        return {name: _texts(value for each in batches for value in each[name].to_pylist()) for name in names}
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # the library's panics are of no narrower class
        raise InputError(f"{path}: cannot be read as Parquet ({error}). Copy or export it again.") from None


def _labelled(path: Path, content: bytes, kind: str, encoding: str | None) -> dict[str, list[str]]:
    import pyreadstat

    try:
        values, meta = getattr(pyreadstat, f"read_{kind}")(io.BytesIO(content), encoding=encoding, output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: cannot be read ({error}). Copy or save it again, or set `encoding`.") from None
    labels = meta.variable_value_labels
    if kind == "sas7bdat" and (catalogue := sas_catalogue(path)):
        try:
            formats = pyreadstat.read_sas7bcat(str(catalogue), encoding=encoding)[1].value_labels
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
            raise InputError(f"{catalogue}: cannot be read ({error}). Copy it again, or move it away.") from None
        labels = {name: formats.get(form, {}) for name, form in meta.variable_to_label.items()}
    kinds = meta.readstat_variable_types
    return {name: _texts(column, labels.get(name), single=kinds[name] == "float") for name, column in values.items()}


def sas_catalogue(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own, beside the data."""
    if ".sas7bdat" not in path.name.lower():
        return None
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, beside), None)


def _texts(values: Iterable[Any], labels: Mapping[Any, str] | None = None, *, single: bool = False) -> list[str]:
    """Equal values share one text, since a long table repeats most. A `single`-precision 5.1 is not 5.0999999."""

    @cache
    def text(value: Any) -> str:
        if labels and value in labels:
            return labels[value]
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        return cell_text(float(str(np.float32(value))) if single and isinstance(value, float) else value)

    return list(map(text, values))
