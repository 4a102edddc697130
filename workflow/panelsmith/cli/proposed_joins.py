"""Which column of a clinical table holds the ids of the measurements, and how to find them in longer names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from panelsmith.ingest.ids import id_within
from panelsmith.ingest.spelling import fold
from panelsmith.ingest.table import Table

# The code after the patient is the kind of tissue: 01 for a primary tumour, and 11 for normal.
_BARCODE = re.compile(r"TCGA-\w+-\w+-(\d\d)")
_MOST_PARTS = 6
_MOST_ROWS_EACH = 4


class Join(NamedTuple):
    """`matched` counts the ids that `column` has."""

    matched: int
    column: str
    pattern: str | None


def find_join(ids: Sequence[str], clinical: Table, header: str, *, inside: bool) -> Join | None:
    """The column with most of `ids`: whole or, failing that, as a part `inside` them. One named `header` leads."""
    columns = {name: set(clinical.text(at)) - {""} for at, name in enumerate(clinical.names) if name}
    whole: list[str | None] = [None]
    for patterns in whole, _patterns(ids) if inside else ():
        joins = []
        for pattern in patterns:
            own = {id_within(name, pattern) if pattern else name for name in set(ids)} - {""}
            for name, values in columns.items():
                matched, namesake = len(own & values), fold(name) == fold(header)
                # Ages or codes may equal a few serial numbers by chance.
                enough = 2 * matched > min(len(own), len(values)) and _MOST_ROWS_EACH * len(own) >= len(set(ids))
                if matched and (namesake or (enough and _MOST_ROWS_EACH * len(values) >= len(clinical))):
                    joins.append((namesake, Join(matched, name, pattern)))
        if joins:
            return max(joins, key=lambda each: (each[1].matched, each[0]))[1]
    return None


def _patterns(ids: Sequence[str]) -> Iterator[str]:
    """For each run of the parts into which a separator cuts the names, the simplest first."""
    if kinds := Counter(found[1] for found in map(_BARCODE.match, ids) if found):
        yield rf"^(TCGA-\w+-\w+)-{kinds.most_common(1)[0][0]}"
        return
    for mark in "_-. ":
        part, gap = f"[^{mark}]+", mark.replace(".", r"\.")
        most = min(max(name.count(mark) for name in ids) + 1, _MOST_PARTS)
        for first, end in combinations(range(most + 1), 2):
            yield "^" + f"{part}{gap}" * first + f"({gap.join([part] * (end - first))})"
        for count in range(1, most):
            yield f"({gap.join([part] * count)})$"
