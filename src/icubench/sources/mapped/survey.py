"""What a folder of unknown files holds: its tables, their columns, and the names, units and values in them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from icubench.config.mapping import plain
from icubench.config.tables import Dialect
from icubench.core.errors import InputError
from icubench.sources.readers.locating import File, files_in
from icubench.sources.readers.numbers import Numbers
from icubench.sources.readers.sheets import TableReader, reading, top_rows
from icubench.sources.readers.times import Times

_SAMPLE = 20_000
_COMMONEST = 200


@dataclass
class Found:
    """The files and sheets that share one header."""

    header: list[str]
    files: list[File]
    sheets: list[str]

    def table(self, **columns: str) -> TableReader:
        return TableReader(self.files, columns, self.sheets if len(self.files) == 1 else ())

    @cached_property
    def sample(self) -> pl.DataFrame:
        """Its first rows. A column is named by its header after a colon, so that none is taken for `line`."""
        return next(iter(self.table(**{f":{name}": name for name in self.header})), pl.DataFrame()).head(_SAMPLE)

    def times(self, header: str) -> Times | None:
        """What was learnt of the column, if it holds times."""
        rows = self.sample.drop_nulls(f":{header}")
        times = Times(Dialect())
        try:
            readings = times.learn(rows, f":{header}")
        except InputError:
            return None
        return (
            times
            if rows.height and not (readings["bare"].all() and rows[f":{header}"].str.contains(r"^\d+$").all())
            else None
        )

    def is_empty(self, header: str) -> bool:
        return not self.sample[f":{header}"].count()

    def begins_blocks(self, header: str) -> bool:
        """Whether the column has each id once, in the first of the rows that it is for."""
        ids = self.sample[f":{header}"]
        return ids[0] is not None and 4 * ids.null_count() > ids.len() and ids.drop_nulls().is_unique().all()

    def is_constant_within(self, header: str, ids: str) -> bool:
        """Whether the column describes whole stays, in a table with several rows for each."""
        rows = self.sample.select(id=pl.col(f":{ids}").forward_fill(), value=pl.col(f":{header}"))
        return rows.drop_nulls().unique()["id"].is_unique().all()

    def is_dated_only(self, header: str) -> bool:
        return (
            not self.sample[f":{header}"].str.contains(r"\d[:h]\d\d|\d[ T]\d{4}$|\d{12}").any()
            or self.sample[f":{header}"].str.contains(r" 00:00(:00)?$").all()
        )

    def is_clock(self, header: str) -> bool:
        cells = self.sample[f":{header}"].drop_nulls()
        return bool(cells.len()) and cells.str.contains(r"(?i)^(1899-12-3\d )?\d\d?:\d\d(:\d\d)?( ?[ap]m)?$").all()


def first_header(rows: Sequence[Sequence[object]]) -> list[str]:
    """The first of the fullest rows that hold only words."""
    filled = [[str(cell).strip() for cell in row if cell and str(cell).strip()] for row in rows]
    worded = [row for row in filled if all(re.search(r"[^\W\d]", cell) for cell in row)]
    widest = max(map(len, filled), default=0)
    return next((row for row in worded if len(row) >= max(2, 0.7 * widest)), [])


def _headers(file: File) -> Iterator[tuple[str | None, list[str]]]:
    for sheet, dialects in top_rows(file):
        if file.suffix == ".parquet":
            yield None, list(map(str, dialects[0][0]))
        else:
            yield sheet, max(map(first_header, dialects), key=len)


def tables_in(folder: Path) -> tuple[list[Found], list[str]]:
    """The tables, and why each other file or sheet is none."""
    found: dict[frozenset[str], Found] = {}
    others = []
    for file in files_in(folder, ["."], "Name the folder that holds the export's files."):
        try:
            with reading(file):
                headers = list(_headers(file))
        except InputError as fault:
            others.append(str(fault))
            continue
        for sheet, header in headers:
            if not header:
                others.append(f"{file}{f', sheet {sheet},' if sheet else ''} has no header")
                continue
            once = [name for name in header if [*map(plain, header)].count(plain(name)) == 1]
            table = found.setdefault(frozenset(map(plain, header)), Found(once, [], []))
            if file not in table.files:
                table.files.append(file)
            table.sheets += [sheet] if sheet and len(headers) > 1 else []
    return list(found.values()), others


def file_names(folder: Path, table: Found) -> list[str]:
    """As a mapping names them: by one pattern, where that finds these files and no others."""
    names = [Path(str(file)).relative_to(folder).as_posix() for file in table.files]
    start = os.path.commonprefix(names)  # noqa: RUF071
    end = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
    pattern = f"{start.rstrip('0123456789-_')}*{end[end.find('.') :] if '.' in end else ''}"
    try:
        return [pattern] if names[1:] and files_in(folder, [pattern], "") == table.files else names
    except InputError:
        return names


@dataclass
class Named:
    """The rows of one name."""

    units: Counter[str]
    values: dict[str, pl.DataFrame]  # by unit, each distinct `value` and its number of `rows`

    @property
    def texts(self) -> list[str]:
        """Its commonest values."""
        return [text for each in self.values.values() for text in each.top_k(_COMMONEST, by="rows")["value"]]

    def _numbers(self, unit: str) -> pl.DataFrame:
        reader = Numbers(None)
        values = self.values[unit]
        readings = reader.learn(values.with_columns(typed=False), "value")
        first, second = ("comma", "point") if reader.marks == {","} else ("point", "comma")
        return readings.select(number=pl.coalesce(first, second), rows=values["rows"]).drop_nulls().sort("number")

    def median(self, unit: str) -> float | None:
        numbers = self._numbers(unit)
        so_far = numbers["rows"].cum_sum()
        half = numbers["rows"].sum() / 2
        if numbers.is_empty():
            return None
        return float(numbers["number"].filter(so_far >= half)[0] + numbers["number"].filter(so_far > half)[0]) / 2

    @property
    def is_numeric(self) -> bool:
        """Whether most of its rows hold a number."""
        return 2 * sum(self._numbers(unit)["rows"].sum() for unit in self.units) > self.units.total()


def names_in(batches: Iterable[pl.DataFrame]) -> dict[str, Named]:
    """Of rows with a name, and perhaps a unit and a value. Names that differ only in case are one."""
    keys = ["name", "unit", "value"]
    counts = pl.DataFrame(schema={**dict.fromkeys(keys, pl.String), "rows": pl.Int64})
    for rows in batches:
        rows = rows.with_columns(**{key: pl.lit(None, pl.String) for key in keys if key not in rows.columns})
        more = rows.drop_nulls("name").select("name", pl.col("unit").fill_null(""), "value", rows=pl.lit(1, pl.Int64))
        counts = pl.concat([counts, more]).group_by(keys, maintain_order=True).sum()
    spelt: dict[str, str] = {}
    first = {name: spelt.setdefault(plain(name), name) for name in counts["name"].unique(maintain_order=True)}
    found: dict[str, Named] = defaultdict(lambda: Named(Counter(), {}))
    for (name, unit), values in counts.group_by(pl.col("name").replace(first), "unit", maintain_order=True):
        found[name].units[unit] = int(values["rows"].sum())
        found[name].values[unit] = values.select("value", "rows").drop_nulls()
    return dict(found)
