"""The obvious commands, and what the planner says of settings that would do nothing."""

import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
import yaml

from icubench import bundled, cli
from icubench.core.errors import InputError
from icubench.plan.plan import load_plan
from icubench.run import fingerprint

NETWORK = "import torch\nfrom icubench.methods.model import Model\nclass Net(Model): ..."


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config/models").mkdir(parents=True)
    fingerprint.module_file.cache_clear()


def icubench(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["icubench", *words])
    cli.main()


def test_a_new_folder_needs_no_target(monkeypatch):
    icubench(monkeypatch, "init", "a")
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--dry-run", "--config", "models=[prevalence]"]
    assert "leaderboard" in subprocess.check_output(command, cwd="a", text=True, stderr=subprocess.STDOUT)


def test_config_and_version_are_options(monkeypatch, capsys):
    icubench(monkeypatch, "plan", "--config", "models=[lightgbm]", "tasks=[aki, sepsis]")
    assert "4 cohorts, 4 fitted models, 0 LLM runs" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="'models' is not KEY=VALUE"):
        icubench(monkeypatch, "check", "--config", "models")
    with pytest.raises(SystemExit):
        icubench(monkeypatch, "--version")
    assert capsys.readouterr().out == f"icubench {metadata.version('icubench')}\n"


@pytest.mark.parametrize(
    ("model", "config", "words"),
    [
        ("tasks: [akii]", {}, "'tasks': the config has no 'akii'. Did you mean 'aki'?"),
        ("datasets: [synthetic_eciu]", {}, "Did you mean 'synthetic_eicu'?"),
        ("", {"tuning_trials": 3}, "own is not tuned"),
        ("", {"transfer": True, "datasets": [{"name": "a", "source": "eicu", "synthetic": {}}]}, "'transfer' does"),
    ],
)
def test_a_setting_without_effect_gets_a_note(model, config, words):
    Path("config/models/own.yaml").write_text(f"kind: lightgbm\n{model}")
    assert words in "\n".join(load_plan(overrides={"models": ["own"]} | config).notes)


@pytest.mark.parametrize(
    ("model", "is_network"),
    [("kind: mine.Net", True), ("kind: mine.Net\nnetwork: false", False), ("kind: lightgbm", False)],
)
def test_a_users_network_gets_the_gpu_and_the_epochs(model, is_network):
    Path("mine.py").write_text(NETWORK)
    Path("config/models/own.yaml").write_text(model)
    plan = load_plan(overrides={"models": ["own"], "gpus": 1, "max_epochs": 3})
    job = plan.fitted.fit("own", "aki", "synthetic_eicu")
    assert (job.resources.gpus, job.spec.recipe.max_epochs) == ((1, 3) if is_network else (0, None))


def test_the_sample_partition_fits_every_try_of_cares_agents():
    job = load_plan(overrides={"models": ["care_agents"]}).llm.jobs["care_agents"]
    limits = yaml.safe_load((bundled.ROOT / "workflow/profiles/slurm/partitions.yaml").read_text())["partitions"]["gpu"]
    assert 3 * job.mem_mb <= limits["max_mem_mb"] and 3 * job.runtime <= limits["max_runtime"]
    assert job.gpus <= limits["max_gpu"] and job.threads <= limits["max_threads"]


def test_a_bundled_file_is_listed_copied_and_never_overwritten(monkeypatch, capsys):
    icubench(monkeypatch, "copy", "aki", "mine")
    assert Path("config/tasks/mine.yaml").read_text() == (bundled.CONFIG / "tasks/aki.yaml").read_text()
    icubench(monkeypatch, "copy", "variables/hr")
    Path("config/variables/hr.yaml").write_text("label: Pulse")
    for words, message in {("hr",): "exists", ("akii",): "Did you mean 'aki'", ("aki", "../x"): "cannot be"}.items():
        with pytest.raises(SystemExit, match=message):
            icubench(monkeypatch, "copy", *words)
    icubench(monkeypatch, "list")
    lines = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines()}
    assert (lines["variables/hr"], lines["tasks/mine"][0]) == (["yours", "Pulse"], "yours")
    assert lines["variables/lact"] == ["bundled", "Lactate"] and "prompts/zero_shot" in lines


