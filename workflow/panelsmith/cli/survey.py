"""What `init` finds in a user's files: the format and worksheet, the tables that join them, and all of it as one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from panelsmith.cli.proposal import Given, id_column
from panelsmith.cli.proposed_joins import find_join
from panelsmith.cli.proposed_outcome import Setting
from panelsmith.config.base import OPEN
from panelsmith.config.source import Source
from panelsmith.ingest.assay import Assay, Format, Request
from panelsmith.ingest.files import Number, Sheet, read_sheets
from panelsmith.ingest.formats import FORMATS
from panelsmith.ingest.glance import Glance
from panelsmith.ingest.ids import id_within
from panelsmith.ingest.numbers import to_number
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.replicates import is_first
from panelsmith.ingest.resemblance import MOST_MARKERS
from panelsmith.ingest.spelling import fold, letters
from panelsmith.ingest.table import Table, table_of, top_rows
from panelsmith.messages import InputError, listing


class _Page(NamedTuple):
    """A text file, or a worksheet. It has a `name` only where there are several."""

    name: str
    glance: Glance
    numbers: float


@dataclass(eq=False)
class Survey:
    """`settings` read the files. `table` has a row for each sample, with its columns from all of them."""

    table: Table
    given: Given
    settings: dict[str, Setting] = field(default_factory=dict)

    def set(self, key: str, value: Any, hint: str = "") -> None:
        self.settings[key] = Setting(key, value, hint)


def survey(data: Path, clinical: Sequence[Path], options: Mapping[str, str]) -> Survey:
    """`options` are the reading keys that the user gave."""
    encoding = options.get("encoding")
    others = [_pages(path, None, encoding, None) for path in clinical]
    cells = frozenset(cell for pages in others for page in pages for row in page.glance.rows for cell in row)
    pages = _pages(data, None, encoding, options.get("delimiter"), cells)
    named = _pages(data, options["sheet"], encoding, options.get("delimiter"), cells) if "sheet" in options else pages
    page, layout, settings = _recognise(named, options.get("format"))
    settings = {"format": layout.name, "sheet": page.name, **options, **settings}
    if OPEN in settings.values():
        assay = Assay(page.glance.table, [], [])
    else:
        # Repeated ids and odd cells are for `check` to name.
        assay = layout.read(Request(Source(data=data, **settings), None, None, Problems()))
    found = _by_sample(assay, layout, settings)
    for key, value in settings.items():
        if value and (key, value) != ("format", "table"):
            found.set(key, value)
    beside = [each for each in pages if fold(each.name) not in {"", fold(settings["sheet"])}]
    beside = [each for each in beside if not _take_names(found, each, assay.markers or assay.table.names)]
    _join_all(found, others, beside)
    return found


def _pages(
    path: Path, sheet: str | None, encoding: str | None, delimiter: str | None, clinical: frozenset[str] = frozenset()
) -> list[_Page]:
    """Those with the most numbers first."""

    def page(each: Sheet) -> _Page:
        top = top_rows(each)
        rows = [row.cells for row in top]
        read = partial(table_of, [replace(each, rows=(row for rows in (top, each.rows) for row in rows))], (), path)
        numbers = sum(to_number(cell) is not None for row in rows[-5:] for cell in row) * each.height
        return _Page(each.name, Glance(path, rows, read, clinical), numbers)

    pages = [each for each in map(page, read_sheets(path, sheet, encoding, delimiter)) if len(each.glance.rows) > 1]
    if not pages:
        raise InputError(f"{path}: holds no rows below a header. Check that it is the right file, and complete.")
    return sorted(pages, key=lambda each: -each.numbers) if len(pages) > 1 else [pages[0]._replace(name="")]


def _recognise(pages: list[_Page], named: str | None) -> tuple[_Page, Format, dict[str, Any]]:
    if named and named not in FORMATS:
        raise InputError(f"There is no format {quote(named)}. Name one of {listing(FORMATS, len(FORMATS))}.")
    for layout in [FORMATS[named]] if named else sorted(FORMATS.values(), key=lambda each: each.generic):
        for page in pages[:1] if layout.generic else pages:
            if (settings := layout.recognise(page.glance)) is not None:
                return page, layout, dict(settings)
    unknown = {"id": OPEN, "long": {"marker": OPEN, "value": OPEN}} if named == "long" else {}
    return pages[0], FORMATS[named or "table"], dict(unknown)


def _by_sample(assay: Assay, layout: Format, settings: Mapping[str, Any]) -> Survey:
    """A format that defines its markers gives some of them, by which related rows are known."""
    table = assay.table
    id_ = table.names[assay.layout[0]] if assay.layout else settings.get("id")
    own = [name for name in table.names if layout.own_columns.fullmatch(letters(name)) and name != id_]
    if assay.values is None:
        # A long table whose columns are still open has no markers among them.
        measured = () if "long" in settings else None
        return Survey(table, Given(None if id_ == OPEN else id_, measured, ignored=frozenset(own)))
    first_row = {sample: row for row, sample in reversed(list(enumerate(assay.row_ids)))}
    columns = {}
    for at, name in enumerate(table.names):
        if name and name not in own and at not in assay.layout[1:]:
            cells = table.text(at)
            if len(set(zip(assay.row_ids, cells, strict=True))) == len(first_row):
                columns[name] = [cells[row] for row in first_row.values()][::-1]
    samples = list(first_row)[::-1]
    row_of = {sample: row for row, sample in enumerate(assay.ids)}
    some = assay.values[[row_of[sample] for sample in samples], :: len(assay.markers) // MOST_MARKERS + 1]
    markers = {f"\0{at}": [Number(value) for value in column] for at, column in enumerate(some.T.tolist())}
    given = Given(id_, measured=tuple(markers), names=assay.markers, ignored=frozenset(own))
    return Survey(_table(table.origin, columns | markers, len(samples)), given)


def _table(origin: str, columns: Mapping[str, Sequence[str]], rows: int) -> Table:
    cells = np.array(list(columns.values()), dtype=object).reshape(len(columns), rows).T
    return Table(origin, tuple(columns), cells, np.arange(rows) + 1, "")


def _take_names(found: Survey, page: _Page, markers: Sequence[str]) -> bool:
    """Whether the worksheet lists the markers, and so is no clinical table. Its best column of words names them."""
    with suppress(InputError):
        table = page.glance.table
        columns = {name: table.text(at) for at, name in enumerate(table.names) if name}
        shared = {name: len(set(each).intersection(markers)) for name, each in columns.items()}
        code = next((name for name in columns if 2 * shared[name] > min(len(markers), len(table))), None)
        worded = [
            name
            for name, each in columns.items()
            if name != code and 2 * len({cell for cell in each if to_number(cell) is None}) > len(each)
        ]
        names = [name for name in worded if any(word in letters(name) for word in ("name", "label", "symbol"))]
        if code and names:
            found.set("marker_names", {"sheet": page.name, "from": code, "to": names[0]}, "what the report calls them")
        return code is not None
    return False


def _join_all(found: Survey, others: list[list[_Page]], beside: list[_Page]) -> None:
    """Each of the `others` must join. A worksheet `beside` the data may, if it has their ids and other columns."""
    used: list[_Page] = []
    id_ = found.given.id or id_column(found.table)
    for page in beside if id_ else []:
        with suppress(InputError):
            table = page.glance.table
            alike = 2 * len(set(table.names) & set(found.table.names)) > max(len(table.names), 4)
            if not alike and table.find(id_ or "") is not None and _join(found, table, inside=False):
                used.append(page)
    waiting = list(others)
    # Whole ids first, and twice: a table of samples may bring the column on which a table of patients joins.
    for inside in (False, False, True):
        for pages in list(waiting):
            joining = (page for page in pages if _join(found, page.glance.table, inside=inside and not used))
            if match := next(joining, None):
                used.append(match)
                waiting.remove(pages)
    for page, *_ in waiting:
        found.set("samples_id", OPEN, f"no column of {page.glance.path.name} has the ids; `id_pattern` may help")
        # Rows that are paired as they come still show which columns are the outcome and the covariates.
        found.table = found.table.take(np.arange(len(found.table)) < len(page.glance.table))
        _add_columns(found, page.glance.table, range(len(found.table)), "")
        used.append(page)
    if used:
        found.set("samples", [page.glance.path for page in used])
    if any(page.name for page in used):
        found.set("samples_sheet", [page.name for page in used])


def _join(found: Survey, clinical: Table, *, inside: bool) -> bool:
    """Add the columns of a clinical table, if it joins, with the settings that join it."""
    table, given = found.table, found.given
    own = given.id or id_column(table)
    # A table of patients joins on a column that the samples have.
    shared = [name for name in clinical.names if name in table.names and name == id_column(clinical)]
    keys = dict.fromkeys(filter(None, [own, *shared]))
    joins = [(key, find_join(table.text_under(key), clinical, key, inside=inside and key == own)) for key in keys]
    key, join = max((each for each in joins if each[1]), key=lambda each: each[1] or (), default=("", None))
    if join is None:
        return False
    ids, theirs = table.text_under(key), clinical.text_under(join.column)
    if join.pattern:
        example = max(ids, key=lambda name: id_within(name, join.pattern or "") in theirs)
        found.set(
            "id_pattern", join.pattern, f"takes {quote(id_within(example, join.pattern))} out of {quote(example)}"
        )
        ids = table.cells[:, table.names.index(key)] = [id_within(name, join.pattern) for name in ids]
    if key != join.column and given.names and not given.clinical and "id" not in found.settings:
        # The format has its own column of ids, so `id` may name the clinical table's.
        found.table, key, own = table.renamed(table.names.index(key), join.column), join.column, join.column
    elif key != join.column:
        earlier = found.settings["samples_id"].value if "samples_id" in found.settings else []
        found.set("samples_id", [*earlier, join.column])
    found.given = given._replace(id=own or key)
    row_of = {sample: row for row, sample in enumerate(theirs) if sample}
    found.table = found.table.take([sample in row_of for sample in ids])
    ids = [sample for sample in ids if sample in row_of]
    _add_columns(found, clinical, [row_of[sample] for sample in ids], join.column)
    repeated = len(set(ids)) < len(ids) or len(set(theirs) & set(ids)) < sum(map(set(ids).__contains__, theirs))
    if key != found.given.id or repeated:
        found.set("subject", key, "its rows are averaged as one patient's; `where` can pick among them")
        found.table = found.table.take(is_first(ids))
        found.given = found.given._replace(ignored=given.ignored | {key})
    return True


def _add_columns(found: Survey, clinical: Table, rows: Sequence[int], key: str) -> None:
    new = [at for at, name in enumerate(clinical.names) if name not in (*found.table.names, key, "")]
    added = clinical.cells[list(rows)][:, new].astype(object)
    names = tuple(clinical.names[at] for at in new)
    cells = np.hstack([found.table.cells.astype(object), added])
    found.table = replace(found.table, names=(*found.table.names, *names), cells=cells)
    found.given = found.given._replace(clinical=found.given.clinical.union(names))
