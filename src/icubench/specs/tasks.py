"""The specs of the jobs that make a task's samples."""

from icubench.config.protocols import Protocol
from icubench.config.reading import Settings
from icubench.config.tasks import TaskSpec


class DosSpec(Settings):
    task: TaskSpec
    seed: int
    user_variables: list[str]  # those of the user's that the task's SQL names


class SamplesSpec(Settings):
    task: TaskSpec
    seed: int
    user_variables: list[str]
    protocol: Protocol
    linked: list[str] = []  # datasets whose patients' later stays are left out here
    module: str  # whose `build` makes the samples
