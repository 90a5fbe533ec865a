"""Planning alone: no request is made in these tests, so the hosts that they name are never contacted."""

import subprocess
import sys
from datetime import date

import pytest

from icubench import bundled
from icubench.config.llm import LlmSpec
from icubench.config.reading import read_yaml
from icubench.core.errors import InputError
from icubench.plan.plan import load_plan

HOSTED = {"model": "openai/gpt-5", "endpoint": None}


@pytest.fixture
def restricted(project):
    project.config["datasets"][0]["access"] = "restricted"
    return project


def leave(level, to="openai", dataset="toy"):
    return {"allow": [{"dataset": dataset, "to": to, "level": level}]}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (HOSTED, {}),
        (HOSTED, leave("metadata")),
        (HOSTED, leave("values", to="anthropic")),
        (HOSTED, leave("values", dataset="other")),
        (HOSTED, {"own_hosts": ["openai"]}),
        ({"model": "openai/gpt-5", "endpoint": "https://gateway.invalid/v1"}, leave("values")),
        ({"endpoint": "http://localhost.invalid/v1"}, {}),
        ({"endpoint": "http://127.0.0.1.invalid/v1"}, {}),
        ({}, {"overrides": {"mine": {"endpoint": "http://gpu.invalid/v1"}}}),
    ],
)
def test_restricted_values_are_refused_while_planning(restricted, model, settings):
    restricted.model(**model)
    restricted.config["llm"] = settings
    with pytest.raises(InputError, match=r"would send patient values from the restricted dataset 'toy'"):
        restricted.plan()


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ({}, {}),
        ({"endpoint": "http://[::1]:8000/v1"}, {}),
        ({"endpoint": None}, {}),
        ({"endpoint": None, "model": "transformers/a/b"}, {}),
        ({"endpoint": "http://GPU.invalid:8000/v1"}, {"own_hosts": ["gpu.invalid"]}),
        (HOSTED, leave("values")),
    ],
)
def test_local_models_and_given_leave_pass(restricted, model, settings):
    restricted.model(**model)
    restricted.config["llm"] = settings
    assert len(restricted.plan().llm.entries) == 1


def test_metadata_leave_covers_the_remote_role_and_no_other(restricted):
    restricted.model("far", **HOSTED)
    restricted.model(methods=["care"], roles={"remote": "far"})
    with pytest.raises(InputError, match="level: metadata"):
        restricted.plan()
    restricted.config["llm"] = leave("metadata")
    assert set(restricted.plan().llm.jobs["mine"].models) == {"mine", "far"}
    restricted.model(methods=["rsmad"], roles={"agents": ["mine", "mine", "far"]})
    with pytest.raises(InputError, match="level: values"):
        restricted.plan()


def test_a_hybrid_may_be_trained_elsewhere_under_that_datasets_rules(project):
    project.config["datasets"].append({"name": "other", "source": "eicu", "synthetic": {}, "access": "restricted"})
    hybrid = {"methods": ["hybrid"], "datasets": ["toy"], "hybrid_trained_on": ["other"]}
    project.model(**hybrid)
    job = project.plan().llm.jobs["mine"]
    assert [(entry.method, entry.trained_on, entry.baseline) for entry in job.entries] == [
        ("hybrid", "other", "xgboost"),
        ("hybrid_weighted", "other", "xgboost"),
    ]
    assert "results/models/xgboost/aki/other" in project.plan().llm.llm("mine").input_paths["models"]
    project.model(**hybrid, **HOSTED)
    with pytest.raises(InputError, match="restricted dataset 'other'"):
        project.plan()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"methods": ["zeroshot"]}, "Did you mean 'zero_shot'"),
        ({"params": {"api_base": "x"}}, "not a setting"),
        ({"params": {"max_tokens": "many"}}, "whole number"),
        ({"params": {"extra_body": {"max_tokens": 9000}}}, "cannot set 'max_tokens'"),
        ({"params": {"extra_body": "top_k=5"}}, "'key: value' pairs"),
        ({"model": "azure/m", "endpoint": None}, "needs 'endpoint'"),
        ({"vllm": {"arguments": ["--api_key", "k"]}}, "sets --api_key itself"),
        ({"model": "gpt-5"}, "provider/name"),
        ({"model": "cohere/command"}, "'endpoint' works with"),
        ({"endpoint": "http://me:pw@127.0.0.1/v1"}, "no password"),
        ({"api_key_env": "sk-abc123"}, "never the key itself"),
        ({"price": None, "budget": 5}, "a budget needs a price"),
        ({"vllm": {"arguments": ["--host=0.0.0.0"]}}, "sets --host itself"),
        ({"methods": ["care"]}, "needs 'roles.remote'"),
        ({"methods": ["care"], "roles": {"remote": "xgboost"}}, "is not an LLM"),
        ({"methods": ["hybrid"], "hybrid_model": "lightgbm"}, "kind xgboost"),
    ],
)
def test_a_faulty_model_file_is_explained(project, fields, message):
    project.model(**fields)
    with pytest.raises(InputError, match=message) as raised:
        project.plan()
    assert "sk-abc123" not in str(raised.value)


def test_an_api_version_needs_no_quotes(project):
    project.model(params={"api_version": date(2024, 10, 21)})
    assert project.plan().llm.model("mine").params == {"api_version": "2024-10-21"}


def test_one_name_at_two_addresses_is_pointed_out(project):
    project.config |= {"models": ["mine", "twin"], "tasks": ["aki"]}
    for revision, notes in ((None, 1), ("other", 0)):
        project.model("twin", model="hosted_vllm/mine", endpoint="http://127.0.0.1:1/v1", revision=revision)
        assert sum("share its cached answers" in note for note in project.plan().notes) == notes


def test_a_file_that_a_template_includes_reruns_it(project):
    project.write("config/prompts/zero_shot.j2", '{% include "mine/hint.txt" %}')
    keys = set()
    for hint in ("one", "another"):
        project.write("config/prompts/mine/hint.txt", hint)
        keys.add(project.keys()[0])
    assert len(keys) == 2


def test_a_faulty_threshold_file_is_explained(project):
    project.write(
        "config/methods/care.yaml", (bundled.CONFIG / "methods/care.yaml").read_text().replace("sofa_cns", "cns")
    )
    project.model(methods=["care_backbone"])
    with pytest.raises(InputError, match=r"care\.yaml.*flags\.organ.*'cns' is not known"):
        project.plan()


def test_what_cannot_be_served_is_left_out_with_a_reason(project):
    project.model(methods=["single_pass", "zero_shot"], tasks=["aki"], test_set="full")
    plan = project.plan()
    assert [(entry.method, entry.test_sets) for entry in plan.llm.entries] == [("zero_shot", ("full", "small"))]
    assert plan.notes == ["single_pass of mine is left out: it needs MIMIC-DOS"]
    project.config["skip_llms"] = True
    assert project.plan().llm.entries == []


def test_every_bundled_model_is_valid_and_every_hosted_one_has_a_budget():
    files = [read_yaml(path) for path in (bundled.CONFIG / "models").glob("*.yaml")]
    specs = [LlmSpec(**fields) for fields in files if fields.get("kind") == "llm"]
    hosted = [spec for spec in specs if spec.model and spec.backend == "api" and not spec.endpoint]
    assert len(hosted) == 10
    assert all(spec.price and spec.budget for spec in hosted)


@pytest.mark.parametrize(("paper", "jobs"), [("pulse", 14), ("care", 6)])
def test_the_papers_configs_plan_on_synthetic_data_and_need_leave_for_real_data(paper, jobs):
    path = bundled.CONFIG / f"{paper}.yaml"
    datasets = [{**dataset, "path": None, "synthetic": {}} for dataset in read_yaml(path)["datasets"]]
    plan = load_plan([path], {"datasets": datasets})
    assert len(plan.llm.jobs) == jobs
    assert [note for note in plan.notes if "retired" not in note] == []
    with pytest.raises(InputError, match="would send"):
        load_plan([path], {"datasets": [{**dataset, "access": "restricted"} for dataset in datasets]})


def test_planning_imports_nothing_heavy():
    check = "import sys, icubench.plan.llm; sys.exit(len({'litellm', 'torch', 'polars', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_a_hybrid_between_two_listings_of_one_database_is_left_out_with_a_note(project):
    project.config["datasets"].append(project.config["datasets"][0] | {"name": "twin", "protocol": "yaib"})
    project.model(methods=["hybrid"], hybrid_trained_on="all")
    plan = project.plan()
    assert {(entry.trained_on, entry.dataset) for entry in plan.llm.entries} == {("toy", "toy"), ("twin", "twin")}
    assert "hybrid of mine from twin to toy is left out: they share patients" in plan.notes


@pytest.mark.parametrize(("name", "rows"), [("fine_tuning", 3), ("retrieval", 4), ("larger_llm", 2)])
def test_the_configs_of_small_llms_plan_all_their_rows_on_one_draw(name, rows):
    plan = load_plan([bundled.CONFIG / f"{name}.yaml"])
    assert (len(plan.evaluation.entries), plan.notes, plan.config.small_test_set.draws) == (rows, [], 1)
