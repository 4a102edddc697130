"""Ids that stand inside longer names, such as a run's file or a sample's barcode."""

import re
from dataclasses import replace

from panelsmith.config.source import Source
from panelsmith.ingest.assay import Assay
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.replicates import is_first, refuse_repeats
from panelsmith.messages import InputError, listing

NO_MATCH = "its name does not match `id_pattern`"


def id_within(name: str, pattern: str) -> str:
    """The pattern's groups, or without any its whole match. Empty where it does not match."""
    found = re.search(pattern, name)
    return "" if not found else "_".join(filter(None, found.groups())) if found.groups() else found[0]


def with_short_ids(assay: Assay, source: Source, problems: Problems) -> Assay:
    """Samples whose names do not match are set aside, so that a pattern can also pick the primary tumours."""
    if not source.id_pattern:
        return assay
    if not assay.layout:
        raise InputError(f"{assay.table.origin}: `id_pattern` needs `id`, and is not for spectra. Set one, or drop it.")
    short = {name: id_within(name, source.id_pattern) for name in assay.row_ids}
    if not any(short.values()):
        raise InputError(
            f"{assay.table.origin}: `id_pattern` matches none of its ids ({listing(map(quote, short), 3)}). Correct it."
        )
    table = assay.table.take([bool(short[name]) for name in assay.row_ids])
    names = [name for name in assay.row_ids if short[name]]
    if not source.subject:
        # A tumour and its normal tissue must not become replicates unseen.
        keys = [short[names[row]] if first else row for row, first in enumerate(is_first(names))]
        remedy = "If they are replicates, set `subject`; if not, narrow `id_pattern` to match only one of them."
        refuse_repeats(table, [keys], "id, as `id_pattern` finds it,", remedy, problems)
    table.cells[:, assay.layout[0]] = [short[name] for name in names]
    return replace(
        assay,
        table=table,
        row_ids=[short[name] for name in names],
        ids=[short[name] for name in assay.ids if short[name]],
        values=None if assay.values is None else assay.values[[bool(short[name]) for name in assay.ids]],
        set_aside={**assay.set_aside, **{name: NO_MATCH for name in short if not short[name]}},
    )
