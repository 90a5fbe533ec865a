"""The leaderboard's entries, and the jobs that make, take in or recalibrate their predictions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from icubench.config.models import ModelSpec, PredictionsSpec
from icubench.config.traits import FIRST_REPEAT
from icubench.core import paths
from icubench.core.errors import InputError, nearest
from icubench.plan import named_files, resources
from icubench.plan.cohorts import CohortPlan
from icubench.plan.entry import (
    ADAPTED,
    ON_VALIDATION,
    ON_VALIDATION_SPLIT,
    OUTSIDE,
    POOL,
    RECALIBRATED,
    UNTRAINED,
    Entry,
)
from icubench.plan.external import ExternalPlan
from icubench.plan.fits import FitPlan
from icubench.plan.llm import LlmPlan
from icubench.run.job import Job, Output, job
from icubench.specs.models import OutsideSpec, PredictSpec


class PredictionPlan:
    def __init__(self, plan: CohortPlan, fitted: FitPlan, llm: LlmPlan, external: ExternalPlan) -> None:
        self._plan = plan
        self._fitted = fitted
        self._llm = llm
        self._external = external
        entries = [entry for run in fitted.fits for entry in self._of_fit(*run)]
        entries += llm.entries
        entries += [entry for plain in external.entries for entry in self._of_external(plain)]
        entries += [entry for name in plan.config.models for entry in self._made_elsewhere(name)]
        self._by_stem = {entry.stem: entry for entry in entries}
        entries += [self._recalibrated(entry) for entry in entries if self._is_recalibrated(entry)]
        self.entries = list(map(self._under_repeats, entries))
        for name in plan.config.recalibrate.models:
            if name not in plan.config.models:
                plan.notes.append(f"'recalibrate': {name} is not in 'models'. {nearest(name, plan.config.models)}")

    def _under_repeats(self, entry: Entry) -> Entry:
        """A method that is not fitted again in each repeat meets those that are on the first repeat's test set."""
        if not self._plan.is_repeated(entry.task) or "full" not in entry.test_sets:
            return entry
        if entry.method == OUTSIDE or (entry.method == "supervised" and entry.dataset in entry.origins):
            return replace(entry, test_sets=(*entry.test_sets, FIRST_REPEAT))
        return replace(entry, test_sets=tuple(FIRST_REPEAT if name == "full" else name for name in entry.test_sets))

    def _of_fit(self, model: str, task: str, trained_on: str) -> Iterator[Entry]:
        plan = self._plan
        fitted = self._fitted
        origins = trained_on.split(POOL)
        for dataset in (dataset for dataset, served in plan.cells if served == task):
            is_transferred = dataset not in origins
            if is_transferred and not (plan.config.transfer or model in fitted.adapted):
                continue
            if is_transferred and any(plan.data.have_the_same_files(dataset, origin) for origin in origins):
                continue
            made_by: Callable[[], Job] = partial(self.predict, model, "supervised", task, trained_on, dataset)
            if dataset == trained_on and fitted.scores_its_test_set(task, trained_on):
                made_by = partial(fitted.fit, model, task, trained_on)
            entry = Entry(model, "supervised", task, trained_on, dataset, plan.tasks[task].traits.test_sets, made_by)
            entry = replace(
                entry, variables=fitted.variables(model, task, trained_on), sees_hour=fitted.sees_hour(model, task)
            )
            if is_transferred and plan.config.tests_on_all:
                yield replace(entry, test_sets=(*entry.test_sets, "all"))
            else:
                yield entry
            if is_transferred and len(origins) == 1:
                made_by = partial(self.recalibrate, model, "recalibrated", task, trained_on, dataset)
                yield replace(entry, method="recalibrated", made_by=made_by)

    def _of_external(self, plain: Entry) -> Iterator[Entry]:
        """As a transferred model is, it is also recalibrated on the local validation split."""
        yield plain
        if plain.method != ADAPTED:
            test_sets = self._plan.tasks[plain.task].traits.test_sets
            entry = replace(plain, method="recalibrated", test_sets=test_sets)
            yield replace(entry, made_by=partial(self.recalibrate, *entry.names.values()))

    def _made_elsewhere(self, name: str) -> Iterator[Entry]:
        model = self._plan.model(name)
        if not isinstance(model, PredictionsSpec):
            return
        cells = self._plan.cells_of(name)
        # One task's samples are often among another's, and two hospitals may count alike: a file would pass for both.
        for key, names in (("task", [task for _, task in cells]), ("dataset", [dataset for dataset, _ in cells])):
            if len(set(names)) > 1 and f"{{{key}}}" not in model.file:
                raise InputError(
                    f"config/models/{name}.yaml: one file cannot predict several {key}s. Say which it predicts, as in "
                    f"'{key}s: [{names[0]}]', or put {{{key}}} in the file's name."
                )
        for dataset, task in cells:
            made_by = partial(self.outside, name, OUTSIDE, task, dataset)
            yield Entry(
                name,
                OUTSIDE,
                task,
                UNTRAINED,
                dataset,
                self._plan.tasks[task].traits.test_sets,
                made_by,
                sees_hour=model.sees_hour,
            )

    def _is_recalibrated(self, entry: Entry) -> bool:
        if entry.model not in self._plan.config.recalibrate.models or entry.method in ("recalibrated", ADAPTED):
            return False
        model = self._plan.model(entry.model)
        if isinstance(model, ModelSpec) and model.members and entry.dataset in entry.origins:
            self._plan.notes.append(
                f"{entry.model} is not recalibrated where it is fitted: it learns from those samples"
            )
            return False
        return True

    def _recalibrated(self, plain: Entry) -> Entry:
        entry = replace(plain, method=plain.method + RECALIBRATED)
        test_sets = tuple(name for name in plain.test_sets if name != "all")
        return replace(entry, test_sets=test_sets, made_by=partial(self.recalibrate, *entry.names.values()))

    @job
    def predict(self, model: str, method: str, task: str, trained_on: str, dataset: str) -> Job:
        plan = self._plan
        fitted = self._fitted
        test_set = self._plan.samples_for(method)
        reading = fitted.reading(model, task, trained_on)
        if test_set is None and fitted.uses_folds(task, trained_on, dataset):
            folds = fitted.each_fold(
                task,
                trained_on,
                lambda fold: fitted.fit_fold(model, task, trained_on, fold)["predictions"],
                all_repeats=True,
            )
            return Job(
                "icubench.methods.joining.join_folds",
                {"predictions": paths.PREDICTIONS},
                PredictSpec(cohort=plan.cohort(dataset, task)),
                needs={"samples": [plan.samples(dataset, task)], "folds": folds},
                resources=resources.of("evaluate", plan.size_mb([dataset])),
            )
        if test_set is None and plan.config.tests_on_all and dataset not in trained_on.split(POOL):
            test_set = "all"
        return Job(
            "icubench.methods.jobs.predict",
            {"predictions": paths.PREDICTIONS},
            PredictSpec(
                cohort=fitted.cohort(reading, dataset),
                model=fitted.folder_for(model, task, trained_on, dataset),
                test_set=test_set,
            ),
            needs=fitted.inputs(reading, dataset) | {"models": fitted.models_for(model, task, trained_on, dataset)},
            code=fitted.code(model),
            variables=fitted.handed(model, reading.variables),
            resources=fitted.resources(model, dataset, "predict"),
        )

    @job
    def score(self, model: str, task: str, trained_on: str, dataset: str) -> Job:
        plan = self._plan
        fitted = self._fitted
        variables = fitted.variables(model, task, trained_on)
        return Job(
            "icubench.methods.jobs.score",
            {"scores": paths.SCORES},
            PredictSpec(cohort=plan.cohort(dataset, task, variables)),
            needs={
                "features": plan.features(dataset, task, variables),
                "model": fitted.fit(model, task, trained_on)["model"],
            },
            code=fitted.code(model),
            variables=fitted.handed(model, variables),
            resources=fitted.resources(model, dataset, "predict"),
        )

    @job
    def outside(self, model: str, method: str, task: str, dataset: str) -> Job:
        spec = self._plan.model(model)
        if not isinstance(spec, PredictionsSpec):
            raise InputError(f"config/models/{model}.yaml is of kind {spec.kind}. Name a file of kind predictions.")
        file = Path(spec.file.replace("{task}", task).replace("{dataset}", dataset)).expanduser()
        return Job(
            "icubench.methods.outside.take_in",
            {"predictions": paths.OUTSIDE_PREDICTIONS},
            OutsideSpec(
                cohort=self._plan.cohort(dataset, task),
                threshold=spec.threshold,
                test_set=self._plan.samples_for(method),
            ),
            needs={"samples": self._plan.samples(dataset, task)},
            files=[named_files.existing(file, f"config/models/{model}.yaml, 'file'")],
            places=lambda: {"file": str(file)},
        )

    def _on_validation(self, plain: Entry, ending: str) -> Output:
        entry = replace(plain, method=plain.method + ending)
        if plain.method == "supervised":
            return self.predict(*entry.names.values())["predictions"]
        if plain.is_external:
            return self._external.predict_external(*entry.names.values())["predictions"]
        if plain.method == OUTSIDE:
            return self.outside(entry.model, entry.method, entry.task, entry.dataset)["predictions"]
        return entry.output  # an LLM's one job answers for these samples too

    @job
    def recalibrate(self, model: str, method: str, task: str, trained_on: str, dataset: str) -> Job:
        """A transferred model is `recalibrated` on the whole validation split, and any method on a draw from it."""
        is_whole = method == "recalibrated"
        plain = method.removesuffix(RECALIBRATED)
        if is_whole:
            plain = self._external.method(model) if model in self._plan.external else "supervised"
        stem = f"{model}/{plain}/{task}/{trained_on}/{dataset}"
        if stem not in self._by_stem:
            raise InputError(f"The config gives no predictions {stem} to recalibrate. Check 'models' and 'transfer'.")
        ending = ON_VALIDATION_SPLIT if is_whole else ON_VALIDATION
        return Job(
            "icubench.methods.recalibration.write_recalibrated",
            {"predictions": paths.PREDICTIONS},
            PredictSpec(cohort=self._plan.cohort(dataset, task), test_set=self._plan.samples_for(ending)),
            needs={
                "samples": self._plan.samples(dataset, task),
                "features": self._plan.features(dataset, task),
                "plain": self._by_stem[stem].output,
                "validation": self._on_validation(self._by_stem[stem], ending),
            },
            resources=resources.of("evaluate", self._plan.size_mb([dataset])),
        )
