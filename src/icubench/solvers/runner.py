"""One model file's whole job: every method, task and dataset, through one set of clients."""

import asyncio
import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path

from icubench.config.llm import LlmSpec
from icubench.core.files import write_text
from icubench.llm import sent
from icubench.llm.cache import AnswerCache
from icubench.llm.client import Client, Site
from icubench.llm.journal import Journal, now
from icubench.llm.messages import SERVER_ERROR, Request
from icubench.solvers.output import Output, total_if_known
from icubench.solvers.solving import Question
from icubench.solvers.tally import Tally
from icubench.solvers.templates import Templates
from icubench.solvers.work import Work
from icubench.specs.llm import LlmJobSpec

AUDIT_FORMAT_VERSION = 1
PROGRESS_SECONDS = 10
SAMPLES_PER_SLOT = 2  # so that the next prompt is ready when a slot comes free
log = logging.getLogger(__name__)


class _Progress:
    def __init__(self, total: int, clients: dict[str, Client]) -> None:
        self.total = total
        self.clients = clients
        self.done = 0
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
        cost = total_if_known([client.new_cost for client in self.clients.values()])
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


async def run_job(job: LlmJobSpec, threads: int) -> None:
    site = Site(Path(job.cache).expanduser(), threads, job.vllm_command)
    clients = make_clients(job.models, site)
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


async def solve_all(job: LlmJobSpec, clients: dict[str, Client], site: Site) -> None:
    templates = Templates()
    works = [Work(entry, job.seed, templates) for entry in job.entries]
    progress = _Progress(sum(len(work.samples()) * len(work.horizons) for work in works), clients)
    journal = Journal(site.cache / "audit" / job.name, AUDIT_FORMAT_VERSION)
    tally = Tally(job.name, clients)
    failures: list[Exception] = []

    def queue(files: ExitStack) -> Iterator[tuple[Output, int, Question]]:
        for work in works:
            samples = work.samples()
            output = Output(work, work.keys(samples), clients, files)
            for index, question in enumerate(work.questions(samples)):
                yield output, index, question

    def audit(work: Work, request: Request) -> None:
        spec = clients[work.entry.roles["remote"][0]].spec
        where = {"model": spec.model, "endpoint": spec.endpoint, "dataset": work.entry.cohort.dataset}
        journal.append({"time": now(), **where, "messages": request.messages, **sent.parameters(spec, request)})
        journal.sync()

    async def worker(pending: Iterator[tuple[Output, int, Question]]) -> None:
        try:
            while not failures and (item := next(pending, None)):
                output, index, question = item
                outcome = await output.work.solve(question, clients, partial(audit, output.work))
                output.add(index, outcome)
                tally.add(outcome)
                progress.advance()
                await asyncio.sleep(0)  # cached samples never wait, and would starve the calls in flight
        except Exception as failure:
            failures.append(failure)
            for client in clients.values():
                client.stop(failure)

    with ExitStack() as files:
        files.callback(journal.close)
        pending = queue(files)
        samples_at_once = SAMPLES_PER_SLOT * sum(client.spec.concurrency for client in clients.values()) or 1
        await asyncio.gather(*(worker(pending) for _ in range(samples_at_once)))
        progress.show()
        if failures:
            raise failures[0]
    tally.warn()
    if tally.statuses[SERVER_ERROR]:
        write_text(Path(job.unanswered_note), uuid.uuid4().hex)


def answer_all(spec: LlmJobSpec, threads: int) -> None:
    """Write the predictions and transcripts of every method, task and dataset of one model file."""
    asyncio.run(run_job(spec, threads))
