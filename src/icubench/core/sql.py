"""A DuckDB session for the user's SQL: it reads the views that it is given and nothing else, and writes nothing."""

import glob
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Self

from icubench.core import joins, queries, subqueries
from icubench.core.errors import InputError
from icubench.core.queries import literal

if TYPE_CHECKING:
    import duckdb
    import polars as pl

__all__ = ["Session", "View", "empty", "explained", "identifier", "is_number", "literal", "of_files"]

_SETTINGS: dict[str, str | bool] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # a spill would leave patient data behind
}
_LEAST_BYTES = 10**9
_BYTES_PER_ROW = 200
_LEAST_ROWS = 10**6
_ROWS_PER_ROW = 2
_PAIRS_PER_ROW = 100  # of the limit on rows
_BATCH = 1 << 20
_WRITING = {"copy", "insert", "update", "delete", "merge"}
_NO_CONDITION = "Look for a join without its condition, such as 'using (stay_id)'."


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def is_number(kind: str) -> bool:
    """Of DuckDB's name for a type."""
    return bool(re.fullmatch(r"[A-Z]*INT|U?INTEGER|DOUBLE|FLOAT|DECIMAL\(.*\)", kind))


@dataclass(frozen=True)
class View:
    """Our own SQL, and the files that it reads. It may use the views before it."""

    sql: str
    files: tuple[Path, ...] = ()


def of_files(*paths: Path) -> View:
    """Our own Parquet files, united by column name, or CSV files with a header."""
    listed = ", ".join(literal(glob.escape(str(path.absolute()))) for path in paths)
    reader = "read_parquet([{}], " if paths[0].suffix.lower() == ".parquet" else "read_csv([{}], header = true, "
    return View(f"from {reader.format(listed)}union_by_name = true, hive_partitioning = false)", paths)


def empty(columns: Mapping[str, str]) -> View:
    """No rows, to bind a query against. `columns` gives DuckDB's name of each type."""
    return View(f"select {', '.join(f'null::{kind} as {identifier(name)}' for name, kind in columns.items())} limit 0")


@contextmanager
def explained(where: object) -> Iterator[None]:
    """Turn DuckDB's errors into ours. `where` names the file and the key that hold the SQL."""
    import duckdb

    try:
        yield
    except duckdb.PermissionException as error:
        raise InputError(f"{where}: {error}\nSQL reads only the views that it is given. Use those.") from None
    except (duckdb.Error, OSError) as error:  # Arrow passes DuckDB's on as the latter
        if "Out of Memory" in str(error):
            raise InputError(
                f"{where}: the query needs more memory than its limit, which is {_LEAST_BYTES // 10**9} GB and "
                f"{_BYTES_PER_ROW} bytes for each row that it can read. {_NO_CONDITION}"
            ) from None
        raise InputError(f"{where}: {error}\nMend the SQL, which is DuckDB's.") from None


