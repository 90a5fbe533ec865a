"""`icubench check`: what can be learnt about each dataset in seconds, before any long job."""

import importlib
from pathlib import Path

from icubench.config.datasets import DatasetSpec
from icubench.config.sources import DATABASES, stager_of
from icubench.core.errors import InputError
from icubench.sources.databases import scan
from icubench.sources.files import own_files
from icubench.sources.layout import Layout, RawTable, find_tables, load_layout, require_tables
from icubench.sources.readers.blocks import each_block, read_table
from icubench.sources.readers.headers import read_header
from icubench.sources.readers.sheets import batches

_HIRID_DICTIONARY = "hirid_variable_reference.csv"


def _first_rows(files: list[Path], table: RawTable) -> None:
    for path in files:
        read_header(path, table)
    next(each_block(len, files[:1], table, 1, files[0].name), None)


def _absent(name: str, table: RawTable, dictionary: str, known: set[str]) -> list[str]:
    variables = {item: f" ({concept.variable})" for concept in table.concepts for item in concept.items}
    absent = [f"{item}{variables.get(item, '')}" for item in table.items if str(item) not in known]
    return [f"mapped items of {name} that {dictionary} lacks: {', '.join(absent)}"] if absent else []


def _absent_items(layout: Layout, found: dict[str, list[Path]]) -> list[str]:
    notes = []
    for name, table in layout.tables.items():
        if table.dictionary:
            items = read_table(found[table.dictionary], layout.tables[table.dictionary])["itemid"]
            notes += _absent(name, table, table.dictionary, set(map(str, items.to_pylist())))
    return notes


def _absent_from_hirid(folder: Path, layout: Layout) -> list[str]:
    """Extraction does not need HiRID's dictionary, so it may be missing."""
    paths = [place / _HIRID_DICTIONARY for place in (folder, folder / "reference_data")]
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
        return [f"items are not checked, since {_HIRID_DICTIONARY} is not there"]
    try:
        known = {item for part in batches(path, {"item": "ID"}, None, "latin-1") for item in part["item"]}
    except InputError:
        return [f"items are not checked, since {path} is not as PhysioNet ships it"]
    return [note for name, table in layout.tables.items() for note in _absent(name, table, path.name, known)]


def _database(dataset: DatasetSpec, faults: list[str]) -> list[str]:
    layout = load_layout(dataset.source)
    found = find_tables(dataset.folder, dataset.source)
    try:
        require_tables(dataset.folder, dataset.source)
    except InputError as fault:
        faults.append(str(fault))
    for name, files in found.items():
        try:
            if files:
                _first_rows(files, layout.tables[name])
        except InputError as fault:
            faults.append(str(fault))
    if faults:
        return []
    scan.check_labels(layout, found)
    stays = len(scan.read_stays(layout, found[layout.stays]))
    version = layout.version(stays, (dataset.folder / scan.SYNTHETIC_MARK).exists())
    notes = scan.absent_columns(layout, found)
    notes = [version if notes else f"{version}; all {len(found)} tables have their columns", *notes]
    notes += _absent_items(layout, found)
    if dataset.source == "hirid":
        notes += _absent_from_hirid(dataset.folder, layout)
    elif not any(table.dictionary for table in layout.tables.values()):
        notes.append("it has no dictionary to check items against; coverage.csv will show variables without rows")
    return notes


def _own(dataset: DatasetSpec) -> list[str]:
    own_files(dataset)
    return importlib.import_module(stager_of(dataset.source)).check(dataset).splitlines()


def check(datasets: list[DatasetSpec]) -> bool:
    """Print a report on each dataset, and return whether all can be extracted."""
    sound = True
    for dataset in datasets:
        faults: list[str] = []
        notes = []
        try:
            if not dataset.path and not dataset.folder.exists():
                notes = [f"will be {'downloaded' if dataset.demo else 'generated'} by the first run"]
            else:
                notes = _database(dataset, faults) if dataset.source in DATABASES else _own(dataset)
        except InputError as fault:
            faults.append(str(fault))
        print(f"{dataset.name} ({dataset.source}): {'not ready' if faults else 'ok'}")
        for line in [*notes, *(f"error: {fault}" for fault in faults)]:
            print("  " + line.replace("\n", "\n  "))
        sound &= not faults
    return sound
