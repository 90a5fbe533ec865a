"""From raw files to every task, on the demos replicated under new ids, against DuckDB's bare scan of those files."""

import gzip
import os
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from benchmarks.harness import Cost, Row, cost_of, row
from icubench import bundled
from icubench.config.datasets import DatasetSpec
from icubench.config.tasks import TaskSpec
from icubench.planning.data import DataPlan
from icubench.planning.resources import REUSE_MEMORY
from icubench.sources.headers import read_header
from icubench.sources.layout import load_layout, require_tables

THREADS = 2
# source: the demo's folder, and how many copies make the usual runs and the full-size one
RUNS = {"eicu": ("eicu-demo", (1, 10), 80), "mimic_iv": ("mimic-iv-demo", (10, 100), 650)}
_SQL_TYPES = {"int": "BIGINT", "number": "DOUBLE", "text": "VARCHAR", "time": "TIMESTAMP"}
_BARE_SCAN = """SELECT count(COLUMNS(*))
    FROM read_csv(?, columns = ?, auto_detect = false, header = true, delim = ',', quote = '"', escape = '"')"""
_IDS = ("patientunitstayid", "subject_id", "hadm_id", "stay_id", "specimen_id", "linkorderid")


def _cpu_seconds() -> float:
    """Of this process and its finished jobs. On a busy machine it varies less than the clock."""
    return sum(os.times()[:4])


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


def _job(script: str, **options: object) -> Cost:
    words = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", str(value))]
    command = [sys.executable, str(bundled.SCRIPTS / f"{script}.py"), *words, "--threads", str(THREADS)]
    tuning = REUSE_MEMORY if script == "resample" else {}
    return cost_of(command, env=os.environ | tuning | {"POLARS_MAX_THREADS": str(THREADS)})


def pipeline(folder: Path, source: str, out: Path) -> dict[str, Cost]:
    """The workflow's jobs, one after another, with the specs and memory that the planner gives them."""
    started = time.perf_counter()
    tasks = {kind: TaskSpec(kind=kind) for kind in ("mortality", "aki", "sepsis", "dos")}
    plan = DataPlan([DatasetSpec.model_validate({"name": "d", "source": source, "path": str(folder)})], tasks, 0)
    spec, tables = plan.extract_spec("d"), out / "tables"
    costs = {"checksums": Cost(time.perf_counter() - started)}
    costs["extract"] = _job("extract", spec=spec, tables=tables)
    costs["resample"] = _job("resample", spec=plan.resample_spec("d"), tables=tables)
    for task in ("mortality", "aki", "sepsis"):
        samples = out / task / "samples.parquet"
        costs[task] = _job("cohort", spec=plan.task_spec("d", task), stays=out / "stays.parquet", samples=samples)
    if source == "mimic_iv":
        sofa, samples = out / "sofa.parquet", out / "dos" / "samples.parquet"
        costs["sofa"] = _job("sofa", tables=tables, sofa=sofa)
        costs["dos"] = _job("dos", spec=plan.task_spec("d", "dos"), tables=tables, sofa=sofa, samples=samples)
    return costs


def measure(work: Path, demo: Path, source: str, copies: int) -> tuple[Row, dict[str, Cost]]:
    folder = work / f"{source}-{copies}"
    try:
        replicate(demo, source, copies, folder / "raw")
        started = _cpu_seconds()
        scan = bare_scan(folder / "raw", source)
        scanned = _cpu_seconds()
        costs = pipeline(folder / "raw", source, folder / "out")
        cpu_ratio = (_cpu_seconds() - scanned) / (scanned - started)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    seconds, peak = sum(cost.seconds for cost in costs.values()), max(cost.peak_gb for cost in costs.values())
    stages = ", ".join(f"{name} {cost.seconds:.1f}" for name, cost in costs.items())
    return row(
        f"Raw {load_layout(source).title} to every task, {copies} times the demo",
        "at most 2 times DuckDB's bare scan; under 4 GB",
        f"{seconds / scan:.2f} times ({seconds:.0f} s against {scan:.0f} s; {stages}); "
        f"{cpu_ratio:.2f} times its CPU time; {peak:.1f} GB",
        seconds <= 2 * scan and peak < 4,
    ), costs


def _growth(source: str, small: int, large: int, costs: dict[int, dict[str, Cost]]) -> Row:
    """Scaled to ten times the data, where the step is another."""
    step = large / small / 10
    growth = {name: cost.seconds / costs[small][name].seconds / step for name, cost in costs[large].items()}
    worst = max(growth, key=lambda name: growth[name])
    work = f"Ten times the data, {load_layout(source).title} ({small} to {large} times the demo)"
    measured = f"at most {growth[worst]:.1f} times ({worst})"
    return row(work, "at most 11 times the time, at every stage", measured, growth[worst] <= 11)


def run(work: Path, data: Path, full: bool) -> Iterator[Row]:
    for source, (demo, usual, full_size) in RUNS.items():
        costs = {}
        for copies in (*usual, *[full_size] * full):
            result, costs[copies] = measure(work, data / demo, source, copies)
            if copies > 1:
                yield result
        for small, large in pairwise(costs):
            yield _growth(source, small, large, costs)
