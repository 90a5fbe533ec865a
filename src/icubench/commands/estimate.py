"""What a run would still cost. Every method is rehearsed, with no model, along its shortest and its longest path."""

import asyncio
import json
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from icubench.commands.precision import expectations
from icubench.commands.printed import Snakemake
from icubench.config.llm import LlmSpec
from icubench.config.splits import USUAL_FOLDS
from icubench.config.variables import HOURLY
from icubench.core.variables import DOS_FEATURES, STATIC
from icubench.inputs.case import Case
from icubench.llm.cache import AnswerCache
from icubench.llm.client import ATTEMPTS_WHEN_EMPTY, Client, Site
from icubench.llm.messages import Reply, Request
from icubench.llm.parsing import PERCENT, Schema
from icubench.solvers.solving import Opinion, Question
from icubench.solvers.templates import Templates
from icubench.solvers.work import Work
from icubench.specs.cohort import CohortSpec
from icubench.specs.llm import WorkSpec

if TYPE_CHECKING:
    from icubench.plan.plan import Plan

REHEARSED_SAMPLES = 300  # of each entry; the counts of a larger test set are scaled up
MOST_CALLS = 200  # of one sample: a method of the user's may go on until an answer that no stand-in gives
BYTES_PER_TOKEN = {False: 4.5, True: 1.5}  # plain prose, and tables whose every digit is a token
# Characters of a stand-in's reasoning, which later prompts quote.
SHORT_TEXT = 80
LONG_TEXT = 1200


@dataclass
class Usage:
    calls: float = 0
    tokens_in: float = 0
    tokens_out: float = 0


@dataclass
class Estimate:
    """What one model has yet to be asked, at the least and at the most."""

    spec: LlmSpec
    spent: float
    least: Usage = field(default_factory=Usage)
    most: Usage = field(default_factory=Usage)
    unbounded: bool = False  # a whole test set of unknown size is to be asked, or a method need not end

    def cost(self, usage: Usage) -> float | None:
        price = self.spec.known_price
        return price.of(round(usage.tokens_in), round(usage.tokens_out)) if price else None


class _Endless(BaseException):
    """No method's own handling of errors may catch it."""


