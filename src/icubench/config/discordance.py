"""The `dos` section of a task file, with the rule that picks the discordant hours."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from icubench.config.llm_methods import Condition
from icubench.config.reading import Settings
from icubench.core.errors import nearest
from icubench.core.variables import DOS_NUMBERS

AnyOf = list[list[Condition]]  # holds if every condition of any one list does

_CARES_RULE = [
    {"pain at most 0": "pain_max_last1h <= 0"},
    {"RASS above -3 and at most 0": "rass_min_last1h > -3 and rass_max_last1h <= 0"},
    {"MAP below 65 for over 5 minutes": "map_low_minutes_last1h_thr65 > 5"},
]
_COMPARISON = re.compile(r"(\w+) *(<=|>=|<|>) *(-?\d*\.?\d+(?:e[-+]?\d+)?)")
# attrition.csv has these rows too.
_OTHER_STEPS = re.compile(
    r"hours with a SOFA score|follow-up of \d+ h|pool(, positive)?|locked|training and validation"
)


def _condition(text: str, step: str) -> Condition:
    """Only an hour's own features can be named, so no rule can see the label or a later hour."""
    where = f"'discordant', step '{step[:80]}'"
    if not (match := _COMPARISON.fullmatch(text.strip())):
        raise ValueError(
            f"{where}: '{text[:80]}' is no comparison. Write a feature, one of <, <=, > and >=, and a number, "
            "and join several with 'and' or 'or'."
        )
    if match[1] not in DOS_NUMBERS:
        raise ValueError(f"{where}: '{match[1][:80]}' is no numeric feature. {nearest(match[1], DOS_NUMBERS)}")
    return Condition.model_validate({"feature": match[1], "op": match[2], "value": match[3]})


class DosSettings(Settings):
    # Each step is its words and its condition. A list, since a file that extends another replaces a list whole.
    discordant: Annotated[list[dict[str, str]], Field(min_length=1)] = _CARES_RULE
    map_hold_minutes: int = Field(default=60, ge=1, le=1440)
    lab_time: Literal["draw", "result"] = "result"  # when lactate and white cells are seen
    sofa_rise: int = Field(default=2, ge=1, le=24)
    full_follow_up: bool = True
    overlap_hours: int = Field(default=12, ge=0)
    locked_per_class: int = Field(default=500, ge=1)
    training_cases: int = Field(default=400, ge=2)
    validation_share: float = Field(default=0.2, gt=0, lt=1)
    locked_ids: str | None = None

    @property
    def is_cares(self) -> bool:
        return self.discordant == _CARES_RULE

    @property
    def steps(self) -> dict[str, AnyOf]:
        """By their words. An hour is discordant if it passes all."""
        steps: dict[str, AnyOf] = {}
        for name, text in (step for listed in self.discordant for step in listed.items()):
            if name in steps or _OTHER_STEPS.fullmatch(name):
                raise ValueError(f"'discordant': another step is called '{name[:80]}'. Give this one other words.")
            alternatives = re.split(r"(?i)\sor\s", text)
            steps[name] = [[_condition(part, name) for part in re.split(r"(?i)\sand\s", each)] for each in alternatives]
        return steps

    @model_validator(mode="after")
    def _rule_is_whole(self) -> Self:
        if not self.steps:
            raise ValueError("'discordant' has no step. Write each as '- words: condition'.")
        return self
