"""Cases, and models that reply from a script, for driving a method through its branches."""

import asyncio
import json
from pathlib import Path

from icubench.config.llm import LlmSpec
from icubench.config.variables import HOURLY, choose
from icubench.core.variables import DOS_FEATURES
from icubench.inputs.case import Case
from icubench.llm.client import Client, Site
from icubench.llm.messages import Reply
from icubench.solvers.templates import Templates
from icubench.solvers.work import Work
from icubench.specs.llm import WorkSpec
from tests.llm.server import fill

TEMPLATES = Templates()


def hourly_case(before=None, **measured):
    """Six hours. A number stands for that value in every hour; `before` holds values from before the window."""
    fresh = {name: measured.get(name) for name in HOURLY}
    fresh = {name: value if isinstance(value, list) else [value] * 6 for name, value in fresh.items()}
    carried = {}
    for name, values in fresh.items():
        last = (before or {}).get(name)
        carried[name] = [last := last if value is None else value for value in values]
    return Case(
        7, 15, {"age": 71.0, "sex": "Female", "height": None, "weight": 80.0}, list(range(10, 16)), fresh, carried
    )


def full_case():
    return hourly_case(**{name: sum(variable.normal) / 2 for name, variable in HOURLY.items()})


def dos_case(stay_id=7, **facts):
    calm = {"map_median_last1h": 70.0, "hr_median_last1h": 80.0, "map_low_minutes_last1h_thr60": 0.0}
    return Case(stay_id, 15, facts=dict.fromkeys(DOS_FEATURES) | calm | facts)


class Scripted:
    """Each item of the script is the fields of one reply, or its raw text. After the script, any valid reply."""

    def __init__(self, *script):
        self.script, self.requests = list(script), []

    @property
    def prompts(self):
        return [request.messages[-1]["content"] for request in self.requests]

    async def start(self):
        pass

    async def close(self):
        pass

    async def complete(self, request):
        self.requests.append(request)
        unscripted = Reply("ok", logprobs={"No": -1}) if request.choices else {}
        step = self.script.pop(0) if self.script else unscripted
        if isinstance(step, Reply):
            return step
        return Reply("ok", step if isinstance(step, str) else json.dumps(fill(request.expected, **step)), 100, 10, 1.0)


def solve(method, case, opinion=None, examples=(), settings=None, framing=None, variables=("pulse",), **models):
    """Run one method on one case. Models are given by role: local, remote, or a, b and c for the agents."""
    roles = {"agents": list("abc")} if "a" in models else {role: [role] for role in models}
    kind, usual = ("dos", {"horizon": 12}) if case.facts else ("aki", {})
    cohort = {"dataset": "toy", "task": kind, "kind": kind, "window_hours": 6, "variables": choose(variables, "")}
    entry = WorkSpec(method=method, cohort=cohort, framing=usual | (framing or {}), roles=roles)
    work = Work(entry, 0, TEMPLATES)
    for name, changes in (settings or {}).items():
        work.settings[name] = work.settings[name].model_copy(update=changes)

    async def run():
        clients = {
            name: Client(name, LlmSpec(kind="llm", model=f"transformers/{name}"), Site(Path("cache")), backend)
            for name, backend in models.items()
        }
        outcome = await work.solve(work.question(case, list(examples), opinion), clients)
        for client in clients.values():
            await client.close()
        return outcome

    return asyncio.run(run())
