"""One pass over each raw table of a public database: the mapped rows, with declared types, in shards by patient."""

import logging
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from icubench.config.datasets import DatasetSpec
from icubench.config.variables import VARIABLES, catalog
from icubench.core.errors import InputError
from icubench.sources.layout import Layout, RawTable, antibiotics, load_layout, require_tables
from icubench.sources.quality import NO_ICU_STAY, NOT_MAPPED
from icubench.sources.readers.blocks import each_block, read_table, schema_of
from icubench.sources.readers.headers import read_header
from icubench.sources.shards import Budget, shard_writer

log = logging.getLogger(__name__)
SYNTHETIC_MARK = "SYNTHETIC.txt"
_STAY_IDS = ("stay_id", "icustay_id", "patientunitstayid", "patientid")
# One thread inflates a gzip stream, and feeds about this many. Further threads go to further tables.
_THREADS_PER_TABLE = 4


def _integers(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """With -1 for none."""
    return np.asarray(column.fill_null(-1))


class _Wanted:
    """Which rows of a table are kept: those of a mapped item, and of a patient who was in the ICU."""

    def __init__(self, table: RawTable, patients: np.ndarray | None) -> None:
        self._table = table
        self._patients = patients
        self._items = set(table.items)
        self._patterns = [concept.pattern for concept in table.concepts if concept.pattern]
        self._patterns += [antibiotics().pattern] if table.antibiotics else []
        self._is_mapped = cache(self._matches)

    def _matches(self, item: int | str | None) -> bool:
        if not isinstance(item, str):
            return item in self._items
        name = item.strip()
        return name in self._items or any(re.search(pattern, name, re.I) for pattern in self._patterns)

    def select(self, rows: pa.Table, items: pa.DictionaryArray | None) -> tuple[np.ndarray, np.ndarray, Counter[str]]:
        """The places and ids of the rows to keep, and how many go for each reason."""
        places = np.arange(len(rows))
        if items is not None:
            mapped = np.array([self._is_mapped(item) for item in items.dictionary.to_pylist()], bool)
            places = np.flatnonzero(mapped[_integers(items.indices)])
        ids = _integers(rows[self._table.by])[places]
        left_out = Counter({NOT_MAPPED: len(rows) - len(places)})
        if self._patients is None:
            return places, ids, left_out
        known = self._patients[np.searchsorted(self._patients, ids).clip(max=len(self._patients) - 1)] == ids
        left_out[NO_ICU_STAY] = len(places) - int(known.sum())
        return places[known], ids[known], left_out


def _items(rows: pa.Table, table: RawTable) -> pa.DictionaryArray | None:
    """None where the item decides nothing."""
    if not table.item or table.keep_all:
        return None
    return pc.dictionary_encode(rows[table.item].combine_chunks(), null_encoding="encode")


def _with_item_names(rows: pa.Table, table: RawTable) -> pa.Table:
    for word, column in table.generic_items.items():
        items = rows[table.item]
        named = pc.if_else(pc.match_like(items, f"{word}%"), rows[column], items)
        rows = rows.set_column(rows.schema.get_field_index(table.item), table.item, named)
    return rows


class _Together:
    """For each row, the id that picks its shard: the lowest among the stays that must lie together."""

    def __init__(self, layout: Layout, stays: pa.Table) -> None:
        ids = _integers(stays[layout.tables[layout.stays].by])
        groups = _integers(stays[layout.together]) if layout.together else np.full(len(ids), -1)
        order = np.argsort(ids)
        ids = ids[order]
        groups = groups[order]
        _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
        later = (groups != -1) & (ids[firsts][places] != ids)
        self._later = pa.array(ids[later])
        self._firsts = ids[firsts][places][later]

    def keys(self, ids: np.ndarray) -> np.ndarray:
        if not len(self._later):
            return ids
        places = _integers(pc.index_in(pa.array(ids), self._later))
        return np.where(places < 0, ids, self._firsts[places])


def _span_items(layout: Layout, name: str, spans: list[str]) -> _Wanted:
    table = layout.tables[name]
    concepts = [concept for concept in table.concepts if concept.variable in spans]
    return _Wanted(table.model_copy(update={"concepts": concepts, "also": []}), None)


def absent_columns(layout: Layout, found: dict[str, list[Path]]) -> list[str]:
    """Reads every header, and so refuses a file without a required column. Gives a note on each optional one."""
    notes = []
    for name, table in layout.tables.items():
        if table.may_be_absent and not found[name] and table.concepts:
            variables = ", ".join(sorted({concept.variable for concept in table.concepts}))
            notes.append(f"there is no table {name}, so some {variables} is missed. Add it from PhysioNet")
        headers = [read_header(path, table) for path in found[name]]
        if absent := [column for column in table.optional if any(column not in each.names for each in headers)]:
            notes.append(f"{name} lacks {', '.join(absent)}, read as empty. PhysioNet's own file has every column")
    return notes


def check_labels(layout: Layout, found: dict[str, list[Path]]) -> None:
    if not layout.labels:
        return
    files = found["d_labitems"]
    for row in read_table(files, layout.tables["d_labitems"]).to_pylist():
        item = row["itemid"]
        label = row["label"]
        if item in layout.labels and (label or "").strip().lower() != layout.labels[item].lower():
            raise InputError(
                f"{files[0]}: item {item} is '{label}', but must be '{layout.labels[item]}'. "
                "MIMIC-IV 3.0 gave some lab ids to other tests; use 3.1, which restored them, or 2.2."
            )


def read_stays(layout: Layout, files: list[Path]) -> pa.Table:
    stays = read_table(files, layout.tables[layout.stays])
    stay = next(name for name in _STAY_IDS if name in stays.schema.names)
    if not len(stays):
        raise InputError(f"{files[0]} holds no stays. Download it again.")
    ((commonest, rows),) = Counter(stays[stay].to_pylist()).most_common(1)
    if stays[stay].null_count or rows > 1:
        cause = f"a row has no {stay}" if stays[stay].null_count else f"{stay} {commonest} has several rows"
        raise InputError(f"{files[0]}: {cause}. Each stay needs one row; download the file again.")
    return stays


def extract(dataset: DatasetSpec, out: Path, budget: Budget, own: str | None = None) -> dict[str, Any]:
    """For a variable of the user's `own`, the tables that it does not need are staged empty."""
    variables = catalog(own)
    layout = load_layout(dataset.source, variables)
    found = require_tables(dataset.folder, dataset.source)
    if own:
        named = {rule.table for rule in VARIABLES[own].items_of(dataset.source)}
        needed = {layout.stays, *layout.about_stays, *named, *(t for name in named for t in layout.tables[name].needs)}
        found = {name: files if name in needed or not layout.tables[name].by else [] for name, files in found.items()}
    for note in absent_columns(layout, found):  # first, since a fault in the last table should not cost an hour's wait
        log.warning("%s: %s.", dataset.name, note)
    check_labels(layout, found)
    stays = read_stays(layout, found[layout.stays])
    # Most patients of MIMIC's hospital tables were never in the ICU.
    patients = np.unique(_integers(stays["subject_id"])) if "subject_id" in stays.schema.names else None
    at_once = max(1, budget.threads // _THREADS_PER_TABLE)

    spans = [name for name, spec in variables.items() if spec.span and layout.hospital]
    by_hospital = {rule.table for name in spans for rule in variables[name].items_of(dataset.source)}
    by_hospital -= {name for name, table in layout.tables.items() if table.shows_charting == "no_row"}
    hospitals: dict[str, list[int]] = {}  # of each such table, those that have any row in it
    unrecorded: dict[str, list[int]] = {}  # by table, the ids of its `recorded_for` that have none
    together = _Together(layout, stays)

    def stage(name: str) -> list[list[str | int]]:
        table = layout.tables[name]
        seen: list[np.ndarray] = [np.empty(0, np.int64)]
        wanted = _Wanted(table, patients)
        title = f"{dataset.name}, {name}"
        of_spans = _span_items(layout, name, spans)
        # A column that only names generic items has done its work by then.
        schema = pa.schema(field for field in schema_of(table) if field.name not in table.generic_items.values())
        with shard_writer(out / name, schema, budget.shards) as write:

            def keep(rows: pa.Table) -> Counter[str]:
                rows = _with_item_names(rows, table)
                items = _items(rows, table)
                if name in by_hospital and table.shows_charting == "its_items":
                    seen.append(np.unique(of_spans.select(rows, items)[1]))
                elif name in by_hospital or table.recorded_for:
                    seen.append(_integers(pc.unique(rows[table.recorded_for or table.by])))
                places, ids, left_out = wanted.select(rows, items)
                write(rows.select(schema.names), places, together.keys(ids))
                return left_out

            left_out = sum(each_block(keep, found[name], table, budget.threads // at_once, title), Counter[str]())
        if name in by_hospital:
            filled = stays.filter(pc.is_in(stays[table.by], pa.array(np.concatenate(seen))))
            hospitals[name] = sorted(pc.unique(filled[layout.hospital].drop_null()).to_pylist())
        if table.recorded_for:
            unrecorded[name] = np.setdiff1d(_integers(stays[table.recorded_for]), np.concatenate(seen)).tolist()
        return [[name, "", reason, rows] for reason, rows in left_out.items()]

    sizes = {name: sum(path.stat().st_size for path in found[name]) for name in found if layout.tables[name].by}
    with ThreadPoolExecutor(at_once) as pool:
        counts = list(pool.map(stage, sorted(sizes, key=lambda name: -sizes[name])))
    units = stays["first_careunit"].unique().to_pylist() if "first_careunit" in stays.schema.names else []
    return {
        "version": layout.version(len(stays), (dataset.folder / SYNTHETIC_MARK).exists()),
        "dropped": sorted(row for rows in counts for row in rows),
        "hospitals": hospitals,
        "unrecorded": unrecorded,
        "icu_units": sorted(unit.strip() for unit in units if unit),
        **layout.model_dump(include={"ordered_by", "temporal", "cultures"}),
    }
