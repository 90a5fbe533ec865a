"""The stored predictions table, which every kind of method writes."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from icubench.core.errors import InputError
from icubench.core.schemas import HORIZON, KEY, NUMBER_PREDICTIONS, PREDICTIONS
from icubench.core.tables import write_parquet

FORMAT_VERSION = 2  # it adds the columns of numbers, times and repeats. A file without them is still of format 1


def write_predictions(path: Path, table: pl.DataFrame, about: dict[str, Any]) -> None:
    """Store `table` with the columns it lacks as nulls. `about` is provenance, kept in the file's metadata."""
    added = dict(NUMBER_PREDICTIONS) if "prediction" in table.columns else {}
    keys = KEY
    if HORIZON in table.columns:
        added[HORIZON] = pl.Int32
        keys = [*KEY, HORIZON]
    if "repeat" in table.columns:
        added["repeat"] = pl.Int32
        keys = ["repeat", *keys]
    columns = [
        (pl.col(name) if name in table.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in (PREDICTIONS | added).items()
    ]
    stamp = json.dumps({**about, "format_version": FORMAT_VERSION if added else 1}, sort_keys=True)
    write_parquet(path, table.select("stay_id", *columns).sort(keys), {"icubench": stamp})


def of_repeat(table: pl.DataFrame, repeat: int = 0) -> pl.DataFrame:
    return table.filter(repeat=repeat).drop("repeat") if "repeat" in table.columns else table


def never_falling(table: pl.DataFrame) -> pl.DataFrame:
    """Risks that were given for each horizon apart. One that is below an earlier horizon's is raised to it."""
    return table.sort(*KEY, HORIZON).with_columns(pl.col("probability").cum_max().over(KEY))


def read_about(path: Path | str) -> dict[str, Any]:
    about: dict[str, Any] = json.loads(pl.read_parquet_metadata(path).get("icubench", "{}"))
    if "format_version" not in about:
        raise InputError(f"{path} is not an icubench predictions file. Pick one under results/predictions/.")
    if about["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} has predictions format {about['format_version']}. Upgrade icubench to read it.")
    return about


def read_predictions(path: Path | str) -> pl.DataFrame:
    read_about(path)
    return pl.read_parquet(path, glob=False)
