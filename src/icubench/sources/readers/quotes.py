"""Quotes that a raw CSV file leaves open. Arrow takes every row up to the next quote for one field."""

import csv
import io
import re

import numpy as np

from icubench.sources.readers.headers import Header


def first_open_quote(text: bytes, header: Header) -> int | None:
    """The row, from 0. A quote inside a bare field is harmless, and so is a note of several lines."""
    mark = re.escape(header.delimiter)
    rows = 0
    row_with_an_id = re.compile(rf"\n(?:[^\n]*{mark})?\d+{mark}")
    try:
        for row in csv.reader(io.StringIO(text.decode("latin-1"), newline=""), delimiter=header.delimiter, strict=True):
            for cell in row:
                if (
                    "\n" in cell
                    and cell.count(header.delimiter) >= len(header.names) - 1
                    and row_with_an_id.search(cell)
                ):
                    return rows
            rows += bool(row)
    except csv.Error:
        return rows
    return None


def may_hide_rows(text: bytes, header: Header, rows: int) -> bool:
    """Whether text that gave `rows` rows needs the slow search. Only lines that quotes join are looked at."""
    codes = np.frombuffer(text, np.uint8)
    breaks = codes == ord("\n")
    if np.count_nonzero(breaks) + (not text.endswith(b"\n")) == rows:
        return False
    ends = np.append(np.flatnonzero(breaks) + 1, len(text))
    starts = np.append(0, ends[:-1])
    open_at_end = np.searchsorted(np.flatnonzero(codes == ord('"')), ends) % 2 == 1
    joined = np.flatnonzero(open_at_end | np.append(False, open_at_end[:-1]))
    return first_open_quote(b"".join(text[starts[line] : ends[line]] for line in joined), header) is not None