def test_a_file_extends_another_and_changes_a_few_keys():
    Path("config/models/lightgbm.yaml").write_text("extends: lightgbm\nparams: {num_leaves: 3}")
    Path("config/models/own.yaml").write_text("extends: lightgbm\nhistory: 12")
    Path("config/tasks").mkdir()
    Path("config/tasks/cv.yaml").write_text("extends: aki\nsplit: {kind: folds, k: 3}")
    Path("config/tasks/sites.yaml").write_text("extends: cv\nsplit: {kind: by, column: hospital}")
    plan = load_plan(overrides={"models": ["own"], "tasks": ["cv", "sites", "aki", "dos"], "split": "five_folds"})
    usual = yaml.safe_load((bundled.CONFIG / "models/lightgbm.yaml").read_text())["params"]
    assert (plan.model("own").params, plan.model("own").history) == (usual | {"num_leaves": 3}, 12)
    assert [(task.kind, task.own_split.kind, task.own_split.k) for task in plan.tasks.values()] == [
        ("aki", "folds", 3),
        ("aki", "by", None),
        ("aki", "folds", 5),
        ("dos", "protocol", None),
    ]
    assert ("synthetic_mimic", "sites") not in plan.cells
    Path("config/tasks/cv.yaml").write_text("extends: sites")
    with pytest.raises(InputError, match="leads back"):
        load_plan(overrides={"tasks": ["cv"]})


def test_the_fits_seed_moves_no_split_that_has_its_own():
    def keys(**config):
        plan = load_plan(overrides={"models": ["lightgbm"], "tasks": ["aki"]} | config)
        return plan.data.cohort("synthetic_eicu", "aki").key, plan.fitted.fit("lightgbm", "aki", "synthetic_eicu").key

    first, refitted, redrawn = (keys(seed=fit, split={"seed": split}) for fit, split in ((0, 0), (1, 0), (0, 1)))
    assert first[0] == refitted[0] != redrawn[0] and len({first[1], refitted[1], redrawn[1]}) == 3


@pytest.mark.parametrize(
    ("config", "model", "words"),
    [
        ({"split": {"kind": "fold"}}, "", "Did you mean 'folds'"),
        ({"split": {"k": 3}}, "", "has no 'k'"),
        ({"split": {"kind": "folds", "kk": 3}}, "", "unknown key 'split.kk'"),
        ({"split": {"kind": "file", "path": "no.csv"}}, "", "no.csv cannot be read"),
        ({"pooled": [["synthetic_eicu", "mimic"]]}, "", "no dataset 'mimic'"),
        ({"transfer": {"test_on": "al"}}, "", "transfer.test_on"),
        ({}, "kind: lightgbm\nvariables: [pulse, lactt]", "Did you mean 'lact'"),
        ({}, "kind: torch", "needs 'module'"),
        ({}, "kind: torch\nmodule: nowhere.Net", "no module 'nowhere'"),
        ({}, "kind: predictions\nfile: p.csv", "cannot predict several tasks"),
        ({}, "kind: predictions\nfile: p.csv\ntasks: [aki]", "cannot predict several datasets"),
    ],
)
def test_a_fault_in_a_split_or_a_method_stops_the_plan(config, model, words):
    Path("config/models/own.yaml").write_text(model or "kind: lightgbm")
    with pytest.raises(InputError, match=re.escape(words)):
        load_plan(overrides={"models": ["own"]} | config)


def test_a_named_split_keeps_its_folds_under_another_seed():
    Path("config/tasks").mkdir()
    Path("config/tasks/cv.yaml").write_text("extends: aki\nsplit: five_folds")
    Path("config/tasks/again.yaml").write_text("extends: cv\nsplit: {seed: 1}")
    split = load_plan(overrides={"tasks": ["again"], "models": []}).tasks["again"].split
    assert (split.kind, split.k, split.seed) == ("folds", 5, 1)


def test_what_snakemake_hands_on_as_text_gets_its_type():
    Path("mine.py").touch()
    split = {"kind": "mine.divide", "params": {"share": "0.2", "flag": "false", "word": "old"}}
    config = load_plan(overrides={"split": split, "max_epochs": "null", "models": [], "report": {"title": "1"}}).config
    assert config.split.params == {"share": 0.2, "flag": False, "word": "old"}
    assert (config.max_epochs, config.report.title) == (None, "1")


@pytest.mark.parametrize(
    "task", ["kind: mine.f\nparams: {of: h.csv}", "extends: aki\nsplit: {kind: mine.f, params: {of: h.csv}}"]
)
def test_a_file_that_a_tasks_or_a_splits_params_name_is_part_of_its_key(task):
    Path("mine.py").touch()
    Path("config/tasks").mkdir()
    Path("config/tasks/own.yaml").write_text(task)
    keys = set()
    for text in ("1", "22"):
        Path("h.csv").write_text(text)
        keys.add(load_plan(overrides={"tasks": ["own"], "models": []}).data.cohort("synthetic_eicu", "own").key)
    assert len(keys) == 2
