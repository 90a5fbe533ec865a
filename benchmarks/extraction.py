"""From raw files to every task, on the demos replicated under new ids, against DuckDB's bare scan of those files."""

import gzip
import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from benchmarks.harness import Cost, Row, configure, finished_jobs, row, snakemake
from icubench.config.datasets import DatasetSpec
from icubench.plan.data import DataPlan
from icubench.sources.layout import load_layout, require_tables
from icubench.sources.readers.headers import read_header

THREADS = 2
# source: the demo's folder, and how many copies make the usual runs and the full-size one
RUNS = {"eicu": ("eicu-demo", (1, 10), 80), "mimic_iv": ("mimic-iv-demo", (10, 100), 650)}
_SQL_TYPES = {"int": "BIGINT", "number": "DOUBLE", "text": "VARCHAR", "time": "TIMESTAMP"}
_BARE_SCAN = """SELECT count(COLUMNS(*))
    FROM read_csv(?, columns = ?, auto_detect = false, header = true, delim = ',', quote = '"', escape = '"')"""
_IDS = (
    "patientunitstayid",
    "patienthealthsystemstayid",
    "subject_id",
    "hadm_id",
    "stay_id",
    "specimen_id",
    "linkorderid",
)


def _replicate_table(path: Path, target: Path, copies: int) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    rows = pl.read_csv(path, infer_schema=False)
    ids = [column for column in _IDS if column in rows.columns]
    rows = rows.with_columns(pl.col(ids).cast(pl.Int64))
    with target.open("wb") as stream:
        stream.write(gzip.compress(rows.clear().write_csv().encode()))
        for copy in range(copies):
            renamed = rows.with_columns(pl.col(ids) + copy * 10**8, pl.col("^uniquepid$") + f"-{copy}")
            renamed.write_csv(
                stream, include_header=False, compression="gzip", compression_level=3, check_extension=False
            )


def replicate(demo: Path, source: str, copies: int, folder: Path) -> None:
    """Every column of every table that is read, as .csv.gz."""
    tables = load_layout(source).tables
    with ThreadPoolExecutor(THREADS) as pool:
        writing = [
            pool.submit(_replicate_table, path, folder / path.relative_to(demo), copies if tables[name].by else 1)
            for name, (path,) in require_tables(demo, source).items()
        ]
    for each in writing:
        each.result()


def bare_scan(folder: Path, source: str) -> float:
    """Seconds to parse every column of every file once, and keep nothing."""
    started = time.perf_counter()
    settings: dict[str, Any] = {"threads": THREADS, "autoinstall_known_extensions": False}
    with duckdb.connect(config=settings) as connection:
        connection.execute("SET enable_progress_bar = false")
        for name, (path,) in require_tables(folder, source).items():
            table = load_layout(source).tables[name]
            types = {column: _SQL_TYPES[table.columns.get(column, "text")] for column in read_header(path, table).names}
            connection.execute(_BARE_SCAN, [str(path), types]).fetchall()
    return time.perf_counter() - started


def _forget(folder: Path) -> None:
    """Drop the files from the page cache. Small ones would otherwise be read from memory, and large ones from disk."""
    for path in folder.rglob("*.gz"):
        with path.open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _checksum_seconds(dataset: dict[str, str]) -> float:
    """The planner does this before the first job, where Snakemake's records do not show it."""
    started = time.perf_counter()
    DataPlan([DatasetSpec.model_validate(dataset)]).extract(dataset["name"]).key  # noqa: B018
    return time.perf_counter() - started


def pipeline(raw: Path, source: str, folder: Path) -> tuple[Cost, float, dict[str, float]]:
    """The whole command's cost, the seconds of its work without Snakemake's start and exit, and those of each stage."""
    dataset = {"name": "d", "source": source, "path": str(raw)}
    tasks = ["mortality", "aki", "sepsis"]
    if source == "mimic_iv":
        tasks.append("dos")
    configure(folder, datasets=[dataset], tasks=tasks, models=["prevalence"])
    checksums = _checksum_seconds(dataset)
    command = snakemake(folder, *(f"results/data/d/{task}/samples.parquet" for task in tasks))
    jobs = finished_jobs(folder)
    span = max(job["endtime"] for job in jobs.values()) - min(job["starttime"] for job in jobs.values())
    stages = {
        Path(log).stem if job["rule"] == "cohort" else job["rule"]: job["endtime"] - job["starttime"]
        for log, job in sorted(jobs.items(), key=lambda item: item[1]["starttime"])
    }
    return command, checksums + span, {"checksums": checksums} | stages


def measure(work: Path, demo: Path, source: str, copies: int) -> tuple[Row, dict[str, float]]:
    folder = work / f"{source}-{copies}"
    try:
        replicate(demo, source, copies, raw := folder / "raw")
        _forget(raw)
        scan = bare_scan(raw, source)
        _forget(raw)
        command, seconds, stages = pipeline(raw, source, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    listed = ", ".join(f"{name} {spent:.1f}" for name, spent in stages.items())
    return row(
        f"Raw {load_layout(source).title} to every task, {copies} times the demo",
        "at most 2 times DuckDB's bare scan; under 4 GB",
        f"{seconds / scan:.2f} times ({seconds:.1f} s against {scan:.1f} s; {listed}); "
        f"{command.seconds / scan:.2f} times with Snakemake's start and exit; {command.peak_gb:.1f} GB",
        seconds <= 2 * scan and command.peak_gb < 4,
    ), stages


def _growth(source: str, small: int, large: int, stages: dict[int, dict[str, float]]) -> Row:
    """Scaled to ten times the data, where the step is another."""
    step = large / small / 10
    growth = {name: seconds / stages[small][name] / step for name, seconds in stages[large].items()}
    worst = max(growth, key=lambda name: growth[name])
    work = f"Ten times the data, {load_layout(source).title} ({small} to {large} times the demo)"
    measured = f"at most {growth[worst]:.1f} times ({worst})"
    return row(work, "at most 11 times the time, at every stage", measured, growth[worst] <= 11)


def run(work: Path, data: Path, full: bool) -> Iterator[Row]:
    for source, (demo, usual, full_size) in RUNS.items():
        stages = {}
        for copies in (*usual, full_size) if full else usual:
            result, stages[copies] = measure(work, data / demo, source, copies)
            if copies > 1:
                yield result
        for small, large in pairwise(stages):
            yield _growth(source, small, large, stages)
