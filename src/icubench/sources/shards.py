"""Reading the staged tables one shard at a time, so that memory does not grow with the database."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from icubench.errors import InputError
from icubench.files import read_json

log = logging.getLogger(__name__)
T = TypeVar("T")
TYPES = {"int": pl.Int64(), "number": pl.Float64(), "text": pl.String(), "time": pl.Datetime("us")}


@dataclass(frozen=True)
class Shard:
    folder: Path
    number: int
    about: dict[str, Any]  # what extraction learnt of the whole dataset

    def files(self, table: str) -> list[Path]:
        return sorted((self.folder / table / f"shard={self.number}").glob("*.parquet"))

    def read(self, table: str, columns: Mapping[str, str] | None = None) -> pl.DataFrame:
        """The shard's rows. `columns` gives the types for a table that may have none."""
        files = self.files(table)
        if not files:
            return pl.DataFrame(schema={name: TYPES[kind] for name, kind in (columns or {}).items()})
        return pl.scan_parquet(files, glob=False, hive_partitioning=False).collect()


def shards_of(folder: Path) -> list[Shard]:
    """Those that hold a stay."""
    about = read_json(folder / "about.json")
    every = [Shard(folder, number, about) for number in range(about["shards"])]
    return [shard for shard in every if shard.files(about["stays_table"])]


def each(work: Callable[[Any], T], parts: list[Any], threads: int, title: str) -> list[T]:
    """`work` on every part, several at once, with progress."""
    results, reported = [], time.monotonic()
    with ThreadPoolExecutor(threads) as pool:
        for result in pool.map(work, parts):
            results.append(result)
            if time.monotonic() - reported > 10:
                log.info("%s: %d of %d shards", title, len(results), len(parts))
                reported = time.monotonic()
    return results


def write_part(folder: Path, table: str, rows: pl.DataFrame, shards: int, part: int = 0) -> None:
    """Add rows to a staged table, each to the shard of its stay."""
    shard = (pl.col("stay_id").hash() % shards).alias("shard")
    for (number,), share in rows.with_columns(shard).partition_by("shard", as_dict=True, include_key=False).items():
        path = folder / table / f"shard={number}" / f"{part}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        share.write_parquet(path, compression="lz4")


@contextmanager
def reading_parquet(path: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0][:300]
        raise InputError(f"{path} is damaged or has other columns than expected ({cause}). Export it again.") from None
