"""One task on one dataset, as a job is told of it."""

from typing import Literal

from icubench.config.reading import Settings
from icubench.config.traits import TaskType, Traits, traits_of
from icubench.core.variables import PULSE


class CohortSpec(Settings):
    dataset: str
    task: str
    kind: str
    window_hours: int
    apart: bool = True  # the split promises that no patient is in two of its parts
    once: bool = False  # a stay has one sample, which sees all of the stay so far
    variables: tuple[str, ...] = PULSE
    histories: tuple[str, ...] = ()  # the stored summaries that the job may read
    metric: str | None = None  # the task's, where it picks thresholds
    label_lead_hours: int = 6  # for utility: from a stay's first positive sample to an onset that is not given
    type: TaskType = "binary"
    horizons: tuple[int, ...] = ()  # of a time to an event, in hours

    @property
    def traits(self) -> Traits:
        return traits_of(self.kind, self.type)


class DrawsSpec(Settings):
    design: Literal["weighted", "pulse"]
    draws: int
    stays: int
    windows: int
    seed: int


class ColumnSpec(Settings):
    variable: str


class HistorySpec(Settings):
    cohort: CohortSpec
    kind: str
