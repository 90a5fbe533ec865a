"""A workbook's sheets as cells of text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import polars as pl

from icubench.core.errors import InputError, nearest
from icubench.sources.readers.locating import File

_MAX_EXCEL_BYTES = 200 * 10**6
_MAX_UNPACKED_BYTES = 3 * 10**9
_MAX_CELLS = 100 * 10**6
_SNIFF_BYTES = 1 << 20


def _column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _spans_too_much(sheet: IO[bytes]) -> bool:
    text = sheet.read(_SNIFF_BYTES)
    declared = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', text)
    if not declared or _column(declared[1]) * int(declared[2]) <= _MAX_CELLS:
        return False
    # The declared range also covers cells that are only formatted, which cost nothing.
    columns = 0
    while text:
        if used := re.findall(rb'<c r="([A-Z]{1,3})(\d+)"[^>/]*>', text):
            columns = max(columns, *map(_column, {letters for letters, _ in used}))
            if columns * int(used[-1][1]) > _MAX_CELLS:
                return True
        text = sheet.read(_SNIFF_BYTES)
    return False


def _require_small(path: File, content: bytes) -> None:
    """The reader holds every cell up to the last in use, and aborts the process if they do not fit in memory."""
    if len(content) > _MAX_EXCEL_BYTES:
        raise InputError(f"{path} is over the limit of {_MAX_EXCEL_BYTES // 10**6} MB for Excel. Save it as CSV.")
    # An .xls file is no archive, and the reader explains a damaged one.
    unreadable = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)
    with suppress(*unreadable), zipfile.ZipFile(io.BytesIO(content)) as book:
        if sum(part.file_size for part in book.infolist()) > _MAX_UNPACKED_BYTES:
            raise InputError(f"{path} unpacks to over {_MAX_UNPACKED_BYTES // 10**9} GB. Save it as CSV.")
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, book.namelist()):
            with book.open(name) as sheet:
                if _spans_too_much(sheet):
                    raise InputError(
                        f"{path}: {Path(name).stem} spans over {_MAX_CELLS:,} cells. Delete the stray cells far from "
                        "the table (Ctrl+End finds the last), or save the table as CSV."
                    )


def sheets_of(file: File, wanted: Sequence[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Those that are wanted, or all. Their columns are named 0, 1 and so on."""
    import fastexcel

    with file.open() as stream:
        content = stream.read(_MAX_EXCEL_BYTES + 1)
    _require_small(file, content)
    try:
        book = fastexcel.read_excel(content)
        for name in wanted or book.sheet_names:
            if name not in book.sheet_names:
                raise InputError(f"{file} has no sheet '{name}'. {nearest(name, book.sheet_names)}")
            cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            yield name, cells.rename({column: str(place) for place, column in enumerate(cells.columns)})
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{file} cannot be read as a workbook: {cause}. Save it again, as .xlsx or CSV.") from None
