"""Timing, and the cohort that the model benchmarks share."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from icubench import bundled
from icubench.features.cohort import Cohort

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


def snakemake(folder: Path, *arguments: str, snakefile: Path = bundled.ROOT / "Snakefile") -> str:
    command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2", "-s", str(snakefile), "-d", str(folder)]
    done = subprocess.run(command, cwd=snakefile.parent, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        raise RuntimeError(done.stdout)
    return done.stdout


def configure_yaib_aki(work: Path, data: Path) -> None:
    """YAIB's AKI cohort of the eICU demo, which is what PULSE's code reads."""
    dataset = {"name": "demo", "source": "yaib", "path": str(data / "yaib-demo"), "cohort": "eicu_demo"}
    config = {"datasets": [dataset], "tasks": ["aki"], "models": ["lightgbm"], "report": {"enabled": False}}
    (work / "config").mkdir(exist_ok=True)
    (work / "config/config.yaml").write_text(json.dumps(config))


def yaib_aki(work: Path, data: Path) -> Cohort:
    configure_yaib_aki(work, data)
    snakemake(work, "results/data/demo/arrays", "results/data/demo/aki/samples.parquet")
    return Cohort(work / "results/data/demo", "aki", "aki", 6)
