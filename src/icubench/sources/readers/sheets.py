"""Tables as people save them (CSV in any dialect, Excel, Parquet), matched by column name, as batches of text."""

import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from icubench.config.mapping import WORKBOOKS, plain
from icubench.core.errors import InputError, nearest
from icubench.sources.readers import delimited
from icubench.sources.readers.damage import SPREADSHEET_ROWS
from icubench.sources.readers.locating import File
from icubench.sources.readers.workbooks import sheets_of

HEADER_ROWS = 50
OTHER = "other:"  # begins the name of a column that was not asked for; its place and header follow
ANY = ":"  # begins the name of a column that may hold anything, so that none is taken for `line`
NOTHING = ["n/a", "none", "-"]  # empty too, except as the value of a treatment, where they say no
_NULLS = ["", "na", "#n/a", "nan", "nat", "null", "\\n", "<na>", "(null)"]
_NUMBERS = ("value", "age", "height", "weight", "probability")
_BATCH = 500_000
_MAX_COLUMNS = 20_000
_XLS_ROWS = 1 << 16
Columns = dict[str, str]  # from our name for a column to the file's
Worked = TypeVar("Worked", pl.Series, pl.DataFrame)


def by_distinct(values: pl.Series, work: Callable[[pl.Series], Worked]) -> Worked:
    """Work on each distinct value once. An export's columns repeat a few values millions of times."""
    coded = values.rechunk().to_arrow().dictionary_encode("encode")
    return work(pl.Series(values.name, coded.dictionary))[pl.Series(coded.indices)]


def heading(name: object) -> str:
    """As headers are compared: `Stay ID` is stay_id."""
    return plain(str(name or "").replace("_", " ")).strip('"\ufeff').casefold()


def _cleaned(name: str, cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String).str.strip_chars().str.strip_chars("\x1a").str.replace(r'^=?"(.*)"$', "${1}")
    is_value = name == "value" or name.startswith(OTHER)
    empty = [""] if name == "name" else _NULLS if is_value else _NULLS + NOTHING  # "Na" is sodium
    return pl.select(pl.when(~text.str.to_lowercase().is_in(empty)).then(text).alias(name)).to_series()


@contextmanager
def reading(file: File) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        remedy = "Name its encoding in the mapping, as in 'encoding: cp1252'."
        raise InputError(f"{file} is not in the expected encoding ({error}). {remedy}") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise InputError(f"{file} is cut off or damaged: {str(error).splitlines()[0]}. Export it again.") from None
    except RuntimeError as error:  # a password, or a compression that Python lacks
        raise InputError(f"{file} cannot be unpacked: {error}. Unpack it yourself.") from None


