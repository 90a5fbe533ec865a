"""The `tables` of a task or a variable, read as an export is, with a type for each column from all of its values."""

import logging
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from icubench.config.tables import OwnTable
from icubench.core import queries
from icubench.core.errors import InputError
from icubench.sources.mapped.linking import with_ids
from icubench.sources.mapped.survey import first_header
from icubench.sources.readers import keyed
from icubench.sources.readers.locating import File
from icubench.sources.readers.numbers import Numbers
from icubench.sources.readers.parsing import listed, parsed
from icubench.sources.readers.sheets import ANY, TableReader, heading, reading, top_rows
from icubench.sources.readers.times import Times

log = logging.getLogger(__name__)
_IDS = ("stay_id", "patient_id")
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "no", "falsch", "faux"), False),
}
_FAILED_FORMULAS = ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]
_LIKELY_YEARS = (1980, 2300)
_ITS_KEYS = "In 'tables', such a key stands beside 'file', as in {file: my.csv, dates: day_first}."


def _header(table: OwnTable, name: str, words: Collection[str]) -> list[str]:
    """Of its first rows, the one that names most of the columns that the SQL uses. A title may be its `name`."""
    file = File(table.path)
    wanted = set(map(heading, words))
    with reading(file):
        sheets = list(top_rows(file, [table.sheet] if table.sheet else [], table.encoding))
    rows = [[str(cell or "").strip() for cell in row] for _, dialects in sheets for rows in dialects for row in rows]
    rows = [[cell for cell in row if cell] for row in rows]

    def likeness(row: list[str]) -> tuple[int, bool, int]:
        named = wanted.intersection(map(heading, row))
        return len(named - {heading(name)}), bool(named), len(row)

    best = max(rows, key=likeness, default=[])
    if name not in words:  # a function reads it, so nothing tells its columns
        best = first_header(rows) or best
    elif not wanted.intersection(map(heading, best)):
        raise InputError(
            f"{table.path} has no header that names stay_id, or any other column that the SQL uses. Give it a first "
            "row with its columns' names."
        )
    if twice := [cell for place, cell in enumerate(best) if heading(cell) in map(heading, best[:place])]:
        raise InputError(f"{table.path} has two columns named '{twice[0]}'. Rename one.")
    return best


def _name_in_sql(header: str, words: Collection[str]) -> str:
    """`Stay ID` is stay_id, unless the SQL writes it out in quotes."""
    plain = heading(header).replace(" ", "_")
    return plain if plain in words and (header.lower() == plain or header.lower() not in words) else header


def _numbers(rows: pl.DataFrame, column: str, table: OwnTable) -> pl.Series | None:
    texts = rows[column].drop_nulls()
    reader = Numbers(table.decimal)
    if texts.str.contains(r"^-?0\d").any():  # a code
        return None
    if texts.str.contains(r"^-?\d{1,18}$").all():
        return rows[column].cast(pl.Int64)
    readings = reader.learn(rows, column).filter(rows[column].is_not_null())
    is_flag = pl.col("rest").str.contains(rf"(?i)^(?:(?:{listed('words')['flags']})\s*)*$").fill_null(True)
    if not readings.select((pl.coalesce("point", "comma").is_not_null() & is_flag).all()).item():
        return None
    return parsed(rows, {column: reader})[column]


def _times(rows: pl.DataFrame, column: str, table: OwnTable) -> pl.Series | None:
    try:
        Times(table).learn(rows.drop_nulls(column).head(1), column)
    except InputError:
        return None
    reader = Times(table)
    moments = parsed(rows, {column: reader})[column]
    reader.finish(dates_suffice=(column,))
    return moments


def _typed(rows: pl.DataFrame, column: str, table: OwnTable) -> pl.Series:
    texts = rows[column]
    if not texts.count():
        return texts.cast(pl.Float64)
    truths = texts.str.to_lowercase().replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
    if truths.count() == texts.count():
        return truths
    if (numbers := _numbers(rows, column, table)) is None:
        return texts if (moments := _times(rows, column, table)) is None else moments
    # Any number is some day to a spreadsheet, and some second since 1970.
    first = _times(rows.drop_nulls(column).head(1), column, table) if table.time_format else None
    if first is not None and first.dt.year().is_between(*_LIKELY_YEARS).all():
        return parsed(rows, {column: Times(table)})[column]
    return numbers


def _from_text(table: OwnTable, headers: list[str], words: Collection[str]) -> pl.DataFrame:
    """With each row's line in `:line`."""
    columns = {ANY + _name_in_sql(header, words): header for header in headers}
    read = TableReader([File(table.path)], columns, [table.sheet] if table.sheet else [], table.encoding)
    parts = list(read) or [pl.DataFrame(schema={**dict.fromkeys(columns, pl.String), "line": pl.Int64})]
    for sheet in read.passed_over:
        log.warning("%s is not read, since it lacks the table's header. Give it that, or set 'sheet'.", sheet)
    rows = pl.concat(parts).with_columns(pl.col(name).replace(_FAILED_FORMULAS, None) for name in columns)
    typed = [rows[name] if name[1:] in _IDS else _typed(rows, name, table) for name in columns]
    return pl.DataFrame([*(each.alias(each.name[1:]) for each in typed), rows["line"].alias(":line")])


def _from_parquet(table: OwnTable, words: Collection[str]) -> pl.DataFrame:
    """Its columns have their types."""
    with reading(File(table.path)):
        rows = pl.read_parquet(table.path, glob=False, hive_partitioning=False)
        rows = rows.rename(lambda header: _name_in_sql(header, words))
    ids = pl.selectors.by_name(*_IDS, require_all=False)
    return rows.with_columns(ids.cast(pl.String)).with_row_index(":line", 1)


def _read(table: OwnTable, name: str, words: Collection[str], ids: pl.Series | None) -> pl.DataFrame:
    path = table.path
    try:
        is_parquet = path.suffix.lower() == ".parquet"
        rows = _from_parquet(table, words) if is_parquet else _from_text(table, _header(table, name, words), words)
    except InputError as fault:
        raise InputError(f"{fault} {_ITS_KEYS}" if "in the mapping" in str(fault) else str(fault)) from None
    named = with_ids(path, rows.select(*(each for each in _IDS if each in rows.columns), line=":line"))
    if "stay_id" in named.columns and ids is not None:
        # A null would make `not in` false for every stay.
        named = keyed.require_stay_ids(path, keyed.with_stay_ids(path, named, ids))
        if not named["stay_id"].is_in(ids.implode()).any():
            log.warning("%s: none of its ids is of a stay in the dataset.", path)
    return rows.with_columns(named.drop("line")).drop(":line")


def read_tables(
    tables: Mapping[str, OwnTable], texts: Sequence[str], ids: pl.Series | None = None
) -> dict[str, pl.DataFrame]:
    """`texts` are the queries that read them. Without the dataset's `ids`, stay_id is left as text."""
    tokens = [token for text in texts for token in queries.tokens(text)]
    names = {text.strip('"').lower() for kind, text in tokens if kind in ("identifier", "keyword")}
    return {name: _read(table, name, {*_IDS, *names}, ids) for name, table in tables.items()}
