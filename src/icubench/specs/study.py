"""The spec of the case viewer's job."""

from icubench.config.reading import Settings
from icubench.specs.cohort import CohortSpec


class Shown(Settings):
    name: str
    predictions: str
    transcripts: str | None = None
    trees: str | None = None  # the folder of a model that can say why it scored a sample so


class ViewerCell(Settings):
    cohort: CohortSpec
    corrected: bool
    entries: list[Shown]


class ViewerSpec(Settings):
    cells: list[ViewerCell]
    cases: int
    seed: int
