"""A user's table about our stays, such as labels, a split or predictions, in any form that `sheets` reads."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from icubench.core.errors import InputError
from icubench.sources.mapped.linking import loosely, with_ids
from icubench.sources.readers.locating import File
from icubench.sources.readers.sheets import TableReader


def refuse(path: Path, rows: pl.DataFrame, column: str, fault: str) -> None:
    """Name the first of `rows`, if there is one."""
    if rows.height:
        line, value = rows.select("line", column).row(0)
        shown = "is empty" if value is None else f"holds {str(value)[:40]!r}"
        more = f" (and {rows.height - 1:,} more)" if rows.height > 1 else ""
        place = "row" if path.suffix == ".parquet" else "line"
        raise InputError(f"{path}, {place} {line}{more}: '{column}' {shown}. {fault}")


def read_texts(path: Path, *columns: str, optional: Collection[str] = ()) -> pl.DataFrame:
    """The columns as text, and each row's `line`."""
    names = [*columns, *optional]
    parts = list(TableReader([File(path)], {name: name for name in names}, optional=optional))
    if not parts:
        raise InputError(f"{path} has no rows. Check the path.")
    return pl.concat(parts).select(*names, "line")


def number(column: str) -> pl.Expr:
    """A comma is a decimal one, since an hour or a probability is written without thousands. Null for other text."""
    text = pl.col(column).str.normalize("NFKC").str.strip_prefix("'")
    percent = text.str.extract(r"^(.*?)\s*%$").str.replace(",", ".").cast(pl.Float64, strict=False) / 100
    return pl.coalesce(text.str.replace(",", ".").cast(pl.Float64, strict=False), percent).alias(column)


def whole(column: str) -> pl.Expr:
    """1.000 may be one or a thousand, and so is neither."""
    is_plain = (number(column) % 1 == 0) & ~pl.col(column).str.contains(r"^[1-9]\d{0,2}[.,]000$")
    return pl.when(is_plain).then(number(column)).cast(pl.Int32, strict=False)


def with_stay_ids(path: Path, rows: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """With stay_id in the type of the dataset's `ids`, or else null. `stay_text` keeps it as it was written."""
    rows = with_ids(path, rows).with_columns(stay_text="stay_id")
    rows = rows.with_columns(pl.col("stay_id").cast(ids.dtype, strict=False))
    strangers = rows.filter(~pl.col("stay_id").is_in(ids.implode()).fill_null(False)).with_columns(stay_id="stay_text")
    alike = loosely(strangers["stay_id"]).is_in(loosely(ids.cast(pl.String)).implode())
    refuse(path, strangers.filter(alike), "stay_id", "The dataset spells that id another way. Write it as there.")
    return rows


def require_stay_ids(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    unread = rows.filter(pl.col("stay_id").is_null()).with_columns(stay_id="stay_text")
    refuse(path, unread, "stay_id", "Give the ids of the dataset's stays.parquet.")
    return rows.drop("stay_text")


def read_keyed(path: Path, ids: pl.Series, *columns: str) -> pl.DataFrame:
    """stay_id in the type of the dataset's `ids`, `columns` as text, and each row's `line`."""
    return require_stay_ids(path, with_stay_ids(path, read_texts(path, "stay_id", *columns), ids))


def with_hours(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    refuse(path, rows.filter((whole("hour") >= 0).ne_missing(True)), "hour", "Give whole hours from 0 on.")
    return rows.with_columns(whole("hour"))
