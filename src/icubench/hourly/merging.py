"""The shards' hourly tables as one sorted file, without holding them all in memory."""

from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from icubench.core.files import atomic
from icubench.core.parallel import streamed
from icubench.core.schemas import KEY

_STAYS_PER_PASS = 4000
_BATCH = 2048
_ROWS_PER_GROUP = 1 << 18


def write_sorted_part(path: Path, rows: pl.DataFrame) -> None:
    table = rows.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_file(str(path), table.schema, options=options) as writer:
        writer.write_table(table, _BATCH)


def _rows(path: Path, start: int, stop: int) -> pa.Table:
    with pa.OSFile(str(path)) as file:
        stored = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
        batches = map(stored.get_batch, range(start // _BATCH, -(-stop // _BATCH)))
        return pa.Table.from_batches(batches, stored.schema).slice(start % _BATCH, stop - start)


def merge(parts: list[Path], ids: pl.Series, out: Path, threads: int) -> None:
    """A range of the sorted `ids` at a time."""
    edges = {}
    for path in parts:
        stays = pl.read_ipc(path.read_bytes(), columns=["stay_id"])["stay_id"]
        edges[path] = [*stays.search_sorted(ids.gather_every(_STAYS_PER_PASS), "left"), stays.len()]

    def gather(number: int) -> pa.Table:
        rows = pa.concat_tables(_rows(path, *edges[path][number : number + 2]) for path in parts)
        # The sort is stable, so each stay's hours keep their order.
        return rows.combine_chunks().sort_by("stay_id")

    with (
        atomic(out) as partial,
        pq.ParquetWriter(
            partial,
            _rows(parts[0], 0, 0).schema,
            compression="zstd",
            use_dictionary=False,
            write_statistics=KEY,
            write_batch_size=1 << 16,
        ) as writer,
    ):
        for rows in streamed(gather, range(len(edges[parts[0]]) - 1), min(threads, 2)):
            writer.write_table(rows, _ROWS_PER_GROUP)
