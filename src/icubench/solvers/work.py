"""One entry of an LLM job: its samples as questions, and one sample solved."""

import importlib
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icubench.config.llm_catalog import load_method, load_settings, origin_of
from icubench.core.errors import InputError
from icubench.core.kinds import resolve
from icubench.core.schemas import HORIZON, KEY
from icubench.inputs.background import read_cases
from icubench.inputs.case import Case
from icubench.inputs.cohort import Cohort
from icubench.inputs.samples import Samples
from icubench.llm.client import Client
from icubench.llm.messages import SERVER_ERROR, InvalidAnswer, Request
from icubench.methods.fitted import FittedModel, load_for
from icubench.solvers.chart import Chart
from icubench.solvers.examples import Example, Examples
from icubench.solvers.prompts.single_prompt import ask_for_number
from icubench.solvers.solving import Answer, Call, NumberAnswer, Opinion, Question, Roles, Speaker
from icubench.solvers.templates import Templates
from icubench.solvers.wording import task_wording
from icubench.specs.llm import WorkSpec

CHUNK = 1000


@dataclass
class Outcome:
    question: Question
    status: str
    answer: Answer | NumberAnswer
    calls: list[Call]


def _opinions(model: FittedModel, samples: Samples) -> list[list[Opinion | None]]:
    """For each sample and horizon."""
    importance = model.importance()
    risks = model.predict(samples) if model.horizons else model.output(samples)[:, None]
    pairs = zip(risks.tolist(), model.contributions(samples), strict=True)
    return [[Opinion(risk, shares, importance) for risk in own] for own, shares in pairs]


