"""Servers that the workflow starts, the regional clouds, and the current hosted models, all on loopback."""

import asyncio
import json
import sys
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from icubench.config.llm import LlmSettings, LlmSpec
from icubench.config.reading import find_file, read_yaml
from icubench.core.errors import InputError
from icubench.llm.backends import regions, routing, vllm_needs
from icubench.llm.backends.vllm_server import ROUND_TRIP, VllmServer, serve_arguments
from icubench.llm.client import Site
from icubench.plan import privacy, retired
from tests.llm import server as fake_vllm
from tests.llm.server import completion
from tests.llm.test_client import ANTHROPIC, GEMINI, XAI, ask, request

BEDROCK = {
    "output": {"message": {"role": "assistant", "content": [{"text": "{}"}]}},
    "stopReason": "end_turn",
    "usage": {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110},
}
ON_BEDROCK = {"model": "bedrock/eu.anthropic.claude-sonnet-4-6", "region": "eu-central-1"}
ON_VERTEX = {"model": "vertex_ai/gemini-2.5-flash-lite", "region": "europe-west4", "project": "ours"}


def bundled(name):
    return LlmSpec(**read_yaml(find_file("models", name, "test")))


def start_vllm():
    Path("weights").mkdir()
    site = Site(Path("cache"), vllm_command=[sys.executable, fake_vllm.__file__])
    started = VllmServer("m", LlmSpec(kind="llm", model="hosted_vllm/weights", concurrency=7), site)

    async def run():
        try:
            await started.start()
        finally:
            await started.close()

    asyncio.run(run())
    return json.loads(Path("started.jsonl").read_text())


def test_vllm_needs_no_compiler_and_reserves_only_the_calls_in_flight():
    note = start_vllm()
    assert note["flashinfer"] == "0"
    assert "--max-num-seqs 7" in " ".join(note["argv"])


def test_a_server_that_loses_spaces_is_asked_nothing(monkeypatch):
    monkeypatch.setenv("FAKE_VLLM_LOSES", " ")
    with pytest.raises(InputError, match="into 'Heartrate112"):
        start_vllm()


def test_gpt_oss_starts_with_the_flags_for_one_gpu():
    words = " ".join(serve_arguments(bundled("gpt_oss_120b"), Path("weights"), 1))
    assert "--max-num-seqs 32 --gpu-memory-utilization 0.95 --max-num-batched-tokens 1024" in words


def test_a_byte_level_tokenizer_under_llamas_name_is_read_as_what_it_is(tmp_path):
    import tokenizers
    import transformers

    folder, scratch = tmp_path / "weights", tmp_path / "scratch"
    scratch.mkdir()
    pieces = tokenizers.ByteLevelBPETokenizer()
    pieces.train_from_iterator([ROUND_TRIP], show_progress=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer).save_pretrained(folder)
    transformers.LlamaConfig().save_pretrained(folder)
    assert vllm_needs.mended_tokenizer(folder, scratch) is None
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "LlamaTokenizerFast"}')

    def round_trip(tokenizer):
        return tokenizer.decode(tokenizer.encode(ROUND_TRIP, add_special_tokens=False))

    assert round_trip(transformers.LlamaTokenizer.from_pretrained(folder)) != ROUND_TRIP
    mended = vllm_needs.mended_tokenizer(folder, scratch)
    named = json.loads((mended / "tokenizer_config.json").read_text())["tokenizer_class"]
    assert round_trip(getattr(transformers, named).from_pretrained(mended)) == ROUND_TRIP


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("gpt_6_2_sol", completion("{}")[1]),
        ("claude_sonnet_5_5", ANTHROPIC),
        ("gemini_3_8_flash", GEMINI),
        ("grok_4_7", XAI),
    ],
)
def test_a_current_model_answers_at_litellms_price(server, name, reply):
    spec = bundled(name)
    listed = retired.listed_models().get(spec.model) or retired.listed_models()[spec.weights]
    assert spec.price.of(3, 5) == pytest.approx(
        3 * listed["input_cost_per_token"] + 5 * listed["output_cost_per_token"]
    )
    assert retired.note(name, spec, date(2026, 12, 30)) is None
    server.answer = (200, reply, {})
    (answer,) = ask(server.url, request(sampling=spec.params), model=spec.model)[0]
    assert (answer.status, answer.text) == ("ok", "{}")
    assert "tool_choice" not in server.bodies[0]


