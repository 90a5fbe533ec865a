"""Everything that a config asks for, worked out before any job runs."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from icubench.config.config import Config, load_config
from icubench.config.llm import LlmSpec
from icubench.config.models import ModelSpec, PredictionsSpec
from icubench.config.protocols import load_protocol
from icubench.config.reading import load_named, overlay, read_named, validate
from icubench.config.tasks import TaskSpec
from icubench.core.errors import InputError, nearest
from icubench.core.variables import PULSE
from icubench.planning import fingerprint, splits
from icubench.planning.evaluation import EvaluationPlan
from icubench.planning.fitted import FittedPlan
from icubench.planning.llm import LlmPlan
from icubench.planning.outside import OutsidePlan
from icubench.planning.recalibration import RecalibrationPlan
from icubench.planning.tasks import TaskPlan
from icubench.specs.base import JobSpec
from icubench.specs.cohort import CohortSpec, ColumnSpec, DrawsSpec

AnyModel = ModelSpec | LlmSpec | PredictionsSpec
Chosen = tuple[str, ...]  # variables


class Plan:
    def __init__(self, config: Config, origins: dict[str, str]) -> None:
        self.config = config
        self._origins = origins
        self._models: dict[str, AnyModel] = {}
        self.datasets = {dataset.name: dataset for dataset in config.datasets}
        self.tasks = {name: self._read_task(name) for name in config.tasks}
        models = {name: self.model(name) for name in config.models}
        self.llms = {name: model for name, model in models.items() if isinstance(model, LlmSpec)}
        if config.skip_llms:
            self.llms = {}

        borrows = any((llm.hybrid_trained_on, llm.examples_from) != ("same", "same") for llm in self.llms.values())
        shares_models = bool(config.transfer or config.pooled or config.day_zero.adapt or borrows)
        self.data = TaskPlan(config.datasets, self.tasks, config.seed, shares_models)
        reasons = {
            (dataset, task): self.data.why_not(dataset, task) for dataset in self.datasets for task in self.tasks
        }
        self.cells = [cell for cell, reason in reasons.items() if reason is None]
        self.fitted = FittedPlan(self)
        self.llm = LlmPlan(self)
        self.outside = OutsidePlan(self)
        entries = self.fitted.entries + self.llm.entries + self.outside.entries
        self.recalibration = RecalibrationPlan(self, entries)
        self.evaluation = EvaluationPlan(self, entries + self.recalibration.entries)
        self.notes = [
            *(f"{task} on {dataset} is left out: {reason}" for (dataset, task), reason in reasons.items() if reason),
            *self.data.task_notes,
            *(
                f"'splits': the config has no task '{name}'. {nearest(name, self.tasks)}"
                for name in config.splits
                if name not in self.tasks
            ),
            *(
                f"{name} keeps its locked set, whatever 'split' says"
                for name, task in self.tasks.items()
                if config.split and task.kind == "dos"
            ),
            *dict.fromkeys(self.fitted.notes),
            *self.llm.notes,
            *dict.fromkeys(self.recalibration.notes),
        ]

    def _read_task(self, name: str) -> TaskSpec:
        task = load_named(TaskSpec, "tasks", name, f"{self._origins['tasks']}, 'tasks'")
        chosen = {"split": self.config.splits[name]} if self.config.splits.get(name) else {}
        return splits.with_split(name, task.model_copy(update=chosen), self.config.split)

    def model(self, name: str) -> AnyModel:
        """Any model file, whether or not the config lists it."""
        if name not in self._models:
            content, path = read_named("models", name, f"{self._origins['models']}, 'models'")
            origin: object = path
            if name in self.config.overrides and content.get("kind") != "llm":
                content, origin = overlay(content, self.config.overrides[name]), f"{path} with 'overrides.{name}'"
            kinds: dict[str, type[AnyModel]] = {"llm": LlmSpec, "predictions": PredictionsSpec}
            self._models[name] = validate(kinds.get(str(content.get("kind")), ModelSpec), content, origin)
        return self._models[name]

    def require(self, dataset: str, task: str | None = None) -> None:
        """Refuse a target that names something the config lacks."""
        if dataset not in self.datasets:
            raise InputError(f"The config has no dataset '{dataset}'. {nearest(dataset, self.datasets)}")
        if task is not None and task not in self.tasks:
            raise InputError(f"The config has no task '{task}'. {nearest(task, self.tasks)}")

    def has_folds(self, task: str) -> bool:
        return task in self.tasks and self.tasks[task].own_split.has_folds

    def task_pattern(self, folds: bool) -> str:
        """For a wildcard constraint: the names of the tasks that have folds, or of those that have none."""
        return "|".join(re.escape(name) for name in self.tasks if self.has_folds(name) == folds) or "(?!)"

    @cache
    def cohort(self, dataset: str, task: str, variables: Chosen = PULSE) -> CohortSpec:
        self.require(dataset, task)
        spec, split = self.tasks[task], self.tasks[task].own_split
        by_protocol = split.kind == "protocol" and spec.kind != "dos"
        return CohortSpec(
            dataset=dataset,
            task=task,
            kind=spec.kind,
            window_hours=spec.window_hours,
            apart=self.data.keeps_patients_apart(dataset) if by_protocol else not split.is_the_users,
            once=spec.clock == "once",
            variables=variables,
            metric=spec.metric,
            label_lead_hours=spec.horizon_hours if spec.metric == "utility" else 6,
        )

    @cache
    def arrays_spec(self, dataset: str) -> JobSpec:
        self.require(dataset)
        return JobSpec(upstream=self.data.dataset_key(dataset), code=fingerprint.code(fingerprint.script("arrays")))

    @cache
    def column_spec(self, dataset: str, variable: str) -> ColumnSpec:
        self.require(dataset)
        upstream, code = self.data.variable_key(dataset, variable), fingerprint.code(fingerprint.script("column"))
        return ColumnSpec(variable=variable, upstream=upstream, code=code)

    def arrays_key(self, dataset: str, variables: Chosen = PULSE) -> str:
        columns = [self.column_spec(dataset, name).key for name in variables if name not in PULSE]
        return fingerprint.digest(self.arrays_spec(dataset).key, columns)

    def data_jobs(self, dataset: str, task: str, variables: Chosen = PULSE) -> list[str]:
        """The jobs that a cohort comes from, in their order."""
        spec, last = self.datasets[dataset], "sofa" if self.tasks[task].kind == "dos" else "arrays"
        origin = [] if spec.path else ["download" if spec.demo else "synthesize"]
        return [
            *(f"{rule}/{dataset}" for rule in (*origin, "extract", "resample", last)),
            *self.data.variable_jobs(dataset, [*variables, *self.data.own_variables(dataset, self.tasks[task].sql)]),
            *(f"column/{dataset}/{name}" for name in variables if name not in PULSE),
            f"cohort/{dataset}/{task}",
        ]

    def sample_files(self, dataset: str, task: str, variables: Chosen = PULSE) -> list[str]:
        """What a model needs to be fitted, the labels first. Changing the small test set refits nothing."""
        self.require(dataset, task)
        columns = [f"columns/{name}" for name in variables if name not in PULSE]
        features = [f"{task}/pool.parquet"] if self.tasks[task].kind == "dos" else ["arrays", *columns]
        return [f"results/data/{dataset}/{name}" for name in (f"{task}/samples.parquet", *features)]

    @cache
    def samples_key(self, dataset: str, task: str, variables: Chosen = PULSE) -> str:
        arrays = None if self.tasks[task].kind == "dos" else self.arrays_key(dataset, variables)
        cohort = self.cohort(dataset, task, variables).model_dump()
        return fingerprint.digest(cohort, self.data.task_key(dataset, task), arrays)

    def draws_spec(self, dataset: str, task: str) -> DrawsSpec:
        return DrawsSpec(
            **self.config.small_test_set.model_dump(),
            design=load_protocol(self.datasets[dataset].protocol).small_test_set,
            upstream=self.data.task_key(dataset, task),
            seed=self.data.split_seed(task),
            code=fingerprint.code(fingerprint.script("draws")),
        )

    def cohort_files(self, dataset: str, task: str, variables: Chosen = PULSE) -> list[str]:
        files = self.sample_files(dataset, task, variables)
        return files + [f"results/data/{dataset}/{task}/draws.parquet"] * (self.tasks[task].kind != "dos")

    @cache
    def cohort_key(self, dataset: str, task: str, variables: Chosen = PULSE) -> str:
        draws = None if self.tasks[task].kind == "dos" else self.draws_spec(dataset, task).key
        return fingerprint.digest(self.samples_key(dataset, task, variables), draws)


def load_plan(configfiles: Sequence[Path] = (), overrides: dict[str, Any] | None = None) -> Plan:
    return Plan(*load_config(configfiles, overrides))
