"""The jobs that turn predictions into the leaderboard and the report."""

from icubench.config.evaluation import Measures
from icubench.config.reading import Settings
from icubench.config.tasks import Published
from icubench.config.traits import TaskType
from icubench.specs.cohort import CohortSpec


class MetricsSpec(Settings):
    cohort: CohortSpec
    test_sets: tuple[str, ...]
    local_splits: tuple[str, ...] | None  # whose labels the method learnt from; None where that is unknown
    examples: int
    bootstrap: int
    seed: int
    measures: Measures = Measures()


class ImportanceSpec(Settings):
    cohort: CohortSpec
    model: str  # the folder of the model, or of the folds' models
    stays: int
    seed: int


class Curve(Settings):
    model: str
    task: str
    dataset: str
    path: str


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
    metrics: str | None  # None where its job did not finish
    baseline: str | None = None
    metric: str | None = None  # the task's
    type: TaskType = "binary"
    horizons: tuple[int, ...] = ()
    unit: str | None = None
    sets: tuple[str, ...] = ()  # of its source, where the dataset is limited to some
    split: str = ""
    sees_hour: bool | None = None
    notes: tuple[str, ...] = ()  # the declared ways in which later data may reach it
    has_seeds: bool = False
    is_external: bool = False  # it was made elsewhere, and is run here
    importance: str | None = None
    logs: tuple[str, ...] = ()  # of its unfinished jobs, the first job first


class AggregateSpec(Settings):
    rows: tuple[PlannedRow, ...] = ()
    day_zero: tuple[Curve, ...] = ()
    reference: str | None = None  # the model that the others are compared with over repeats
    published: dict[str, tuple[Published, ...]] = {}  # by task
    sources: dict[str, str] = {}  # of each dataset
    same_files: tuple[tuple[str, str], ...] = ()


class PagesSpec(Settings):
    title: str
    min_group: int
    umap: bool
    papers: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    labels: dict[str, str] = {}  # of the variables
    seed: int
    cells: tuple[CohortSpec, ...]
    datasets: dict[str, dict[str, str]]  # each one's access and protocol
