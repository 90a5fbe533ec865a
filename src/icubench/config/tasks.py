"""A file in config/tasks/."""

from typing import Literal

from icubench.config.reading import Settings


class TaskSpec(Settings):
    kind: Literal["mortality", "aki", "sepsis", "dos"]
    horizon_hours: int = 6
