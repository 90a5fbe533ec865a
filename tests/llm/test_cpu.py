"""The CPU back end: tiny random models against transformers' own forward pass, and a real model."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from icubench.config.llm import LlmSpec
from icubench.llm import weights
from icubench.llm.client import Site
from icubench.llm.messages import Request
from icubench.llm.parsing import PERCENT, TEXT, one_of, parse, record, with_text_limit
from tests.llm.project import dos_pool, write_dos

pytestmark = pytest.mark.slow
SMALL = LlmSpec(kind="llm", model="transformers/HuggingFaceTB/SmolLM2-135M-Instruct", context_tokens=400)


@pytest.mark.parametrize(("family", "options"), [("llama", {}), ("mistral", {"sliding_window": 5}), ("qwen2", {})])
def test_packed_attention_equals_plain_attention(family, options):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    from icubench.llm.backends.packed_attention import NAME, Sequence, advance

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = AutoConfig.for_model(family, vocab_size=50, num_hidden_layers=2, initializer_range=0.3, **sizes, **options)
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(config).eval()
    first, second = [*range(3, 17)], [*range(3, 11), 30, 31, 32]
    expected = torch.stack([model(torch.tensor([tokens])).logits[0, -1] for tokens in (first, second)])
    model.set_attn_implementation(NAME)
    one = Sequence(20)
    advance(model, [(one, first[:-1])])
    other = one.branch(one.shared_length(second), 20)
    assert len(other.tokens) == 8
    assert torch.allclose(advance(model, [(one, first[-1:]), (other, second[8:])]), expected, atol=1e-4)


def request(text, max_tokens=60, **options):
    messages = [{"role": "system", "content": "Answer briefly. " * 20}, {"role": "user", "content": text}]
    return Request(messages, {"max_tokens": max_tokens, "temperature": 0}, 0, **options)


def test_a_real_model_obeys_a_schema_reuses_the_prefix_and_reports_its_limits():
    from icubench.llm.backends.cpu import CpuBackend

    schema = record(colour=one_of(["red", "blue"]), sure=PERCENT, why=TEXT)
    requests = [
        request("What is the capital of France?", 12),
        request("What colour is the sky?", schema=with_text_limit(schema, 40)),
        request("Is ice cold? Yes or No.", 1, choices=("Yes", "No")),
        request("Tell me a long story.", 3),
        request("word " * 400),
    ]
    backend = CpuBackend("small", SMALL, Site(Path("cache")))

    async def run():
        await backend.start()
        return await asyncio.gather(*map(backend.complete, requests))

    replies = asyncio.run(run())
    assert [reply.status for reply in replies] == ["ok", "ok", "ok", "truncated", "prompt_too_long"]
    assert "Paris" in replies[0].text
    assert parse(replies[1].text, schema)["colour"] == "blue"
    assert replies[2].logprobs["Yes"] > replies[2].logprobs["No"]
    assert backend.tokens_read < 0.5 * sum(reply.tokens_in for reply in replies)


# The namespace has only loopback. The kernel counts each attempt to go elsewhere, whichever library makes it.
IN_NAMESPACE = """
import fcntl, os, socket, struct, subprocess, sys
from icubench import bundled
sys.path.insert(0, str(bundled.ROOT))
from tests.llm.server import Server

def failed_attempts():
    rows = [line.split() for line in open("/proc/net/snmp")]
    counts = {names[0] + name: value for names, row in zip(rows[::2], rows[1::2]) for name, value in zip(names, row)}
    counts |= dict(map(str.split, open("/proc/net/snmp6"))) if os.path.exists("/proc/net/snmp6") else {}
    keys = "Ip:OutNoRoutes", "Ip6OutNoRoutes", "Udp:NoPorts", "Tcp:AttemptFails"
    return sum(int(counts.get(key, 0)) for key in keys)

with socket.socket() as probe:
    fcntl.ioctl(probe, 0x8914, struct.pack("16sH14x", b"lo", 0x41))  # SIOCSIFFLAGS: up
with Server(int(sys.argv[1])) as server:
    subprocess.run(sys.argv[2:], check=True)
    print(len(server.bodies), failed_attempts())
with socket.socket() as held:  # a control: a failed connection is counted
    held.bind(("127.0.0.1", 0))
    socket.socket().connect_ex(held.getsockname())
print(failed_attempts())
"""


def test_in_a_network_namespace_no_library_tries_to_reach_anything(project):
    isolate = ["unshare", "--net", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*isolate, "true"], check=False).returncode:
        pytest.skip("this machine allows no network namespace")
    weights.fetch("small", SMALL)
    write_dos(Path("results/data/toy"), dos_pool(1))
    project.model("other", model="openai/other")
    project.model("small", model=SMALL.model, endpoint=None, max_text_chars=20)
    project.model(methods=["majority_vote"], roles={"agents": ["mine", "other", "small"]})
    words = [*isolate, sys.executable, "-c", IN_NAMESPACE, str(project.server.server_port), *project.command()]
    calls, attempts, control = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    assert (calls, attempts, control) == ("2", "0", "1")
