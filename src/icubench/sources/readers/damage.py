"""Damage that the files of any source can have."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from icubench.core.errors import InputError

# A table that ends exactly here was cut off by a spreadsheet.
SPREADSHEET_ROWS = 1 << 20


@contextmanager
def reading_parquet(path: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0][:300]
        raise InputError(f"{path} is damaged or has other columns than expected ({cause}). Export it again.") from None
