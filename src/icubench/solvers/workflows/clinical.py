"""PULSE A.4.5: vital signs first, then rounds of ordering tests and reassessing."""

import re

from icubench.config.llm_methods import Clinical
from icubench.config.variables import VARIABLES
from icubench.llm.messages import InvalidAnswer
from icubench.llm.parsing import TEXT, list_of, record
from icubench.solvers.names import NAMES
from icubench.solvers.solving import Answer, Question, Roles, predict
from icubench.solvers.workflows.assessment import ASSESSMENT


def resolve(order: list[str], groups: dict[str, list[str]]) -> list[str]:
    """The variables that an order names, by key, name, alias or group. Unknown tests are passed over."""
    known = {**{word: [name] for word, name in NAMES.items()}, **{key.lower(): names for key, names in groups.items()}}
    found: list[str] = []
    for test in order:
        # "Lactate (lact)" and "serum lactate level" both name a test.
        parts = [
            re.sub(r"^(serum|plasma) | (levels?|tests?)$", "", part.strip()) for part in re.split(r"[()]", test.lower())
        ]
        found += next((known[part] for part in parts if part in known), [])
    return list(dict.fromkeys(found))


async def solve(question: Question, roles: Roles) -> Answer:
    settings: Clinical = question.settings["clinical"]
    groups = question.settings["panels"].groups
    trace = question.trace
    fewest, most = settings.tests_per_order
    system = question.render("clinical/attending")
    seen = [name for name in groups["vital signs"] if name in question.chart.names]
    groups = {word: [name] for name in question.chart.names for word in (name, VARIABLES[name].label)} | groups
    history = [await roles.local.ask("vitals", system, question.render("clinical/vitals", names=seen), ASSESSMENT)]
    trace |= {"history": history, "orders": [], "stopped_by": "rounds"}

    for _ in range(settings.max_rounds):
        available = [name for name in question.chart.names if name not in seen and question.chart.knows(name)]
        if not available:
            trace["stopped_by"] = "no tests left"
            break
        prompt = question.render(
            "clinical/order", history=history, seen=seen, available=available, count=(fewest, most)
        )
        try:
            order = await roles.local.ask("order", system, prompt, record(tests=list_of(TEXT, most)))
        except InvalidAnswer as invalid:
            trace["stopped_by"] = f"order {invalid.status}"
            break
        tests = [name for name in resolve(order["tests"][:most], groups) if name in available]
        served = [test for test in order["tests"][:most] if set(resolve([test], groups)) & {*available, *seen}]
        roles.local.calls[-1].passed_over = len(order["tests"]) - len(served)
        trace["orders"].append({"asked": order["tests"], "given": tests})
        if not tests:
            trace["stopped_by"] = "no valid test ordered"
            break
        seen += tests
        prompt = question.render("clinical/update", history=history, names=tests)
        history.append(await roles.local.ask("update", system, prompt, ASSESSMENT))
        if history[-1]["confidence"] >= settings.stop_confidence:
            trace["stopped_by"] = "confidence"
            break

    return await predict(question, roles.local, question.render("clinical/final", history=history, names=seen))
