"""The declared ways in which later data may reach a model or choose its samples. Each is noted on its rows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from icubench.config.models import ModelSpec
from icubench.config.protocols import Protocol
from icubench.config.tasks import TaskSpec
from icubench.config.variables import VARIABLES, named_by, with_needs
from icubench.core.queries import words_of
from icubench.planning.entry import RECALIBRATED, Entry

if TYPE_CHECKING:
    from icubench.planning.plan import Plan

OF_THE_TASK = "hindsight: later data may choose the cohort"
OF_DOS = "as in CARE, later hours decide which samples have follow-up"


def _of_protocol(protocol: Protocol) -> list[str]:
    later = {
        "whole stays choose the cohort": protocol.eligibility == "whole_stay",
        "labs count from their draw": protocol.lab_time == "draw",
        "body size is the stay's median": protocol.body_size == "stay_median",
    }
    chosen = [words for words, holds in later.items() if holds]
    return [f"as in YAIB, {', '.join(chosen)}"] if chosen else []


def _of_variables(names: Iterable[str]) -> list[str]:
    notes = []
    for name in sorted(with_needs(names)):
        if VARIABLES[name].hindsight:
            notes.append(f"hindsight: the variable {name} may use later data")
        for table in VARIABLES[name].tables:
            notes.append(f"the variable {name} comes from the table {table}, which may hold later data")
    return notes


def _of_cohort(task: TaskSpec) -> list[str]:
    words = {word for text in task.cohort_sql for word in words_of(text)}
    notes = [OF_THE_TASK] if task.hindsight else []
    notes += [
        f"the cohort is chosen by the table {name}, which may hold later data" for name in task.tables if name in words
    ]
    return notes + _of_variables(name for text in task.cohort_sql for name in named_by(text))


def _variables(plan: "Plan", entry: Entry) -> list[str]:
    """All that the row's model is given, and the fitted model that it builds on."""
    fitted = [entry.baseline] if entry.baseline else []
    if isinstance(plan.model(entry.model), ModelSpec):
        fitted.append(entry.model)
    names = [name for model in fitted for name in plan.fitted.variables(model, entry.task, entry.trained_on)]
    for job in plan.llm.jobs.values():
        for work in job.work:
            if work.stem == entry.stem.replace(RECALIBRATED, ""):
                names += work.cohort.variables
    return names


def notes(plan: "Plan", entry: Entry) -> tuple[str, ...]:
    task = plan.tasks[entry.task]
    found = [OF_DOS] if task.kind == "dos" else _of_protocol(plan.data.protocol(entry.dataset))
    return tuple(dict.fromkeys([*_of_cohort(task), *_of_variables(_variables(plan, entry)), *found]))
