"""The jobs that turn predictions into the leaderboard and the report."""

from icubench.config.evaluation import Measures
from icubench.config.reading import Settings
from icubench.config.tasks import Published
from icubench.specs.base import JobSpec
from icubench.specs.cohort import CohortSpec


class MetricsSpec(JobSpec):
    cohort: CohortSpec
    test_sets: tuple[str, ...]
    local_splits: tuple[str, ...] | None  # whose labels the method learnt from; None where that is unknown
    examples: int
    bootstrap: int
    seed: int
    measures: Measures = Measures()


class ImportanceSpec(JobSpec):
    cohort: CohortSpec
    stays: int
    seed: int


class Stored(Settings):
    path: str
    key: str | None  # that a current result carries; None where its job did not finish


class Curve(Stored):
    model: str
    task: str
    dataset: str


class PlannedRow(Settings):
    task: str
    dataset: str
    protocol: str
    trained_on: str
    model: str
    method: str
    kind: str
    data: str
    source: str
    test_sets: tuple[str, ...]
    metrics: Stored
    baseline: str | None = None
    metric: str | None = None  # the task's
    sets: tuple[str, ...] = ()  # of its source, where the dataset is limited to some
    split: str = ""
    sees_hour: bool | None = None
    notes: tuple[str, ...] = ()  # the declared ways in which later data may reach it
    seeds: tuple[Stored, ...] = ()
    importance: Stored | None = None
    logs: tuple[str, ...] = ()  # of its unfinished jobs, the first job first


class AggregateSpec(JobSpec):
    rows: tuple[PlannedRow, ...] = ()
    day_zero: tuple[Curve, ...] = ()
    published: dict[str, tuple[Published, ...]] = {}  # by task
    sources: dict[str, str] = {}  # of each dataset
    same_files: tuple[tuple[str, str], ...] = ()
    jobs: tuple[str, ...] = ()  # whose warnings are told


class PagesSpec(JobSpec):
    title: str
    min_group: int
    umap: bool
    seed: int
    cells: tuple[CohortSpec, ...]
    datasets: dict[str, dict[str, str]]  # each one's access and protocol
