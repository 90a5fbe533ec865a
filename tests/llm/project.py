"""A working directory with ready cohorts, in which LLM jobs run as the workflow would run them."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from icubench.core.variables import DOS_FEATURES, DOS_RASS_PARTS, DOS_TEXT_FEATURES
from icubench.inputs.arrays import write_arrays
from icubench.inputs.cohort import Cohort
from icubench.inputs.draws import draw_as_pulse
from icubench.methods.training import fit
from icubench.plan.plan import load_plan
from icubench.predictions import read_predictions
from icubench.run import fingerprint
from icubench.run.job_files import JobFiles
from icubench.run.session import RUN_JOB
from tests import jobs
from tests.toy import recipe, toy_tables, write_cohort


def write_dos(folder, pool):
    (folder / "dos").mkdir(parents=True, exist_ok=True)
    pool.write_parquet(folder / "dos/pool.parquet")
    samples = pool.select("stay_id", "hour", "label", split=pl.lit("test"), in_pool_test=True)
    samples.write_parquet(folder / "dos/samples.parquet")


def dos_pool(count, seed=0):
    random = np.random.default_rng(seed)
    facts = {name: random.uniform(0, 4, count).round(2) for name in DOS_FEATURES + DOS_RASS_PARTS}
    facts |= {name: ["calm"] * count for name in DOS_TEXT_FEATURES}
    facts["map_median_last1h"] = random.uniform(55, 75, count).round()
    keys = {"stay_id": np.arange(count) + 100, "hour": np.full(count, 9, np.int32), "label": np.arange(count) % 2}
    return pl.DataFrame(keys | facts)


def build_results(folder):
    """AKI samples in overlapping draws, 6 MIMIC-DOS samples and a fitted XGBoost."""
    data = folder / "data/toy"
    hourly, people, samples = toy_tables(stays=60)
    hourly = hourly.with_columns(gcs=15.0 - pl.col("stay_id") % 3, ventilation=1.0 * (pl.col("stay_id") % 2))
    write_cohort(data, hourly, people, samples)
    for name in ("gcs", "ventilation"):
        write_arrays(data / "hourly.parquet", data / "stays.parquet", data / "columns" / name, (name,))
    draws = draw_as_pulse(samples, 5, 9, 1, 0)
    draws.write_parquet(data / "aki/draws.parquet")
    write_dos(data, dos_pool(6))
    cohort = Cohort(data, "aki", "aki", 6)
    xgboost = recipe("xgboost")
    fitted = fit(xgboost, cohort.split("train"), cohort.split("val"), 1, folder / "checkpoints")
    fitted.save(folder / "models/xgboost/aki/toy")
    return folder


class Project:
    def __init__(self, results, server):
        shutil.copytree(results, "results")
        self.server = server
        self.samples = len(Cohort(Path("results/data/toy"), "aki", "aki", 6).test_set("small"))
        self.config = {
            "datasets": [{"name": "toy", "source": "mimic_iv", "synthetic": {}}],
            "tasks": ["aki", "dos"],
            "models": ["mine"],
        }
        self.model()

    def write(self, name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        fingerprint.forget()

    def model(self, name="mine", **fields):
        usual = {"kind": "llm", "model": f"hosted_vllm/{name}", "endpoint": self.server.url}
        self.write(f"config/models/{name}.yaml", yaml.safe_dump(usual | {"price": {"input": 1, "output": 5}} | fields))

    def plan(self):
        return load_plan(overrides=self.config)

    def run(self, name="mine"):
        plan = self.plan()
        jobs.run(plan.llm.llm(name))
        return {entry.method: read_predictions(Path(entry.predictions)) for entry in plan.llm.jobs[name].entries}

    def command(self, name="mine"):
        return [sys.executable, str(RUN_JOB), JobFiles().path(self.plan().llm.llm(name)), "1"]

    def keys(self, name="mine"):
        """Of each entry's answers."""
        return [work.key for work in self.plan().llm.jobs[name].work]

    def start(self):
        return subprocess.Popen(self.command())
