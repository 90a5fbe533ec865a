"""The specs of the jobs of LLMs."""

from icubench.config.llm import LlmSpec
from icubench.config.llm_methods import Framing
from icubench.config.reading import Settings
from icubench.specs.cohort import CohortSpec


class WorkSpec(Settings):
    """One method on one task of one dataset."""

    method: str  # the job reads its files, since a spec would not keep the order of their keys, which prompts follow
    cohort: CohortSpec
    roles: dict[str, list[str]]  # model files by role
    framing: Framing = Framing()
    test_set: str = "small"
    model: str | None = None  # the folder of a hybrid's fitted model, or of its folds' models
    examples_from: CohortSpec | None = None  # where they are not of the cohort itself
    templates: list[str] | None = None  # all that the user's own code may render
    stem: str = ""
    key: str = ""


class LlmJobSpec(Settings):
    name: str
    seed: int
    cache: str
    vllm_command: list[str]
    models: dict[str, LlmSpec]
    entries: list[WorkSpec]
    unanswered: str | None  # what `unanswered_note` held when the run was planned
    unanswered_note: str


class WeightsSpec(Settings):
    name: str
    model: LlmSpec


class VllmSpec(Settings):
    packages: list[str]
