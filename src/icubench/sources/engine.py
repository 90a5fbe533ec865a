"""DuckDB, held to a job's threads and memory, and the one way that rows are written into shards."""

import glob
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from icubench.errors import InputError

Connection = duckdb.DuckDBPyConnection


@dataclass(frozen=True)
class Budget:
    shards: int = 1
    threads: int = 1
    mem_mb: int = 2000


def literal(value: object) -> str:
    return str(value) if isinstance(value, int) else "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_literal(path: Path) -> str:
    """DuckDB reads every file name as a pattern."""
    return literal(glob.escape(str(path.absolute())))


@contextmanager
def connect(budget: Budget) -> Iterator[Connection]:
    with tempfile.TemporaryDirectory(prefix="icubench-") as spill:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "threads": budget.threads,
            "memory_limit": f"{int(budget.mem_mb * 0.6)}MB",  # the rest is for what DuckDB does not count
            "temp_directory": spill,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection


@contextmanager
def reading(files: list[Path]) -> Iterator[None]:
    """Turn DuckDB's complaints about a file into a message that names it and quotes no patient's row."""
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException) as error:
        text = str(error)
        if re.search("No space left|Could not write|quota", text):
            raise
        culprit = next((path for path in files if f"{path.parent.name}/{path.name}" in text), files[0])
        cause = re.sub(r"(?m)^Original Line:.*$", "", re.split(r"Possible|\n\n+Column ", text)[0])
        raise InputError(
            f"{culprit} is cut off or damaged ({' '.join(cause.split())[:300]}). Download or export it again."
        ) from None


def write_shards(connection: Connection, query: str, by: str, shards: int, folder: Path) -> int:
    """Store the rows of `query` under folder/shard=N/, and return how many there were."""
    connection.execute(f"SET partitioned_write_max_open_files = {shards + 1}")
    written = connection.execute(
        f"COPY (SELECT *, (hash({by}) % {shards})::INTEGER AS shard FROM ({query})) TO {literal(folder)} "
        "(FORMAT parquet, PARTITION_BY shard, COMPRESSION lz4, ROW_GROUP_SIZE 65536)"
    ).fetchall()
    return int(written[0][0])
