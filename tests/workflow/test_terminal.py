"""The terminal's lines, from made-up events of Snakemake's logger."""

import logging
from pathlib import Path

import pytest

from icubench.plan.plan import load_plan
from icubench.run import session
from icubench.run.receipts import Receipt
from icubench.run.terminal import Terminal


class Run:
    def __init__(self, jobs, tells_warnings=True):
        self.jobs, self.now = jobs, 0.0
        self.terminal = Terminal(jobs, tells_warnings, lambda: self.now)

    def event(self, event, job, after=0):
        self.now, number = self.now + after, self.jobs.index(job)
        fields = {"jobid": number, "job_id": number, "log": [f"results/logs/{job}.log"], "rule_msg": None}
        self.terminal.filter(logging.makeLogRecord({"event": event, **fields}))

    def do(self, job, seconds):
        self.event("job_info", job)
        self.event("job_finished", job, seconds)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_time_left_goes_by_each_models_own_jobs(capsys):
    run = Run([f"fit/{model}/aki/{dataset}" for model in ("gru", "clock") for dataset in "abc"])
    run.do("fit/gru/aki/a", 600)
    run.do("fit/clock/aki/a", 30)
    assert capsys.readouterr().err.splitlines()[1] == "[2 of 6, about 21 min left] fit: clock, aki, a (30 s)"


@pytest.mark.parametrize("tells_warnings", [True, False])
def test_quick_jobs_share_a_line_and_a_warning_is_said_once(capsys, tells_warnings):
    run = Run([f"fit/m{number}/aki/a" for number in range(100)], tells_warnings)
    for job in run.jobs:
        Receipt("key", {}, {}, 0, ["cut short"]).save(job)
        run.do(job, 0.5)
    said = capsys.readouterr().err
    assert len(said.splitlines()) == 10 + tells_warnings and said.count("cut short") == tells_warnings


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("epoch 1\nerror: no such file.\nMake it.\n", "  error: no such file.\n  Make it.\n"),
        ("Traceback (most recent call last):\n  File x\nKeyError: 3\n", "  KeyError: 3\n"),
        ("epoch 1\n", "memory or time.\n"),
    ],
)
def test_a_failure_gives_its_cause_and_its_log(capsys, log, cause):
    run = Run(["extract/a"])
    Path("results/logs/extract").mkdir(parents=True)
    Path("results/logs/extract/a.log").write_text(log)
    run.event("job_info", "extract/a")
    run.event("job_error", "extract/a")
    said = capsys.readouterr().err
    assert said.startswith("Failed: extract: a\n") and said.endswith(
        f"{cause}  Its log is results/logs/extract/a.log.\n"
    )


def test_the_kept_config_plans_the_same_run():
    plan = load_plan([], {"models": ["gru"], "split": "five_folds", "transfer": True, "max_epochs": None, "seed": 3})
    session.keep_settings(plan.config)
    assert load_plan([Path("results/config.yaml")]).evaluation.aggregate().key == plan.evaluation.aggregate().key
    assert "\npolars==" in Path("results/versions.txt").read_text()


def test_only_a_large_plan_is_announced():
    datasets = [{"name": f"d{number}", "source": "eicu", "synthetic": {"seed": number}} for number in range(13)]
    large = load_plan([], {"datasets": datasets, "models": ["prevalence", "clock", "lightgbm"], "transfer": True})
    assert "Planning about" in large.announcement and load_plan().announcement is None
