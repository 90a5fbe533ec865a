"""A result that is shown is the result of the present inputs, whatever was copied, deleted or edited."""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys

import polars as pl
import pytest

from icubench.core.errors import InputError
from icubench.plan.plan import load_plan
from icubench.run import fingerprint
from icubench.run.job_files import record_of
from icubench.run.runner import run_record
from icubench.synthetic.layouts import generate
from tests.workflow.harness import AGGREGATION, Project, model_jobs

pytestmark = pytest.mark.slow
DATASET = {"name": "one", "source": "eicu", "path": "raw"}
SETTINGS = {"datasets": [DATASET], "tasks": ["aki"], "models": ["prevalence", "mine"]}
MINE = model_jobs("mine", ["aki"]) | AGGREGATION
MODEL = """
import sys
from pathlib import Path

import numpy as np

from icubench.methods.model import Model

sys.path.insert(0, str(Path(__file__).parents[1] / "elsewhere"))
import helper


class Mine(Model):
    def fit(self, train, labels, val, val_labels):
        self.column = helper.COLUMN + int(Path(self.params["offset"]).read_text())

    def predict(self, features):
        return 1 / (1 + np.exp(-features.matrix()[:, self.column] / 100))
"""
FILES = {
    "config/models/mine.yaml": "kind: pkg.sub.Mine\nparams: {offset: offset.txt}\ninputs: [tables]",
    "config/tasks/aki.yaml": "kind: aki\nhorizon_hours: 6",
    "pkg/__init__.py": "VERSION = 1",
    "pkg/sub.py": MODEL,
    "elsewhere/helper.py": "COLUMN = 1",
    "offset.txt": "0",
    "tables/a.csv": "1",
}


def create(root):
    project = Project.create(root, **SETTINGS)
    for name, text in FILES.items():
        project.write(name, text)
    generate("eicu", 120, 0, project.folder / "raw")
    return project


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = create(tmp_path_factory.mktemp("staleness"))
    project.run()
    return project


def copied(project, folder, seed=0):
    """Without Snakemake's records, and with file times in no order, as a download or an archive leaves them."""
    shutil.copytree(project.folder, folder, ignore=shutil.ignore_patterns(".snakemake", "__pycache__"))
    chance = random.Random(seed)
    for path in sorted(folder.rglob("*")):
        os.utime(path, (moment := chance.uniform(1e9, 4e9 if "results" in path.parts else 1.5e9), moment))
    return Project(project.code, folder)


@pytest.fixture
def project(built, tmp_path):
    return copied(built, tmp_path / "copy")


