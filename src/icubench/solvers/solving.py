"""What a method is given and what it returns. A method is `async solve(question, roles) -> Answer`."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from icubench.config.llm_catalog import DEFAULT_SYSTEM_MESSAGE
from icubench.config.llm_methods import TaskWording
from icubench.core.errors import InputError
from icubench.llm import parsing
from icubench.llm.client import Client
from icubench.llm.messages import NOT_THE_MODELS, SERVER_ERROR, Call, InvalidAnswer, Reply, Request, chat
from icubench.llm.parsing import PERCENT, TEXT, Schema
from icubench.solvers.chart import Chart
from icubench.solvers.templates import Templates

T = TypeVar("T")
SEED_STEP = 1000  # between the rounds of `ask_again`; the seats of a debate are 1 apart


@dataclass(frozen=True)
class Answer:
    probability: float | None
    decision: int | None = None
    explanation: str | None = None


@dataclass(frozen=True)
class NumberAnswer:
    """With the 90% interval that the model stated."""

    prediction: float | None = None
    prediction_low: float | None = None
    prediction_high: float | None = None
    explanation: str | None = None


@dataclass(frozen=True)
class Opinion:
    """What a fitted model makes of a sample."""

    probability: float
    contributions: dict[str, float]  # to this sample's log-odds
    importance: dict[str, float]  # over the training split


@dataclass
class Question:
    chart: Chart
    kind: str
    wording: TaskWording | None
    settings: dict[str, Any]  # by the name of their file in config/methods/
    templates: Templates
    examples: list[tuple[Chart, float]] = field(default_factory=list)
    opinion: Opinion | None = None
    trace: dict[str, Any] = field(default_factory=dict)  # stored with the sample, even if its answer is invalid
    obstacle: str | None = None  # why the sample cannot be asked
    tracked: Collection[str] | None = None  # of the user's own method: the templates whose edits rerun it

    def render(self, template: str, /, **values: Any) -> str:
        if self.tracked is not None and f"{template}.j2" not in self.tracked:
            raise InputError(
                f"A method renders config/prompts/{template}.j2, which is missing, or which its code does not name in "
                "full. Write the template, and list it under 'templates' in the method's file."
            )
        common = {"chart": self.chart, "task": self.wording, "encoding": self.settings.get("encoding")}
        return self.templates.render(template, **common, **values)


@dataclass(frozen=True)
class Speaker:
    """One model in one role for one sample. Every call is added to the sample's `calls`."""

    client: Client
    role: str
    seed: int
    calls: list[Call]
    on_send: Callable[[Request], None] | None = None

    def _messages(self, system: str, user: str) -> list[dict[str, str]]:
        return chat(system, user, self.client.spec.system_role)

    async def _send(self, step: str, request: Request, read: Callable[[Reply, Call], T]) -> T:
        rounds = 0
        while True:
            # The sample is lost for this run, and a step that went on without that answer would be paid for in vain.
            if any(call.status == SERVER_ERROR for call in self.calls):
                raise InvalidAnswer(SERVER_ERROR)
            call = Call(self.role, self.client.name, step, replace(request, seed=request.seed + SEED_STEP * rounds))
            self.calls.append(call)
            call.replies = await self.client.ask(call.request, self.on_send)
            call.costs = [self.client.cost(reply) for reply in call.replies]
            try:
                if call.replies[-1].status != "ok":
                    raise InvalidAnswer(call.replies[-1].status)
                return read(call.replies[-1], call)
            except InvalidAnswer as invalid:
                call.status = invalid.status
                if rounds >= self.client.spec.ask_again or invalid.status in NOT_THE_MODELS:
                    raise
                call.asked_again = True
                rounds = rounds + 1

    async def ask(self, step: str, system: str, user: str, schema: Schema) -> dict[str, Any]:
        spec = self.client.spec
        enforced = parsing.with_text_limit(schema, spec.max_text_chars) if spec.max_text_chars else schema
        sent = enforced if spec.structured_output else None
        request = Request(self._messages(system, user), spec.sampling, self.seed, sent, expected=schema)

        def read(reply: Reply, call: Call) -> dict[str, Any]:
            passed_over: list[Any] = []
            answer = parsing.parse(reply.text, schema, passed_over)
            call.passed_over = len(passed_over)
            return answer

        return await self._send(step, request, read)

    async def first_token(self, step: str, system: str, user: str, choices: tuple[str, ...]) -> dict[str, float]:
        """Log-probabilities of the reply's first token, with no grammar to distort them."""
        kept = {key: value for key, value in self.client.spec.params.items() if key in ("api_version", "extra_body")}
        sampling = {**kept, "max_tokens": 1, "temperature": 1}

        def read(reply: Reply, call: Call) -> dict[str, float]:
            if not reply.logprobs:
                raise InvalidAnswer("no_logprobs")
            return reply.logprobs

        return await self._send(step, Request(self._messages(system, user), sampling, self.seed, choices=choices), read)


class Roles:
    """The models of one sample. Only the roles that the method's file names are set."""

    local: Speaker
    agents: list[Speaker]
    remote: Any  # a care.remote.Advisor, which takes no free text


async def together(steps: Iterable[Awaitable[T]]) -> list[T | InvalidAnswer]:
    """Run all steps to their end, so that every call is counted. Invalid answers are returned, not raised."""
    results = await asyncio.gather(*steps, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException) and not isinstance(result, InvalidAnswer):
            raise result
    return results  # type: ignore[return-value]


async def predict(
    question: Question,
    speaker: Speaker,
    prompt: str,
    system_message: int = DEFAULT_SYSTEM_MESSAGE,
    explain_first: bool = False,
) -> Answer:
    """PULSE's final step, the same for every prompt and workflow: a diagnosis, a probability and an explanation."""
    assert question.wording is not None
    word = question.wording.word
    fields = {"diagnosis": parsing.one_of([word, f"not-{word}"]), "probability": PERCENT}
    fields = {"explanation": TEXT, **fields} if explain_first else {**fields, "explanation": TEXT}
    system = question.render("system", level=system_message)
    reply = await speaker.ask("prediction", system, prompt, parsing.record(**fields))
    return Answer(reply["probability"] / 100, int(reply["diagnosis"] == word), reply["explanation"])
