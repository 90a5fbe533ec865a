"""A fitted model's file, with its members' if it is an ensemble, as the recipe that a job follows."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from icubench.config.models import ModelSpec
from icubench.config.reading import find_file
from icubench.config.traits import IN_WORDS
from icubench.config.variables import choose
from icubench.core.errors import InputError
from icubench.core.kinds import module_of
from icubench.core.variables import PULSE
from icubench.plan import named_files
from icubench.plan.cohorts import CohortPlan
from icubench.plan.entry import POOL
from icubench.plan.tuning import Tuning
from icubench.run import fingerprint
from icubench.specs.models import Recipe

SYNTHETIC_EPOCHS = 2  # such data only shows that the workflow runs
_STORED_HISTORIES: dict[object, str] = {"stay": "stay", "trends": "trends", "missingness": "trends"}
History = tuple[str, tuple[str, ...]]  # its kind and its variables


@dataclass(frozen=True)
class Reading:
    """What one fitted model reads of a dataset: its variables' arrays, and the histories that models share."""

    task: str
    variables: tuple[str, ...]
    histories: tuple[History, ...]


class Recipes:
    def __init__(self, plan: CohortPlan) -> None:
        self._plan = plan

    def model(self, name: str) -> ModelSpec:
        model = self._plan.model(name)
        if not isinstance(model, ModelSpec):
            raise InputError(f"config/models/{name}.yaml is of kind {model.kind}. Name a fitted model here.")
        return model

    @cache
    def learners(self, name: str, task: str | None = None) -> list[str]:
        """An ensemble's members, or else the model itself. With a task, only those that can read it."""
        clock = self._plan.tasks[task].clock if task else None
        listed = self.model(name).members
        members = [each.model for each in listed if clock is None or each.when in (None, clock)]
        if listed and not members:
            raise InputError(f"config/models/{name}.yaml, 'members': none is for {task}. Add one, or limit 'tasks'.")
        for member in members:
            where = f"config/models/{name}.yaml, 'members'"
            find_file("models", member, where)
            if not isinstance(found := self._plan.model(member), ModelSpec) or found.members:
                raise InputError(f"{where}: {member} is of kind {found.kind}. Name models that are fitted singly.")
        return [each for each in members or [name] if task is None or not self.why_not(each, task)]

    def why_not(self, name: str, task: str) -> str | None:
        """Why a model that is fitted singly cannot serve a task."""
        model = self.model(name)
        spec = self._plan.tasks[task]
        if spec.type not in model.declared.types:
            return f"kind {model.kind} cannot predict {IN_WORDS[spec.type]}"
        if model.kind == "last_value" and not spec.variable:
            return "the task names no 'variable' whose last value it could take"
        if not spec.traits.has_series and self._reads_series(name):
            return "it reads hourly series, and this task has none"
        return None

    @cache
    def tunings(self, name: str) -> list[Tuning]:
        """Of the fine-tuned LLMs among its learners."""
        models = {each: self.model(each) for each in self.learners(name)}
        return [Tuning(self._plan, each, model) for each, model in models.items() if model.is_tuned_llm]

    @cache
    def _imports(self, name: str) -> set[str]:
        return fingerprint.imports(module_of(self.model(name).declared.class_path))

    def is_network(self, name: str) -> bool:
        if (model := self.model(name)).members:
            return any(map(self.is_network, self.learners(name)))
        imported = {each.partition(".")[0] for each in self._imports(name)}
        return "torch" in imported if model.network is None else model.network

    def _boosts_on_a_gpu(self, name: str) -> bool:
        model = self.model(name)
        return bool(self._plan.config.gpus) and model.kind == "xgboost" and model.params.get("device") != "cpu"

    def can_use_a_gpu(self, name: str) -> bool:
        return self.is_network(name) or any(self._boosts_on_a_gpu(each) for each in self.learners(name))

    def _reads_hours(self, name: str) -> bool:
        return self.model(name).is_net or "icubench.methods.nets.network" in self._imports(name)

    def _reads_series(self, name: str) -> bool:
        model = self.model(name)
        chosen = choose(model.variables, f"config/models/{name}.yaml")
        return bool(self._reads_hours(name) or model.history or chosen != PULSE or model.declared.reads_series)

    def sees_hour(self, name: str, task: str) -> bool:
        if (model := self.model(name)).sees_hour is not None:
            return model.sees_hour
        if model.members:
            return any(self.sees_hour(member, task) for member in self.learners(name, task))
        return model.declared.sees_hour or isinstance(model.history, str)

    @cache
    def variables(self, name: str, task: str, trained_on: str) -> tuple[str, ...]:
        if self.model(name).members:
            own = (self.variables(member, task, trained_on) for member in self.learners(name, task))
            return choose(sorted({each for chosen in own for each in chosen}) or ["pulse"], name)
        for dataset in trained_on.split(POOL):
            self._plan.require(dataset, task)
        if self.model(name).is_tuned_llm:
            return self.tunings(name)[0].variables
        if self.model(name).kind == "last_value" and (variable := self._plan.tasks[task].variable):
            return (variable,)
        available = [each for dataset in trained_on.split(POOL) for each in self._plan.data.available(dataset)]
        return choose(self.model(name).variables, f"config/models/{name}.yaml", available)

    @cache
    def reading(self, name: str, task: str, trained_on: str) -> Reading:
        self._plan.require(trained_on.split(POOL)[0], task)
        histories: set[History] = set()
        for each in self.learners(name, task):
            if (kind := _STORED_HISTORIES.get(self.model(each).history)) and not self._reads_hours(each):
                histories.add((kind, self.variables(each, task, trained_on)))
        return Reading(task, self.variables(name, task, trained_on), tuple(sorted(histories)))

    @cache
    def code(self, name: str) -> list[str | Path]:
        """The modules and templates that its job loads by name."""
        found: list[str | Path] = []
        for each in dict.fromkeys([name, *self.learners(name)]):
            model = self.model(each)
            found += fingerprint.of_kind(model.declared.class_path, f"config/models/{each}.yaml, 'kind'")
            if model.module:
                found += fingerprint.of_kind(model.module, f"config/models/{each}.yaml, 'module'")
        return found + [path for tuning in self.tunings(name) for path in tuning.templates]

    @cache
    def files(self, name: str) -> list[Path]:
        """Those that each learner names."""
        found = [path for tuning in self.tunings(name) for path in tuning.weights]
        for each in self.learners(name):
            model = self.model(each)
            settings = model.model_dump(include={"params", "search"})
            found += named_files.among(settings, f"config/models/{each}.yaml", model.inputs)
        return found

    def _max_epochs(self, name: str, trained_on: str) -> int | None:
        model = self.model(name)
        limit = self._plan.config.max_epochs
        if model.members or not self.is_network(name):
            return None
        if limit == "auto":
            is_synthetic = all(self._plan.datasets[each].access == "synthetic" for each in trained_on.split(POOL))
            return model.max_epochs or (SYNTHETIC_EPOCHS if is_synthetic else None)
        return model.max_epochs or limit

    def recipe(self, name: str, task: str, trained_on: str) -> Recipe:
        config = self._plan.config
        model = self.model(name)
        params = model.params | ({"module": model.module} if model.module else {})
        if self._boosts_on_a_gpu(name):
            params.setdefault("device", "cuda")
        if model.is_tuned_llm:
            params["lookup"] = self.tunings(name)[0].lookup(task, trained_on)
        if model.members:
            params["members"] = {
                each: {
                    "recipe": asdict(self.recipe(each, task, trained_on)),
                    "variables": list(self.variables(each, task, trained_on)),
                }
                for each in self.learners(name, task)
            }
        return Recipe(
            kind=model.kind,
            params=params,
            search={key: space.model_dump() for key, space in model.search.items()},
            trials=config.tuning_trials if model.search else 0,
            history=model.history,
            max_train_rows=model.max_train_rows,
            max_epochs=self._max_epochs(name, trained_on),
            seed=config.seed,
            balanced=self._plan.tasks[task].traits.is_balanced,
            scale=model.scale,
            metric=self._plan.tasks[task].metric,
            utility_weights=model.weights == "task",
            sees=model.declared.history,
            type=self._plan.tasks[task].type,
            horizons=tuple(self._plan.tasks[task].horizons_hours),
            variable=self._plan.tasks[task].variable,
            unit=self._plan.tasks[task].unit,
        )
