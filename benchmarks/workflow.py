"""The workflow as a whole: a short real run, the default run, a run with nothing to do."""

import json
import re
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import polars as pl

from benchmarks.harness import Row, best_seconds, configure, configure_yaib_aki, finished_jobs, row, snakemake
from icubench import bundled
from icubench.config.reading import read_yaml
from icubench.run.receipts import with_all_before
from icubench.run.terminal import job_of_log

TARGET = "results/leaderboard.csv"


def longest_chain(folder: Path) -> tuple[float, float]:
    """The seconds of the longest chain of jobs, and of all jobs together, in a finished run."""
    seconds = {job_of_log(log): job["endtime"] - job["starttime"] for log, job in finished_jobs(folder).items()}
    chains: dict[str, float] = {}
    with chdir(folder):
        for name, receipt in with_all_before(["leaderboard"]).items():
            chains[name] = seconds[name] + max((chains[each] for each in receipt.needs), default=0)
    return chains["leaderboard"], sum(seconds[name] for name in chains)


def an_added_model(work: Path, data: Path) -> Row:
    """To a finished run of the eICU demo."""
    work.mkdir()
    datasets = [{"name": "eicu", "source": "eicu", "path": str(data / "eicu-demo"), "access": "open"}]
    settings = {"datasets": datasets, "tasks": ["mortality", "aki", "sepsis"]}
    configure(work, **settings, models=["prevalence"])
    snakemake(work, TARGET)
    configure(work, **settings, models=["prevalence", "lightgbm"])
    added = snakemake(work, TARGET).seconds
    fitted = work.glob("results/models/lightgbm/*/eicu/model.json")
    fits = sum(json.loads(path.read_text())["fit_seconds"] for path in fitted)
    measured = f"{added / fits:.1f} times ({added:.0f} s against {fits:.0f} s)"
    return row("Adding `lightgbm` to the eICU demo", "2 times its fits", measured, added <= 2 * fits)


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
    yield an_added_model(work / "added", data)
    default = work / "default"
    seconds = snakemake(default, TARGET).seconds
    yield row("The default run", "2 minutes", f"{seconds:.0f} s", seconds <= 120)
    chain, total = longest_chain(default)
    yield row("Its longest chain of jobs", "", f"{chain:.0f} s of {total:.0f} s in all jobs", None)
    yield nothing_to_do(default, work / "empty")