class _Rehearsal(Client):
    """Replays what is cached, and counts the rest."""

    def __init__(self, name: str, spec: LlmSpec, cache: AnswerCache, usage: Usage, longest: bool) -> None:
        super().__init__(name, spec, Site(cache.folder), cache=cache)
        self.usage = usage
        self.longest = longest
        self.weight = 1.0
        self.asked = 0
        self.question: Question | None = None
        self._counted: set[str] = set()

    async def ask(self, request: Request, on_send: Callable[[Request], None] | None = None) -> list[Reply]:
        self.asked += 1
        if self.asked > MOST_CALLS:
            raise _Endless
        for attempt in range(ATTEMPTS_WHEN_EMPTY):
            key = self.key(request, attempt)
            reply = self.cache.answers.get(key)
            if reply is None or reply.status != "empty":
                break
        if reply:
            return [reply]
        text = json.dumps(self._stand_in(request.expected, "", key)) if request.expected else ""
        if key not in self._counted:
            self._counted.add(key)
            limit = request.sampling["max_tokens"]
            self.usage.calls += self.weight
            self.usage.tokens_in += self.weight * request.size / BYTES_PER_TOKEN[self.longest]
            self.usage.tokens_out += self.weight * (limit if self.longest else min(limit, len(text) / 4.5))
        return [Reply("ok", text, logprobs=dict.fromkeys(request.choices, -1.0))]

    def _stand_in(self, schema: Schema, name: str, key: str) -> Any:
        """An answer that sends a workflow down the path that is being counted."""
        assert self.question is not None
        question = self.question
        longest = self.longest
        if schema["type"] == "object":
            return {inner: self._stand_in(shape, inner, key) for inner, shape in schema["properties"].items()}
        if name == "probability" and schema == PERCENT:
            score = question.opinion.probability if question.opinion else 0.5
            return 100 * (score < 0.5) if longest else round(100 * score)
        if name == "confidence" and schema == PERCENT:
            return 1 if longest else 100
        if name == "tests" and "orders" in question.trace and "clinical" in question.settings:
            left = [
                each for each in question.chart.names if question.chart.has(each) and each not in question.chart.shown
            ]
            rounds_left = question.settings["clinical"].max_rounds - len(question.trace["orders"])
            return left[: max(1, len(left) // rounds_left) if longest else 1]
        if name == "fact_keys" and "care" in question.settings:
            needs = {each for state in question.settings["care"].states.values() for each in state.needs}
            others = [each for each in DOS_FEATURES if each not in needs]
            return random.Random(key).sample(others, len(others) // 2) if longest else sorted(needs)
        if schema["type"] == "string" and "enum" not in schema:
            chars = min(LONG_TEXT, self.spec.max_text_chars or LONG_TEXT) if longest else SHORT_TEXT
            return key.ljust(chars, ".")  # distinct for each request, as real text would be
        if schema["type"] in ("integer", "number"):
            return schema.get("minimum" if longest else "maximum", 0 if longest else 1)
        return schema["enum"][0] if "enum" in schema else {"array": [], "boolean": True}[schema["type"]]


def _full_case(cohort: CohortSpec, number: int) -> Case:
    """A stand-in with every variable measured in every hour: the longest prompt that a cohort can give."""
    if not cohort.traits.has_series:
        return Case(number, 0, facts=dict.fromkeys(DOS_FEATURES, 100.0 + number))
    hours = list(range(cohort.window_hours + cohort.once))
    values: dict[str, Any] = {
        name: [1000.0 + hour for hour in hours] for name in cohort.variables if name not in STATIC
    }
    return Case(number, hours[-1], {"age": 50, "sex": "Female", "weight": 100 + number}, hours, values, values)


def _most_samples(plan: "Plan", entry: WorkSpec) -> int | None:
    small = plan.config.small_test_set
    task = plan.tasks[entry.cohort.task]
    if entry.test_set == "small":
        return small.draws * small.stays * (1 if task.clock == "once" else small.windows)
    if entry.test_set == plan.config.recalibrate.test_set:
        split = task.own_split  # the number of folds by a column is not known yet
        folds = (split.k or USUAL_FOLDS * (split.kind == "folds")) if split.has_folds else 1
        return folds * plan.config.recalibrate.samples or None
    return 2 * task.dos.locked_per_class if entry.test_set == "locked" else None


def _opinion(longest: bool) -> Opinion:
    weights = dict.fromkeys(HOURLY, 0.1)
    return Opinion(0.5 if longest else 0.01, weights, weights)


async def _rehearse(
    plan: "Plan", estimates: dict[str, Estimate], notes: dict[str, None], longest: bool, snakemake: Snakemake
) -> None:
    templates = Templates()
    clients = {}
    for job in plan.llm.jobs.values():
        for name, spec in job.models.items():
            if name not in clients:
                cache = AnswerCache(Path(plan.llm.settings.cache).expanduser(), str(spec.model))
                cache.load()
                estimate = estimates.setdefault(name, Estimate(spec, cache.spent))
                clients[name] = _Rehearsal(name, spec, cache, estimate.most if longest else estimate.least, longest)
        for entry in (entry for entry in job.work if entry.roles):
            work = Work(entry, plan.config.seed, templates)
            cohort = entry.cohort
            seated = [name for names in entry.roles.values() for name in names]
            needed = [each.path for each in plan.llm.case_inputs(cohort.dataset, cohort.task, cohort.variables)]
            if source := entry.examples_from:
                needed += [each.path for each in plan.llm.case_inputs(source.dataset, source.task, source.variables)]
            if all(Path(path).exists() for path in needed):
                samples = work.samples()
                count = len(samples)
                if count > REHEARSED_SAMPLES:
                    samples = samples.take(np.linspace(0, count - 1, REHEARSED_SAMPLES).round())
                    notes[f"Test sets of over {REHEARSED_SAMPLES} samples are scaled up from that many."] = None
                unfitted = entry.model and not Path(entry.model).exists()
                questions = list(work.questions(samples, _opinion(longest) if unfitted else None))
            else:
                notes[
                    f"{cohort.task} on {cohort.dataset} is not built, so its figures run from 0 to the most "
                    f"that the config allows. To narrow them:\n  {snakemake.building(*needed)}"
                ] = None
                count = _most_samples(plan, entry) or 0
                for name in seated:
                    estimates[name].unbounded |= not count
                if not longest or not count:
                    continue
                # The case is unlike any other entry's, or equal prompts would be counted once.
                case = _full_case(cohort, plan.cells.index((cohort.dataset, cohort.task)))
                examples = [(work.chart(case), 0.0)] * work.method.examples
                questions = [work.question(case, examples, _opinion(longest), horizon) for horizon in work.horizons]
            for question in questions:
                for name in seated:
                    clients[name].weight = count / len(questions)
                    clients[name].question = question
                    clients[name].asked = 0
                try:
                    await work.solve(question, dict(clients))
                except _Endless:
                    notes[f"{entry.method} went past {MOST_CALLS} calls for one sample, so it has no bound."] = None
                    for name in seated:
                        estimates[name].unbounded = True
                    break


def estimate(plan: "Plan", snakemake: Snakemake | None = None) -> tuple[dict[str, Estimate], list[str]]:
    """An estimate for each model file that would be called, and remarks on how it was made."""
    estimates: dict[str, Estimate] = {}
    notes: dict[str, None] = {}
    for longest in (False, True):
        asyncio.run(_rehearse(plan, estimates, notes, longest, snakemake or Snakemake()))
    return estimates, list(notes)


def _span(least: float, most: float, form: str = "{:,.0f}") -> str:
    low = form.format(least)
    high = "unknown" if math.isinf(most) else form.format(max(least, most))
    return low if low == high else f"{low} to {high}"


def print_estimate(plan: "Plan", snakemake: Snakemake | None = None) -> None:
    estimates, notes = estimate(plan, snakemake)
    if not estimates:
        return
    rows = [["model", "calls to make", "tokens in", "tokens out", "cost", "spent", "budget"]]
    for name, each in estimates.items():
        beyond = math.inf if each.unbounded else 0
        budget = each.spec.budget
        counts = [_span(getattr(each.least, key), getattr(each.most, key) + beyond) for key in vars(each.least)]
        least = each.cost(each.least)
        most = each.cost(each.most)
        cost = spent = "unknown price"
        if least is not None and most is not None:
            free = each.cost(Usage(1, 1, 1)) == 0
            cost = _span(least, most + (0 if free else beyond), "${:,.2f}")
            spent = f"${max(each.spent, 0):,.2f}"
            if budget is not None and each.spent + most + beyond > budget:
                notes.append(f"{name} {'will' if each.spent + least > budget else 'may'} stop at its budget.")
        if each.spec.provider == "xai":
            notes.append(f"{name}: xAI bills reasoning beyond max_tokens, so its upper figures are no bound.")
        rows.append([name, *counts, cost, spent, "none" if budget is None else f"${budget:,.2f}"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    print("Cached answers are not counted. Each upper figure has every reply run to its max_tokens.", *notes, sep="\n")
    for line in expectations(plan):
        print(line)
