"""MaxQuant's proteinGroups.txt: a row for each protein group, and an LFQ column for each sample."""

import re
from dataclasses import replace

import numpy as np

from panelsmith.ingest.assay import Assay, Format, Request, read_data
from panelsmith.ingest.layouts import matrix_assay, required
from panelsmith.messages import InputError, Note, counted, listing

_GROUP = ("Majority protein IDs", "Protein IDs")
# Each flag's column, under its names in all versions, and how the ids of such a group start.
_FLAGS: dict[str, tuple[tuple[str, ...], str | tuple[()]]] = {
    "decoy": (("Reverse", "Decoy"), "REV__"),
    "contaminant": (("Potential contaminant", "Contaminant"), "CON__"),
    "site-only group": (("Only identified by site",), ()),
}
# R writes a point for each space.
_LFQ = re.compile(r"LFQ[ ._]intensity[ ._](.+)", re.I)
_GENE = re.compile(r"\bGN=([^\s;]+)")


def _read(request: Request) -> Assay:
    table = read_data(request.source, _GROUP)
    group = required(table, _GROUP, "maxquant")
    samples = {column: found[1] for column, name in enumerate(table.names) if (found := _LFQ.fullmatch(name))}
    if not samples:
        raise InputError(
            f"{table.origin}: has no 'LFQ intensity' columns. Run MaxQuant with label-free quantification, or keep "
            "one kind of intensity column alone and set `format: transposed`."
        )
    keep, dropped = np.ones(len(table), dtype=bool), []
    for kind, (headers, prefix) in _FLAGS.items():
        cells = zip(table.text(table.find_header(headers)), table.text(group), strict=True)
        flagged = np.array(["+" in flag or name.startswith(prefix) for flag, name in cells])
        dropped.append(counted(int((flagged & keep).sum()), kind))
        keep &= ~flagged
    table = table.take(keep)
    described = zip(*(table.text(table.find_header([name])) for name in ("Gene names", "Fasta headers")), strict=True)
    genes = [gene.partition(";")[0] or "".join(_GENE.findall(fasta)[:1]) for gene, fasta in described]
    assay = matrix_assay(table, samples, table.filled(group, request.problems), request, genes)
    return replace(assay, notes=(Note(f"Passed over {listing(dropped)}."),))


MAXQUANT = Format(
    "maxquant",
    _read,
    lambda _: [
        "Markers were MaxQuant's LFQ intensities of protein groups, without decoys, contaminants and groups "
        "identified only by site. An intensity of 0 was taken as undetected."
    ],
    gaps="low",
    zero_is_blank=True,
    recognise=lambda glance: {} if any(map(glance.has, _GROUP)) and glance.mentions(_LFQ) else None,
)
