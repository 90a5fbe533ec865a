"""CARE section 4 and A.4: a state by rubric, acquisition, remote advice merged locally, and the gated decision."""

from typing import Any

from icubench.config.llm_methods import Care, Rubric
from icubench.core.variables import DOS_FEATURES, DOS_RASS_PARTS
from icubench.llm.parsing import BOOLEAN, TEXT, list_of, one_of, record
from icubench.solvers.care.gate import gated
from icubench.solvers.care.remote import AbstractView
from icubench.solvers.care.rubric import Assignment, assign, flags, merge
from icubench.solvers.debates.turns import ACTION
from icubench.solvers.solving import Answer, Question, Roles, Speaker

REQUEST = record(reasoning=TEXT, need_data=BOOLEAN, fact_keys=list_of(one_of(DOS_FEATURES), len(DOS_FEATURES)))
DECISION = record(reasoning=TEXT, action=ACTION)


async def acquire(question: Question, local: Speaker, rubric: Rubric, state: Assignment | None) -> list[str]:
    """The keys that the local model retrieves. It is asked again while its state's requirements are unmet."""
    care: Care = question.settings["care"]
    needs = [key for key in rubric.states[state.category].needs if key not in care.snapshot] if state else []
    retrieved: list[str] = []
    question.trace["acquisition"] = []
    for round in range(care.acquisition_rounds):
        prompt = question.render(
            "care/acquire",
            snapshot=care.snapshot,
            state=state,
            retrieved=retrieved,
            offered=[key for key in DOS_FEATURES if key not in care.snapshot + retrieved],
            needs=[key for key in needs if key not in retrieved],
            again=round > 0,
        )
        request = await local.ask("acquisition", question.render("care/local_system"), prompt, REQUEST)
        wanted = {*retrieved, *(request["fact_keys"] if request["need_data"] else ())}
        retrieved = [key for key in DOS_FEATURES if key in wanted]
        remaining = [key for key in needs if key not in retrieved]
        question.trace["acquisition"].append({**request, "sufficient": not remaining, "remaining": remaining})
        if not remaining:
            break
    return retrieved


async def solve(
    question: Question, roles: Roles, stage1: bool = True, stage3: bool = True, drafted_rubric: bool = False
) -> Answer:
    care: Care = question.settings["care"]
    facts = question.chart.case.facts
    trace = question.trace
    rubric: Rubric = await roles.remote.draft_rubric() if drafted_rubric else care
    evidence: dict[str, Any] = {key: facts.get(key) for key in (*care.snapshot, *DOS_RASS_PARTS)}

    initial = assign(rubric, evidence) if stage1 else None
    trace["initial"] = initial and initial._asdict()

    retrieved = await acquire(question, roles.local, rubric, initial)
    evidence |= {key: facts.get(key) for key in retrieved}
    support = flags(care, evidence)
    trace |= {"retrieved": retrieved, "flags": support}

    updated = advice = None
    if stage3:
        # Names go whether or not they have a value, since what was measured says something about the patient.
        view = AbstractView(initial.category if initial else None, frozenset([*care.snapshot, *retrieved]))
        advice = await roles.remote.advise(view)
        recomputed = assign(rubric, evidence)
        updated = merge(care, recomputed, advice["candidates"], support)
        trace |= {"advice": advice, "recomputed": recomputed._asdict(), "updated": updated._asdict()}

    further = [key for key in retrieved if key not in care.snapshot]
    prompt = question.render(
        "care/decide", snapshot=care.snapshot, retrieved=further, initial=initial, updated=updated, advice=advice
    )
    decision = await roles.local.ask("decision", question.render("care/local_system"), prompt, DECISION)
    return gated(question, decision["action"], decision["reasoning"], support)
