"""The config's datasets, tasks and model files, and the jobs that turn a cohort into what models read."""

from collections.abc import Sequence
from functools import cache

from icubench.config import packed_files, packs
from icubench.config.config import Config
from icubench.config.external import ExternalSpec, FormulaSpec, PretrainedSpec
from icubench.config.llm import LlmSpec
from icubench.config.models import ModelSpec, PredictionsSpec
from icubench.config.reading import load_named, overlay, read_named, validate
from icubench.config.tasks import TaskSpec
from icubench.config.variables import Handed
from icubench.core import paths
from icubench.core.errors import InputError, nearest
from icubench.core.variables import PULSE
from icubench.plan import resources, split_files
from icubench.plan.entry import ON_VALIDATION, ON_VALIDATION_SPLIT
from icubench.plan.tasks import TaskPlan
from icubench.run.job import Job, Output, job
from icubench.specs.cohort import CohortSpec, ColumnSpec, DrawsSpec

AnyModel = ModelSpec | LlmSpec | PredictionsSpec | PretrainedSpec | FormulaSpec
_SPECS: dict[str, type[AnyModel]] = {
    "llm": LlmSpec,
    "predictions": PredictionsSpec,
    "pretrained": PretrainedSpec,
    "formula": FormulaSpec,
}
Chosen = tuple[str, ...]  # variables


@cache
def for_models(plan: "CohortPlan", variables: Chosen) -> Handed:
    """A variable that the training split never measured is filled with the middle of one of these ranges."""
    return Handed.of(variables, "normal", "plausible")


@cache
def for_prompts(plan: "CohortPlan", variables: Chosen) -> Handed:
    """An explanation is checked against all of PULSE's variables, whichever were shown."""
    return Handed.of(dict.fromkeys((*PULSE, *variables)), "label", "unit", "normal", "plausible")


def _stored(name: str, model: PretrainedSpec) -> packs.Stored:
    try:
        return packs.describe(model.location)
    except InputError as error:
        raise InputError(f"config/models/{name}.yaml, 'path': {error}") from None


