"""What a public database holds, as its file in concepts/ declares it, and where those tables are in a folder."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Literal

from icubench.config.reading import Settings, read_yaml, validate
from icubench.config.variables import IN_EVERY_DATASET, Catalog, ItemRule, Items, file_of
from icubench.core.errors import InputError, nearest

CONCEPTS = Path(__file__).with_name("concepts")
SUFFIXES = (".parquet", ".csv.gz", ".csv")


class Concept(ItemRule):
    variable: str


class RawTable(Settings):
    columns: dict[str, Literal["int", "number", "text", "time"]]
    optional: list[str] = []  # columns that a file may lack; they are then empty
    by: str | None = None  # the id that assigns rows to shards; a table without one is a dictionary
    item: str | None = None  # only rows whose item is mapped, or listed in `also`, are kept
    generic_items: dict[str, str] = {}  # an item that says nothing, and the column that then names it
    also: list[int] = []
    keep_all: bool = False
    devices: list[int | str] = []  # items that name any oxygen device, so that a row alone shows no ventilation
    # Which of a hospital's rows show that it charts a span, so that an hour without one is 0.
    shows_charting: Literal["any_row", "its_items", "no_row"] = "any_row"
    may_be_absent: bool = False  # the whole table
    recorded_for: str | None = None  # an id of the stays: note those that have no row at all
    antibiotics: bool = False  # also keep the drugs of antibiotics.yaml
    antibiotic_codes: list[int] = []
    antibiotic_class: int | None = None
    dictionary: str | None = None
    takes_items: bool = False  # whether a variable's file may name it
    needs: list[str] = []  # tables that hold the weight for its doses
    concepts: list[Concept] = []

    @property
    def items(self) -> list[int | str]:
        return list(dict.fromkeys([*(item for concept in self.concepts for item in concept.items), *self.also]))


class Layout(Settings):
    title: str
    stays: str  # the table with one row a stay
    about_stays: list[str] = []  # the other tables that stays are made of
    hospital: str | None = None  # the stays' column, where hospitals differ in which tables they fill
    together: str | None = None  # the stays' column whose stays must lie in one shard
    versions: dict[int, str]  # by the number of stays
    demo: str | None = None
    cultures: bool = False  # whether they are charted well enough to define suspected infection
    ordered_by: str
    temporal: str
    tables: dict[str, RawTable]
    labels: dict[int, str] = {}

    def version(self, stays: int, synthetic: bool) -> str:
        release = "synthetic" if synthetic else self.versions.get(stays, "unknown release")
        return f"{self.title} {release} ({stays:,} stays)"


class Antibiotics(Settings):
    names: list[str]
    not_systemic: str
    local_routes: str

    @property
    def pattern(self) -> str:
        return "|".join(self.names)


@cache
def bare_layout(source: str) -> Layout:
    """Without the variables' items."""
    path = CONCEPTS / f"{source}.yaml"
    return validate(Layout, read_yaml(path), path)


def _fault(layout: Layout, rule: Items) -> str | None:
    tables = {name: table for name, table in layout.tables.items() if table.takes_items}
    if rule.table not in tables:
        return f"no variable can be read from a table '{rule.table}'. {nearest(rule.table, tables)}"
    table = tables[rule.table]
    if not table.item:
        plain = rule.column and not rule.ends and table.columns.get(rule.column, "number") == "number"
        return None if plain else f"{rule.table} has a column of numbers for each variable. Give its name as 'column'."
    kind, what = (int, "whole numbers") if table.columns[table.item] == "int" else (str, "names")
    if rule.column or not all(isinstance(item, kind) for item in rule.items) or (rule.pattern and kind is int):
        return f"the rows of {rule.table} are told by {table.item}, which holds {what}. List them as 'items'."
    return None


def check_items(source: str, name: str, rules: list[Items]) -> None:
    for rule in rules:
        if fault := _fault(bare_layout(source), rule):
            raise InputError(f"{file_of(name)}, 'items.{source}': {fault}")


def load_layout(source: str, variables: Catalog = IN_EVERY_DATASET) -> Layout:
    """With these variables' items among the concepts of its tables."""
    layout = bare_layout(source).model_copy(deep=True)
    for name, spec in variables.items():
        check_items(source, name, spec.items_of(source))
        for rule in spec.items_of(source):
            table = layout.tables[rule.table]
            table.concepts.append(Concept(variable=rule.part or name, **rule.model_dump(exclude={"table", "part"})))
            if rule.column:
                table.columns.setdefault(rule.column.lower(), "number")
    return layout


@cache
def antibiotics() -> Antibiotics:
    path = CONCEPTS / "antibiotics.yaml"
    return validate(Antibiotics, read_yaml(path), path)


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}. Set the dataset's 'path' to the folder that holds its tables.")


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder / name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}. Check its permissions.") from None


def _one_format(files: list[Path]) -> list[Path]:
    """A table that is there in several formats is read in the fastest."""
    by_format = ([path for path in files if path.name.lower().endswith(suffix)] for suffix in SUFFIXES)
    return next((found for found in by_format if found), [])


def find_tables(folder: Path, source: str) -> dict[str, list[Path]]:
    """Each table's file, or its parts in a folder of its name, whatever the case. Empty for a missing table."""
    require_folder(folder)
    top = _entries(folder)
    modules = [path for path in top if path.name.lower() in ("hosp", "icu", "raw_stage", "reference_data")]
    entries = top + [path for module in modules if module.is_dir() for path in _entries(module)]
    found = {}
    for table in bare_layout(source).tables:
        named = [path for path in entries if re.fullmatch(rf"{table}(\.parquet|\.csv(\.gz)?)?", path.name.lower())]
        whole = _one_format([path for path in named if path.is_file()])
        if len(whole) > 1:
            raise InputError(f"{whole[0]} and {whole[1]} are both the table {table}. Remove one.")
        parts = [part for path in named if path.is_dir() for part in sorted(path.rglob("[!._]*")) if part.is_file()]
        # HiRID keeps an index of patients beside a table's parts.
        found[table] = whole or _one_format([part for part in parts if "index" not in part.name.lower()])
    return found


def require_tables(folder: Path, source: str) -> dict[str, list[Path]]:
    found = find_tables(folder, source)
    layout = bare_layout(source)
    title = layout.title
    missing = [table for table, files in found.items() if not (files or layout.tables[table].may_be_absent)]
    if len(missing) > len(found) / 2:
        raise InputError(
            f"{folder} does not hold {title}: it lacks {', '.join(missing)}. "
            "Check the dataset's 'source', and set 'path' to the folder as PhysioNet ships it, archives unpacked."
        )
    if missing:
        raise InputError(
            f"{folder} lacks these {title} tables: {', '.join(missing)}. Add them as .csv.gz, .csv or .parquet."
        )
    return found
