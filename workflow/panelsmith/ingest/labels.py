"""The names by which markers are shown and stored, where a file knows them by codes."""

from collections import Counter
from collections.abc import Collection, Mapping

from panelsmith.cohort import Schema
from panelsmith.config.source import Source
from panelsmith.ingest.assay import data_path
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.replicates import is_first, refuse_repeats
from panelsmith.ingest.spelling import BLANKS, fold
from panelsmith.ingest.table import read_table
from panelsmith.messages import InputError, Note, counted, listing


def listed_names(source: Source, names: Collection[str], problems: Problems, *, new: bool) -> dict[str, str]:
    """The labels that `marker_names` gives to `names`. A `new` cohort's own file need not have such a list."""
    if (listed := source.marker_names) is None:
        return {}
    keys = {"marker_names.from": listed.code, "marker_names.to": listed.to}
    try:
        path = listed.file or data_path(source)
        table = read_table(path, keys.values(), listed.sheet, source.encoding, sheet_key="marker_names.sheet")
        codes, labels = (table.text(table.require(name, key)) for key, name in keys.items())
    except InputError:
        if new and not listed.file:
            return {}
        raise
    first = is_first(codes, labels)
    distinct = [code if code and first[row] else row for row, code in enumerate(codes)]
    refuse_repeats(table, [distinct], "code", "Give each code one name.", problems)
    label_of = {fold(code): label for code, label in zip(codes, labels, strict=True) if fold(label) not in BLANKS}
    found = {name: label_of[fold(name)] for name in names if fold(name) in label_of}
    if not found and not new:
        problems.add(
            f"{table.origin}: its column '{listed.code}' names none of the markers. Check `marker_names.from`."
        )
    return found


def distinct_names(names: Collection[str], labels: Mapping[str, str], taken: Collection[str] = ()) -> dict[str, str]:
    """Each of `names` by its label, or as 'label (name)' where another would be called the same."""
    counts = Counter(map(fold, [*names, *taken, *(labels[name] for name in names if labels.get(name, name) != name)]))

    def shown(name: str) -> str:
        label = labels.get(name) or name
        return label if label == name or counts[fold(label)] == 1 else f"{label} ({name})"

    return {name: shown(name) for name in names}


def as_in_training(
    names: Collection[str], labels: Mapping[str, str], known: Schema
) -> tuple[dict[str, str], list[Note]]:
    """What to call each of a new cohort's `names`: by the code that a marker had in training, or else by its label."""
    markers, present = set(known.markers), set(map(fold, names))
    by_code = {fold(code): marker for marker, code in known.codes.items() if fold(marker) not in present}
    coded = {name: by_code[fold(name)] for name in names if fold(name) in by_code and name not in markers}
    # Another assay or protein group of the same gene.
    free = markers.difference(coded.values(), names)
    alike = {
        name: label for name, label in distinct_names(names, labels).items() if label in free and name not in coded
    }
    notes = []
    if coded and not labels:
        name, marker = min(coded.items())
        notes.append(
            Note(f"Matched {counted(len(coded), 'marker')} by the codes of the training file: {name} is {marker}.")
        )
    if alike:
        text = f"Matched by name alone, since the codes differ from training: {listing(sorted(alike.values()))}."
        notes.append(Note(text, "warning"))
    return {name: name for name in names} | coded | alike, notes
