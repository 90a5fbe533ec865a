"""In config/methods/ and config/prompts/: the thresholds and wording that users may replace."""

import operator
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, FiniteFloat, PositiveFloat, PositiveInt, model_validator

from icubench import bundled
from icubench.config.reading import Settings, find_file, read_yaml, validate
from icubench.config.variables import VARIABLES
from icubench.core.errors import nearest
from icubench.core.variables import DOS_FEATURES, DOS_NUMBERS

# CARE's states, by rising severity.
STATES = ("VERY_LIKELY_STABLE", "LIKELY_STABLE", "POTENTIAL_OCCULT_SHOCK", "LIKELY_WORSENING", "VERY_LIKELY_WORSENING")
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _one_of(names: Any) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"'{name[:80]}' is not known. {nearest(name, names)}")
        return name

    return AfterValidator(check)


Variable = Annotated[str, _one_of(VARIABLES)]
Fact = Annotated[str, _one_of(DOS_FEATURES)]
Share = Annotated[float, Field(ge=0, le=1)]


class Encoding(Settings):
    slight_margin: PositiveFloat
    trend_percent: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    trend_points: Annotated[int, Field(ge=2)]
    trend_scale: dict[Variable, PositiveFloat]


class Hybrid(Settings):
    features: PositiveInt
    investigate_below_confidence: Share
    investigate_above_difference: Share
    max_deviation: dict[Share, Share]
    investigate: dict[Literal["mortality", "aki", "sepsis"], list[Variable]]

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if 0 not in self.max_deviation or len(self.investigate) < 3:
            raise ValueError("give 'max_deviation' an entry for confidence 0, and 'investigate' all three tasks.")
        return self


class Panels(Settings):
    groups: dict[str, list[Variable]]
    specialists: dict[str, list[str]]

    @model_validator(mode="after")
    def _groups_exist(self) -> Self:
        for group in ["vital signs", *(name for names in self.specialists.values() for name in names)]:
            if group not in self.groups:
                raise ValueError(f"'groups' lacks '{group}'. {nearest(group, self.groups)}")
        return self


class Clinical(Settings):
    stop_confidence: Annotated[int, Field(ge=0, le=100)]
    max_rounds: PositiveInt
    tests_per_order: tuple[PositiveInt, PositiveInt]


class Debate(Settings):
    rounds: PositiveInt


class Condition(Settings):
    feature: Annotated[str, _one_of(DOS_NUMBERS)]
    op: Literal["<", "<=", ">", ">="]
    value: FiniteFloat

    def holds(self, facts: Mapping[str, Any]) -> bool:
        known = facts.get(self.feature)
        return known is not None and COMPARISONS[self.op](known, self.value)

    def __str__(self) -> str:
        return f"{self.feature} {self.op} {self.value:g}"


class State(Settings):
    description: Annotated[str, Field(max_length=2000)]
    needs: list[Fact] = []
    # The state applies if every condition of any one list holds.
    when: Annotated[list[Annotated[list[Condition], Field(min_length=1, max_length=8)]], Field(max_length=16)] = []


class Rubric(Settings):
    states: dict[Annotated[str, _one_of(STATES)], State]

    @model_validator(mode="after")
    def _has_every_state(self) -> Self:
        if missing := [name for name in STATES if name not in self.states]:
            raise ValueError(f"'states' lacks {', '.join(missing)}. Add all five.")
        return self


class Care(Rubric):
    snapshot: list[Fact]
    acquisition_rounds: PositiveInt
    flags: dict[str, list[Condition]]
    gate_flags: Annotated[int, Field(ge=0)]
    raise_flags: Annotated[list[PositiveInt], Field(min_length=4, max_length=4)]
    investigate_from: Annotated[str, _one_of(STATES)]


class TaskWording(Settings):
    word: str
    outcome: str
    short: str
    long: str
    positive_example: str
    negative_example: str


class Framing(Settings):
    """What a task file and a protocol decide about a prompt. It is the same for every patient."""

    corrected: bool = True  # or else a window is shown in PULSE's own encoding
    question: str | None = None  # the task file's own
    unit: str | None = None  # of a number
    horizon: int = 6
    has_onset: bool = True  # or else the labels are given, or of the whole stay
    has_horizon: bool = True
    labels_after_onset: bool = False
    death: Literal["icu", "hospital"] = "icu"
    death_within_horizon: bool = False
    shortest_stay: int | None = None  # hours, where a mortality cohort has no shorter one
    sofa_rise: int = 2
    discordance: tuple[str, ...] = ()  # the steps of a rule other than CARE's, in the task file's words


class Wording(Settings):
    mortality: TaskWording
    aki: TaskWording
    sepsis: TaskWording


SCHEMAS: dict[str, type[Settings]] = {
    "encoding": Encoding,
    "hybrid": Hybrid,
    "panels": Panels,
    "clinical": Clinical,
    "debate": Debate,
    "care": Care,
}
PROMPT_FOLDERS = (Path("config/prompts"), bundled.CONFIG / "prompts")
_TEMPLATE_REFERENCE = re.compile(rb"""\{%[-+]?\s*(?:import|include|from|extends)\s+["']([\w./\- ]+)["']""")


def wording_file(has_question: bool = False) -> Path:
    return find_file("prompts", "question" if has_question else "tasks", "LLM methods")


def load_wording(kind: str, has_question: bool) -> TaskWording:
    path = wording_file(has_question)
    if has_question:
        return validate(TaskWording, read_yaml(path), path)
    wording: TaskWording = getattr(validate(Wording, read_yaml(path), path), kind)
    return wording


def template_files(names: tuple[str, ...], folders: tuple[Path, ...] = PROMPT_FOLDERS) -> dict[str, Path]:
    """The files behind these template names and folders, and those that they pull in. The user's come first."""
    pending = list(names)
    found: dict[str, Path] = {}
    while pending:
        name = pending.pop()
        for root in folders:
            pending += [f"{name}/{path.name}" for path in (root / name).glob("*.j2")]
            if name not in found and (root / name).is_file():
                found[name] = root / name
                pending += map(bytes.decode, _TEMPLATE_REFERENCE.findall(found[name].read_bytes()))
    return found
