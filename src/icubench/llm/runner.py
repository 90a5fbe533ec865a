"""One model file's whole job: every method, task and dataset, through one set of clients."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from icubench.config.llm import LlmSpec
from icubench.files import atomic
from icubench.llm import checker, sent, transcripts
from icubench.llm.cache import AnswerCache
from icubench.llm.client import Client, Site
from icubench.llm.journal import Journal, now
from icubench.llm.messages import Request
from icubench.llm.solving import Question
from icubench.llm.templates import Templates
from icubench.llm.work import Outcome, Work
from icubench.predictions import write_predictions
from icubench.schemas import PREDICTIONS

AUDIT_FORMAT_VERSION = 1
PROGRESS_SECONDS = 10
SAMPLES_PER_SLOT = 2  # so that the next prompt is ready when a slot comes free
log = logging.getLogger(__name__)


def _total(amounts: list[Any]) -> Any:
    return None if None in amounts else sum(amounts)


def prediction_row(outcome: Outcome) -> dict[str, Any]:
    """Usage is that of the original calls, so it does not change when they come from the cache."""
    replies = [reply for call in outcome.calls for reply in call.replies]
    claims = checker.check(outcome.answer.explanation, outcome.question.chart) if outcome.answer.explanation else None
    if claims is not None:
        outcome.question.trace["claims"] = [asdict(claim) for claim in claims]
    return {
        **asdict(outcome.answer),
        "status": outcome.status,
        "calls": len(replies),
        "tokens_in": _total([reply.tokens_in for reply in replies]),
        "tokens_out": _total([reply.tokens_out for reply in replies]),
        "cost": _total([cost for call in outcome.calls for cost in call.costs]),
        "seconds": sum(reply.seconds for reply in replies),
        "claims": None if claims is None else len(claims),
        "unsupported_claims": None if claims is None else sum(not claim.supported for claim in claims),
    }


class _Output:
    """The two files of one entry, completed when its last sample arrives."""

    def __init__(self, work: Work, keys: pl.DataFrame, clients: dict[str, Client], files: ExitStack) -> None:
        self.work, self.keys, self.clients = work, keys, clients
        self.stem = work.entry["stem"]
        self._rows: dict[int, tuple[Any, ...]] = {}
        self._columns = {name: kind for name, kind in PREDICTIONS.items() if name != "hour"}
        self._sent: dict[str, dict[str, Any]] = {}
        self._remote_questions: set[str] = set()
        self._files = files.enter_context(ExitStack())
        path = self._files.enter_context(atomic(Path(f"results/transcripts/{self.stem}.parquet")))
        self._transcripts = transcripts.TranscriptWriter(path, keys)
        self._files.callback(self._transcripts.close)
        self._finish_if_complete()

    def add(self, index: int, outcome: Outcome) -> None:
        row = prediction_row(outcome)
        self._rows[index] = tuple(row[name] for name in self._columns)
        for call in outcome.calls:
            if call.role not in self._sent:
                spec = self.clients[call.model].spec
                parameters = sent.parameters(spec, call.request)
                structured = parameters.pop("response_format", None) is not None
                self._sent[call.role] = {**spec.identity, "sent": parameters, "structured_output": structured}
            if call.role == "remote":
                self._remote_questions.add(call.request.key({}, 0))
        calls = [transcripts.describe(call) for call in outcome.calls]
        self._transcripts.add(index, {"calls": calls, "trace": outcome.question.trace})
        self._finish_if_complete()

    def _finish_if_complete(self) -> None:
        if len(self._rows) < len(self.keys):
            return
        self._files.close()
        rows = [self._rows.pop(index) for index in range(len(self.keys))]
        table = self.keys.hstack(pl.DataFrame(rows, schema=self._columns, orient="row"))
        entry = self.work.entry
        backends = {self.clients[name].spec.backend for names in entry["roles"].values() for name in names}
        packages = ["transformers", "torch", "llguidance"] if "transformers" in backends else []
        packages += ["litellm"] if backends - {"transformers"} else []
        settings = {"roles": self._sent, **self.work.method.options}
        statuses = ", ".join(f"{count} {status}" for status, count in Counter(table["status"]).most_common())
        if "remote" in entry["roles"]:
            settings["distinct_remote_requests"] = len(self._remote_questions)
            statuses += f"; {len(self._remote_questions)} distinct remote requests"
        about = {"key": entry["key"], "settings": settings, "seed": self.work.seed}
        about["packages"] = {name: version(name) for name in packages}
        write_predictions(Path(f"results/predictions/{self.stem}.parquet"), table, about)
        log.info("%s: %s", self.stem, statuses or "no test samples")
        if "prompt_too_long" in statuses:
            log.warning("Prompts are never cut. Raise 'context_tokens', lower 'max_tokens' or use a shorter method.")


class _Progress:
    def __init__(self, total: int, clients: dict[str, Client]) -> None:
        self.total, self.clients, self.done = total, clients, 0
        self._shown = time.monotonic()
        self._pace_from: tuple[float, int] | None = None  # cached samples come first, and say nothing about the pace

    def advance(self) -> None:
        self.done += 1
        if not self._pace_from and any(client.new_calls for client in self.clients.values()):
            self._pace_from = time.monotonic(), self.done
        if time.monotonic() - self._shown > PROGRESS_SECONDS:
            self.show()

    def show(self) -> None:
        self._shown = time.monotonic()
        calls = sum(client.new_calls for client in self.clients.values())
        cost = _total([client.new_cost for client in self.clients.values()])
        line = f"{self.done:,}/{self.total:,} samples, {calls:,} new calls, "
        line += "cost unknown" if cost is None else f"${cost:.2f}"
        if self._pace_from and self._pace_from[1] < self.done < self.total:
            pace = (self._shown - self._pace_from[0]) / (self.done - self._pace_from[1])
            line += f", about {pace * (self.total - self.done) / 60:.1f} min left"
        log.info("%s", line)


def make_clients(specs: dict[str, LlmSpec], site: Site) -> dict[str, Client]:
    """Files that name the same model share its cache, and so its spending."""
    caches = {spec.model: AnswerCache(site.cache, str(spec.model)) for spec in specs.values()}
    return {name: Client(name, spec, site, cache=caches[spec.model]) for name, spec in specs.items()}


async def run_job(job: dict[str, Any], threads: int) -> None:
    site = Site(Path(job["cache"]).expanduser(), threads, job["vllm_command"])
    clients = make_clients({name: LlmSpec(**fields) for name, fields in job["models"].items()}, site)
    async with AsyncExitStack() as stack:
        # Locks are taken in one order by every job, so that two jobs cannot wait for each other.
        for model in sorted({str(client.spec.model) for client in clients.values()}):
            sharing = [client for client in clients.values() if client.spec.model == model]
            await max(sharing, key=lambda client: client.is_scarce).open()
        for client in clients.values():
            stack.push_async_callback(client.close)
        for client in clients.values():  # all at once, or the others would go on asking while the first one closes
            stack.callback(client.stop)
        await solve_all(job, clients, site)


async def solve_all(job: dict[str, Any], clients: dict[str, Client], site: Site) -> None:
    templates = Templates()
    works = [Work(entry, job["seed"], templates) for entry in job["entries"]]
    progress = _Progress(sum(len(work.samples()) for work in works), clients)
    journal = Journal(site.cache / "audit" / job["name"], AUDIT_FORMAT_VERSION)
    failures: list[Exception] = []

    def queue(files: ExitStack) -> Iterator[tuple[_Output, int, Question]]:
        for work in works:
            samples = work.samples()
            output = _Output(work, samples.keys.select("stay_id", "hour"), clients, files)
            for index, question in enumerate(work.questions(samples)):
                yield output, index, question

    def audit(work: Work, request: Request) -> None:
        spec = clients[work.entry["roles"]["remote"][0]].spec
        where = {"model": spec.model, "endpoint": spec.endpoint, "dataset": work.entry["cohort"]["dataset"]}
        journal.append({"time": now(), **where, "messages": request.messages, **sent.parameters(spec, request)})
        journal.sync()

    async def worker(pending: Iterator[tuple[_Output, int, Question]]) -> None:
        try:
            while not failures and (item := next(pending, None)):
                output, index, question = item
                output.add(index, await output.work.solve(question, clients, partial(audit, output.work)))
                progress.advance()
                await asyncio.sleep(0)  # cached samples never wait, and would starve the calls in flight
        except Exception as failure:
            failures.append(failure)
            for client in clients.values():
                client.stop(failure)

    with ExitStack() as files:
        files.callback(journal.close)
        pending = queue(files)
        samples_at_once = SAMPLES_PER_SLOT * sum(client.spec.concurrency for client in clients.values())
        await asyncio.gather(*(worker(pending) for _ in range(samples_at_once)))
        progress.show()
        if failures:
            raise failures[0]