@dataclass
class TableReader:
    """Yields batches: trimmed text, null where empty, with each row's `file`, `line` and whether it was `typed`."""

    files: Sequence[File]
    columns: Columns
    sheets: Sequence[str] = ()
    encoding: str | None = None
    optional: Collection[str] = ()  # of `columns`, those that are null where a file lacks them
    with_others: bool = False
    not_others: Collection[str] = ()  # headers that hold no values, though `columns` does not name them
    filled_down: Collection[str] = ()  # of `columns`, those whose empty cells repeat the one above
    passed_over: dict[str, int] = field(default_factory=dict)  # the rows of each sheet that lacks the columns

    @property
    def _needed(self) -> dict[str, str]:
        return {heading(theirs): theirs for ours, theirs in self.columns.items() if ours not in self.optional}

    def _header(self, where: object, candidates: Iterable[Sequence[object]]) -> tuple[int, dict[str, int], int]:
        """The first row that names every column, which skips any title above it; each column's place; its width."""
        needed = self._needed
        best = list[str]()
        spelt = dict[str, str]()
        for number, row in enumerate(candidates):
            if len(row) > _MAX_COLUMNS:
                raise InputError(f"{where} has over {_MAX_COLUMNS:,} columns. Give it a row for each stay or moment.")
            names = list(map(heading, row))
            if needed.keys() <= set(names):
                if twice := [name for name in needed if names.count(name) > 1]:
                    raise InputError(f"{where} has two columns named '{needed[twice[0]]}'. Rename one.")
                named = {ours: heading(theirs) for ours, theirs in self.columns.items()}
                places = {ours: names.index(name) for ours, name in named.items() if name in names}
                idle = set(map(heading, self.not_others))
                others = [at for at, name in enumerate(names) if at not in places.values() and name not in idle]
                others = others if self.with_others else []
                return number, places | {f"{OTHER}{at}:{row[at] or ''}": at for at in others}, len(row)
            spelt |= {name: plain(str(cell or "")) for name, cell in zip(names, row, strict=True)}
            best = max(best, names, key=lambda found: len(needed.keys() & found))
        missing = next(theirs for name, theirs in needed.items() if name not in best)
        hint = (
            nearest(missing, filter(None, map(spelt.get, best)))
            if best
            else f"None of its first {HEADER_ROWS} rows is a header."
        )
        raise InputError(f"{where} has no column '{missing}'. {hint} Correct the file or the mapping.")

    def _without_headers(self, where: object, cells: pl.DataFrame, places: dict[str, int]) -> pl.DataFrame:
        """Files that were joined repeat their header. Under another order, the columns would be mistaken."""
        texts = pl.col(r"^\d+$")
        first = next(iter(self._needed.values()))
        spellings = [form(first) for form in (str, str.lower, str.upper, str.title, "\ufeff{}".format)]
        found = cells.filter(pl.any_horizontal(texts.is_in(spellings)))
        headers = []
        for line, *row in found.select("line", texts).iter_rows():
            if self._needed.keys() <= set(map(heading, row)):
                if self._header(where, [row])[1] != places:
                    raise InputError(
                        f"{where}, line {line} is a second header, with the columns in another order. Do not join "
                        "such files: put them in a folder, and name that as the 'file'."
                    )
                headers.append(line)
        return cells.filter(~pl.col("line").is_in(headers)) if headers else cells

    def _picked(self, where: object, cells: pl.DataFrame, places: dict[str, int], typed: bool) -> pl.DataFrame:
        texts = [by_distinct(cells[str(at)], partial(_cleaned, ours)) for ours, at in places.items()]
        absent = {ours: pl.lit(None, pl.String) for ours in self.columns if ours not in places}
        rows = pl.DataFrame([*texts, cells["line"]]).filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
        return rows.with_columns(**absent, file=pl.lit(str(where)), typed=typed)

    def _csv(self, file: File) -> Iterator[pl.DataFrame]:
        top = delimited.top_lines(file, self.encoding, HEADER_ROWS)
        dialects = [(number, mark) for number in range(len(top)) for mark in delimited.DELIMITERS]
        found, places, width = self._header(file, (delimited.split(top[number], mark) for number, mark in dialects))
        start, mark = dialects[found]
        numbers = [at for ours, at in places.items() if ours in _NUMBERS or ours.startswith((OTHER, ANY))]
        layout = delimited.Layout(mark, start + 1, width, numbers)
        for cells in delimited.blocks(file, self.encoding, layout, layout.pads_rows(top)):
            yield self._picked(file, self._without_headers(file, cells, places), places, typed=False)

    def _workbook(self, file: File) -> Iterator[pl.DataFrame]:
        faults = []
        places = None
        overflows = False
        for name, cells in sheets_of(file, self.sheets):
            where = f"{file}, sheet {name}"
            start = -1
            try:
                start, places, _ = self._header(where, cells.head(HEADER_ROWS).rows())
            except InputError as fault:
                # What a full sheet has no room for goes on in the next, without a header.
                if not (overflows and places and cells.width > max(places.values())):
                    faults.append(fault)
                    self.passed_over |= {where: cells.height} if cells.height else {}
                    continue
            overflows = cells.height == _last_row(file)
            cells = cells.with_columns(line=pl.int_range(pl.len()) + 1).slice(start + 1)
            yield self._picked(where, self._without_headers(where, cells, places), places, typed=True)
        if faults and (self.sheets or not places):
            raise faults[0]

    def _parquet(self, file: File) -> Iterator[pl.DataFrame]:
        with file.open() as stream:
            stored = pq.ParquetFile(stream)
            first = 1
            names = stored.schema_arrow.names
            places = self._header(file, [names])[1]
            schema = pl.DataFrame(stored.schema_arrow.empty_table()).schema
            no_text = [at for at, kind in enumerate(schema.values()) if kind.is_nested() or kind == pl.Binary]
            places = {ours: at for ours, at in places.items() if not (ours.startswith(OTHER) and at in no_text)}
            read = {names[at]: str(at) for at in places.values()}
            for batch in stored.iter_batches(_BATCH, columns=list(read), use_threads=False):
                cells = pl.DataFrame(batch).rename(read).with_columns(line=pl.int_range(pl.len()) + first)
                cells = cells.cast(
                    {pl.selectors.categorical() | pl.selectors.enum() | pl.selectors.by_dtype(pl.Null): pl.String}
                )
                first += cells.height
                yield self._picked(file, cells, places, typed=True)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for file in self.files:
            read = {**dict.fromkeys(WORKBOOKS, self._workbook), ".parquet": self._parquet}.get(file.suffix, self._csv)
            last_line = 0
            above = pl.DataFrame()
            with reading(file):
                for rows in filter(len, read(file)):
                    last_line = rows["line"][-1]
                    if self.filled_down:
                        both = pl.concat([above, rows], how="diagonal")
                        rows = both.with_columns(pl.col(self.filled_down).forward_fill().over("file")).tail(len(rows))
                        above = rows.tail(1)
                    yield rows
            if file.suffix != ".parquet" and last_line == _last_row(file):
                raise InputError(
                    f"{file} ends at line {last_line:,}, where Excel cuts off longer tables. Export it as CSV without "
                    "opening it in Excel or, if it is whole, add an empty line at the top."
                )


def top_rows(
    file: File, sheets: Sequence[str] = (), encoding: str | None = None
) -> Iterator[tuple[str | None, Sequence[Sequence[Sequence[object]]]]]:
    """Of each sheet, or of the file: the rows among which its header lies, under each delimiter that it may have."""
    if file.suffix in WORKBOOKS:
        yield from ((name, [cells.head(HEADER_ROWS).rows()]) for name, cells in sheets_of(file, sheets))
    elif file.suffix == ".parquet":
        with file.open() as stream:
            yield None, [[pq.read_schema(stream).names]]
    else:
        top = delimited.top_lines(file, encoding, HEADER_ROWS)
        yield None, [[delimited.split(line, mark) for line in top] for mark in delimited.DELIMITERS]


def _last_row(file: File) -> int:
    return _XLS_ROWS if file.suffix == ".xls" else SPREADSHEET_ROWS


def batches(path: Path, columns: Columns, sheet: str | None, encoding: str | None) -> Iterator[pl.DataFrame]:
    """Of one file, `columns` and each row's `line`."""
    for rows in TableReader([File(path)], columns, [sheet] if sheet else [], encoding):
        yield rows.select(*columns, "line")
