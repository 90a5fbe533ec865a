"""The parts of CARE that are code: the rubric, the flags and the merge."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from icubench.config.llm_methods import STATES, Care, Rubric


class Assignment(NamedTuple):
    category: str
    reason: str


def assign(rubric: Rubric, evidence: Mapping[str, Any]) -> Assignment:
    """The most severe state with a rule that holds. A condition on a missing value does not hold."""
    for name in reversed(STATES):
        for conditions in rubric.states[name].when:
            if all(condition.holds(evidence) for condition in conditions):
                return Assignment(name, " and ".join(map(str, conditions)))
    return Assignment(STATES[0], "no rule of a higher state holds")


def flags(care: Care, evidence: Mapping[str, Any]) -> dict[str, bool]:
    return {name: any(condition.holds(evidence) for condition in any_of) for name, any_of in care.flags.items()}


def merge(care: Care, local: Assignment, candidates: Sequence[str], support: Mapping[str, bool]) -> Assignment:
    """Remote advice moves the state by one level at most, and only where the local evidence points the same way."""
    level = STATES.index(local.category)
    advised = [STATES.index(name) for name in candidates]
    holding = sum(support.values())
    if advised and max(advised) > level and holding >= care.raise_flags[level]:
        signs = "a warning sign holds" if holding == 1 else f"{holding} warning signs hold"
        return Assignment(STATES[level + 1], f"{local.reason}; raised one level on advice, since {signs}")
    if advised and not holding and max(advised) < level:
        return Assignment(
            STATES[level - 1], f"{local.reason}; lowered one level on advice, since no warning sign holds"
        )
    return local
