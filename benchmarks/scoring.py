"""`icubench score`, the whole command, on exports of open stays."""

import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from benchmarks.harness import Row, configure, cost_of, row, snakemake

NOW = datetime(2026, 12, 1, 8)
CHARTED = {"hr": (85.0, "bpm", 15), "map": (80, "mmHg", 15), "resp": (18, "/min", 60), "temp": (37, "C", 240)}
CHARTED |= {"crea": (1.1, "mg/dL", 720), "lact": (1.6, "mmol/L", 360), "urine": (80, "mL", 60)}


def write_export(folder: Path, stays: int) -> int:
    """Each stay has been open for up to six days. Gives the number of events."""
    random = np.random.default_rng(0)
    admitted = [NOW - timedelta(minutes=int(minutes)) for minutes in random.integers(400, 6 * 1440, stays)]
    people = pl.DataFrame({"stay_id": range(stays), "admission": admitted}).with_columns(age=65, weight=80)
    parts = []
    for name, (usual, unit, every) in CHARTED.items():
        times = people.select("stay_id", time=pl.datetime_ranges("admission", NOW, f"{every}m")).explode("time")
        values = (usual * random.normal(1, 0.03, len(times))).round(1)
        parts.append(times.with_columns(variable=pl.lit(name), value=values, unit=pl.lit(unit)))
    mapping: dict[str, object] = {"variables": {name: name for name in CHARTED}}
    folder.mkdir()
    for name, table in (("stays", people), ("events", pl.concat(parts))):
        table.write_csv(folder / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M")
        mapping[name] = {"file": f"{name}.csv"} | {column: column for column in table.columns}
    (folder / "mapping.yaml").write_text(yaml.safe_dump(mapping))
    return sum(map(len, parts))


def run(work: Path, data: Path, full: bool) -> Iterator[Row]:
    home = {"name": "home", "source": "eicu", "synthetic": {}}
    configure(work, datasets=[home], tasks=["aki"], models=["lightgbm_extra"])
    snakemake(work, "results/models/lightgbm_extra/aki/home")
    icubench = str(Path(sys.executable).with_name("icubench"))
    cost_of([icubench, "pack", "lightgbm_extra", "--task", "aki", "--dataset", "home", "--out", "pack"], cwd=work)
    for stays, limit in ((100, 5), (1000, None)):
        events = write_export(work / str(stays), stays)
        cost = cost_of([icubench, "score", "pack", str(stays), "--at", str(NOW)], cwd=work)
        measured = f"{cost.seconds:.1f} s, {cost.peak_gb:.2f} GB"
        title = f"`icubench score`, {stays:,} open stays with {events:,} events"
        yield row(title, f"{limit} s" if limit else "", measured, cost.seconds <= limit if limit else None)
