"""Delimited text as cells. Arrow parses it, a block at a time; this adds each row's line and finds stray quotes."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import chardet
import polars as pl
import pyarrow as pa
import pyarrow.csv

from icubench.core.errors import InputError
from icubench.sources.readers.locating import File

DELIMITERS = ",;\t|"
_BLOCK = 1 << 24
_SNIFF = 1 << 20
_MAX_LINE = 1 << 20
_MAX_LINES_IN_A_ROW = 100
_OPEN_QUOTE = "opens a quote that is not closed. Close or remove it."
# Mostly digits, such a file says too little to tell code pages apart: any other needs `encoding`.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@contextmanager
def _text(file: File, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    with file.open() as stream:
        start = stream.read(_SNIFF)
        stream.seek(0)
        found = chardet.detect(start, max_bytes=_SNIFF, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
        if not (encoding := encoding or found["encoding"]):
            raise InputError(
                f"{file} holds no text. Save it as CSV, or give it the ending of its format, such as .xlsx."
            )
        yield io.TextIOWrapper(stream, encoding)


def _line(file: File, stream: io.TextIOWrapper) -> str:
    if len(line := stream.readline(_MAX_LINE)) == _MAX_LINE:
        raise InputError(f"{file} has a line of over {_MAX_LINE:,} characters. Check that it is a CSV file.")
    return line


def split(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])


def top_lines(file: File, encoding: str | None, count: int) -> list[str]:
    with _text(file, encoding) as stream:
        return [line.lstrip("\ufeff") for line in islice(iter(lambda: _line(file, stream), ""), count)]


def _parsed(text: str, delimiter: str, width: int) -> pl.DataFrame:
    """Columns 0, 1 and so on. Rows of another width than the header's are set aside by Arrow, and put back here."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged[row.number - 1] = split(row.text, delimiter)
        return "skip"

    names = list(map(str, range(width)))
    data = text.replace("\0", "").encode()
    table = pa.csv.read_csv(
        pa.py_buffer(data),
        pa.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        pa.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pa.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
    )
    cells = pl.DataFrame(table)
    if not ragged:
        return cells
    rows = pl.Series(list(ragged.values()), dtype=pl.List(pl.String))
    others = pl.DataFrame({name: rows.list.get(int(name), null_on_oob=True) for name in names})
    others = others.with_columns(excess=pl.when(rows.list.len() > width).then(rows.list.slice(width).list.join("")))
    places = pl.int_range(cells.height + others.height, eager=True)
    order = pl.concat([places.filter(~places.is_in(list(ragged))), pl.Series(places.name, list(ragged))])
    return pl.concat([cells, others], how="diagonal")[order.arg_sort()]


def _has_decimal_comma(places: Iterable[int], width: int) -> pl.Expr:
    """Whether a number at one of the places may go on in the next cell."""
    halves = [(pl.col(str(at)), pl.col(str(at + 1))) for at in places if at + 1 < width]
    return pl.any_horizontal(False, *(a.str.contains(r"^\W*\d+$") & b.str.contains(r"^\d+$") for a, b in halves))


@dataclass(frozen=True)
class Layout:
    delimiter: str
    start: int  # the number of lines up to and including the header
    width: int  # of the header
    numbers: Collection[int]  # the places of the numbers that are read

    def pads_rows(self, top: list[str]) -> bool:
        """Whether each row ends in a delimiter that the header lacks, going by the first."""
        cells = _parsed("".join(line for line in top[self.start :] if line.strip()) or "\n", self.delimiter, self.width)
        if "excess" not in cells.columns or cells["excess"].has_nulls():
            return False
        alone = [at for at in self.numbers if at + 1 not in self.numbers and self.delimiter == ","]
        return not cells.select(_has_decimal_comma(alone, self.width).all()).item()


def _require_whole_rows(file: File, cells: pl.DataFrame, layout: Layout) -> None:
    texts = pl.col(r"^\d+$")
    delimiter = layout.delimiter
    width = layout.width
    faults = {}
    # After a stray quote in a note, the rows that follow would pass as its text.
    holds_rows = (texts.str.count_matches(delimiter, literal=True) >= width - 1) & texts.str.contains(r"\d[:.]\d\d")
    swallows = pl.any_horizontal(holds_rows & texts.str.contains("\n")) | pl.col(str(width - 1)).is_null()
    faults[_OPEN_QUOTE] = cells.filter(pl.col("lines") > 1).filter(swallows | (pl.col("lines") > _MAX_LINES_IN_A_ROW))
    beyond = pl.any_horizontal(False, pl.col(f"^({width}|excess)$").str.strip_chars() != "")
    if "excess" in cells.columns and delimiter == ",":
        # A decimal comma pushes each later cell on, which an empty last cell would hide.
        beyond |= pl.col("excess").is_not_null() & _has_decimal_comma(layout.numbers, width)
    faults[
        f"has more cells than the header. Put quotes around values that hold '{delimiter}', such as numbers with a "
        f"decimal comma. If every row ends in '{delimiter}', end the header in one too."
    ] = cells.filter(beyond)
    for fault, rows in faults.items():
        if rows.height:
            raise InputError(f"{file}, line {rows['line'][0]} {fault}")


def blocks(file: File, encoding: str | None, layout: Layout, padded: bool) -> Iterator[pl.DataFrame]:
    """The rows below the header, with their `line`."""
    with _text(file, encoding) as stream:
        for _ in range(layout.start):
            _line(file, stream)
        first = layout.start + 1
        text = ""
        more = stream.read(_BLOCK)
        while more:
            text = text + more + _line(file, stream)
            more = stream.read(_BLOCK)
            cells = _parsed(text, layout.delimiter, layout.width + padded)
            breaks = pl.sum_horizontal(pl.col(r"^\d+$").str.count_matches("\n", literal=True)) if '"' in text else 0
            lines = pl.col("lines")
            cells = cells.with_columns(lines=pl.lit(1, pl.Int64) + breaks).with_columns(
                line=lines.cum_sum() - lines + first
            )
            if more and cells["lines"][-1] <= _MAX_LINES_IN_A_ROW:
                # The block may end inside a quoted cell, so its last row is read again with the next.
                again = first + text.count("\n") - cells["line"][-1]
                text = "\n".join(text.rsplit("\n", again + 1)[-again - 1 :])
                first = cells["line"][-1]
                cells = cells.head(-1)
            _require_whole_rows(file, cells, layout)
            yield cells