class CohortPlan:
    def __init__(self, config: Config, origins: dict[str, str]) -> None:
        self.config = config
        self._origins = origins
        self._models: dict[str, AnyModel] = {}
        self.datasets = {dataset.name: dataset for dataset in config.datasets}
        models = {name: self.model(name) for name in config.models}
        named = models | {name: self.model(name) for name in config.day_zero.models}
        self.external: dict[str, ExternalSpec] = {
            name: each for name, each in named.items() if isinstance(each, ExternalSpec)
        }
        self.stored = {name: _stored(name, each) for name, each in named.items() if isinstance(each, PretrainedSpec)}
        packed_files.provide(each.manifest for each in self.stored.values() if each.manifest)
        self.tasks = {name: self._read_task(name) for name in config.tasks}
        self.llms = {name: each for name, each in models.items() if isinstance(each, LlmSpec) and not config.skip_llms}
        borrows = any((llm.hybrid_trained_on, llm.examples_from) != ("same", "same") for llm in self.llms.values())
        self.transfers = bool(config.transfer or config.day_zero.adapt or borrows)
        self.data = TaskPlan(config.datasets, self.tasks, config.seed, self.transfers or bool(config.pooled))
        self.cells: list[tuple[str, str]] = []
        self.notes: list[str] = []
        for dataset in self.datasets:
            for task in self.tasks:
                if reason := self.data.why_not(dataset, task):
                    self.notes.append(f"{task} on {dataset} is left out: {reason}")
                else:
                    self.cells.append((dataset, task))
        self.notes += [*self.data.task_notes, *self._notes_on_splits()]

    def _read_task(self, name: str) -> TaskSpec:
        task = load_named(TaskSpec, "tasks", name, f"{self._origins['tasks']}, 'tasks'")
        chosen = {"split": self.config.splits[name]} if self.config.splits.get(name) else {}
        return split_files.with_split(name, task.model_copy(update=chosen), self.config.split)

    def _notes_on_splits(self) -> list[str]:
        unknown = [name for name in self.config.splits if name not in self.tasks]
        locked = [name for name, task in self.tasks.items() if self.config.split and task.traits.has_own_split]
        return [
            *(f"'splits': the config has no task '{name}'. {nearest(name, self.tasks)}" for name in unknown),
            *(f"{name} keeps its locked set, whatever 'split' says" for name in locked),
        ]

    def model(self, name: str) -> AnyModel:
        """Any model file, whether or not the config lists it."""
        if name not in self._models:
            content, path = read_named("models", name, f"{self._origins['models']}, 'models'")
            origin: object = path
            if name in self.config.overrides and content.get("kind") != "llm":
                content = overlay(content, self.config.overrides[name])
                origin = f"{path} with 'overrides.{name}'"
            self._models[name] = validate(_SPECS.get(str(content.get("kind")), ModelSpec), content, origin)
        return self._models[name]

    def cells_of(self, name: str) -> list[tuple[str, str]]:
        """The datasets and tasks that a model file allows."""
        model = self.model(name)
        for key, known in (("tasks", self.tasks), ("datasets", self.datasets)):
            for word in getattr(model, key) or []:
                if word not in known:
                    where = f"config/models/{name}.yaml, '{key}'"
                    self.notes.append(f"{where}: the config has no '{word}'. {nearest(word, known)}")
        return [
            (dataset, task)
            for dataset, task in self.cells
            if task in (model.tasks or [task]) and dataset in (model.datasets or [dataset])
        ]

    def require(self, dataset: str, task: str | None = None) -> None:
        """Refuse a target that names something the config lacks."""
        self.data.dataset(dataset)
        if task is not None:
            self.data.task(task)

    def has_folds(self, task: str) -> bool:
        """Whether several fits share the test samples among them, as folds or as the repeats of a split."""
        return self.data.task(task).own_split.has_folds or self.is_repeated(task)

    def is_repeated(self, task: str) -> bool:
        return self.data.task(task).own_split.is_repeated

    def has_unknown_folds(self, task: str) -> bool:
        """Whether a column's values set their number."""
        split = self.data.task(task).own_split
        return split.kind == "by" and split.k is None

    def size_mb(self, datasets: Sequence[str]) -> int:
        return sum(self.data.dataset(name).size_mb for name in datasets)

    @cache
    def cohort(self, dataset: str, task: str, variables: Chosen = PULSE) -> CohortSpec:
        spec = self.data.task(task)
        protocol = self.data.protocol(dataset)
        by_protocol = spec.own_split.kind == "protocol" and not spec.traits.has_own_split
        return CohortSpec(
            dataset=dataset,
            task=task,
            kind=spec.kind,
            type=spec.type,
            horizons=tuple(spec.horizons_hours),
            window_hours=spec.window_hours,
            apart=protocol.split != "stays_by_id" if by_protocol else not spec.own_split.is_the_users,
            once=spec.clock == "once",
            variables=variables,
            metric=spec.metric,
            label_lead_hours=spec.horizon_hours if spec.metric == "utility" else 6,
        )

    def samples_for(self, method: str) -> str | None:
        """The test set that a method's name asks for. None is the widest of the test split's."""
        if method.endswith(ON_VALIDATION):
            return self.config.recalibrate.test_set
        return "val" if method.endswith(ON_VALIDATION_SPLIT) else None

    def task_id(self, dataset: str, task: str) -> str:
        """Equal at two sites whose labels and inputs mean the same."""
        return packs.identity([packs.task_id(self.tasks[task]), packs.protocol_choices(self.data.protocol(dataset))])

    def samples(self, dataset: str, task: str) -> Output:
        return self.data.cohort(dataset, task)["samples"]

    def features(self, dataset: str, task: str, variables: Chosen = PULSE) -> list[Output]:
        """What a sample's inputs are cut from. It holds no label of a task with hourly series."""
        if not self.data.task(task).traits.has_series:
            return [self.data.cohort(dataset, task)["pool"]]
        columns = [self.column(dataset, name)["folder"] for name in variables if name not in PULSE]
        events = dict.fromkeys(self.data.variable_outputs(dataset, name)[0] for name in ("hr", *variables))
        return [self.arrays(dataset)["folder"], *columns, *events, *self.data.resample(dataset).each("hourly", "stays")]

    def small_test_set(self, dataset: str, task: str) -> list[Output]:
        return [self.draws(dataset, task)["draws"]] if "small" in self.data.task(task).traits.test_sets else []

    @job
    def arrays(self, dataset: str) -> Job:
        made = self.data.resample(dataset)
        return Job(
            "icubench.inputs.jobs.arrays",
            {"folder": paths.ARRAYS},
            needs={"hourly": made["hourly"], "stays": made["stays"]},
            variables=Handed.of(PULSE, "plausible"),
            resources=resources.of("arrays", self.size_mb([dataset])),
        )

    @job
    def column(self, dataset: str, variable: str) -> Job:
        return Job(
            "icubench.inputs.jobs.column",
            {"folder": paths.COLUMN},
            ColumnSpec(variable=variable),
            needs={
                "hourly": self.data.variable_outputs(dataset, variable)[1],
                "stays": self.data.resample(dataset)["stays"],
            },
            variables=Handed.of([variable], "plausible"),
            resources=resources.of("arrays", self.size_mb([dataset])),
        )

    @job
    def draws(self, dataset: str, task: str) -> Job:
        design = self.data.protocol(dataset).small_test_set
        seed = self.data.split_seed(task)
        return Job(
            "icubench.inputs.jobs.small_test_set",
            {"draws": paths.DRAWS},
            DrawsSpec(**self.config.small_test_set.model_dump(), design=design, seed=seed),
            needs={"samples": self.samples(dataset, task)},
        )