class Session:
    """DuckDB is imported only when a session opens, so that planning without SQL does not wait for it."""

    def __init__(self, views: Mapping[str, "View | pl.DataFrame"], threads: int = 1) -> None:
        import duckdb

        self._db = duckdb.connect(config={**_SETTINGS, "threads": threads})
        files = [str(path.absolute()) for view in views.values() if isinstance(view, View) for path in view.files]
        # Not as a parameter, for which DuckDB would import numpy and pandas.
        self._db.execute(f"set allowed_paths = [{', '.join(map(literal, [*files, *map(glob.escape, files)]))}]")
        self._db.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        rows = self._rows_in(files) + sum(view.height for view in views.values() if not isinstance(view, View))
        self._most_rows = _LEAST_ROWS + _ROWS_PER_ROW * rows
        self._most_bytes = _LEAST_BYTES + _BYTES_PER_ROW * rows
        self._limit_memory()
        self._db.execute("set enable_external_access = false; set lock_configuration = true")
        for name, view in views.items():
            if not isinstance(view, View):
                self._db.register(name, view.to_arrow())
                continue
            try:
                self._db.execute(f"create view {identifier(name)} as {view.sql}")
            except duckdb.Error as error:
                place = view.files[0] if len(view.files) == 1 else f"The view {name}"
                raise InputError(f"{place} cannot be read: {error}\nCheck that it is whole CSV or Parquet.") from None

    def _rows_in(self, files: list[str]) -> int:
        import duckdb

        listed = ", ".join(literal(glob.escape(file)) for file in set(files) if file.endswith(".parquet"))
        if not listed:
            return 0
        try:
            return int(
                self._db.execute(f"select sum(num_rows) from parquet_file_metadata([{listed}])").fetchall()[0][0]
            )
        except duckdb.Error:  # making its view names the file
            return 0

    def _limit_memory(self) -> None:
        """Never above DuckDB's own limit, which follows the machine."""
        usual = self._db.execute("select parse_formatted_bytes(current_setting('memory_limit'))").fetchall()[0][0]
        self._most_bytes = min(self._most_bytes, usual)
        self._db.execute(f"set memory_limit = '{self._most_bytes}B'")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def relation(self, sql: str, where: object) -> "duckdb.DuckDBPyRelation":
        """One query, bound but not run. Fetch from it under `explained`."""
        with explained(where):
            statements = self._db.extract_statements(sql)
            if len(statements) != 1 or statements[0].type.name not in ("SELECT", "MULTI"):
                raise InputError(f"{where}: the SQL must be one query, and can change nothing. Write one 'select'.")
            # A 'with' may hold a 'copy' or an 'insert', but only at the top: as a subquery, DuckDB refuses it.
            tokens = [token for token in queries.tokens(sql) if token[0] != "comment" and token[1] != ";"]
            may_write = any(kind == "keyword" and text.lower() in _WRITING for kind, text in tokens)
            if may_write or statements[0].type.name == "MULTI":
                sql = f"from ({' '.join(text for _, text in tokens)})"
            relation = self._db.sql(sql)
            found = subqueries.outer_only(sql, self._columns_if_it_binds)
        if found:
            raise InputError(
                f"{where}: a subquery uses {found[0]}, which its own table lacks, so the outer table's would be taken "
                f"and every row would match. Its columns are: {', '.join(found[1][:30])}. Use one of those."
            )
        return relation

    def _columns_if_it_binds(self, sql: str) -> list[str] | None:
        import duckdb

        try:
            return list(self._db.sql(sql).columns)
        except duckdb.Error:
            return None

    def columns(self, sql: str, where: object) -> dict[str, str]:
        """The names and types of a query's columns."""
        relation = self.relation(sql, where)
        return dict(zip(relation.columns, map(str, relation.types), strict=True))

    def _require_joined(self, sql: str, where: object) -> None:
        """Summed up, all pairs of two tables need little memory and give few rows, but take hours."""
        if not (tree := queries.tree(sql)):
            return
        plan = self._db.execute(f"explain (format json) {queries.as_sql(tree)}").fetchall()[0][1]
        if (pairs := joins.most_pairs(json.loads(plan))) > _PAIRS_PER_ROW * self._most_rows:
            raise InputError(
                f"{where}: the query pairs every row of one table with every row of another, about {pairs:,} pairs. "
                f"Its limit is {_PAIRS_PER_ROW * self._most_rows:,}. {_NO_CONDITION}"
            )

    def batches(self, sql: str, where: object) -> Iterator["pl.DataFrame"]:
        """At least one, so that the columns are known."""
        rows = 0
        with explained(where), self._db.cursor() as converter:
            relation = self.relation(sql, where)
            self._require_joined(sql, where)
            reader = relation.to_arrow_reader(_BATCH)
            for batch in reader:
                if (rows := rows + batch.num_rows) > self._most_rows:
                    raise InputError(
                        f"{where}: the query gives more than its limit of {self._most_rows:,} rows, which is "
                        f"{_LEAST_ROWS:,} and {_ROWS_PER_ROW} for each row that it can read. {_NO_CONDITION}"
                    )
                yield converter.from_arrow(batch).pl()
            if not rows:
                yield converter.from_arrow(reader.schema.empty_table()).pl()

    def frame(self, sql: str, where: object) -> "pl.DataFrame":
        parts = []
        size = 0.0
        for part in self.batches(sql, where):
            parts.append(part)
            if (size := size + part.estimated_size()) > self._most_bytes:
                raise InputError(
                    f"{where}: the query's result is over its limit of {self._most_bytes / 1e9:.1f} GB. Select only "
                    f"the columns that are needed. {_NO_CONDITION}"
                )
        return reduce(lambda above, below: above.vstack(below), parts)
