"""A hospital's export to the hourly table, against DuckDB's bare scan of the same file. The rows are invented."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import yaml

from benchmarks.harness import Row, best_seconds, configure, finished_jobs, row, snakemake
from icubench.config.variables import HOURLY

THREADS = 2
TARGET = 15
MOST_GB = 2
ROWS = 10_000_000
ROWS_PER_STAY = 1000
STAY_MINUTES = 72 * 60
STAYS_PER_PART = 1000
VITALS = ("hr", "sbp", "dbp", "map", "resp", "o2sat", "temp")
LABS = ("crea", "k", "na", "glu", "lact", "plt", "wbc", "hgb")
_TIME = "%d.%m.%Y %H:%M"
_BARE_SCAN = f"""SELECT count(COLUMNS(*)) FROM read_csv(?, auto_detect = false, header = true, delim = ';',
    decimal_separator = ',', timestampformat = '{_TIME}',
    columns = {{stay: 'BIGINT', time: 'TIMESTAMP', name: 'VARCHAR', value: 'DOUBLE', unit: 'VARCHAR'}})"""


def write_export(folder: Path, rows: int) -> None:
    """Semicolons, decimal commas and day-first dates. Every row is mapped, and nine in ten are vital signs."""
    rng = np.random.default_rng(0)
    names = (*VITALS, *LABS)
    count = rows // ROWS_PER_STAY
    shares = [0.9 / len(VITALS)] * len(VITALS) + [0.1 / len(LABS)] * len(LABS)
    low, high = np.array([HOURLY[name].normal for name in names]).T
    admitted = pl.datetime(2015, 1, 1) + pl.duration(minutes=pl.col("stay") * 47)
    folder.mkdir(parents=True)
    pl.DataFrame({"stay": np.arange(count)}).with_columns(
        admitted=admitted, discharged=admitted + pl.duration(minutes=STAY_MINUTES), age=60
    ).write_csv(folder / "stays.csv", separator=";", datetime_format=_TIME)
    with (folder / "events.csv").open("wb") as stream:
        for first in range(0, count, STAYS_PER_PART):
            stay = np.arange(first, min(count, first + STAYS_PER_PART)).repeat(ROWS_PER_STAY)
            which = rng.choice(len(names), stay.size, p=shares)
            part = pl.DataFrame({"stay": stay, "minute": rng.integers(0, STAY_MINUTES, stay.size)}).select(
                "stay",
                time=admitted + pl.duration(minutes="minute"),
                name=pl.Series([HOURLY[name].label for name in names]).gather(which),
                value=pl.Series(rng.uniform(low[which], high[which]).round(1)),
                unit=pl.Series([HOURLY[name].unit for name in names]).gather(which),
            )
            part.sort("stay", "time").write_csv(
                stream, include_header=not first, separator=";", decimal_comma=True, datetime_format=_TIME
            )
    mapping = {
        "stays": {
            "file": "stays.csv",
            "stay_id": "stay",
            "admission": "admitted",
            "discharge": "discharged",
            "age": "age",
        },
        "events": {
            "file": "events.csv",
            "stay_id": "stay",
            "time": "time",
            "variable": "name",
            "value": "value",
            "unit": "unit",
        },
        "variables": {name: HOURLY[name].label for name in names},
    }
    (folder / "mapping.yaml").write_text(yaml.safe_dump(mapping))


def bare_scan(path: Path) -> None:
    with duckdb.connect(config={"threads": THREADS, "autoinstall_known_extensions": False}) as connection:
        connection.execute("SET enable_progress_bar = false").execute(_BARE_SCAN, [str(path)]).fetchall()


def measure(folder: Path, rows: int) -> tuple[Row, float]:
    try:
        write_export(raw := folder / "raw", rows)
        scan = best_seconds(lambda: bare_scan(raw / "events.csv"), repeats=3 if rows <= ROWS else 1)
        configure(
            folder, datasets=[{"name": "d", "source": "table", "path": str(raw)}], tasks=["aki"], models=["prevalence"]
        )
        cost = snakemake(folder, "results/data/d/hourly.parquet")
        stages = ", ".join(
            f"{job['rule']} {job['endtime'] - job['starttime']:.1f} s" for job in finished_jobs(folder).values()
        )
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    measured = (
        f"{cost.seconds / scan:.1f}× ({cost.seconds:.1f} s against {scan:.2f} s; {stages}), {cost.peak_gb:.2f} GB"
    )
    met = cost.seconds <= TARGET * scan and cost.peak_gb <= MOST_GB
    return row(
        f"An export of {rows:,} rows to the hourly table", f"{TARGET}× DuckDB's scan, {MOST_GB} GB", measured, met
    ), cost.seconds


def run(work: Path, data: Path, full: bool) -> Iterator[Row]:
    result, seconds = measure(work / "usual", ROWS)
    yield result
    if full:
        result, more = measure(work / "full", 10 * ROWS)
        yield result
        yield row("Ten times the export", "11× the time", f"{more / seconds:.1f}×", more <= 11 * seconds)
