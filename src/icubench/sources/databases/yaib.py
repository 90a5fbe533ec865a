"""Cohorts that YAIB-cohorts has built: hourly already, with their own labels."""

from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.datasets import DatasetSpec
from icubench.config.protocols import Extraction
from icubench.config.variables import HOURLY, Catalog
from icubench.core.errors import InputError
from icubench.core.events import named
from icubench.core.variables import STATIC
from icubench.sources.files import yaib_cohorts
from icubench.sources.readers.damage import reading_parquet
from icubench.sources.records import Records, sex
from icubench.sources.shards import Budget, Shard, write_part

_BATCH = 500_000


def _scan(path: Path, *values: pl.Expr) -> pl.LazyFrame:
    """stay_id, `values`, and the hour if the table has a time: a duration, or seconds where R's unit was lost."""
    table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    kind = table.collect_schema().get("time")
    keys = [pl.col("stay_id").cast(pl.Int64)]
    if kind is not None:
        seconds = pl.col("time").dt.total_seconds() if kind == pl.Duration else pl.col("time")
        if table.select((seconds % 3600 != 0).any()).collect().item():
            raise InputError(f"{path}: 'time' must be a duration of whole hours. Build the cohort with hourly steps.")
        keys.append((seconds // 3600).cast(pl.Int32).alias("hour"))
    return table.select(*keys, *values)


def check(dataset: DatasetSpec) -> str:
    for kind, folder in yaib_cohorts(dataset).items():
        labels = ["label"] if kind == "mortality" else ["time", "label"]
        for name, columns in (("dyn", ["time", *HOURLY]), ("sta", list(STATIC)), ("outc", labels)):
            with reading_parquet(path := folder / f"{name}.parquet"):
                present = pl.scan_parquet(path, glob=False, hive_partitioning=False).collect_schema()
            if missing := [column for column in ("stay_id", *columns) if column not in present]:
                raise InputError(f"{path} lacks these columns: {', '.join(missing)}. Use YAIB-cohorts' own output.")
    return f"YAIB cohort {dataset.cohort}"


def extract(dataset: DatasetSpec, out: Path, budget: Budget, own: str | None = None) -> dict[str, Any]:
    version = check(dataset)
    statics = []
    part = 0
    for kind, folder in yaib_cohorts(dataset).items():
        with reading_parquet(path := folder / "sta.parquet"):
            numbers = pl.col("age", "height", "weight").cast(pl.Float64)
            statics.append(_scan(path, numbers, pl.col("sex").cast(pl.String)).collect())
        with reading_parquet(path := folder / "outc.parquet"):
            _scan(path, pl.col("label").cast(pl.Int8)).sink_parquet(out / f"labels_{kind}.parquet")
        with reading_parquet(path := folder / "dyn.parquet"):
            values = _scan(path, pl.col(*HOURLY).cast(pl.Float64))
            for start in range(0, values.select(pl.len()).collect().item() or 1, _BATCH):
                write_part(out, "hourly", values.slice(start, _BATCH).collect(), budget.shards, part := part + 1)
    stays = pl.concat(statics).unique("stay_id", keep="first")
    if stays.is_empty():
        raise InputError(f"{dataset.folder}: the cohort {dataset.cohort} holds no stays. Build it again.")
    write_part(out, "stays", stays, budget.shards)
    return {"version": f"{version} ({stays.height:,} stays)"}


def read(shard: Shard, choices: Extraction, variables: Catalog) -> Records:
    # The tasks' cohorts overlap, and agree where they do.
    hours = shard.read("hourly").unique(["stay_id", "hour"], keep="first")
    hours = hours.with_columns(minute=(pl.col("hour") * 60).cast(pl.Int32))
    lengths = hours.group_by("stay_id").agg(los_minutes=pl.col("minute").max())
    stays = shard.read("stays").join(lengths, on="stay_id", how="left")
    records = Records(stays.with_columns(sex("sex"), patient_id="stay_id"), choices, variables)
    hours = records.of_known_stays("hourly", hours)
    sizes = stays.with_columns(minute=pl.lit(0, pl.Int32))
    for table, names in ((hours, HOURLY), (sizes, ("height", "weight"))):
        for name in names:
            rows = table.select("stay_id", named(name), "minute", value=name)
            rows = rows.drop_nulls("value")
            records.events.append(records.keep("hourly", rows, pl.col("value").is_finite(), "not a number"))
    return records
