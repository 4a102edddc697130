"""Keeps a user's text from being read as a formula, when one of our tables is opened in a spreadsheet."""

import re

MOST_COLUMNS = 16_384
# Text that starts with apostrophes of its own gets one more, so that taking one away always gives it back.
_FORMULA = re.compile(r"'*\s*[-+=@\uff0d\uff0b\uff1d\uff20]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?", re.ASCII)


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell
