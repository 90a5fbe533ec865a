"""Whole jobs, from a model file to predictions."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import polars as pl
import pytest

from icubench.commands.estimate import estimate, print_estimate
from icubench.config.llm_catalog import method_names
from icubench.core.errors import InputError
from icubench.inputs.cohort import Cohort
from icubench.llm.transcripts import read_transcripts
from icubench.predictions import read_about
from icubench.solvers.templates import Templates
from icubench.solvers.work import Work
from tests.llm import server as fake_vllm
from tests.llm.server import completion, failure


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_every_method_runs_within_its_estimate_and_a_rerun_is_free_and_equal(project):
    methods = method_names()
    project.model(methods=methods, roles={"remote": "mine"})
    before = estimate(project.plan())[0]["mine"]
    assert project.server.bodies == []
    first = project.run()
    assert {name: set(table["status"]) for name, table in first.items()} == {name: {"ok"} for name in methods}
    calls = len(project.server.bodies)
    assert 0.7 * before.least.calls <= calls <= before.most.calls
    assert len({json.dumps(body) for body in project.server.bodies}) == calls
    shutil.rmtree("results/predictions")
    assert all(table.equals(first[name]) for name, table in project.run().items())
    assert len(project.server.bodies) == calls
    after = estimate(project.plan())[0]["mine"]
    assert (after.most.calls, after.spent) == (0, pytest.approx(calls * 150e-6))


def test_overlapping_draws_are_asked_once_with_usage_settings_and_transcripts(project):
    project.model(params={"temperature": 0.4})
    assert estimate(project.plan())[0]["mine"].least.calls == project.samples < 5 * 9
    table = project.run()["zero_shot"]
    assert len(project.server.bodies) == len(table) == project.samples
    assert table.select("calls", "tokens_in", "tokens_out", "cost").unique().rows() == [
        (1, 100, 10, pytest.approx(150e-6))
    ]
    (entry,) = project.plan().llm.entries
    about = read_about(Path(entry.predictions))
    assert [about["key"]] == project.keys()
    assert about["settings"]["roles"]["local"]["sent"] == {"temperature": 0.4, "max_tokens": 512, "seed": 0}
    transcripts = read_transcripts(Path(f"results/transcripts/{entry.stem}.parquet"))
    assert list(transcripts) == table.select("stay_id", "hour").rows()
    sent = [body["messages"] for body in project.server.bodies]
    assert all(each["calls"][0]["messages"] in sent for each in transcripts.values())


def test_recalibration_is_priced_beforehand_and_asks_about_validation_samples_alone(project, capsys):
    project.config["recalibrate"] = {"models": ["mine"], "samples": 20}
    assert estimate(project.plan())[0]["mine"].least.calls == project.samples + 20
    print_estimate(project.plan())
    said = capsys.readouterr().out
    assert "of 20 validation samples are positive" in said and "the 95% interval will be about" in said
    asked = project.run()["zero_shot+validation"]
    assert (
        asked.join(pl.read_parquet("results/data/toy/aki/samples.parquet"), on=["stay_id", "hour"])["split"].to_list()
        == ["val"] * 20
    )
    assert {entry.method for entry in project.plan().evaluation.entries.values()} == {
        "zero_shot",
        "zero_shot+recalibrated",
    }


def test_an_unknown_price_is_never_zero(project, capsys):
    project.model(price=None)
    print_estimate(project.plan())
    assert "unknown price" in capsys.readouterr().out
    assert project.run()["zero_shot"]["cost"].null_count() == project.samples


def test_the_estimate_needs_no_cohort(project, capsys):
    shutil.rmtree("results")
    project.model(methods=["few_shot", "hybrid"])
    print_estimate(project.plan())
    assert "0 to 25,000" in capsys.readouterr().out


def test_invalid_answers_have_no_score(project):
    project.server.script = [completion("I decline."), completion("{", "length")]
    invalid = project.run()["zero_shot"]
    invalid = invalid.filter(invalid["status"] != "ok")
    assert sorted(invalid.select("status", "probability", "decision").rows()) == [
        ("truncated", None, None),
        ("unreadable", None, None),
    ]


def test_an_outage_fails_the_job_and_the_rerun_pays_only_the_rest(project):
    project.model(retries=1, concurrency=1)
    project.server.script = [project.server.answer] * 4 + [failure(503)] * 6
    with pytest.raises(InputError, match="no answer"):
        project.run()
    assert not [*Path("results").glob("predictions/**/*.parquet"), *Path("results").rglob(".partial*")]
    assert set(project.run()["zero_shot"]["status"]) == {"ok"}
    assert len(project.server.bodies) == project.samples + 6


@pytest.mark.slow
def test_after_kill_9_only_the_calls_in_flight_are_paid_again(project):
    project.model(concurrency=2)
    project.server.delay = 0.3
    job = project.start()
    wait_for(lambda: len(project.server.bodies) >= 6)
    job.kill()
    job.wait()
    project.server.delay = 0
    project.run()
    assert project.samples <= len(project.server.bodies) <= project.samples + 2


@pytest.mark.slow
def test_two_jobs_at_once_pay_for_each_answer_once(project):
    project.model("twin", model="hosted_vllm/mine")
    project.config["models"] = ["mine", "twin"]
    project.server.delay = 1
    job = project.start()
    wait_for(lambda: project.server.bodies)
    project.run("twin")
    assert (job.wait(), len(project.server.bodies)) == (0, project.samples)


def test_two_files_for_one_model_pay_once_for_equal_requests_and_are_two_voices(project):
    project.model("twin", model="hosted_vllm/mine")
    project.model(methods=["single_pass", "majority_vote"], roles={"agents": ["twin", "mine", "twin"]})
    project.server.delay = 0.1
    project.run()
    assert sorted(body["seed"] for body in project.server.bodies) == [0] * 6 + [1] * 6 + [2] * 6


def test_examples_come_from_both_classes_of_the_training_split(project):
    project.model(methods=["few_shot"])
    work = Work(project.plan().llm.jobs["mine"].work[0], 0, Templates())
    train = Cohort.from_spec(work.entry.cohort).rows("train").select("stay_id", "hour", "label").rows()
    examples = [
        (chart.case.stay_id, chart.case.hour, label) for chart, label in next(work.questions(work.samples())).examples
    ]
    assert set(examples) <= set(train)
    assert [label for _, _, label in examples] == [0, 1, 0]


def test_an_unfitted_xgboost_is_never_a_default_score(project):
    Path("results/models/xgboost/aki/toy/model.json").write_text(
        '{"format_version": 1, "encoder": null, "status": "few"}'
    )
    project.model(methods=["hybrid"])
    assert (set(project.run()["hybrid"]["status"]), project.server.bodies) == ({"no_fitted_model"}, [])


def test_a_users_template_is_used_and_reruns_only_its_method(project):
    project.model(methods=["zero_shot", "aggregation"])
    before = project.keys()
    project.model(methods=["zero_shot", "aggregation"], budget=9, concurrency=2)
    project.write("config/prompts/zero_shot.j2", "Mine: {{ chart.series(['lact'])[0].mean | number }}")
    assert [new == old for new, old in zip(project.keys(), before, strict=True)] == [False, True]
    project.run()
    assert project.server.bodies[0]["messages"][1]["content"].startswith("Mine: ")


def serve_by_workflow(project, name="mine", **fields):
    Path(name).mkdir(exist_ok=True)  # as the folder of weights
    project.model(name, endpoint=None, price=None, **fields)
    project.config["llm"] = {"vllm_command": [sys.executable, fake_vllm.__file__]}


def started():
    return [json.loads(line) for line in Path("started.jsonl").read_text().splitlines()]


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_vllm_starts_once_for_all_work_stops_and_is_not_needed_when_cached(project):
    options = {"quantization": "fp8", "context_tokens": 4096, "vllm": {"tensor_parallel": 1}}
    serve_by_workflow(project, methods=["zero_shot", "likelihood", "single_pass"], **options)
    for _ in range(2):
        assert project.run()["likelihood"]["cost"].sum() == 0
    (server,) = started()
    assert not is_running(server["pid"])
    assert server["vocabulary"].startswith("446a9538cb6c348e")  # o200k_base's SHA-256, as tiktoken checks it
    for words in ("--host 127.0.0.1", "--enable-prefix-caching", "--quantization fp8", "--max-model-len 4096"):
        assert words in " ".join(server["argv"])


def test_the_models_of_a_debate_get_gpus_of_their_own(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6,7")
    serve_by_workflow(project, "big", vllm={"tensor_parallel": 2})
    serve_by_workflow(project, "small")
    serve_by_workflow(project, methods=["majority_vote"], roles={"agents": ["mine", "big", "small"]})
    assert project.plan().llm.jobs["mine"].gpus == 4
    project.run()
    assert sorted(gpu for server in started() for gpu in server["gpus"].split(",")) == list("4567")


def test_a_server_that_dies_fails_the_job_with_its_log(project):
    serve_by_workflow(project)
    project.config["llm"] = {"vllm_command": [sys.executable, "-c", "raise SystemExit('out of memory')"]}
    with pytest.raises(InputError, match=r"(?s)vLLM stopped.*out of memory"):
        project.run()


@pytest.mark.parametrize(
    ("card", "driver", "cause"),
    [
        ("Tesla V100-SXM2-32GB, 7.0", "580.65.06", "V100-SXM2-32GB has compute capability 7.0.*needs 7.5"),
        ("NVIDIA A100, 8.0", "535.104.05", "driver is 535.104.05.*needs 580"),
        ("NVIDIA A100, 8.0", "580.65.06", r"stopped\. Its log"),
    ],
)
def test_a_gpu_or_driver_that_is_too_old_is_named(project, monkeypatch, card, driver, cause):
    cards = f"echo '0, GPU-a, Quadro P400, 6.1'; echo '1, GPU-b, {card}'"
    project.write("bin/nvidia-smi", f'#!/bin/sh\ncase "$1" in *driver*) echo {driver};; *) {cards};; esac')
    Path("bin/nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    serve_by_workflow(project)
    project.config["llm"] = {"vllm_command": [sys.executable, "-c", "raise SystemExit('Engine failed')"]}
    with pytest.raises(InputError, match=cause):
        project.run()


@pytest.mark.slow
def test_vllm_does_not_outlive_a_killed_job(project, monkeypatch):
    monkeypatch.setenv("FAKE_VLLM_DELAY", "100")
    serve_by_workflow(project)
    job = project.start()
    wait_for(lambda: Path("started.jsonl").exists() and started())
    assert is_running(started()[0]["pid"])
    job.kill()
    job.wait()
    wait_for(lambda: not is_running(started()[0]["pid"]))
