"""Running the real workflow from a private copy of the code, in folders whose names hold spaces."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import yaml

from icubench import bundled

CONFIG = {
    "datasets": [{"name": "one", "source": "eicu", "synthetic": {"stays": 150}}],
    "tasks": ["mortality", "aki"],
    "models": ["prevalence", "logistic_regression"],
    "bootstrap": 50,
    "evaluation": {"importance_stays": 0},
    "report": {"enabled": False},
}
AGGREGATION = {"aggregate", "leaderboard"}


def copy_code(target):
    for name in ("src", "workflow", "config", "envs"):
        shutil.copytree(bundled.ROOT / name, target / name, copy_function=shutil.copyfile)
    shutil.copyfile(bundled.ROOT / "Snakefile", target / "Snakefile")
    (target / "profiles").symlink_to("workflow/profiles")
    return target


def model_jobs(model, tasks=("mortality", "aki"), datasets=("one",)):
    cells = [(task, dataset) for task in tasks for dataset in datasets]
    fits = {f"fit/{model}/{task}/{dataset}" for task, dataset in cells}
    return fits | {f"evaluate/{model}/supervised/{task}/{dataset}/{dataset}" for task, dataset in cells}


@dataclass
class Project:
    code: Path
    folder: Path

    @classmethod
    def create(cls, root, **config):
        project = cls(copy_code(root / "the code"), root / "my study")
        project.configure(**config)
        return project

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def configure(self, **changes):
        self.write("config/config.yaml", yaml.safe_dump(CONFIG | changes))

    def start(self, *options, target="results/leaderboard.csv", also=(), before=(), **popen):
        command = [*before, sys.executable, "-m", "snakemake", target, *also, "--cores", "2"]
        command += ["--directory", str(self.folder), *options]
        environment = os.environ | {"PYTHONPATH": str(self.code / "src"), "PYTHONDONTWRITEBYTECODE": ""}
        popen = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | popen
        return subprocess.Popen(command, cwd=self.code, env=environment, text=True, **popen)

    def run(self, *options, succeeds=True, **how):
        process = self.start(*options, **how)
        output = process.communicate(timeout=1500)[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def pending(self, *options):
        """The jobs that a run would do, each named by its log file."""
        output = self.run("--dry-run", "--quiet", "host", *options)
        assert "Job stats" in output or "Nothing to be done" in output, output
        return set(re.findall(r"^\s+log: results/logs/(.+)\.log$", output, re.MULTILINE))

    @property
    def board(self):
        return pl.read_csv(self.folder / "results/leaderboard.csv")

    @contextmanager
    def edited(self, path, old, new):
        before = path.read_text()
        assert old in before
        path.write_text(before.replace(old, new, 1))
        try:
            yield
        finally:
            path.write_text(before)
