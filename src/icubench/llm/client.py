"""One client for every back end: the cache, the budget, rate limits and retries."""

import asyncio
import importlib
import logging
import os
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from icubench.config.llm import BACKEND_MODULES, LlmSpec
from icubench.core.errors import InputError
from icubench.llm import locks
from icubench.llm.cache import AnswerCache
from icubench.llm.cutting import was_cut
from icubench.llm.messages import NOT_THE_MODELS, SERVER_ERROR, Backend, RejectedError, Reply, Request, TransientError

ATTEMPTS_WHEN_EMPTY = 2
OUTAGE_REQUESTS = 3  # so many given up in a row, with no answer to any other, are the service's fault
FIRST_BACKOFF_SECONDS = 1.0
MAX_BACKOFF_SECONDS = 60.0
MAX_RETRY_AFTER_SECONDS = 900.0
TEMPLATE_TOKENS = 1000  # a bound on what a chat template, or a provider's own preamble, adds to a prompt
log = logging.getLogger(__name__)


@dataclass
class Site:
    """What the models of one job share."""

    cache: Path
    threads: int = 1
    vllm_command: list[str] = field(default_factory=lambda: ["vllm"])
    gpus_taken: int = 0
    gpu_lock: asyncio.Task[int] | None = None


class Client:
    """Answers each distinct request once, ever. The back end starts at the first request that is not cached."""

    def __init__(
        self, name: str, spec: LlmSpec, site: Site, backend: Backend | None = None, cache: AnswerCache | None = None
    ) -> None:
        self.name = name
        self.spec = spec
        self.site = site
        self.cache = cache or AnswerCache(site.cache, str(spec.model))
        self.new_calls = 0
        self.new_cost: float | None = 0.0
        self.failure: BaseException | None = None
        self.last_fault: str | None = None  # of a request that was given up
        self.overrun_tokens = 0  # the longest reply that was billed beyond its max_tokens
        self._has_answered = False  # in this job, from the cache too
        self._failed_in_a_row = 0
        self._backend = backend
        self._started: asyncio.Task[Backend] | None = None
        self._slots = asyncio.Semaphore(spec.concurrency)
        self._in_flight = 0
        self._changed = asyncio.Event()
        self._next_start = 0.0
        self._quickest: float | None = None  # seconds, of the calls so far
        self._lock: int | None = None
        price = spec.known_price
        self._paid = price is None or price.of(1, 1) > 0

    @property
    def is_scarce(self) -> bool:
        return bool(self._paid or self.spec.requests_per_minute or self.spec.tokens_per_minute)

    async def open(self) -> None:
        # One job at a time per paid model keeps its budget, its rate limits and "asked once" exact.
        if self.is_scarce:
            self._lock = await locks.acquire(self.cache.folder / "lock", str(self.spec.model))
        self.cache.load()

    async def close(self) -> None:
        """Let the calls in flight arrive in the cache, since they are paid for, and stop the back end."""
        self.stop()
        try:
            await asyncio.gather(*self.cache.pending.values(), return_exceptions=True)
        finally:
            if self._backend is not None:
                await self._backend.close()
            self.cache.close()
            if self._lock is not None:
                os.close(self._lock)

    def stop(self, failure: BaseException | None = None) -> None:
        """Start no further call."""
        self.failure = self.failure or failure or InputError("The job has stopped.")
        self._wake()
        if self._started is not None and not self._started.done():  # a server can take half an hour to load
            self._started.cancel()

    def cost(self, reply: Reply) -> float | None:
        price = self.spec.known_price
        if not self._paid or reply.tokens_in == 0:
            return 0.0
        if price is None or reply.tokens_in is None or reply.tokens_out is None:
            return None
        return price.of(reply.tokens_in, reply.tokens_out)

    def key(self, request: Request, attempt: int) -> str:
        key = request.key(self.spec.identity, attempt)
        stored = self.cache.answers.get(key)
        return f"{key}-again" if stored and self._is_a_stored_fault(request, stored) else key

    def _is_a_stored_fault(self, request: Request, reply: Reply) -> bool:
        """Format 1 kept some of a server's faults as answers."""
        hollow = reply.status == "empty" and reply.tokens_in is None
        unscored = bool(request.choices) and reply.status == "ok" and not reply.logprobs
        return self.spec.backend == "api" and (hollow or unscored or was_cut(request, reply))

    def _was_cut(self, request: Request, reply: Reply) -> bool:
        return self.spec.backend == "api" and was_cut(request, reply)

    def outage(self, fault: object) -> InputError:
        return InputError(
            f"config/models/{self.name}.yaml: {fault}. Every answer so far is cached. "
            "Run again when the service is back, or raise 'retries' or 'timeout_seconds'."
        )

    async def ask(self, request: Request, on_send: Callable[[Request], None] | None = None) -> list[Reply]:
        """The reply, after the empty ones that came before it: those are billed too."""
        replies = []
        for attempt in range(ATTEMPTS_WHEN_EMPTY):
            key = self.key(request, attempt)
            if key not in self.cache.answers and key not in self.cache.pending:
                self.cache.pending[key] = asyncio.create_task(self._fetch(key, request, on_send))
            replies.append(self.cache.answers.get(key) or await asyncio.shield(self.cache.pending[key]))
            if replies[-1].status != "empty":
                break
        self._has_answered |= replies[-1].status not in NOT_THE_MODELS
        return replies

    async def _fetch(self, key: str, request: Request, on_send: Callable[[Request], None] | None) -> Reply:
        try:
            async with self._slots:
                reply = await self._call_with_retries(key, request, on_send)
            if self._paid:  # outside the slot and the event loop, so that a slow disk holds up no other call
                await asyncio.to_thread(self.cache.sync)
            return reply
        except Exception as failure:
            self.stop(failure)
            raise
        finally:
            del self.cache.pending[key]

    async def _call_with_retries(self, key: str, request: Request, on_send: Callable[[Request], None] | None) -> Reply:
        retry = 0
        answers_before = self.new_calls
        while True:
            try:
                return await self._call(key, request, on_send)
            except RejectedError as error:
                if not (self._has_answered or key in self.cache.given_up):
                    raise
                return self._give_up(key, str(error), error, answers_before)
            except TransientError as error:
                fault = f"no answer after {retry + 1} tries: {error}"
                if (error.retry_after or 0) > MAX_RETRY_AFTER_SECONDS:
                    raise self.outage(f"{fault}, and it asks for a wait of {error.retry_after:.0f} s") from None
                if retry >= self.spec.retries:
                    # With no answer ever and nothing else to ask, there is no sign that the service works.
                    if error.unreachable or not (self.cache.answers or len(self.cache.pending) > 1):
                        raise self.outage(fault) from None
                    return self._give_up(key, fault, self.outage(fault), answers_before)
                if error.retry_after is not None:  # meant for the whole account, so every slot waits
                    self._next_start = max(self._next_start, time.monotonic() + error.retry_after)
                log.info("%s: %s; trying again", self.name, error)
                backoff = min(MAX_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2**retry)
                await self._wait_until(time.monotonic() + backoff * random.uniform(0.5, 1))
                retry += 1

    def _give_up(self, key: str, fault: str, failure: InputError, answers_before: int) -> Reply:
        """Leave one request unanswered, or raise `failure` if all are failing.

        One that failed in an earlier run is no sign of an outage: a rerun asks for nothing else.
        """
        if self.new_calls == answers_before and key not in self.cache.given_up:
            self._failed_in_a_row += 1
        self.cache.give_up(key)
        if self._failed_in_a_row >= OUTAGE_REQUESTS:
            raise failure from None
        self.last_fault = fault
        return Reply(SERVER_ERROR, fault, 0, 0)

    async def _call(self, key: str, request: Request, on_send: Callable[[Request], None] | None) -> Reply:
        self._raise_if_stopped()
        self._started = self._started or asyncio.create_task(self._start())
        await asyncio.wait([self._started])
        self._raise_if_stopped()
        backend = self._started.result()
        price = self.spec.known_price
        max_tokens = request.sampling["max_tokens"]
        at_most = price.of(request.size + TEMPLATE_TOKENS, max(max_tokens, self.overrun_tokens)) if price else 0.0
        await self._wait_for_turn(at_most, tokens=request.size // 2 + max_tokens)
        if on_send:
            on_send(request)
        self.cache.charge(at_most)
        self._in_flight += 1
        try:
            reply = await backend.complete(request)
        except (TransientError, InputError) as error:
            billed: float | None = 0.0
            if isinstance(error, TransientError) and error.maybe_billed:
                billed = self.cost(error.usage) if error.usage else None
            billed = at_most if billed is None else billed
            self.cache.charge(billed - at_most)
            self.new_cost = None if self.new_cost is None else self.new_cost + billed
            raise
        finally:
            self._in_flight -= 1
            self._wake()
        cost = self.cost(reply)
        self._quickest = min(self._quickest or reply.seconds, reply.seconds)
        if self._paid and (reply.tokens_out or 0) > max_tokens:  # xAI's limit leaves out reasoning
            self.overrun_tokens = max(self.overrun_tokens, reply.tokens_out or 0)
        if self._was_cut(request, reply):
            cause = f"the server read {reply.tokens_in:,} tokens of {len(request.text):,} characters"
            reply = replace(reply, status="prompt_too_long", text=cause, logprobs=None)
        correction = 0.0 if cost is None else cost - at_most
        if reply.status in NOT_THE_MODELS:
            self.cache.charge(correction)
        else:
            self.cache.store(key, reply, correction)
        self._failed_in_a_row = 0
        self.new_calls += 1
        self.new_cost = None if cost is None or self.new_cost is None else self.new_cost + cost
        return reply

    async def _start(self) -> Backend:
        if self._backend is None:
            module = importlib.import_module(BACKEND_MODULES[self.spec.backend])
            self._backend = module.create(self.name, self.spec, self.site)
        await self._backend.start()
        return self._backend

    async def _wait_for_turn(self, at_most: float, tokens: int) -> None:
        spec = self.spec
        while True:
            self._raise_if_stopped()
            if spec.budget is not None and self.cache.spent + at_most > spec.budget:
                if not self._in_flight:
                    raise InputError(
                        f"config/models/{self.name}.yaml: the budget of ${spec.budget:g} stops the job: "
                        f"${self.cache.spent:.4f} is spent and the next call may cost ${at_most:.4f}. "
                        "Every answer so far is cached. Raise 'budget' and run again."
                    )
                await self._changed.wait()  # calls in flight are counted at their most, and may leave room
            elif self._next_start > time.monotonic():
                await self._wait_until(self._next_start)
            else:
                break
        per_request = 60 / spec.requests_per_minute if spec.requests_per_minute else 0
        per_tokens = 60 * tokens / spec.tokens_per_minute if spec.tokens_per_minute else 0
        # Calls that start together end together, and each slot then idles while the others' replies are read.
        stagger = 0 if spec.backend == "transformers" else 0.6 * (self._quickest or 0) / spec.concurrency
        self._next_start = time.monotonic() + max(per_request, per_tokens, stagger)

    async def _wait_until(self, moment: float) -> None:
        while (left := moment - time.monotonic()) > 0 and not self.failure:
            await asyncio.sleep(min(left, 0.25))

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _raise_if_stopped(self) -> None:
        if self.failure:
            raise self.failure
