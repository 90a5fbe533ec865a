import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from icubench import bundled
from icubench.config.reading import read_yaml
from icubench.core.errors import InputError
from icubench.plan.plan import load_plan


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config/models").mkdir(parents=True)


def refusal(config, model=""):
    Path("mine.yaml").write_text(config)
    Path("config/models/own.yaml").write_text(model)
    with pytest.raises(InputError) as caught:
        load_plan([Path("mine.yaml")])
    return str(caught.value)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("modles: [lightgbm]", ["'modles'", "'models'"]),
        ("models: [lightgmb]", ["lightgmb", "'lightgbm'"]),
        ("tasks: [sepsys]", ["sepsys", "'sepsis'"]),
        ("small_test_set: {stay: 3}", ["'small_test_set.stay'", "'stays'"]),
        ("datasets: [{name: a, source: eicu, pth: x}]", ["'datasets[0].pth'", "'path'"]),
        ("datasets: [{name: a, source: mimiciv, path: x}]", ["'mimiciv'", "'mimic_iv'"]),
        ("datasets: [{name: '../a; rm', source: eicu, path: x}]", ["datasets[0].name", "letters, digits"]),
        ("# nothing", ["holds no settings"]),
        ("report:\nseed: 1", ["'report' has no value"]),
        ("models: [gru, gru]", ["'gru' 2 times"]),
        ("datasets: [{name: 2024, source: eicu, demo: true}]", ["datasets[0].name", "quotes"]),
        ("tasks: [tables]", ["'tables'", "another name"]),
        ("models: lightgbm", ["'models'", "list"]),
        ("seed: 1\nseed: 2", ["line 2", "set twice"]),
        ("tasks:\n\t- aki", ["line 2", "spaces"]),
    ],
)
def test_a_mistake_gets_its_file_key_and_remedy(config, words):
    message = refusal(config)
    assert all(word in message for word in ["mine.yaml", *words]), message


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("kind: lightgmb", "'lightgbm'"),
        ("kind: lightgbm\nparms: {}", "'params'"),
        ("kind: lightgbm\nsearch: {num_leaves: {low: 3, hihg: 9}}", "'high'"),
        ("kind: no_such_module.Model", "no module 'no_such_module'"),
        ("kind: gru\nhistory: stay", "causal_gru"),
    ],
)
def test_a_mistake_in_a_model_file(model, words):
    message = refusal("models: [own]", model)
    assert "config/models/own.yaml" in message and words in message, message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_from_windows_read_the_same(encoding, newline):
    Path("a.yaml").write_text("title: Zürich\nparams: {rate: 1e-3}\n", encoding=encoding, newline=newline)
    assert read_yaml(Path("a.yaml")) == {"title": "Zürich", "params": {"rate": 0.001}}


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 40 + "]" * 40,
        "a: " + "[" * 5000 + "]" * 5000,
        "a: " + "x" * 1_000_001,
        "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        "a: &a [*a]",
    ],
    ids=["nesting", "deep nesting", "size", "aliases", "cycle"],
)
def test_input_past_a_limit_is_refused(text):
    Path("a.yaml").write_text(text)
    with pytest.raises(InputError, match=r"limit|more than|maximum nesting"):
        read_yaml(Path("a.yaml"))


def test_a_settings_file_runs_no_code():
    Path("a.yaml").write_text("a: !!python/object/apply:pathlib.Path [x]")
    with pytest.raises(InputError, match="line 1"):
        read_yaml(Path("a.yaml"))


def test_the_working_directorys_model_file_wins():
    Path("config/models/lightgbm.yaml").write_text("kind: lightgbm\nparams: {num_leaves: 7}")
    assert load_plan().model("lightgbm").params == {"num_leaves": 7}


def test_every_bundled_model_file_is_valid():
    plan = load_plan()
    kinds = {plan.model(path.stem).kind for path in (bundled.CONFIG / "models").glob("*.yaml")}
    assert {"llm", "lightgbm", "causal_gru"} <= kinds


def test_the_conda_environment_holds_the_locked_versions_of_every_dependency():
    project, lock = (tomllib.loads((bundled.ROOT / name).read_text()) for name in ("pyproject.toml", "uv.lock"))
    in_conda = {"sys_platform": "linux", "python_version": "3.11"}
    required = map(Requirement, project["project"]["dependencies"])
    needed = {each.name for each in required if not each.marker or each.marker.evaluate(in_conda)}
    locked = {f"{package['name']}=={package['version']}" for package in lock["package"]}
    pinned = yaml.safe_load((bundled.ROOT / "envs/icubench.yaml").read_text())["dependencies"][-1]["pip"]
    assert {line.split("==")[0] for line in pinned} == {name for name in needed if not name.startswith("snakemake")}
    assert set(pinned) <= locked
