"""Staged tables, read one shard of patients at a time so that memory does not grow with the database.

A table is a folder of Arrow files. Each record batch holds rows of one shard, and a JSON file beside says which.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from icubench.core.descriptions import StagedAbout
from icubench.core.files import read_json, write_json

Write = Callable[[pa.Table, np.ndarray, np.ndarray], None]
Indexes = dict[str, dict[Path, dict[str, list[int]]]]  # by table, file and shard: the numbers of its batches
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # spreads ids evenly, whatever their step


@dataclass(frozen=True)
class Budget:
    shards: int = 1
    threads: int = 1


@dataclass(frozen=True)
class Shard:
    number: int
    about: StagedAbout
    indexes: Indexes

    def _batches(self, table: str) -> dict[Path, list[int]]:
        return {path: index.get(str(self.number), []) for path, index in self.indexes.get(table, {}).items()}

    def has(self, table: str) -> bool:
        return any(self._batches(table).values())

    def read(self, table: str) -> pl.DataFrame:
        parts = []
        for path, numbers in self._batches(table).items():
            with pa.OSFile(str(path)) as file:
                stored = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
                parts.append(pa.Table.from_batches(map(stored.get_batch, numbers), stored.schema))
        return pl.DataFrame(pa.concat_tables(parts)) if parts else pl.DataFrame()


def shards_of(folder: Path, with_stays: bool = True) -> list[Shard]:
    """Those that hold a stay, or the others."""
    about = read_json(folder / "about.json")
    indexes: Indexes = {}
    for path in sorted(folder.glob("*/*.json")):
        indexes.setdefault(path.parent.name, {})[path.with_suffix(".arrow")] = read_json(path)
    every = [Shard(number, about, indexes) for number in range(about["shards"])]
    return [shard for shard in every if shard.has(about["stays_table"]) == with_stays]


def _by_shard(rows: pa.Table, places: np.ndarray, ids: np.ndarray, shards: int) -> Iterator[tuple[int, pa.Table]]:
    scattered = ids.astype(np.uint64) * _GOLDEN >> 32
    numbers = (scattered * shards >> 32).astype(np.uint16)
    order = places[np.argsort(numbers, kind="stable")]
    rows = rows.take(order)
    for number, (start, stop) in enumerate(pairwise([0, *np.bincount(numbers).cumsum().tolist()])):
        if stop > start:
            yield number, rows.slice(start, stop - start)


@contextmanager
def shard_writer(folder: Path, schema: pa.Schema, shards: int, part: int = 0) -> Iterator[Write]:
    """Yield a function, safe for threads, that stores the rows at some places of a table by their integer ids."""
    folder.mkdir(parents=True, exist_ok=True)
    batches: defaultdict[int, list[int]] = defaultdict(list)
    lock = threading.Lock()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)

    def write(rows: pa.Table, places: np.ndarray, ids: np.ndarray) -> None:
        for number, share in _by_shard(rows, places, ids, shards):
            for batch in share.to_batches():
                with lock:
                    batches[number].append(writer.stats.num_record_batches)
                    writer.write_batch(batch)

    with pa.ipc.new_file(str(folder / f"{part}.arrow"), schema, options=options) as writer:
        yield write
    write_json(folder / f"{part}.json", batches)


def write_part(folder: Path, table: str, rows: pl.DataFrame, shards: int, part: int = 0) -> None:
    """Add rows to a staged table, each to the shard of its stay."""
    converted = rows.rechunk().to_arrow()
    with shard_writer(folder / table, converted.schema, shards, part) as write:
        write(converted, np.arange(rows.height), rows["stay_id"].hash().to_numpy())
