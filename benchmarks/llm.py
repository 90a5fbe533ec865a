"""The LLM client against a slow server, `likelihood` against generated answers, and the explanation checker."""

import asyncio
import contextlib
import time
from pathlib import Path
from typing import Any

import numpy as np
from aiohttp import web

from benchmarks import planted_errors
from benchmarks.harness import Row, row, yaib_aki
from icubench.config.llm import LlmSpec
from icubench.config.reading import find_file, read_yaml
from icubench.inputs.case import Case
from icubench.llm.client import Client, Site
from icubench.solvers.output import prediction_row
from icubench.solvers.runner import SAMPLES_PER_SLOT
from icubench.solvers.templates import Templates
from icubench.solvers.work import Work
from icubench.specs.cohort import CohortSpec
from icubench.specs.llm import WorkSpec

SLOTS = 32
LATENCY = 1.0
ANSWER = '{"diagnosis": "aki", "probability": 70, "explanation": "Creatinine is rising."}'


async def _rate(client: Client, method: str, cases: list[Case]) -> float:
    """Samples a second, from case to prediction. The first case loads the model and the shared prefix, untimed."""
    cohort = CohortSpec(dataset="eicu", task="aki", kind="aki", window_hours=6)
    entry = WorkSpec(method=method, cohort=cohort, roles={"local": [client.name]})
    work = Work(entry, 0, Templates())
    pending = iter(cases[1:])

    async def solve(case: Case) -> None:
        prediction_row(await work.solve(work.question(case, [], None), {client.name: client}))

    async def worker() -> None:
        for case in pending:
            await solve(case)

    await solve(cases[0])
    calls = client.new_calls
    began = time.perf_counter()
    await asyncio.gather(*(worker() for _ in range(SAMPLES_PER_SLOT * client.spec.concurrency)))
    return (client.new_calls - calls) / (time.perf_counter() - began)


async def throughput(work: Path, cases: list[Case]) -> Row:
    async def reply(request: web.Request) -> web.Response:
        await request.read()
        await asyncio.sleep(LATENCY)
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}
        return web.json_response({"choices": [choice], "usage": {"prompt_tokens": 1, "completion_tokens": 1}})

    application = web.Application()
    application.router.add_post("/v1/chat/completions", reply)
    server = web.AppRunner(application)
    await server.setup()
    await web.TCPSite(server, "127.0.0.1", 0).start()
    # With a price and a budget, so that each call is written to disk before and after, as a paid one is.
    paid: dict[str, Any] = {"price": {"input": 1, "output": 1}, "budget": 100, "concurrency": SLOTS}
    spec = LlmSpec(
        kind="llm", model="hosted_vllm/slow", endpoint=f"http://127.0.0.1:{server.addresses[0][1]}/v1", **paid
    )
    client = Client("slow", spec, Site(work / "cache"))
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(server.cleanup)
        stack.push_async_callback(client.close)
        rate = await _rate(client, "zero_shot", cases[: 20 * SLOTS + 1])
    share = rate * LATENCY / SLOTS
    return row(
        "LLM calls, 32 slots, 1 s latency", "90% of 32 a second", f"{rate:.1f} a second, {share:.0%}", share >= 0.9
    )


async def likelihood(work: Path, cases: list[Case], threads: int) -> list[Row]:
    # Without the model file's cap on an explanation, which would make generation cheaper than it is.
    fields = read_yaml(find_file("models", "smollm2_135m", "benchmark"))
    fields |= {"max_text_chars": None, "params": {"temperature": 0.4, "max_tokens": 300}}
    client = Client("smollm2_135m", LlmSpec(**fields), Site(work / "cache", threads))
    try:
        rates = {method: await _rate(client, method, cases) for method in ("likelihood", "zero_shot")}
    finally:
        await client.close()
    ratio = rates["likelihood"] / rates["zero_shot"]
    measured = f"{ratio:.1f} times ({1 / rates['likelihood']:.1f} s and {1 / rates['zero_shot']:.1f} s a sample)"
    return [row("likelihood against zero_shot, SmolLM2-135M, AKI", "5 times", measured, ratio >= 5)]


def checker(cases: list[Case]) -> Row:
    rates = planted_errors.measure(cases)
    false_alarms = rates.pop("none")
    measured = ", ".join(f"{kind} {rate:.1%}" for kind, rate in sorted(rates.items()))
    return row(
        f"Planted errors found in {len(cases):,} cases", "", f"{measured}; false alarms {false_alarms:.1%}", None
    )


def run(work: Path, data: Path, full: bool) -> list[Row]:
    samples = yaib_aki(work, data).test_set("full")
    cases = [samples.case(int(index)) for index in np.random.default_rng(0).permutation(len(samples))[:1000]]
    return [
        asyncio.run(throughput(work, cases)),
        *asyncio.run(likelihood(work, cases[: 33 if full else 9], threads=2)),
        checker(cases),
    ]
