"""Timing, and the cohort that the model benchmarks share."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from icubench import bundled
from icubench.inputs.cohort import Cohort

Row = dict[str, Any]


def row(work: str, target: str, measured: str, met: bool | None) -> Row:
    return {"work": work, "target": target, "measured": measured, "met": met}


def best_seconds(action: Callable[[], Any], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return min(times)


@dataclass
class Cost:
    seconds: float
    peak_gb: float
    output: str


def _resident_gb(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e9
    return 0


def cost_of(command: list[str], **options: Any) -> Cost:
    """The command's time, and the most memory that it and its children held together."""
    started = time.perf_counter()
    peak = 0.0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output, stderr=output, **options)
        while process.poll() is None:
            peak = max(peak, _resident_gb(process))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.25)
        seconds = time.perf_counter() - started
        output.seek(0)
        if process.returncode:
            raise RuntimeError(output.read())
        return Cost(seconds, peak, output.read())


def snakemake(folder: Path, *arguments: str, snakefile: Path = bundled.ROOT / "Snakefile") -> Cost:
    command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2", "-s", str(snakefile), "-d", str(folder)]
    return cost_of(command, cwd=snakefile.parent)


def finished_jobs(folder: Path) -> dict[str, dict[str, Any]]:
    """Snakemake's record of each job, by its log, which one job alone declares."""
    records = [json.loads(path.read_text()) for path in (folder / ".snakemake/metadata").rglob("*") if path.is_file()]
    return {record["log"][0]: record for record in records}


def configure(folder: Path, **config: Any) -> None:
    (folder / "config").mkdir(exist_ok=True)
    (folder / "config/config.yaml").write_text(json.dumps(config))


def configure_yaib_aki(work: Path, data: Path) -> None:
    """YAIB's AKI cohort of the eICU demo, which is what PULSE's code reads."""
    dataset = {"name": "demo", "source": "yaib", "path": str(data / "yaib-demo"), "cohort": "eicu_demo"}
    configure(work, datasets=[dataset], tasks=["aki"], models=["lightgbm"], report={"enabled": False})


def yaib_aki(work: Path, data: Path) -> Cohort:
    configure_yaib_aki(work, data)
    snakemake(work, "results/data/demo/arrays", "results/data/demo/aki/samples.parquet")
    return Cohort(work / "results/data/demo", "aki", "aki", 6)
