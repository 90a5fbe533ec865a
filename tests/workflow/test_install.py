"""What a stranger does: install the package, start a folder, run the README's command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import yaml

from icubench import bundled
from tests.workflow.harness import CONFIG, Project

pytestmark = pytest.mark.slow
UV = shutil.which("uv") or bundled.ROOT / ".uv/bin/uv"


def call(*command, cwd=bundled.ROOT, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_wheel_runs_the_default_config_and_a_reinstall_from_git_refits_nothing(tmp_path):
    environment, folder = tmp_path / "clean environment", tmp_path / "empty folder"
    call(UV, "build", "--wheel", "--out-dir", tmp_path)
    call(UV, "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "-o", tmp_path / "locked.txt")
    call(UV, "venv", "--python", sys.executable, environment)
    install = [UV, "pip", "install", "--python", environment / "bin/python", "--compile-bytecode"]
    call(*install, "--constraint", tmp_path / "locked.txt", *tmp_path.glob("*.whl"), cwd=tmp_path)
    active = {"cwd": folder, "env": os.environ | {"PATH": f"{environment / 'bin'}:/usr/bin:/bin"}}
    folder.mkdir()
    call("icubench", "init", **active)
    assert "ready to run" in call("icubench", "check", **active)
    assert "smollm2_quick" in call("icubench", "plan", **active)
    call("snakemake", "--cores", "2", "results/leaderboard.csv", **active)

    board = pl.read_csv(folder / "results/leaderboard.csv")
    assert set(board["model"]) == set(yaml.safe_load((bundled.CONFIG / "config.yaml").read_text())["models"])
    assert set(board["task"]) == {"mortality", "aki", "sepsis", "dos"}
    assert board.filter(model="lightgbm", test_set="full")["auroc"].mean() > 0.65
    assert "Synthetic data" in (folder / "results/report/index.html").read_text()

    repository = tmp_path / "repository"
    shutil.copytree(bundled.ROOT, repository, symlinks=True, ignore=shutil.ignore_patterns(".*", "results", "cache"))
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "The same version"]):
        call("git", *step, cwd=repository)
    call(
        *install, "--reinstall-package", "icubench", "--no-deps", f"icubench @ git+{repository.as_uri()}", cwd=tmp_path
    )
    assert "Nothing to be done" in call("snakemake", "--cores", "2", "results/leaderboard.csv", **active)


def test_as_a_snakemake_module(tmp_path):
    manual = (bundled.ROOT / "docs/clusters.md").read_text()
    (tmp_path / "Snakefile").write_text(manual.split("```snakemake\n")[1].split("```")[0])
    (tmp_path / "benchmark.yaml").write_text(yaml.safe_dump(CONFIG | {"models": ["prevalence"], "tasks": ["aki"]}))
    call(sys.executable, "-m", "snakemake", "--cores", "2", "results/leaderboard.csv", cwd=tmp_path)
    assert pl.read_csv(tmp_path / "results/leaderboard.csv")["auroc"].to_list() == [0.5, 0.5]


def test_lint_finds_nothing():
    assert "in a good condition" in call(sys.executable, "-m", "snakemake", "--lint")


@pytest.mark.skipif(not os.environ.get("ICUBENCH_TEST_CONDA"), reason="set ICUBENCH_TEST_CONDA=1, with conda on PATH")
def test_the_conda_environment_builds_and_runs_the_rules(tmp_path):
    plain, conda = (Project.create(tmp_path / name, tasks=["aki"]) for name in ("plain", "conda"))
    conda.folder = Path(shutil.move(conda.folder, tmp_path / "study"))  # conda cannot install under a space
    plain.run()
    assert "Activating conda environment" in conda.run("--sdm", "conda", "--quiet", "host")
    assert conda.board.equals(plain.board)
