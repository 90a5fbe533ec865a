"""A server's faults and a provider's quirks, through the real LiteLLM on loopback."""

import json
import logging
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

from icubench import bundled
from icubench.commands.estimate import estimate
from icubench.config.llm import LlmSpec
from icubench.core.errors import InputError
from icubench.llm import served
from icubench.llm.cache import AnswerCache
from icubench.llm.cutting import was_cut
from icubench.llm.messages import Reply
from icubench.predictions import read_about
from tests.llm.server import completion, failure, obliging
from tests.llm.test_client import GEMINI, ONE_CALL, ask, request, stored

NO_CHOICES = (200, completion("")[1] | {"choices": []}, {})
WEB_PAGE = (200, b"<html>Down for maintenance</html>", {"Content-Type": "text/html"})
FAULTS = {
    "500": failure(500),
    "503": failure(503),
    "429": failure(429),
    "no choices": NO_CHOICES,
    "web page": WEB_PAGE,
    "gateway's 403": (403, *WEB_PAGE[1:]),
    "half a body": (200, b'{"id": "1", "choi', {}),
    "error under 200": (200, {"error": {"message": "upstream failed"}}, {}),
    "broken off": completion('{"diagnosis": "aki", "probability": 9, "explanation": "x"}', "error"),
    "hollow": completion(None, usage=False),
    "hang-up": None,
}


def prompt(body):
    return body["messages"][-1]["content"]


def spoil(server, faults):
    """The n-th distinct prompt always gets `faults[n]`, where there is one. Returns the prompts in that order."""
    seen = {}

    def answer(body):
        with server.lock:
            number = seen.setdefault(prompt(body), len(seen))
        return faults[number] if number in faults else obliging(body)

    server.answer = answer
    return seen


def warnings(caplog):
    return "\n".join(record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING)


