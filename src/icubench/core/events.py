"""The events table, in which every source ends: its names, and how it is stored. docs/variables.md has it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from icubench.core.schemas import EVENTS
from icubench.core.variables import EVENT_NAMES, SOFA_DRUGS, SUPERSEDED

FORMAT = {"icubench.events": "1"}
MAX_URINE_GAP = 24 * 60  # minutes that one volume can cover
PRESSORS = list(SOFA_DRUGS.values())
VARIABLE = pl.Enum([*EVENT_NAMES, *(name + SUPERSEDED for name in EVENT_NAMES)])

_ROWS_PER_GROUP = 1 << 20
_NULLABLE = ("end_minute", "value", "replaced_minute")


def named(variable: str) -> pl.Expr:
    return pl.lit(variable, VARIABLE).alias("variable")


def total(column: str = "value") -> pl.Expr:
    """A sum whose last digits do not depend on the order of the rows."""
    return (pl.col(column) * 1e6).round().sum() / 1e6


def complete(rows: pl.DataFrame) -> pl.DataFrame:
    """With every column of the table, in its order. A value is known when it is measured, unless it says otherwise."""
    given = {name: pl.col(name) if name in rows.columns else pl.lit(None) for name in EVENTS}
    given["known_minute"] = (
        given["known_minute"].fill_null(pl.col("minute")) if "known_minute" in rows else given["minute"]
    )
    columns = (
        given[name] if name == "variable" else given[name].cast(kind).alias(name) for name, kind in EVENTS.items()
    )
    return rows.select("stay_id", *columns)


def _as_arrow(rows: pl.DataFrame) -> pa.Table:
    """A column that is declared to have no nulls is written faster."""
    table = rows.to_arrow(compat_level=pl.CompatLevel.oldest())
    fields = [field.with_nullable(field.name in _NULLABLE) for field in table.schema]
    return pa.Table.from_arrays(table.columns, schema=pa.schema(fields))


def write_events(path: Path, parts: Iterable[pl.DataFrame], nothing: pl.DataFrame) -> None:
    """Each part starts a row group, so that a reader can pass over other variables. `nothing` gives the types."""
    schema = _as_arrow(nothing).schema
    deltas = ["minute", "known_minute"]
    if nothing["stay_id"].dtype.is_integer():
        deltas.append("stay_id")
    with pq.ParquetWriter(
        path,
        schema,
        compression={name: "none" if name in deltas else "snappy" for name in schema.names},
        use_dictionary=["variable"],
        column_encoding=dict.fromkeys(deltas, "DELTA_BINARY_PACKED"),
        write_statistics=["variable"],
        write_batch_size=1 << 16,
        store_schema=False,  # so that every reader takes `variable` for plain text
    ) as writer:
        writer.add_key_value_metadata(FORMAT)
        for table in map(_as_arrow, filter(len, parts)):
            writer.write_table(table, _ROWS_PER_GROUP)


def read_events(path: Path, variables: Sequence[str]) -> pl.DataFrame:
    """Some bundled variables of one file, in the order in which they were stored."""
    rows = pl.scan_parquet(path, glob=False).filter(pl.col("variable").is_in(variables))
    return rows.cast({"variable": VARIABLE}).collect()
