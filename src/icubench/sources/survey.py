"""What a folder of unknown files holds: its tables, their columns, and the names, units and values in them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from icubench.config.mapping import WORKBOOKS, plain
from icubench.config.tables import Dialect
from icubench.core.errors import InputError
from icubench.sources import delimited
from icubench.sources.locating import File, files_in
from icubench.sources.numbers import Numbers
from icubench.sources.sheets import HEADER_ROWS, Table, reading
from icubench.sources.times import Times
from icubench.sources.workbooks import sheets_of

_SAMPLE = 20_000


@dataclass
class Found:
    """The files and sheets that share one header."""

    header: list[str]
    files: list[File]
    sheets: list[str]

    def table(self, **columns: str) -> Table:
        return Table(self.files, columns, self.sheets if len(self.files) == 1 else ())

    @cached_property
    def sample(self) -> pl.DataFrame:
        """Its first rows. A column is named by its header after a colon, so that none is taken for `line`."""
        return next(iter(self.table(**{f":{name}": name for name in self.header})), pl.DataFrame()).head(_SAMPLE)

    def times(self, header: str) -> Times | None:
        """What was learnt of the column, if it holds times."""
        rows, times = self.sample.drop_nulls(f":{header}"), Times(Dialect())
        try:
            readings = times.learn(rows, f":{header}")
        except InputError:
            return None
        return (
            times
            if rows.height and not (readings["bare"].all() and rows[f":{header}"].str.contains(r"^\d+$").all())
            else None
        )

    def is_dated_only(self, header: str) -> bool:
        return (
            not self.sample[f":{header}"].str.contains(r"\d[:h]\d\d|\d[ T]\d{4}$|\d{12}").any()
            or self.sample[f":{header}"].str.contains(r" 00:00(:00)?$").all()
        )

    def is_clock(self, header: str) -> bool:
        cells = self.sample[f":{header}"].drop_nulls()
        return bool(cells.len()) and cells.str.contains(r"(?i)^(1899-12-3\d )?\d\d?:\d\d(:\d\d)?( ?[ap]m)?$").all()


def _header(rows: Sequence[Sequence[object]]) -> list[str]:
    """The first of the fullest rows that hold only words."""
    filled = [[str(cell).strip() for cell in row if cell and str(cell).strip()] for row in rows]
    worded = [row for row in filled if all(re.search(r"[^\W\d]", cell) for cell in row)]
    widest = max(map(len, filled), default=0)
    return next((row for row in worded if len(row) >= max(2, 0.7 * widest)), [])


def _headers(file: File) -> Iterator[tuple[str | None, list[str]]]:
    if file.suffix in WORKBOOKS:
        yield from ((name, _header(cells.head(HEADER_ROWS).rows())) for name, cells in sheets_of(file, ()))
    elif file.suffix == ".parquet":
        with file.open() as stream:
            yield None, pq.read_schema(stream).names
    else:
        top = delimited.top_lines(file, None, HEADER_ROWS)
        headers = (_header([delimited.split(line, mark) for line in top]) for mark in delimited.DELIMITERS)
        yield None, max(headers, key=len)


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
            table.files += [file] * (file not in table.files)
            table.sheets += [sheet] if sheet and len(headers) > 1 else []
    return list(found.values()), others


def file_names(folder: Path, table: Found) -> list[str]:
    """As a mapping names them: by one pattern, where that finds these files and no others."""
    names = [Path(str(file)).relative_to(folder).as_posix() for file in table.files]
    start, end = os.path.commonprefix(names), os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
    pattern = f"{start.rstrip('0123456789-_')}*{end[end.find('.') :] if '.' in end else ''}"
    try:
        return [pattern] if names[1:] and files_in(folder, [pattern], "") == table.files else names
    except InputError:
        return names


@dataclass
class Named:
    """The rows of one name."""

    units: Counter[str]
    texts: dict[str, list[str]]  # by unit, some values

    def median(self, unit: str) -> float | None:
        numbers, rows = (
            Numbers(None),
            pl.DataFrame({"value": self.texts[unit], "typed": False}, {"value": pl.String, "typed": pl.Boolean}),
        )
        readings = numbers.learn(rows, "value")
        first, second = ("comma", "point") if numbers.marks == {","} else ("point", "comma")
        return readings.select(pl.coalesce(first, second).median()).item()


def names_in(batches: Iterable[pl.DataFrame]) -> dict[str, Named]:
    """Of rows with a name, a unit and a value. Names that differ only in case are one."""
    found: dict[str, Named] = defaultdict(lambda: Named(Counter(), defaultdict(list)))
    spelt: dict[str, str] = {}
    for rows in batches:
        groups = rows.drop_nulls("name").group_by("name", pl.col("unit").fill_null(""), maintain_order=True)
        for name, unit, count, texts in groups.agg(pl.len(), pl.col("value").drop_nulls().head(200)).iter_rows():
            named = found[spelt.setdefault(plain(name), name)]
            named.units[unit] += count
            named.texts[unit] = named.texts[unit] or texts
    return dict(found)