class Work:
    def __init__(self, entry: WorkSpec, seed: int, templates: Templates) -> None:
        self.entry = entry
        self.seed = seed
        self.framing = entry.framing
        self.kind = entry.cohort.kind
        self.templates = templates.framed(self.framing, entry.cohort.variables)
        self.method = load_method(entry.method)
        self.settings: dict[str, Any] = {name: load_settings(name, entry.method) for name in self.method.settings}
        self.wording = task_wording(self.kind, self.framing) if entry.cohort.traits.has_series else None
        self.horizons: tuple[int | None, ...] = entry.cohort.horizons or (None,)  # each sample is asked at each
        self._at_horizon = {}
        for horizon in entry.cohort.horizons:
            framing = self.framing.model_copy(update={"horizon": horizon})
            self._at_horizon[horizon] = (
                task_wording(self.kind, framing),
                templates.framed(framing, entry.cohort.variables),
            )
        self._where = f"{origin_of(entry.method)}: {self.method.solver}"
        self._solve = resolve(self.method.solver)
        if not inspect.iscoroutinefunction(self._solve):
            raise InputError(f"{self._where} is not async. Write it as 'async def solve(question, roles)'.")
        try:
            inspect.signature(self._solve).bind(None, None, **self.method.options)
        except TypeError as error:
            raise InputError(f"{self._where}: {error}. It is given the question, the roles and the 'params'.") from None

    @property
    def _cohort(self) -> Cohort:
        """Not kept, since it comes to hold the whole table of samples, and a job has many entries."""
        return Cohort.from_spec(self.entry.cohort)

    def chart(self, case: Case) -> Chart:
        return Chart(case, self.framing.corrected)

    def _cases(self, samples: Samples) -> list[Case]:
        return read_cases(self._cohort.folder, samples, self.framing.corrected)

    def question(
        self, case: Case, examples: list[Example], opinion: Opinion | None, horizon: int | None = None
    ) -> Question:
        wording, templates = self._at_horizon[horizon] if horizon else (self.wording, self.templates)
        shared = self.kind, wording, self.settings, templates
        return Question(self.chart(case), *shared, examples, opinion, tracked=self.entry.templates)

    def samples(self) -> Samples:
        """Fold by fold, so that the prompts which share their examples are asked together."""
        return self._cohort.samples(pl.concat(fold.test_rows(self.entry.test_set) for fold in self._cohort.folds()))

    def keys(self, samples: Samples) -> pl.DataFrame:
        """Of the samples' questions, in their order."""
        if not self.entry.cohort.horizons:
            return samples.keys.select(KEY)
        horizons = pl.DataFrame({HORIZON: self.horizons}, {HORIZON: pl.Int32})
        return samples.keys.select(KEY).join(horizons, how="cross", maintain_order="left_right")

    def questions(self, samples: Samples, stand_in: Opinion | None = None) -> Iterator[Question]:
        """For some of `samples()`, in their order. With `stand_in`, that opinion replaces the fitted model's."""
        for fold in self._cohort.folds():
            tested = samples.keys.with_row_index().join(fold.test_rows(self.entry.test_set), on=KEY, how="semi")
            if len(tested):
                yield from self._questions(fold, samples.take(tested["index"].sort().to_numpy()), stand_in)

    def _questions(self, fold: Cohort, samples: Samples, stand_in: Opinion | None) -> Iterator[Question]:
        examples = [self._examples(fold, horizon) for horizon in self.horizons]
        obstacle = None
        model = load_for(Path(self.entry.model), fold) if self.entry.model and not stand_in else None
        if model and model.status != "ok":
            obstacle = "no_fitted_model"
            model = None
        for start in range(0, len(samples), CHUNK):
            chunk = samples.take(np.arange(start, min(start + CHUNK, len(samples))))
            opinions = _opinions(model, chunk) if model else [[stand_in] * len(self.horizons)] * len(chunk)
            shown: list[list[list[Example]]] = [
                each.of(fold, chunk) if each else [[]] * len(chunk) for each in examples
            ]
            for (place, case), (column, horizon) in product(enumerate(self._cases(chunk)), enumerate(self.horizons)):
                own = shown[column][place]
                lacking = "no_examples" if len(own) < self.method.examples else None
                question = self.question(case, own, opinions[place][column], horizon)
                question.obstacle = obstacle or lacking
                if self.method.retrieves:
                    question.trace["examples"] = [
                        {"stay_id": chart.case.stay_id, "hour": chart.case.hour, "label": label} for chart, label in own
                    ]
                yield question

    def _examples(self, fold: Cohort, horizon: int | None) -> Examples | None:
        if not self.method.examples:
            return None
        source = Cohort.from_spec(self.entry.examples_from) if self.entry.examples_from else fold
        return Examples(source, self.method.examples, self.method.retrieves, self.seed, self.framing.corrected, horizon)

    def _roles(self, clients: dict[str, Client], calls: list[Call], audit: Callable[[Request], None] | None) -> Roles:
        names = self.entry.roles
        roles = Roles()
        if "local" in names:
            roles.local = Speaker(clients[names["local"][0]], "local", self.seed, calls)
        if "agents" in names:
            # Seats that would send equal requests get different seeds, or the cache would make them one voice.
            seated = [clients[name] for name in names["agents"]]
            voices = [(client.spec.identity, client.spec.sampling) for client in seated]
            roles.agents = [
                Speaker(client, f"agent {'ABC'[seat]}", self.seed + voices[:seat].count(voices[seat]), calls)
                for seat, client in enumerate(seated)
            ]
        if "remote" in names:
            advisor = importlib.import_module("icubench.solvers.care.remote").Advisor
            speaker = Speaker(clients[names["remote"][0]], "remote", self.seed, calls, audit)
            roles.remote = advisor(speaker, self.templates, self.settings["care"])
        return roles

    def _checked(self, answer: Any) -> Answer:
        """Without a decision of its own, a method decides at a probability of one half."""
        where = self._where
        if not isinstance(answer, Answer) or (answer.probability is None and answer.decision is None):
            raise InputError(f"{where} must return Answer(probability), or raise InvalidAnswer('a reason').")
        probability: Any = answer.probability
        if probability is not None and not (isinstance(probability, Real) and 0 <= float(probability) <= 1):
            raise InputError(f"{where} gave the probability {probability!r:.40}. Give a number from 0 to 1.")
        if answer.decision not in (None, 0, 1) or not isinstance(answer.explanation, str | None):
            raise InputError(f"{where} must give 0 or 1 as its decision, and text as its explanation.")
        decision = (answer.probability or 0) > 0.5 if answer.decision is None else answer.decision
        return Answer(None if probability is None else float(probability), int(decision), answer.explanation)

    async def solve(
        self, question: Question, clients: dict[str, Client], audit: Callable[[Request], None] | None = None
    ) -> Outcome:
        calls: list[Call] = []
        status = "ok"
        answer: Answer | NumberAnswer
        try:
            if question.obstacle:
                raise InvalidAnswer(question.obstacle)
            roles = self._roles(clients, calls, audit)
            if self.entry.cohort.type == "number":
                answer = await ask_for_number(question, roles, str(self.method.for_numbers))
            else:
                answer = self._checked(await self._solve(question, roles, **self.method.options))
        except InvalidAnswer as invalid:
            status = invalid.status
        # A debate can do without a turn that its model spoiled, but a server's fault must not decide a vote.
        if any(call.status == SERVER_ERROR for call in calls):
            status = SERVER_ERROR
        return Outcome(question, status, answer if status == "ok" else Answer(None, None), calls)
