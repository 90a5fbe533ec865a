"""The declared ways in which later data may reach a model or choose its samples. Each is noted on its rows."""

from collections.abc import Iterable

from icubench.config.protocols import Protocol
from icubench.config.tasks import TaskSpec
from icubench.config.variables import VARIABLES, named_by, with_needs
from icubench.core.queries import words_of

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


def notes(task: TaskSpec, protocol: Protocol, variables: Iterable[str]) -> tuple[str, ...]:
    found = [OF_DOS] if task.kind == "dos" else _of_protocol(protocol)
    return tuple(dict.fromkeys([*_of_cohort(task), *_of_variables(variables), *found]))
