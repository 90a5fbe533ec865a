"""The jobs that fit models: on a split, in each fold, as an ensemble's member, under further seeds, and on day zero."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

from icubench.config.models import ModelSpec
from icubench.config.reading import named_files
from icubench.config.variables import Handed, choose
from icubench.core import paths
from icubench.core.errors import InputError
from icubench.core.variables import history_name
from icubench.plan import resources
from icubench.plan.cohorts import CohortPlan, for_models, for_prompts
from icubench.plan.entry import POOL
from icubench.plan.recipes import Reading, Recipes
from icubench.run.job import EachFold, Job, Needs, Output, Resources, job
from icubench.specs.cohort import CohortSpec, HistorySpec
from icubench.specs.models import DayZeroSpec, FitSpec, MemberSpec, SeedSpec

Run = tuple[str, str, str]  # model, task, and the dataset or pool that it is trained on
NO_FOLD = "all"  # in a path, stands for the fit that leaves no fold out
INNER_FOLDS = 5


class FitPlan(Recipes):
    def __init__(self, plan: CohortPlan) -> None:
        super().__init__(plan)
        config = plan.config
        self.listed = [name for name in config.models if isinstance(plan.model(name), ModelSpec)]
        self.unserved: dict[str, str] = {}  # by task: a model that cannot predict its type, and why
        with_curves = [name for name in config.day_zero.models if name not in plan.external]
        self.adapted = with_curves if config.day_zero.adapt else []
        local = self._runs(list(dict.fromkeys([*self.listed, *self.adapted])))
        self.fits = local + self._pooled(local)
        curves = [run for run in self._runs(with_curves) if plan.tasks[run[1]].traits.has_series]
        self.curves = [run for run in curves if self.can_refit(run[1])]
        for name in plan.tasks:
            if not self.can_refit(name) and (config.day_zero.models or config.seeds > 1):
                plan.notes.append(f"{name} has no day-zero curve or further seeds, which need yes or no, and one split")

    def can_refit(self, task: str) -> bool:
        """For a day-zero curve, or under further seeds."""
        return self._plan.tasks[task].type == "binary" and not self._plan.is_repeated(task)

    @property
    def tuned_llms(self) -> set[str]:
        """The model files whose weights some fit starts from."""
        return {tuning.params.llm for name, _, _ in self.fits + self.curves for tuning in self.tunings(name)}

    def _leave_out(self, name: str, task: str) -> None:
        learner = self.learners(name)[0]
        reason = self.why_not(learner, task)
        if self._plan.tasks[task].type not in self.model(learner).declared.types:
            if task in (self.model(name).tasks or []):
                raise InputError(f"config/models/{name}.yaml, 'tasks' lists {task}, but {reason}. Remove it there.")
            self.unserved.setdefault(task, f"{name} is left out, since {reason}")
        self._plan.notes.append(f"{name} on {task} is left out: {reason}")

    def _runs(self, names: list[str]) -> list[Run]:
        runs = []
        notes = self._plan.notes
        for name in names:
            for dataset, task in self._plan.cells_of(name):
                if not self.learners(name, task):
                    self._leave_out(name, task)
                    continue
                if reasons := [why for tuning in self.tunings(name) if (why := tuning.why_not(task))]:
                    notes.append(f"{name} on {task} is left out: {reasons[0]}")
                    continue
                runs.append((name, task, dataset))
                for member in self.learners(name):
                    if reason := self.why_not(member, task):
                        notes.append(f"{name} on {task} goes without {member}: {reason}")
        return runs

    def _pooled(self, local: list[Run]) -> list[Run]:
        runs = []
        for members in self._plan.config.pooled:
            pool = POOL.join(members)
            for pair in combinations(members, 2):
                if self._plan.data.have_the_same_files(*pair):
                    raise InputError(f"'pooled': {' and '.join(pair)} hold the same patients. Pool different datasets.")
            for model, task in dict.fromkeys(run[:2] for run in local):
                if lacking := [dataset for dataset in members if (model, task, dataset) not in local]:
                    self._plan.notes.append(f"{pool} is not pooled for {task} where {lacking[0]} is left out")
                else:
                    runs.append((model, task, pool))
        return runs

    def each_fold(
        self, task: str, trained_on: str, of_fold: Callable[[int], Output], all_repeats: bool = False
    ) -> list[Output | EachFold]:
        """Folds are numbered on through the repeats."""
        if not self._plan.has_unknown_folds(task):
            split = self._plan.tasks[task].own_split
            repeats = (split.repeats or 1) if all_repeats else 1
            return [of_fold(fold) for fold in range(split.fits_per_repeat * repeats)]
        return [EachFold([self._plan.data.cohort(dataset, task) for dataset in trained_on.split(POOL)], of_fold)]

    def uses_folds(self, task: str, trained_on: str, dataset: str) -> bool:
        """The folds' models score a dataset that the fit on all stays has seen."""
        return self._plan.has_folds(task) and dataset in trained_on.split(POOL)

    def folder_for(self, model: str, task: str, trained_on: str, dataset: str) -> str:
        """It holds the model that scores `dataset`, or one for each fold."""
        pattern = paths.FOLD_MODELS if self.uses_folds(task, trained_on, dataset) else paths.MODEL
        return pattern.format(model=model, task=task, trained_on=trained_on)

    def models_for(self, model: str, task: str, trained_on: str, dataset: str) -> list[Output | EachFold]:
        if not self.uses_folds(task, trained_on, dataset):
            return [self.fit(model, task, trained_on)["model"]]
        return self.each_fold(task, trained_on, lambda fold: self.fit_fold(model, task, trained_on, fold)["model"])

    def cohort(self, reading: Reading, dataset: str) -> CohortSpec:
        spec = self._plan.cohort(dataset, reading.task, reading.variables)
        return spec.model_copy(update={"histories": tuple(history_name(*each) for each in reading.histories)})

    def inputs(self, reading: Reading, datasets: str) -> dict[str, Needs]:
        """Of one dataset, or of a pool. Changing the small test set refits nothing."""
        plan = self._plan
        task = reading.task
        names = datasets.split(POOL)
        histories = [history_name(*each) for each in reading.histories]
        return {
            "samples": [plan.samples(dataset, task) for dataset in names],
            "features": [each for dataset in names for each in plan.features(dataset, task, reading.variables)],
            "histories": [self.history(dataset, task, each)["folder"] for dataset in names for each in histories],
        }

    def handed(self, model: str, variables: tuple[str, ...]) -> Handed:
        return (for_prompts if self.tunings(model) else for_models)(self._plan, variables)

    def resources(self, model: str, datasets: str, kind: str, fits: int = 1) -> Resources:
        size = self._plan.size_mb(datasets.split(POOL))
        # Many small jobs finish sooner side by side than one after another on several threads.
        is_alone = len(self.fits) == 1 and not (self._plan.has_folds(self.fits[0][1]) or self.model(model).members)
        needs = resources.of(kind, size, min(8, (2 if is_alone else 1) + size // 250))
        longest = resources.NEEDS["fit"].minutes.limit
        needs = replace(needs, minutes=min(fits * needs.minutes, longest))
        tuned = [tuning.base for tuning in self.tunings(model)]
        if tuned:
            weights = sum(base.mem_mb or resources.TUNING_MEM_MB for base in tuned)
            needs = replace(needs, threads=8, mem_mb=needs.mem_mb + weights, minutes=longest)
        if tuned or (kind == "fit" and self.can_use_a_gpu(model)):
            needs = replace(needs, gpus=self._plan.config.gpus)
        return needs

    @cache
    def _history_named(self, task: str, name: str) -> tuple[str, tuple[str, ...]]:
        """The name holds only a digest of its variables, so they are looked up among the models' files."""
        config = self._plan.config
        for model in dict.fromkeys([*config.models, *config.day_zero.models, *named_files("models")]):
            for trained_on in [*self._plan.datasets, *map(POOL.join, config.pooled)]:
                with suppress(InputError):  # an LLM, or a file that this run does not use
                    for each in self.reading(model, task, trained_on).histories:
                        if history_name(*each) == name:
                            return each
        raise InputError(f"No model reads the history '{name}'. Ask for a model, and its history is made.")

    @job
    def history(self, dataset: str, task: str, history: str) -> Job:
        plan = self._plan
        kind, variables = self._history_named(task, history)
        size = plan.size_mb([dataset])
        needs = resources.of("arrays", size, min(8, 1 + size // 250))
        return Job(
            "icubench.inputs.jobs.history",
            {"folder": paths.HISTORY},
            HistorySpec(cohort=plan.cohort(dataset, task, variables).model_copy(update={"metric": None}), kind=kind),
            needs={"samples": plan.samples(dataset, task), "features": plan.features(dataset, task, variables)},
            resources=replace(needs, minutes=resources.of("predict", size).minutes),
        )

    def _training(self, model: str, task: str, trained_on: str, /, **needs: Needs) -> dict[str, Any]:
        """What every job that fits this model has in its record."""
        reading = self.reading(model, task, trained_on)
        return {
            "needs": self.inputs(reading, trained_on) | needs,
            "code": self.code(model),
            "files": self.files(model),
            "variables": self.handed(model, reading.variables),
            "resources": self.resources(model, trained_on, "fit"),
        }

    def _fit_spec(self, model: str, task: str, trained_on: str, fold: int | str) -> FitSpec:
        reading = self.reading(model, task, trained_on)
        cohorts = tuple(self.cohort(reading, dataset) for dataset in trained_on.split(POOL))
        spec = FitSpec(cohorts=cohorts, recipe=self.recipe(model, task, trained_on))
        split = self._plan.tasks[task].own_split
        if fold == NO_FOLD:
            return spec
        if not split.is_repeated:
            return spec.model_copy(update={"fold": int(fold)})
        repeat, within = divmod(int(fold), split.fits_per_repeat)
        return spec.model_copy(update={"repeat": repeat, "fold": within if split.has_folds else None})

    def _members(self, model: str, task: str, trained_on: str, fold: int | str) -> list[Output]:
        if not self.model(model).members:
            return []
        parts = range(self.model(model).params.get("folds", INNER_FOLDS))
        return [
            self.fit_member(model, task, trained_on, fold, member, part)["folder"]
            for member in self.learners(model, task)
            for part in parts
        ]

    def scores_its_test_set(self, task: str, trained_on: str) -> bool:
        """Neither a pool, nor the fit on all stays of a task with folds, has one test set of its own."""
        return POOL not in trained_on and not self._plan.has_folds(task)

    @job
    def fit(self, model: str, task: str, trained_on: str) -> Job:
        outputs = {"model": paths.MODEL}
        if self.scores_its_test_set(task, trained_on):
            outputs["predictions"] = paths.LOCAL_PREDICTIONS
        training = self._training(model, task, trained_on, members=self._members(model, task, trained_on, NO_FOLD))
        return Job(
            "icubench.methods.jobs.fit_model", outputs, self._fit_spec(model, task, trained_on, NO_FOLD), **training
        )

    @job
    def fit_fold(self, model: str, task: str, trained_on: str, fold: int | str) -> Job:
        """Pooled fold i trains on every dataset's other folds."""
        return Job(
            "icubench.methods.jobs.fit_fold",
            {"model": paths.FOLD_MODEL, "predictions": paths.FOLD_PREDICTIONS},
            self._fit_spec(model, task, trained_on, fold),
            **self._training(model, task, trained_on, members=self._members(model, task, trained_on, fold)),
        )

    @job
    def fit_member(self, model: str, task: str, trained_on: str, fold: int | str, member: str, part: int | str) -> Job:
        """It knows nothing of the other members, so a change to one refits no other."""
        spec = self._fit_spec(member, task, trained_on, fold)
        params = self.model(model).params
        return Job(
            "icubench.methods.jobs.fit_member",
            {"folder": paths.MEMBER},
            MemberSpec(**dict(spec), part=int(part), inner_folds=params),
            **self._training(member, task, trained_on),
        )

    @job
    def seed(self, model: str, task: str, dataset: str, offset: int | str, fold: int | str) -> Job:
        first = self.fit(model, task, dataset) if fold == NO_FOLD else self.fit_fold(model, task, dataset, fold)
        return Job(
            "icubench.evaluation.refits.score_another_seed",
            {"result": paths.SEED},
            SeedSpec(**dict(self._fit_spec(model, task, dataset, fold)), offset=int(offset)),
            **self._training(model, task, dataset, model=first["model"]),
        )

    def seeds(self, model: str, task: str, dataset: str) -> list[Output | EachFold]:
        found: list[Output | EachFold] = []
        for offset in range(1, self._plan.config.seeds):

            def of_fold(fold: int | str, offset: int = offset) -> Output:
                return self.seed(model, task, dataset, offset, fold)["result"]

            found += self.each_fold(task, dataset, of_fold) if self._plan.has_folds(task) else [of_fold(NO_FOLD)]
        return found

    def _adapted_from(self, model: str, task: str, dataset: str) -> list[str]:
        if model not in self.adapted:
            return []
        others = [each for *run, each in self.curves if run == [model, task] and each != dataset]
        return [each for each in others if not self._plan.data.have_the_same_files(each, dataset)]

    @job
    def day_zero(self, model: str, task: str, dataset: str) -> Job:
        plan = self._plan
        origins = self._adapted_from(model, task, dataset)
        # Another dataset may have given the model other variables.
        readings = [self.reading(model, task, each) for each in (dataset, *origins)]
        variables = choose(sorted({name for each in readings for name in each.variables}), model)
        reading = Reading(task, variables, tuple(sorted({history for each in readings for history in each.histories})))
        transferred = [self.fit(model, task, origin)["model"] for origin in origins]
        return Job(
            "icubench.evaluation.day_zero.write_curve",
            {"result": paths.DAY_ZERO},
            DayZeroSpec(
                cohort=self.cohort(reading, dataset),
                recipe=self.recipe(model, task, dataset),
                **plan.config.day_zero.model_dump(include={"first", "last", "repeats"}),
                bootstrap=plan.config.bootstrap,
                origins=tuple(origins),
                variables=readings[0].variables,
            ),
            needs=self.inputs(reading, dataset)
            | {"draws": plan.small_test_set(dataset, task), "transferred": transferred},
            code=self.code(model),
            files=self.files(model),
            variables=self.handed(model, variables),
            resources=self.resources(model, dataset, "fit", fits=5),
        )
