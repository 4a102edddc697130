"""Collects the faults of a study's files, so that the user mends them all in one go."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelsmith.messages import InputError

_MOST_OF_A_KIND = 5
_MOST_IN_ALL = 60


class Problems:
    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, problem: str) -> None:
        self.found.append(problem)

    def add_each(
        self, faults: Sequence[Any] | NDArray[np.generic], describe: Callable[[Any], str], most: int = _MOST_OF_A_KIND
    ) -> None:
        """Describe the first few of `faults`, and count the rest."""
        self.found += [describe(fault) for fault in faults[:most]]
        if len(faults) > most:
            self.found[-1] += f" There are {len(faults) - most:,} more like it."

    def error(self) -> InputError:
        found = list(dict.fromkeys(self.found))
        if len(found) > _MOST_IN_ALL:
            found[_MOST_IN_ALL:] = [f"There are {len(found) - _MOST_IN_ALL:,} more problems."]
        return InputError(*found)

    def refuse(self) -> None:
        """Raise what has been found, if anything."""
        if self.found:
            raise self.error()


def quote(cell: str) -> str:
    """A cell as a message shows it: in quotes, on one line, and not too long."""
    line = " ".join(cell.split())
    return f"'{line if len(line) <= 60 else line[:57] + '...'}'"
