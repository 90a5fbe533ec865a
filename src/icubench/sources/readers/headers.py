"""Opening a raw file, and finding a table's columns in it."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet
from isal import igzip, isal_zlib

from icubench.core.errors import InputError
from icubench.sources.layout import RawTable

REMEDY = "Use the file as PhysioNet ships it."
_MAX_HEADER_BYTES = 100_000


@dataclass(frozen=True)
class Header:
    names: list[str]  # in lower case
    delimiter: str = ","


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


@contextmanager
def opened(path: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The file, and its content. Only one thread can inflate a stream; ISA-L does it several times as fast as zlib."""
    try:
        with path.open("rb") as file:
            yield file, igzip.open(file) if path.suffix.lower() == ".gz" else file
    except (OSError, EOFError, isal_zlib.IsalError, pa.ArrowException) as error:  # type: ignore[misc]
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} is cut off or damaged ({cause}). Download or export it again.") from None


def _first_line(path: Path) -> Header:
    with opened(path) as (_, content):
        if is_parquet(path):
            return Header(pyarrow.parquet.read_schema(content).names)
        start = content.readline(_MAX_HEADER_BYTES)
    try:
        line = start.decode("utf-8-sig")
        delimiter = max(",;\t|", key=line.count)
        return Header(next(csv.reader([line], delimiter=delimiter), []), delimiter)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. {REMEDY}") from None
    except csv.Error:
        raise InputError(f"{path} does not end its lines with LF or CRLF. {REMEDY}") from None


def read_header(path: Path, table: RawTable) -> Header:
    """Refuses a file in which the table's columns do not stand once each."""
    found = _first_line(path)
    names = [name.strip().lower() for name in found.names]
    if missing := [name for name in table.columns if name not in names and name not in table.optional]:
        raise InputError(f"{path} lacks these columns: {', '.join(missing)}. Its first line must name them. {REMEDY}")
    if repeated := [name for name in table.columns if names.count(name) > 1]:
        raise InputError(f"{path} has several columns named {repeated[0]}. {REMEDY}")
    return Header(names, found.delimiter)
