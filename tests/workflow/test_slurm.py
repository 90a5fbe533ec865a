"""The workflow on a real SLURM controller and two nodes, in a network that holds only loopback."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from icubench import bundled
from tests.workflow.harness import Project

pytestmark = pytest.mark.slow
SETTINGS = {"tasks": ["aki"], "models": ["logistic_regression"]}
OPTIONS = ["--profile", "profiles/slurm", "--slurm-status-command", "squeue", "--slurm-no-account"]
OPTIONS += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "1"]
OPTIONS += ["--slurm-partition-config", str(bundled.ROOT / "profiles/slurm/partitions.yaml")]


@pytest.fixture
def cluster():
    """The command prefix that enters the cluster's namespaces, and its state folder."""
    namespaces = ["unshare", "--net", "--uts", "--mount"]
    if not (shutil.which("slurmctld") and shutil.which("munged")) or subprocess.call([*namespaces, "true"]):
        pytest.skip("needs slurm-wlm, munge and the right to make namespaces")
    with tempfile.TemporaryDirectory() as state, Path(state, "log").open("w") as log:
        script = Path(__file__).with_name("slurm.sh")
        daemons = subprocess.Popen([*namespaces, "bash", script, state], stdout=log, stderr=log, start_new_session=True)
        try:
            for _ in range(300):
                if Path(state, "ready").exists():
                    break
                time.sleep(0.2)
            assert Path(state, "ready").exists(), Path(state, "log").read_text()
            yield ["nsenter", "--target", str(daemons.pid), "--net", "--uts", "--mount", "--wd=."], Path(state)
        finally:
            os.killpg(daemons.pid, signal.SIGKILL)
            daemons.wait()


def test_slurm_gives_the_local_leaderboard_retries_and_submits_only_new_jobs(cluster, tmp_path):
    inside, state = cluster
    local = Project.create(tmp_path / "local", **SETTINGS)
    local.run()
    remote = Project.create(tmp_path / "remote", **SETTINGS)
    remote.run(*OPTIONS, before=inside)
    assert remote.board.equals(local.board)

    already = len((state / "finished").read_text().splitlines())
    for project in (local, remote):
        project.configure(**SETTINGS | {"models": ["logistic_regression", "lightgbm"]})
    with (tmp_path / "output").open("w") as output:
        run = remote.start(*OPTIONS, before=inside, stdout=output)
        running = ""
        while not running and run.poll() is None:
            time.sleep(0.1)
            running = subprocess.check_output([*inside, "squeue", "-h", "-t", "running", "-o", "%i"], text=True).strip()
        subprocess.run([*inside, "scancel", running], check=True)
        assert run.wait(600) == 0, (tmp_path / "output").read_text()
    local.run()
    assert remote.board.equals(local.board)

    jobs = (state / "finished").read_text().splitlines()[already:]
    assert [re.search(r"JobState=(\w+)", job)[1] for job in jobs] == ["CANCELLED", "COMPLETED"]
    assert {re.search(r"Partition=(\w+)", job)[1] for job in jobs} == {"cpu"}
    first, second = (int(re.search(r"mem=(\d+)M", job)[1]) for job in jobs)
    assert second > 1.9 * first


def kill_node(state, name):
    """Its daemon, and the jobs that run on it."""
    doomed = [psutil.Process(int((state / f"slurmd-{name}.pid").read_text()))]
    for process in psutil.process_iter(["environ"]):
        seen = process.info["environ"] or {}
        if seen.get("SLURMD_NODENAME") == name and seen.get("ICUBENCH_TEST_CLUSTER") == str(state):
            doomed += [process, *(each for each in process.parents() if each.name() == "slurmstepd")]
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_folds_spread_over_two_nodes_and_outlast_the_loss_of_one(cluster, tmp_path, monkeypatch):
    inside, state = cluster
    monkeypatch.setenv("ICUBENCH_TEST_CLUSTER", str(state))
    project = Project.create(tmp_path, tasks=["aki"], models=["logistic_regression"], split={"kind": "folds", "k": 4})
    project.run()
    expected = project.board
    shutil.rmtree(project.folder / "results/folds")
    with (tmp_path / "output").open("w") as output:
        run = project.start(*OPTIONS, "--forcerun", "fit_fold", before=inside, stdout=output)
        busy = set()
        while busy != {"first", "second"}:
            assert run.poll() is None, (tmp_path / "output").read_text()
            time.sleep(0.1)
            busy = set(subprocess.check_output([*inside, "squeue", "-h", "-t", "R", "-o", "%N"], text=True).split())
        time.sleep(0.5)
        kill_node(state, "second")
        assert run.wait(600) == 0, (tmp_path / "output").read_text()
    assert project.board.equals(expected)
    ended = re.findall(r"JobState=(\w+).*NodeList=(\w+)", (state / "finished").read_text())
    assert ("NODE_FAIL", "second") in ended
    assert ended.count(("COMPLETED", "first")) >= 4
