"""What a worksheet shows beyond its values."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

# The codes of 0% and 0.00%, which every Excel workbook has without listing them.
BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')


class Area(NamedTuple):
    """Rows and columns count from 0."""

    top: int
    left: int
    height: int = 1
    width: int = 1


@dataclass(frozen=True)
class Marks:
    """`overlong` are the names of cells whose duration Python cannot hold. Day numbers may count `from_1904`."""

    from_1904: bool = False
    percent: list[Area] = field(default_factory=list)
    merged: list[Area] = field(default_factory=list)
    uncalculated: list[Area] = field(default_factory=list)
    overlong: list[str] = field(default_factory=list)


def is_percent(number_format: str) -> bool:
    """Whether Excel shows a hundred times the value. It does not for a sign in quotes."""
    return "%" in _LITERAL.sub("", number_format)
