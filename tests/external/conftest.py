"""Hospitals as working directories, whose jobs run in this process."""

from contextlib import chdir
from pathlib import Path

import polars as pl
import pytest
import yaml

from icubench.config import variables
from icubench.external.packing import Choice, pack
from icubench.plan.plan import load_plan
from icubench.run import fingerprint
from icubench.run.job_files import JobFiles
from tests import jobs

QUICK = {"bootstrap": 50, "evaluation": {"importance_stays": 0}, "report": {"enabled": False}}
EXPORT = {"name": "ward", "source": "table", "path": "config/examples/hospital", "access": "open"}
TREES = {"extends": "lightgbm_extra", "variables": ["hr", "map", "crea", "urine", "norepinephrine", "age", "weight"]}


class Site:
    def __init__(self, folder, files, **config):
        self.folder = folder
        for name, content in ({"config": QUICK | config} | files).items():
            self.write(name, content)

    def write(self, name, content):
        path = self.folder / "config" / f"{name}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump(content))

    def _plan(self):
        fingerprint.forget()
        variables.read_again()
        return load_plan()

    def build(self, wanted=lambda plan: plan.evaluation.aggregate()):
        with chdir(self.folder):
            for job in wanted(self._plan()).upstream():
                if not JobFiles(writes=False).is_current(job):
                    jobs.run(job)
        return self

    def summary(self):
        return self.build(lambda plan: plan.pages.summary()).folder / "results/summary.json"

    def pack(self, *choice, allow_restricted=False):
        out = self.folder / f"{'-'.join(choice)}.icubench"
        with chdir(self.folder):
            pack(self._plan(), Choice(*choice), out, allow_restricted, str)
        return out

    @property
    def board(self):
        return pl.read_csv(self.folder / "results/tables/leaderboard.csv", infer_schema_length=None)

    def predictions(self, stem):
        return pl.read_parquet(self.folder / f"results/predictions/{stem}.parquet")


def pretrained(path, **keys):
    return {"models/theirs": {"kind": "pretrained", "path": str(path), **keys}}


@pytest.fixture(scope="package")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    return Site(folder, {"models/trees": TREES}, datasets=[EXPORT], tasks=["aki"], models=["trees"]).build()


@pytest.fixture(scope="package")
def packed(home):
    return Path(home.pack("trees", "aki", "ward"))
