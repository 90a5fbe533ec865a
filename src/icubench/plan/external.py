"""The jobs of models that were made elsewhere. Once taken in, such a model is a folder like any transferred one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

from icubench.config.external import ExternalSpec, FormulaSpec, PretrainedSpec
from icubench.config.model_kinds import kind_named
from icubench.config.packs import Manifest, identity, protocol_choices, task_id, travels
from icubench.config.reading import NAME_PATTERN
from icubench.config.traits import IN_WORDS
from icubench.config.variables import VARIABLES, VariableSpec, choose, file_of
from icubench.core import paths
from icubench.core.errors import InputError
from icubench.core.variables import STATIC
from icubench.plan import resources
from icubench.plan.cohorts import CohortPlan, for_prompts
from icubench.plan.entry import ADAPTED, POOL, UNTRAINED, Entry
from icubench.plan.fits import Run
from icubench.run import fingerprint
from icubench.run.job import Job, Needs, job
from icubench.specs.external import AdaptSpec, ReceiveSpec
from icubench.specs.models import DayZeroSpec, PredictSpec, Recipe

ELSEWHERE = "elsewhere"
_SEEING_THE_HOUR = ("stay", "trends", "missingness", "events", "its members'")
# Any other text among a library's settings may be a file to read or write, or a host to train with.
_TEXT_SETTINGS = {
    *("objective", "metric", "eval_metric", "boosting", "boosting_type", "booster", "tree_method", "grow_policy"),
    *("data_sample_strategy", "criterion", "max_features", "class_weight", "solver", "penalty", "score", "device"),
    *("history", "sees", "variables", "type", "variable", "unit"),
}


def _unsafe_setting(value: Any, key: str = "params") -> str | None:
    if isinstance(value, dict):
        searched = {name: each for name, each in value.items() if name != "search"}  # adaptation tunes nothing
        found = (
            _unsafe_setting(each, name) if name.isidentifier() or name.isdecimal() else name
            for name, each in searched.items()
        )
        return next(filter(None, found), None)
    if isinstance(value, list):
        return next(filter(None, (_unsafe_setting(each, key) for each in value)), None)
    if not isinstance(value, str):
        return None
    is_safe = travels(value) if key == "kind" else key in _TEXT_SETTINGS and not re.search(r"[\s=]", value)
    return None if is_safe or key in ("sees", "unit") else key


def _without_search(params: dict[str, Any]) -> dict[str, Any]:
    if "members" not in params:
        return params
    members = {
        name: own | {"recipe": own["recipe"] | {"search": {}, "trials": 0}} for name, own in params["members"].items()
    }
    return params | {"members": members}


class ExternalPlan:
    def __init__(self, plan: CohortPlan) -> None:
        self._plan = plan
        config = plan.config
        self.curves: list[Run] = [
            (name, task, dataset)
            for name in plan.external
            if name in config.day_zero.models
            for dataset, task in self._cells(name)
            if self._can_be_adapted(name, task)
        ]
        self.entries = [
            entry for name in plan.external for cell in self._cells(name) for entry in self._of(name, *cell)
        ]

    def _spec(self, name: str) -> ExternalSpec:
        if name not in self._plan.external:
            raise InputError(f"The config lists no pretrained model or formula '{name}'. Add it to 'models'.")
        return self._plan.external[name]

    def _manifest(self, name: str) -> Manifest | None:
        return self._plan.stored[name].manifest if name in self._plan.stored else None

    def method(self, name: str) -> str:
        return "formula" if isinstance(self._spec(name), FormulaSpec) else "pretrained"

    def _about(self, name: str) -> dict[str, Any]:
        return self._plan.stored[name].about if name in self._plan.stored else {}

    def _tasks(self, name: str) -> list[str]:
        """Unless its file names them: those that are defined as the one that it learnt."""
        plan = self._plan
        spec = self._spec(name)
        where = f"config/models/{name}.yaml"
        if spec.tasks:
            return spec.tasks
        if manifest := self._manifest(name):
            if alike := [task for task, own in plan.tasks.items() if task_id(own) == manifest.task_id]:
                return alike
            task = manifest.task_name
            if task in plan.tasks:
                raise InputError(
                    f"{where}: the task {task} is defined otherwise here than in the pack, whose pack.json has its "
                    f"definition. Use that, or write 'tasks: [{task}]' to score the model on yours."
                )
            raise InputError(f"{where} predicts {task}, which the config lacks. Add it to the config's 'tasks'.")
        if isinstance(spec, PretrainedSpec) and (task := spec.location.absolute().parent.name) in plan.tasks:
            return [task]
        if len(plan.tasks) > 1:
            raise InputError(f"{where}: say what it predicts, as in 'tasks: [{next(iter(plan.tasks))}]'.")
        return list(plan.tasks)

    @cache
    def _cells(self, name: str) -> list[tuple[str, str]]:
        cells = [(dataset, task) for dataset, task in self._plan.cells_of(name) if task in self._tasks(name)]
        about = self._about(name)
        predicts = about.get("type", "binary")
        has_series = not about or bool(about["encoder"].get("window_hours"))
        for dataset, task in cells:
            cohort = self._plan.cohort(dataset, task)
            if (cohort.type, cohort.traits.has_series) != (predicts, has_series):
                wanted = (
                    f"{IN_WORDS.get(predicts)} from {'hourly series' if has_series else 'the features of MIMIC-DOS'}"
                )
                raise InputError(f"config/models/{name}.yaml predicts {wanted}, and {task} does not. Correct 'tasks'.")
            if list(cohort.horizons) != about.get("horizons", []):
                raise InputError(f"config/models/{name}.yaml has the horizons {about['horizons']}. Give {task} those.")
        return cells

    @cache
    def variables(self, name: str) -> tuple[str, ...]:
        spec = self._spec(name)
        where = f"config/models/{name}.yaml"
        if isinstance(spec, FormulaSpec):
            named = list(spec.coefficients)
            if sets := {"pulse", "available"}.intersection(named):
                raise InputError(f"{where}, 'coefficients': {min(sets)} is no variable. Name each one.")
            # A matrix has at least one hourly column, here with a coefficient of 0.
            return choose([*named, "hr"] if set(named) <= set(STATIC) else named, where)
        variables = self._plan.stored[name].variables
        choose(list(variables), where)  # it refuses a name that has no file
        return variables

    @cache
    def trained_on(self, name: str) -> str:
        """Never a dataset of this config, since the row would then pass for a local one."""
        spec = self._spec(name)
        origins = [UNTRAINED]
        if spec.trained_on:
            origins = [spec.trained_on]
        elif manifest := self._manifest(name):
            origins = manifest.trained_on
        elif isinstance(spec, PretrainedSpec):
            origins = spec.location.resolve().name.split(POOL)
        if not all(re.fullmatch(NAME_PATTERN, each) for each in origins) or len(POOL.join(origins)) > 100:
            return ELSEWHERE
        return POOL.join(f"{each}.{ELSEWHERE}" if each in self._plan.datasets else each for each in origins)

    def _can_be_adapted(self, name: str, task: str) -> bool:
        own = self._plan.tasks[task]
        if own.type == "binary" and own.traits.has_series and not self._plan.is_repeated(task):
            return True
        self._plan.notes.append(f"{name} on {task} has no day-zero curve: that needs yes or no, series and one split")
        return False

    def _of(self, name: str, dataset: str, task: str) -> Iterator[Entry]:
        plan = self._plan
        test_sets = plan.tasks[task].traits.test_sets
        method = self.method(name)
        trained_on = self.trained_on(name)
        about = self._about(name)
        kind = kind_named(plan.stored[name].kind) if about else None
        entry = Entry(
            *(name, method, task, trained_on, dataset, (*test_sets, "all")),
            made_by=partial(self.predict_external, name, method, task, trained_on, dataset),
            variables=self.variables(name),
            sees_hour=bool(kind and kind.sees_hour) or about.get("history") in _SEEING_THE_HOUR,
            is_external=True,
        )
        yield entry
        if plan.config.day_zero.adapt and (name, task, dataset) in self.curves:
            made_by = partial(self.adapt, name, task, trained_on, dataset)
            yield replace(entry, method=ADAPTED, test_sets=test_sets, made_by=made_by)

    def _notes_on_variables(self, name: str, manifest: Manifest) -> Iterator[str]:
        for variable in manifest.variables.keys() & set(self.variables(name)):
            content = {key: each for key, each in manifest.variables[variable].items() if key != "extends"}
            theirs = VariableSpec.model_validate(content)
            ours = VARIABLES[variable]
            for key in ("unit", "summary", "span"):
                if getattr(ours, key) != getattr(theirs, key):
                    raise InputError(
                        f"{file_of(variable)}: its '{key}' is {getattr(ours, key)!r}, and {name} was trained with "
                        f"{getattr(theirs, key)!r}. Change the file, or remove it to use the pack's."
                    )
            if (ours.plausible, ours.valid) != (theirs.plausible, theirs.valid) or theirs.sql not in (None, ours.sql):
                yield f"{variable} has other limits or another query here than in training"

    def _notes(self, name: str, task: str, dataset: str) -> Iterator[str]:
        plan = self._plan
        manifest = self._manifest(name)
        if manifest is None:
            if name in plan.stored:
                yield "a folder has no model card, so nothing shows that it was not trained on these patients"
            return
        if plan.data.contents[dataset] in manifest.data_digests:
            yield "it was trained on the same files, so it may have seen these patients"
        if task_id(plan.tasks[task]) != manifest.task_id:
            yield f"it was trained for {manifest.task_name}, which is defined otherwise"
        if protocol_choices(plan.data.protocol(dataset)) != protocol_choices(manifest.protocol):
            yield "it was trained under another protocol"
        yield from sorted(self._notes_on_variables(name, manifest))

    def _code(self, name: str) -> list[str]:
        """Of its kind, and of its members' kinds."""
        spec = self._spec(name)
        if not isinstance(spec, PretrainedSpec):
            return fingerprint.of_kind(kind_named("logistic_regression").class_path, name)
        stored = self._plan.stored[name]
        members = stored.about["params"].get("members", {}).values() if stored.kind == "ensemble" else []
        kinds = {stored.kind, *(own["recipe"].get("kind", stored.kind) for own in members)}
        if not all(map(travels, kinds)) and (stored.manifest or not spec.run_its_code):
            remedy = "Ask for a bundled kind" if stored.manifest else "If you trust it, add 'run_its_code: true'"
            raise InputError(f"config/models/{name}.yaml: {spec.path} would run code that is not bundled. {remedy}.")
        return [each for kind in sorted(kinds) for each in fingerprint.of_kind(kind_named(kind).class_path, name)]

    def _running(self, name: str, task: str, dataset: str, kind: str, **needs: Needs) -> dict[str, Any]:
        """What every job that runs this model has in its record."""
        plan = self._plan
        variables = self.variables(name)
        size = plan.size_mb([dataset])
        return {
            "needs": {"samples": plan.samples(dataset, task), "features": plan.features(dataset, task, variables)}
            | needs,
            "code": self._code(name),
            "variables": for_prompts(plan, variables),
            "resources": resources.of(kind, size, min(8, 1 + size // 250)),
        }

    @job
    def receive(self, model: str, task: str, dataset: str) -> Job:
        plan = self._plan
        spec = self._spec(model)
        formula = spec if isinstance(spec, FormulaSpec) else None
        files = [spec.location] if isinstance(spec, PretrainedSpec) else []
        of_formula = {"intercept", "coefficients", "impute", "threshold"}
        return Job(
            "icubench.external.receiving.receive",
            {"model": paths.EXTERNAL_MODEL},
            ReceiveSpec(
                name=model,
                cohort=plan.cohort(dataset, task, self.variables(model)),
                formula=formula,
                run_its_code=isinstance(spec, PretrainedSpec) and spec.run_its_code,
                accept_missing=spec.accept_missing,
                model_id=identity(formula.model_dump(include=of_formula)) if formula else plan.stored[model].id,
                task_id=plan.task_id(dataset, task),
                notes=list(self._notes(model, task, dataset)),
                seed=plan.config.seed,
            ),
            files=files,
            places=lambda: {"path": str(files[0])} if files else {},
            **self._running(model, task, dataset, "predict"),
        )

    @job
    def predict_external(self, model: str, method: str, task: str, trained_on: str, dataset: str) -> Job:
        received = self.receive(model, task, dataset)["model"]
        return Job(
            "icubench.methods.jobs.predict",
            {"predictions": paths.PREDICTIONS},
            PredictSpec(
                cohort=self._plan.cohort(dataset, task, self.variables(model)),
                model=received.path,
                test_set=self._plan.samples_for(method) or "all",
            ),
            **self._running(model, task, dataset, "predict", models=received),
        )

    def _recipe(self, name: str, task: str) -> Recipe:
        """By which the same kind of model is fitted here."""
        plan = self._plan
        spec = self._spec(name)
        shared: dict[str, Any] = {
            "search": {},
            "trials": 0,
            "seed": plan.config.seed,
            "metric": plan.tasks[task].metric,
        }
        if not isinstance(spec, PretrainedSpec):
            return Recipe("logistic_regression", {}, history=1, max_train_rows=None, max_epochs=None, **shared)
        stored = plan.stored[name]
        if not spec.run_its_code and (key := _unsafe_setting(stored.about["params"])):
            raise InputError(
                f"config/models/{name}.yaml cannot be fitted further: its setting {key[:80]!r} could name a file or a "
                "host. Remove it from 'day_zero.models'."
            )
        encoder = stored.about["encoder"]
        history: int | str = "stay" if encoder["whole_stay"] else encoder["window_hours"]
        if stored.about.get("history") in ("trends", "missingness", "events"):
            history = stored.about["history"]
        manifest = stored.manifest
        limit = plan.config.max_epochs
        return Recipe(
            stored.kind,
            _without_search(stored.about["params"]),
            history=history,
            max_train_rows=manifest.max_train_rows if manifest else None,
            max_epochs=limit if isinstance(limit, int) else stored.about["max_epochs"],
            utility_weights=bool(manifest and manifest.utility_weights and stored.kind != "ensemble"),
            **shared,
        )

    @job
    def adapt(self, model: str, task: str, trained_on: str, dataset: str) -> Job:
        return Job(
            "icubench.external.updating.write_adapted",
            {"model": paths.ADAPTED_MODEL, "predictions": paths.ADAPTED_PREDICTIONS},
            AdaptSpec(cohort=self._plan.cohort(dataset, task, self.variables(model)), recipe=self._recipe(model, task)),
            **self._running(model, task, dataset, "fit", received=self.receive(model, task, dataset)["model"]),
        )

    @job
    def day_zero_external(self, model: str, task: str, dataset: str) -> Job:
        plan = self._plan
        variables = self.variables(model)
        origin = self.trained_on(model)
        origins = (ELSEWHERE if origin == UNTRAINED else origin,) if plan.config.day_zero.adapt else ()
        needs = {
            "draws": plan.small_test_set(dataset, task),
            "transferred": [self.receive(model, task, dataset)["model"] for _ in origins],
        }
        return Job(
            "icubench.evaluation.day_zero.write_curve",
            {"result": paths.DAY_ZERO},
            DayZeroSpec(
                cohort=plan.cohort(dataset, task, variables),
                recipe=self._recipe(model, task),
                **plan.config.day_zero.model_dump(include={"first", "last", "repeats"}),
                bootstrap=plan.config.bootstrap,
                origins=origins,
                variables=variables,
            ),
            **self._running(model, task, dataset, "fit", **needs),
        )
