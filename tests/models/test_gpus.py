"""Choosing a device and a precision, with torch's view of the hardware replaced."""

import fcntl
import os
import subprocess
import sys

import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

from icubench.core import gpus
from icubench.methods.nets.device import choose_device
from icubench.methods.nets.gru import Gru
from icubench.methods.nets.trainer import uses_bfloat16
from icubench.methods.training import fit
from icubench.plan.plan import load_plan
from tests.toy import recipe


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def have(name, capability=None):
        program = tmp_path / "nvidia-smi"
        program.write_text(f"#!/bin/sh\necho '{name}, 535.54'")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        for variable in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID", gpus.CACHE):
            monkeypatch.delenv(variable, raising=False)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: capability is not None)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: name)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"])

    choose_device.cache_clear()
    yield have
    choose_device.cache_clear()


@pytest.mark.parametrize(
    ("name", "capability", "device", "words"),
    [
        ("Tesla V100", (7, 0), "cpu", "Tesla V100 has compute capability 7.0, and this torch needs 7.5"),
        ("A100", None, "cpu", "cannot use the A100 with driver 535.54"),
        ("H100", (9, 0), "cuda", "running on the GPU, H100"),
    ],
)
def test_a_gpu_is_used_or_the_log_says_why_not(machine, caplog, name, capability, device, words):
    machine(name, capability)
    with caplog.at_level("INFO"):
        assert choose_device() == device
    assert words in caplog.text and ("WARNING" in caplog.text) == (device == "cpu")


def test_recurrent_layers_run_in_full_precision():
    modules = Gru.architecture(channels=2), nn.Sequential(nn.LSTM(2, 2)), nn.Conv1d(2, 2, 1)
    assert [uses_bfloat16(module, True) for module in modules] == [False, False, True]


def test_networks_share_the_gpus_and_wait_for_an_llm(tmp_path):
    script = "from icubench.core import gpus; gpus.share_until_exit(); print('in', flush=True); input()"
    options = {"env": os.environ | {gpus.CACHE: str(tmp_path)}, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    networks = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in range(2)]
    assert [each.stdout.readline() for each in networks] == [b"in\n"] * 2
    with gpus.lock_file(tmp_path).open() as llm:
        with pytest.raises(BlockingIOError):
            fcntl.flock(llm, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for each in networks:
            each.communicate(b"\n")
        fcntl.flock(llm, fcntl.LOCK_EX | fcntl.LOCK_NB)
        says = "import logging; logging.basicConfig(level='INFO'); " + script
        late = subprocess.Popen([sys.executable, "-c", says], stderr=subprocess.PIPE, **options)
        assert b"Waiting for an LLM" in late.stderr.readline()
    assert late.communicate(b"\n")[0] == b"in\n"


def test_gpus_in_the_config_reach_xgboost_and_no_other_tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for count, device in ((0, None), (1, "cuda")):
        fits = load_plan(overrides={"gpus": count, "tasks": ["aki"], "models": ["xgboost", "lightgbm"]}).fitted
        assert fits.recipe("xgboost", "aki", "synthetic_eicu").params.get("device") == device
        assert fits.fit("xgboost", "aki", "synthetic_eicu").resources.gpus == count
        assert fits.fit("lightgbm", "aki", "synthetic_eicu").resources.gpus == 0


@pytest.mark.filterwarnings("ignore:.*(No visible GPU|Device is changed)")
def test_xgboost_that_asks_for_a_gpu_learns_as_well_with_or_without_one(toy):
    test = toy.split("test")
    scores = []
    for params in ({}, {"device": "cuda"}):
        fitted = fit(recipe("xgboost", params | {"n_estimators": 5}), toy.split("train"), toy.split("val"), 1)
        scores.append(roc_auc_score(test.labels, fitted.predict(test.samples)))
    assert scores[0] > 0.9 and scores[1] == pytest.approx(scores[0], abs=0.02)
