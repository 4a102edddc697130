"""The array types of the library. Pydantic reads and writes the annotated ones as JSON lists."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class _JsonList:
    dtype: type

    def __get_pydantic_core_schema__(self, _source: Any, _handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(
            lambda values: np.array(values, dtype=self.dtype),
            core_schema.list_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda array: array.tolist()),
        )


Floats = Annotated[NDArray[np.float64], _JsonList(np.float64)]
Ints = Annotated[NDArray[np.int64], _JsonList(np.int64)]
Bools = Annotated[NDArray[np.bool_], _JsonList(np.bool_)]
Texts = NDArray[np.str_]


def column_quantiles(x: Floats, *levels: float) -> Floats:
    """np.nanquantile of each column, without its Python loop over them."""
    ordered, last = np.sort(x, axis=0), np.maximum((~np.isnan(x)).sum(axis=0) - 1, 0)
    position = np.multiply.outer(levels, last)
    low, high = (np.take_along_axis(ordered, end(position).astype(np.int64), 0) for end in (np.floor, np.ceil))
    return np.asarray(low + (high - low) * (position % 1))


def median(values: Floats) -> Floats:
    """Of finite values, along the last axis. np.median spends most of its time on checks."""
    rising, count = np.sort(values), values.shape[-1]
    return (rising[..., (count - 1) // 2] + rising[..., count // 2]) / 2