def cut_raw_file(project):
    path = project.folder / "raw/lab.csv.gz"
    lines = gzip.decompress(path.read_bytes()).splitlines(keepends=True)
    path.write_bytes(gzip.compress(b"".join(lines[: len(lines) * 3 // 4]), mtime=0))


def test_a_copy_reruns_nothing_and_can_be_aggregated_again(project, built):
    assert project.pending() == set()
    project.run("--forcerun", "aggregate")
    assert project.board.equals(built.board)


def test_a_copy_notices_a_cut_raw_file(project):
    cut_raw_file(project)
    data = {"extract/one", "resample/one", "arrays/one", "cohort/one/aki", "draws/one/aki"}
    assert project.pending() == data | MINE | model_jobs("prevalence", ["aki"])


def test_a_copy_notices_an_edited_task_and_an_added_model(project):
    project.configure(**SETTINGS | {"models": ["prevalence", "mine", "lightgbm"]})
    assert project.pending() == model_jobs("lightgbm", ["aki"]) | AGGREGATION
    project.configure(**SETTINGS)
    project.write("config/tasks/aki.yaml", "kind: aki\nhorizon_hours: 12")
    assert project.pending() == {"cohort/one/aki", "draws/one/aki"} | MINE | model_jobs("prevalence", ["aki"])


@pytest.mark.parametrize("name", ["pkg/__init__.py", "elsewhere/helper.py", "offset.txt", "tables/a.csv", "tables/new"])
def test_whatever_a_users_model_reads_refits_it(project, name):
    project.write(name, "COLUMN = 2")
    assert project.pending() == MINE


def test_a_moved_raw_folder_and_another_access_fit_nothing(project):
    (project.folder / "raw").rename(project.folder / "moved")
    project.configure(**SETTINGS | {"datasets": [DATASET | {"path": "moved"}]})
    assert project.pending() == set()
    project.configure(**SETTINGS | {"datasets": [DATASET | {"path": "moved", "access": "open"}]})
    assert project.pending() == AGGREGATION


def test_a_split_that_was_overwritten_is_made_again(project):
    path = project.folder / "results/data/one/aki/samples.parquet"
    pl.read_parquet(path).with_columns(pl.col("split").shuffle(0)).write_parquet(path)
    assert {"cohort/one/aki", *MINE} <= project.pending()


def test_a_helper_that_breaks_leaves_no_old_score_site_or_viewer(project):
    for name in ("report/index.html", "cases/index.html", "papers/care_table1.csv"):
        project.write(f"results/{name}", "old")
    project.write("elsewhere/helper.py", "COLUMN = 1 / 0")
    project.run(succeeds=False)
    assert set(project.board.filter(model="mine")["status"]) == {"failed: see results/logs/fit/mine/aki/one.log"}
    assert project.board.filter(model="prevalence")["auroc"].to_list() == [0.5, 0.5]
    assert not any((project.folder / "results" / name).exists() for name in ("report", "cases", "papers"))
    assert (project.folder / "results/outdated/report/index.html").read_text() == "old"


def test_a_site_that_is_turned_off_does_not_outlast_its_tables(project):
    project.configure(**SETTINGS, report={"enabled": True, "umap": False})
    project.run()
    assert (project.folder / "results/report/index.html").exists()
    project.configure(**SETTINGS, bootstrap=60)
    assert "results/report is moved to results/outdated" in project.run()
    assert not (project.folder / "results/report").exists()


EDITS = {
    "raw": cut_raw_file,
    "task": lambda project: project.write("config/tasks/aki.yaml", "kind: aki\nhorizon_hours: 3"),
    "helper": lambda project: project.write("elsewhere/helper.py", "COLUMN = 20"),
    "offset": lambda project: project.write("offset.txt", "7"),
}


def disturb(project, chance, earlier):
    results = project.folder / "results"
    files = [path for path in sorted(results.rglob("*")) if path.is_file() and "logs" not in path.parts]
    folders = [path for path in sorted(results.rglob("*")) if path.is_dir()]
    match chance.randrange(4):
        case 0:
            chance.choice(files).unlink()
        case 1:
            chance.choice(files).write_text("0.99")
        case 2:
            shutil.rmtree(chance.choice(folders))
        case 3:  # part of an older run, copied over this one with its times
            part = chance.choice([path for path in sorted((earlier / "results").iterdir()) if path.is_dir()])
            shutil.copytree(part, results / part.name, dirs_exist_ok=True)


@pytest.mark.parametrize("seed", range(2))
def test_after_any_copy_deletion_or_edit_a_run_gives_what_a_fresh_one_does(built, tmp_path, seed):
    chance, project, fresh = random.Random(seed), built, create(tmp_path / "fresh")
    for step, edit in enumerate(chance.sample(sorted(EDITS), len(EDITS))):
        earlier, project = project.folder, copied(project, tmp_path / str(step), chance.random())
        shutil.rmtree(fresh.folder / "results", ignore_errors=True)
        for each in (project, fresh):
            EDITS[edit](each)
            each.run()
        assert project.board.equals(fresh.board) and not fresh.board.equals(Project(built.code, earlier).board)
        for _ in range(3):
            disturb(project, chance, earlier)
        project.run()
        assert project.board.equals(fresh.board)


def test_a_target_of_its_own_moves_the_leaderboard_only_if_it_overtakes_it(project):
    def build(target):
        command = [sys.executable, "-m", "snakemake", f"results/{target}", "-c1", "--directory", project.folder]
        subprocess.run(
            command, cwd=project.code, env=os.environ | {"PYTHONPATH": str(project.code / "src")}, check=True
        )
        return (project.folder / "results/leaderboard.csv").exists()

    project.write("config/models/folds.yaml", "kind: folds.Flat")  # a script of the workflow has this name too
    project.write("folds.py", "from icubench.methods.tabular.prevalence import Prevalence as Flat")
    assert build("scores/folds/aki/one/one.parquet")
    project.write("config/tasks/aki.yaml", "kind: aki\nhorizon_hours: 12")
    assert not build("data/one/aki/samples.parquet")


def test_an_added_dataset_leaves_the_finished_leaderboard(project):
    project.configure(
        **SETTINGS | {"datasets": [DATASET, {"name": "two", "source": "eicu", "synthetic": {"stays": 20}}]}
    )
    project.run(target="results/data/two/hourly.parquet")
    assert (project.folder / "results/leaderboard.csv").exists()
    assert not (project.folder / "results/outdated").exists()


def test_an_edited_plausible_range_remakes_the_arrays_and_their_fits(project):
    project.write("config/variables/lact.yaml", "extends: lact\nplausible: [0, 4]")
    assert project.pending() == {"arrays/one"} | MINE | model_jobs("prevalence", ["aki"])


STOPS = """
import os, signal
from pathlib import Path


def once_two_folds_are_done():
    if len(list(Path("results/receipts/fit_fold").rglob("*.json"))) == 2 and Path("armed").exists():
        Path("armed").unlink()
        os.killpg(0, signal.SIGKILL)
"""


def test_folds_from_before_a_kill_are_fitted_again_if_a_helper_has_changed(project):
    project.configure(**SETTINGS | {"models": ["mine"], "split": {"kind": "folds", "k": 3}})
    project.write("stops.py", STOPS)
    stopping = "import stops\n        stops.once_two_folds_are_done()\n        self.column ="
    project.write("pkg/sub.py", MODEL.replace("self.column =", stopping))
    project.write("armed", "")
    project.run("--cores", "1", succeeds=False, start_new_session=True)
    assert len([job for job in project.pending() if job.startswith("fit_fold")]) == 1
    project.write("elsewhere/helper.py", "COLUMN = 20")
    assert {f"fit_fold/mine/aki/one/{fold}" for fold in range(3)} <= project.pending()


def test_labels_that_were_replaced_during_a_run_do_not_stay(project, monkeypatch):
    samples = pl.read_parquet(project.folder / "results/data/one/aki/samples.parquet").select(
        "stay_id", "hour", "label"
    )
    project.write("config/tasks/given.yaml", "kind: labels\nfile: labels.csv")
    project.write("labels.csv", samples.write_csv())
    project.configure(**SETTINGS | {"tasks": ["given"], "models": ["prevalence"]})
    monkeypatch.chdir(project.folder)
    fingerprint.forget()
    record = record_of(load_plan().data.cohort("one", "given"))
    project.write("labels.csv", samples.with_columns(label=1 - pl.col("label")).write_csv())
    with pytest.raises(InputError, match=r"labels\.csv was changed during the run"):
        run_record(json.loads(json.dumps(record)), 1)
    project.write("labels.csv", samples.write_csv())
    assert "cohort/one/given" in project.pending()
