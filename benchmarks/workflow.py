"""The workflow as a whole: a short real run, the default run with its critical path, a run with nothing to do."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import polars as pl

from benchmarks.harness import Row, best_seconds, configure_yaib_aki, finished_jobs, row, snakemake
from icubench import bundled
from icubench.config.reading import read_yaml

TARGET = "results/leaderboard.csv"


def critical_path(folder: Path) -> tuple[float, float]:
    """The longest chain of jobs, and all jobs together, in seconds, from Snakemake's records of a finished run."""
    jobs = finished_jobs(folder)
    seconds = {log: job["endtime"] - job["starttime"] for log, job in jobs.items()}
    listing = snakemake(folder, TARGET, "--summary", "--config", "skip_llms=true").output.splitlines()
    columns = [line.split("\t") for line in listing if line.startswith("results/")]
    maker = {fields[0]: fields[3] for fields in columns}

    @cache
    def chain(log: str) -> float:
        return seconds[log] + max((chain(maker[path]) for path in jobs[log]["input"] if path in maker), default=0)

    return max(map(chain, jobs)), sum(seconds.values())


def yaib_to_leaderboard(work: Path, data: Path) -> Row:
    work.mkdir()
    configure_yaib_aki(work, data)
    cost = snakemake(work, TARGET)
    auroc = pl.read_csv(work / TARGET).filter(test_set="full")["auroc"].item()
    fit = json.loads((work / "results/models/lightgbm/aki/demo/model.json").read_text())["fit_seconds"]
    measured = f"{cost.seconds:.1f} s, {cost.seconds / fit:.1f} times its fit; {cost.peak_gb:.2f} GB; AUROC {auroc:.3f}"
    return row("YAIB cohort to a scored LightGBM", "against the fit alone", measured, None)


def nothing_to_do(finished: Path, empty: Path) -> Row:
    empty.mkdir()
    (empty / "Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
    bare = best_seconds(lambda: snakemake(empty, snakefile=empty / "Snakefile"))
    idle = best_seconds(lambda: snakemake(finished, TARGET))
    measured = f"{idle / bare:.1f} times ({idle:.1f} s against {bare:.1f} s)"
    return row("Nothing to do", "2 times an empty run", measured, idle <= 2 * bare)


def planning(work: Path) -> Row:
    """In a new folder, where no digest of the code is remembered yet."""
    pulse = read_yaml(bundled.CONFIG / "pulse.yaml")
    pulse["datasets"] = [
        {"name": each["name"], "source": each["source"], "protocol": each["protocol"], "synthetic": {"stays": 100}}
        for each in pulse["datasets"]
    ]
    (work / "pulse.yaml").write_text(json.dumps(pulse))
    cost = snakemake(work / "pulse", TARGET, "-n", "--configfile", str(work / "pulse.yaml"))
    jobs = re.findall(r"^total +(\d+)$", cost.output, re.MULTILINE)[0]
    return row("Planning config/pulse.yaml", "under 15 s", f"{cost.seconds:.1f} s for {jobs} jobs", cost.seconds < 15)


def run(work: Path, data: Path, full: bool) -> Iterator[Row]:
    yield yaib_to_leaderboard(work / "yaib", data)
    yield planning(work)
    default = work / "default"
    seconds = snakemake(default, TARGET, "--config", "skip_llms=true").seconds
    yield row("Default run without its LLM", "under 4 minutes", f"{seconds:.0f} s", seconds < 240)
    longest, total = critical_path(default)
    yield row("Critical path, default run without its LLM", "", f"{longest / total:.0%} of {total:.0f} s of work", None)
    seconds += snakemake(default, TARGET).seconds
    yield row("Default run, the LLM added afterwards", "under 10 minutes", f"{seconds:.0f} s", seconds < 600)
    yield nothing_to_do(default, work / "empty")