@pytest.mark.parametrize("concurrency", [1, 16])
def test_one_failing_prompt_is_invalid_and_alone_is_asked_again_next_time(project, concurrency):
    project.model(retries=1, concurrency=concurrency)
    seen = spoil(project.server, {0: failure(500)})
    specs = []
    for _ in range(2):
        project.server.bodies.clear()
        specs.append(project.command())
        assert Counter(project.run()["zero_shot"]["status"]) == {"ok": project.samples - 1, "server_error": 1}
    assert list(map(prompt, project.server.bodies)) == [next(iter(seen))] * 2
    project.server.answer = obliging
    specs.append(project.command())
    assert set(project.run()["zero_shot"]["status"]) == {"ok"}
    assert specs[0] != specs[1] != specs[2] == project.command()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_under_any_mix_of_faults_each_sample_is_answered_or_counted_and_no_fault_is_stored(project, caplog, seed):
    chance = random.Random(seed)
    project.model(retries=1, concurrency=chance.choice([1, 4, 16]), model=chance.choice(["openai/m", "hosted_vllm/m"]))
    places = chance.sample(range(0, project.samples, 2), project.samples // 3)
    faults = {place: chance.choice(list(FAULTS.values())) for place in places[2:]}
    seen = spoil(project.server, faults | {places[0]: completion("Hm."), places[1]: completion("", "content_filter")})
    expected = {"ok": project.samples - len(places), "server_error": len(faults), "unreadable": 1, "refused": 1}
    for _ in range(2):
        assert Counter(project.run()["zero_shot"]["status"]) == expected
    said = re.findall(r"(\d+) of \d+ samples are invalid as (\w+)", warnings(caplog))
    assert {status: int(count) for count, status in said} | {"ok": expected["ok"]} == expected
    assert len(stored(project.plan().llm.model("mine").model).answers) == project.samples - len(faults)
    project.server.answer, project.server.bodies = obliging, []
    assert "server_error" not in project.run()["zero_shot"]["status"]
    assert sorted(seen[prompt(body)] for body in project.server.bodies) == sorted(faults)


@pytest.mark.parametrize("model", ["hosted_vllm/m", "openai/m"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_outlasted(server, model, fault):
    server.script = [FAULTS[fault]] * 3 + [completion("{}")]
    assert [reply.text for reply in ask(server.url, model=model)[0]] == ["{}"]
    assert [reply.text for reply in stored(model).answers.values()] == ["{}"]


def test_a_fault_is_charged_what_the_server_says_it_cost(server):
    server.script = [NO_CHOICES, WEB_PAGE, completion("{}")]
    ask(server.url)
    assert stored().spent == pytest.approx(2 * ONE_CALL)


@pytest.mark.parametrize("concurrency", [1, 16])
@pytest.mark.parametrize("answered", [0, 5])
def test_an_outage_fails_the_job_each_time(project, concurrency, answered):
    project.model(retries=0, concurrency=concurrency)
    project.server.script, project.server.answer = [obliging] * answered, NO_CHOICES
    for _ in range(3):
        with pytest.raises(InputError, match="no answer"):
            project.run()
    assert not list(Path("results").glob("predictions/**/*.parquet"))


def test_one_rejected_prompt_among_answered_ones_does_not_stop_the_job(project):
    project.model(concurrency=1)
    spoil(project.server, {3: failure(400, "could not process")})
    assert Counter(project.run()["zero_shot"]["status"])["server_error"] == 1


def test_a_servers_fault_decides_no_vote_and_a_lost_turn_is_counted(project, caplog):
    project.model(methods=["rsmad"], retries=0, concurrency=1)
    project.server.script = [obliging, failure(500), obliging, completion("Hm.")]
    table = project.run()["rsmad"]
    assert table.select("status", "calls").rows() == [("server_error", 3)] + [("ok", 9)] * 5
    assert "without some of their steps: 1 unreadable" in warnings(caplog)


def test_tests_that_are_not_on_offer_are_counted(project, caplog):
    project.model(methods=["clinical"])
    project.server.answer = lambda body: obliging(body, tests=["chest x-ray", "heart rate"])
    project.run()
    assert f"{project.samples} tests or facts that it asked for were not on offer" in warnings(caplog)


def test_ask_again_pays_only_for_the_invalid_answers_and_is_priced(project):
    project.server.script = [completion("Hm."), completion(None, refusal="No")]
    project.run()
    project.model(ask_again=1)
    assert estimate(project.plan())[0]["mine"].most.calls == 2
    table = project.run()["zero_shot"]
    assert (set(table["status"]), table["calls"].sum()) == ({"ok"}, project.samples + 2)
    assert [body["seed"] != 0 for body in project.server.bodies[project.samples :]] == [True, True]


@pytest.mark.parametrize(
    ("model", "status", "error"),
    [
        ("xai/grok-4", 403, "Content violates usage guidelines. Failed check: SAFETY_CHECK_TYPE_BIO"),
        ("openai/m", 400, {"code": "invalid_prompt", "message": "Access is limited for safety reasons."}),
        ("openai/m", 400, {"code": "invalid_prompt", "message": "Try another."}),
        ("azure/m", 400, {"code": "content_filter", "message": "Filtered."}),
    ],
)
def test_a_filtered_prompt_is_refused(server, monkeypatch, model, status, error):
    monkeypatch.setenv("AZURE_API_KEY", "any-key")
    server.answer = (status, {"error": error}, {})
    assert ask(server.url, model=model)[0][0].status == "refused"


def reading(tokens):
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    return 200, completion("{}")[1] | {"usage": usage}, {}


def test_a_prompt_that_the_server_cut_is_paid_for_but_not_kept(server):
    long = request("Lactate 2, " * 2137)  # 23,507 characters
    server.script = [reading(2050), reading(9000)]
    assert [ask(server.url, long)[0][0].status for _ in range(3)] == ["prompt_too_long", "ok", "ok"]
    assert stored().spent == pytest.approx((2050 + 9000 + 100) / 1e6)


@pytest.mark.parametrize("fault", [Reply("ok", "old", 2050, 9), Reply("empty")])
def test_a_servers_fault_in_an_older_cache_is_asked_again_once(server, fault):
    long, cache = request("Lactate 2, " * 2137), AnswerCache(Path("cache"), "hosted_vllm/m")
    cache.store(long.key(LlmSpec(kind="llm", model="hosted_vllm/m").identity, 0), fault, 0)
    cache.close()
    server.script = [reading(9000)]
    assert ([ask(server.url, long)[0][0].text for _ in range(2)], len(server.bodies)) == (["{}", "{}"], 1)


def test_a_real_tokenizers_count_is_never_taken_for_a_cut_and_a_quarter_cut_off_is(project):
    import litellm

    project.model(methods=["few_shot", "chain_of_thought", "collaborative", "single_pass"])
    project.run()
    texts = [" ".join(message["content"] for message in body["messages"]) for body in project.server.bodies[::9]]
    for text in texts:
        tokens = litellm.encoding.encode(text * 20)
        whole, longer = (request(litellm.encoding.decode(tokens[:count])) for count in (2048, 2800))
        assert (was_cut(whole, Reply("ok", "", 2048)), was_cut(longer, Reply("ok", "", 2048))) == (False, True)


def test_the_model_that_answered_is_stored_and_warned_of_from_the_cache_too(project, caplog):
    project.model(model="xai/grok-4")
    project.server.answer = lambda body: (200, obliging(body)[1] | {"model": "grok-4.3"}, {})
    project.run()
    caplog.clear()
    shutil.rmtree("results/predictions")
    project.run()
    assert "grok-4 was asked for, and grok-4.3 answered" in warnings(caplog)
    assert read_about(project.plan().llm.entries[0].predictions)["answered_by"] == "grok-4.3"


@pytest.mark.parametrize(
    ("asked", "answered", "another"),
    [
        ("xai/grok-4", "grok-4-0709", False),
        ("openai/gpt-4o", "gpt-4o-2024-08-06", False),
        ("hosted_vllm/Org/Model", "org/model", False),
        ("openai/gpt-4o", "gpt-4o-mini", True),
        ("xai/grok-4", "grok-4-1", True),
        ("openai/gpt-4o-2024-05-13", "gpt-4o-2024-08-06", True),
    ],
)
def test_a_snapshot_is_not_another_model(asked, answered, another):
    assert served.is_another(LlmSpec(kind="llm", model=asked), answered) == another


@pytest.mark.parametrize(("model", "most"), [("xai/grok-3", 8), ("azure/m", 5), ("openai/m", 20)])
def test_seeds_and_logprobs_are_within_the_providers_limits(server, monkeypatch, model, most):
    monkeypatch.setenv("AZURE_API_KEY", "any-key")
    ask(server.url, *(request(schema=None, choices=("Yes", "No"), seed=seed) for seed in range(3)), model=model)
    seeds = {body["seed"] for body in server.bodies}
    assert ({body["top_logprobs"] for body in server.bodies}, len(seeds)) == ({most}, 3)
    assert (min(seeds) > 0) == model.startswith("xai")


@pytest.mark.parametrize(
    "model", ["gemini/gemini-2.5-flash", "openai/o3", "openai/gpt-5", "anthropic/m", "azure/o_series/m"]
)
def test_likelihood_is_left_out_where_the_api_lacks_it(project, model):
    project.model(model=model, methods=["likelihood", "zero_shot"])
    plan = project.plan()
    assert [entry.method for entry in plan.llm.entries] == ["zero_shot"]
    assert any("gives no log-probabilities" in note for note in plan.notes)


def test_a_server_that_refuses_logprobs_spoils_no_other_method(project):
    project.model(methods=["likelihood", "zero_shot"])
    project.server.answer = lambda body: failure(400, "logprobs: unsupported") if "logprobs" in body else obliging(body)
    statuses = {method: set(table["status"]) for method, table in project.run().items()}
    assert statuses == {"likelihood": {"no_logprobs"}, "zero_shot": {"ok"}}


def test_a_server_that_ignores_logprobs_leaves_nothing_in_the_cache(project):
    project.model(methods=["likelihood"])
    project.server.answer = completion("No", "length")
    assert set(project.run()["likelihood"]["status"]) == {"no_logprobs"}
    project.server.answer = obliging
    assert set(project.run()["likelihood"]["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"context_tokens": 4096}, "'context_tokens' has no effect"),
        ({"max_text_chars": 99, "structured_output": False}, "'max_text_chars' has no effect"),
        ({"hybrid_trained_on": "all"}, "'hybrid_trained_on' has no effect"),
        ({"roles": {"remote": "mine"}}, "'roles.remote' has no effect"),
        ({"tasks": ["aki", "doss"]}, "Did you mean 'dos'"),
    ],
)
def test_a_key_without_effect_gets_a_note(project, fields, note):
    assert not any("config/models" in each for each in project.plan().notes)
    project.model(**fields)
    assert any(note in each for each in project.plan().notes)


def test_geminis_wait_is_read_from_the_body(server):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.7s"}]
    quota = {"error": {"code": 429, "message": "You exceeded your current quota.", "details": details}}
    server.script = [(429, quota, {}), (200, GEMINI, {})]
    ask(server.url, model="gemini/gemini-2.5-flash")
    assert server.times[1] - server.times[0] >= 0.7


def test_reasoning_beyond_max_tokens_is_charged_and_set_aside_from_then_on(server):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 20_100}
    server.answer = (200, completion("{}")[1] | {"usage": usage}, {})
    with pytest.raises(InputError, match="budget"):
        ask(server.url, *map(request, "abcd"), model="xai/grok-4", budget=0.25, concurrency=1)
    assert stored("xai/grok-4").spent == pytest.approx(2 * 0.1001)


def test_an_azure_reasoning_deployment_is_explained_and_works(server, monkeypatch):
    monkeypatch.setenv("AZURE_API_KEY", "any-key")
    refusal = failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    server.answer = lambda body: refusal if "max_tokens" in body else completion("{}")
    with pytest.raises(InputError, match="azure/o_series/NAME"):
        ask(server.url, model="azure/mine")
    assert ask(server.url, model="azure/o_series/mine")[0][0].status == "ok"
    assert b"/deployments/mine/" in server.raw[-1]


@pytest.mark.parametrize("change", ["renamed", "unused"])
def test_nothing_is_sent_if_litellm_escapes_the_guard(server, monkeypatch, change):
    import httpx
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

    if change == "renamed":
        monkeypatch.delattr(AsyncHTTPHandler, "create_client")
    else:
        monkeypatch.setattr(AsyncHTTPHandler, "client", httpx.AsyncClient(trust_env=False))
    with pytest.raises(InputError, match="cannot be kept from following proxies"):
        ask(server.url)
    assert server.bodies == []


def test_prompts_and_answers_are_the_owners_and_a_folders_path_is_in_no_result(project, tmp_path):
    weights = tmp_path / "dr_who" / "tuned"
    project.model(model=f"hosted_vllm/{weights}")
    project.server.answer = lambda body: (200, obliging(body)[1] | {"model": body["model"]}, {})
    Path("results/transcripts").mkdir(mode=0o755)  # as Snakemake does
    project.run()
    (entry,) = project.plan().llm.entries
    private = ["results/transcripts", f"results/transcripts/{entry.stem}.parquet", entry.predictions]
    assert [Path(path).stat().st_mode & 0o077 for path in private] == [0, 0, 0]
    assert not re.search("dr_who|tuned", json.dumps(read_about(entry.predictions)))


@pytest.mark.slow
def test_the_workflow_asks_again_after_a_servers_fault_until_none_is_left(server):
    config = {"datasets": [{"name": "toy", "source": "mimic_iv", "synthetic": {"stays": 150}}], "tasks": ["mortality"]}
    model = {"kind": "llm", "model": "hosted_vllm/m", "endpoint": server.url, "retries": 0}
    Path("config/models").mkdir(parents=True)
    Path("config/config.yaml").write_text(json.dumps(config | {"models": ["mine"], "skip_llms": False}))
    Path("config/models/mine.yaml").write_text(json.dumps(model))

    def run():
        server.bodies.clear()
        words = [
            "-m",
            "snakemake",
            "--snakefile",
            bundled.ROOT / "Snakefile",
            "--cores",
            "1",
            "results/leaderboard.csv",
        ]
        done = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        row = pl.read_csv("results/leaderboard.csv").filter(model="mine").row(0, named=True)
        return len(server.bodies), row, done.stdout + done.stderr

    spoil(server, {2: failure(500)})
    _, row, said = run()
    assert (row["status"], row["valid_rate"] < 1, row["answered_by"]) == ("ok", True, "scripted")
    assert "invalid as server_error" in said
    server.answer = obliging
    asked, row, _ = run()
    assert (asked, row["valid_rate"]) == (1, 1)
    assert "Nothing to be done" in run()[2]