def test_planning_says_when_a_model_is_retired():
    assert retired.note("o3", bundled("o3"), date(2026, 12, 10)) is None
    assert "retired since 2026-12-11" in retired.note("o3", bundled("o3"), date(2026, 12, 11))
    assert "does not list xai/grok-4" in retired.note("grok_4", bundled("grok_4"), date(2026, 1, 1))


@pytest.fixture
def signed_in(monkeypatch):
    """Invented credentials, so that neither cloud's library looks for any."""
    import google.auth
    from google.oauth2.credentials import Credentials

    monkeypatch.setattr(Credentials, "refresh", lambda *_: None)
    monkeypatch.setattr(google.auth, "default", lambda **_: (Credentials("invented"), "ours"))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "invented")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "invented")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_PROFILE", "AWS_ROLE_ARN", "AWS_BEARER_TOKEN_BEDROCK", "GOOGLE_APPLICATION_CREDENTIALS"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("fields", "reply", "sign"),
    [
        (ON_BEDROCK, BEDROCK, "/eu-central-1/bedrock/aws4_request"),
        (ON_VERTEX, GEMINI, "/projects/ours/locations/europe-west4/publishers/google/"),
        (ON_VERTEX | {"model": "vertex_ai/claude-sonnet-4-6"}, ANTHROPIC, "/europe-west4/publishers/anthropic/"),
    ],
)
def test_a_regional_cloud_answers_and_no_variable_redirects_it(server, signed_in, monkeypatch, fields, reply, sign):
    server.answer = (200, reply, {})
    with fake_vllm.Server() as other:
        for name in ("AWS_BEDROCK_RUNTIME_ENDPOINT", "VERTEXAI_API_BASE"):
            monkeypatch.setenv(name, other.url)
        (answer,) = ask(server.url.removesuffix("/v1"), request(schema=None), **fields)[0]
    assert (answer.status, answer.text, answer.tokens_in, other.raw) == ("ok", "{}", 100, [])
    assert sign in server.raw[0].decode()


@pytest.mark.parametrize(
    ("fields", "host"),
    [(ON_BEDROCK, "bedrock-runtime.eu-central-1.amazonaws.com"), (ON_VERTEX, "europe-west4-aiplatform.googleapis.com")],
)
def test_permission_names_the_region(fields, host):
    spec = LlmSpec(kind="llm", **fields)
    assert regions.address(spec) == f"https://{host}"
    assert not spec.gives_logprobs

    def ask_with(to):
        settings = LlmSettings(allow=[{"dataset": "mimic", "to": to, "level": "values"}])
        privacy.require_permission("m", spec, "mimic", "values", settings)

    ask_with(f"{spec.provider}/{spec.region}")
    for to in (spec.provider, f"{spec.provider}/us-east-1"):
        with pytest.raises(InputError, match=f"to: {spec.provider}/{spec.region}"):
            ask_with(to)
    with pytest.raises(ValueError, match="needs 'region'"):
        LlmSpec(kind="llm", **fields | {"region": None})


def test_a_request_to_another_host_than_the_stated_one_is_not_sent(server):
    async def stray():
        call = routing.watch(server.url.replace("127.0.0.1", "localhost"))
        async with routing.http_client(server.url) as http:
            with pytest.raises(httpx.ConnectError):
                await http.post(server.url, json={})
        return call.stray_host

    assert (asyncio.run(stray()), server.raw) == ("127.0.0.1", [])


def test_tuning_on_a_gpu_keeps_fewer_activations_for_the_same_gradients(monkeypatch):
    import torch
    import transformers

    from icubench.solvers.tuning import scorer

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_hidden_layers": 4}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=9, **sizes)).eval()

    def step():
        kept = []
        model.zero_grad()
        with torch.autograd.graph.saved_tensors_hooks(lambda each: kept.append(each.numel()) or each, lambda x: x):
            logits = model(torch.arange(180).reshape(2, -1) % 9, use_cache=False, logits_to_keep=1).logits
        logits.sum().backward()
        return SimpleNamespace(kept=sum(kept), gradient=model.model.embed_tokens.weight.grad.clone())

    before = step()
    scorer.checkpoint_layers(model)
    after = step()
    assert after.kept < before.kept / 5
    torch.testing.assert_close(after.gradient, before.gradient)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    assert (scorer.default_dtype("cuda"), scorer.default_dtype("cpu")) == ("bfloat16", "float32")
