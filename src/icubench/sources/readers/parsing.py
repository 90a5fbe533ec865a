"""What the readers of times and of numbers share. An ambiguous value is an error, unless another value settles it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, Protocol

import polars as pl

from icubench.config.mapping import plain
from icubench.config.reading import read_yaml
from icubench.core.errors import InputError
from icubench.sources.layout import CONCEPTS


@cache
def listed(name: str) -> dict[str, Any]:
    """One of the tables of words, units and codes."""
    return read_yaml(CONCEPTS / f"{name}.yaml", as_text=True)


def place(row: dict[str, Any], file: Path | None = None) -> str:
    return f"{row.get('file', file)}, line {row['line']}" if "line" in row else str(row.get("file", file))


def quoted(text: object) -> str:
    """For a line that the user is to add to the mapping."""
    return "'" + str(text or "")[:60].replace("'", "''") + "'"


def refuse(file: Path | None, rows: pl.DataFrame, column: str, complaint: str) -> NoReturn:
    """Name the first of the rows. {word} in the complaint is its value."""
    row = rows.row(0, named=True)
    raise InputError(f"{place(row, file)}: {quoted(row[column])} {complaint.replace('{word}', quoted(row[column]))}")


def demand(
    rows: pl.DataFrame, good: pl.Expr | pl.Series, column: str, complaint: str, file: Path | None = None
) -> None:
    if (bad := rows.filter(~good.fill_null(False))).height:
        refuse(file, bad, column, complaint)


def reworded(column: str, words: Mapping[str, str | None]) -> pl.Expr:
    """The column with the mapping's meaning in place of each of its words."""
    meanings = {plain(word): meaning or None for word, meaning in words.items()}
    word = pl.col(column).str.normalize("NFKC").str.replace_all(r"\s+", " ").str.to_lowercase()
    return word.replace_strict(meanings, default=pl.col(column), return_dtype=pl.String)


class Reader(Protocol):
    def learn(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        """Each row's possible readings."""

    def is_unsettled(self, readings: pl.DataFrame) -> bool: ...

    def choose(self, rows: pl.DataFrame, column: str, readings: pl.DataFrame) -> pl.DataFrame:
        """The rows with the column read."""


def parsed(
    rows: pl.DataFrame, readers: Mapping[str, Reader], whole: Callable[[], Iterable[pl.DataFrame]] = tuple
) -> pl.DataFrame:
    """Only where these rows leave the order of a date or the decimal mark open is the `whole` table searched."""
    readings = {column: reader.learn(rows, column) for column, reader in readers.items()}

    def unsettled() -> list[str]:
        return [column for column, reader in readers.items() if reader.is_unsettled(readings[column])]

    for more in whole() if unsettled() else ():
        for column in unsettled():
            readers[column].learn(more, column)
        if not unsettled():
            break
    for column, reader in readers.items():
        rows = reader.choose(rows, column, readings[column])
    return rows
