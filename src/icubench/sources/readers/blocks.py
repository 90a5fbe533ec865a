"""A raw table's files as blocks of typed rows, which several threads can parse at once. No type is inferred."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from icubench.core.errors import InputError
from icubench.core.parallel import Progress, streamed
from icubench.sources.layout import RawTable
from icubench.sources.readers.damage import SPREADSHEET_ROWS
from icubench.sources.readers.headers import REMEDY, Header, is_parquet, opened, read_header
from icubench.sources.readers.quotes import first_open_quote, may_hide_rows

T = TypeVar("T")
TYPES = {"int": pa.int64(), "number": pa.float64(), "text": pa.string(), "time": pa.timestamp("us")}
BLOCK_BYTES = 16 << 20
BLOCK_ROWS = 200_000
MAX_ROW_BYTES = 1_000_000


class _BadRow(Exception):
    """Its message quotes nothing from the row, which is a patient's."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row  # within its block, from 0


@dataclass(frozen=True)
class _Block:
    position: int  # how many of the file's bytes have been read
    parse: Callable[[], pa.Table]


def schema_of(table: RawTable) -> pa.Schema:
    return pa.schema({name: TYPES[kind] for name, kind in table.columns.items()})


def _converted(rows: pa.Table, table: RawTable) -> pa.Table:
    """The slow way, for a block whose columns are not quite of the declared types."""
    from icubench.sources.readers.conversion import convert

    columns = {}
    for name, kind in table.columns.items():
        columns[name], unreadable = convert(rows[name], kind)
        if unreadable is not None:
            wanted = {"int": "a whole number", "number": "a number", "time": "a time such as 2150-01-31 14:00:00"}
            raise _BadRow(unreadable, f"{name} is not {wanted[kind]}")
    return pa.table(columns).cast(schema_of(table))


def _read_csv(text: bytes, header: Header, schema: pa.Schema) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.py_buffer(text),
        pyarrow.csv.ReadOptions(column_names=header.names, use_threads=False, block_size=len(text) + 1),
        pyarrow.csv.ParseOptions(delimiter=header.delimiter, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=schema,
            include_columns=schema.names,
            include_missing_columns=True,
            null_values=[""],
            strings_can_be_null=True,
        ),
    )


def _typed_rows(text: bytes, header: Header, table: RawTable) -> pa.Table:
    try:
        return _read_csv(text, header, schema_of(table))
    except pa.ArrowInvalid:
        pass
    try:
        return _converted(_read_csv(text, header, pa.schema(dict.fromkeys(table.columns, pa.string()))), table)
    except pa.ArrowInvalid as error:
        row, fields = re.search(r"Row #(\d+)", str(error)), re.search(r"Expected \d+ columns, got (\d+)", str(error))
        cause = f"it has {fields[1]} fields and the header {len(header.names)}" if fields else "it is not UTF-8 text"
        raise _BadRow(int(row[1]) - 1 if row else 0, cause) from None


def _require_closed_quotes(text: bytes, header: Header) -> None:
    if (row := first_open_quote(text, header)) is not None:
        raise _BadRow(row, "a quote is not closed")


def _parse_csv(text: bytes, header: Header, table: RawTable, quotes_paired: bool) -> pa.Table:
    if not quotes_paired:
        _require_closed_quotes(text, header)
    rows = _typed_rows(text, header, table)
    if may_hide_rows(text, header, len(rows)):
        _require_closed_quotes(text, header)
    return rows


def _whole_rows(stream: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    """Text that ends at a line break outside quotes, and whether its quotes came out in pairs."""
    while text := stream.read(BLOCK_BYTES):
        quotes = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord('"')))
        rest = bytearray()
        while len(rest) < MAX_ROW_BYTES and (line := stream.readline(MAX_ROW_BYTES)):
            rest += line
            quotes += line.count(b'"')
            if quotes % 2 == 0:
                break
        yield text + rest, quotes % 2 == 0


def _csv_blocks(path: Path, table: RawTable) -> Iterator[_Block]:
    header = read_header(path, table)
    with opened(path) as (file, stream):
        stream.readline()
        for text, quotes_paired in _whole_rows(stream):
            yield _Block(file.tell(), partial(_parse_csv, text, header, table, quotes_paired))


def _parse_batch(batch: pa.RecordBatch, table: RawTable) -> pa.Table:
    found = dict(zip((name.strip().lower() for name in batch.schema.names), batch.columns, strict=True))
    rows = pa.table(
        {name: found.get(name) or pa.nulls(len(batch), TYPES[kind]) for name, kind in table.columns.items()}
    )
    return rows if rows.schema.equals(schema_of(table)) else _converted(rows, table)


def _parquet_blocks(path: Path, table: RawTable) -> Iterator[_Block]:
    names = read_header(path, table).names
    with opened(path) as (file, _):
        stored = pyarrow.parquet.ParquetFile(file, pre_buffer=False)
        wanted = [stored.schema_arrow.names[names.index(name)] for name in table.columns if name in names]
        for batch in stored.iter_batches(BLOCK_ROWS, columns=wanted, use_threads=False):
            yield _Block(file.tell(), partial(_parse_batch, batch.select(wanted), table))


def each_block(
    use: Callable[[pa.Table], T], files: list[Path], table: RawTable, threads: int, title: str
) -> Iterator[T]:
    """What `use` makes of each block, in order. It runs on the thread that parsed the block."""

    def work(block: _Block) -> tuple[int, int, T]:
        rows = block.parse()
        return block.position, len(rows), use(rows)

    sizes = [path.stat().st_size for path in files]
    progress = Progress(title, sum(sizes))
    for path, bytes_before in zip(files, accumulate(sizes, initial=0), strict=False):
        blocks = _parquet_blocks if is_parquet(path) else _csv_blocks
        rows_before = 0
        try:
            for position, count, result in streamed(work, blocks(path, table), threads):
                rows_before += count
                progress.reach(bytes_before + position)
                yield result
        except _BadRow as bad:
            row = rows_before + bad.row + 1
            raise InputError(f"{path}, row {row:,} below the header: {bad}. {REMEDY}") from None
        if rows_before == SPREADSHEET_ROWS - 1 and not is_parquet(path):
            raise InputError(f"{path} ends on a spreadsheet's last row, so one has cut it off. {REMEDY}")


def read_table(files: list[Path], table: RawTable) -> pa.Table:
    """All of a small table."""
    blocks = each_block(lambda rows: rows, files, table, 1, files[0].name)
    return pa.concat_tables([pa.Table.from_batches([], schema_of(table)), *blocks])
