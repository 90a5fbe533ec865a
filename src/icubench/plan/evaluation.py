"""The jobs that turn predictions into metrics, and all metrics into the tables."""

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from icubench.config.evaluation import PERIOD, Measures
from icubench.config.models import ModelSpec
from icubench.config.traits import FIRST_REPEAT
from icubench.core import paths
from icubench.core.errors import InputError
from icubench.plan import hindsight, resources
from icubench.plan.cohorts import CohortPlan
from icubench.plan.entry import Entry
from icubench.plan.external import ExternalPlan
from icubench.plan.fits import FitPlan
from icubench.run.job import Job, Needs, Output, job
from icubench.specs.evaluation import AggregateSpec, Curve, ImportanceSpec, MetricsSpec, PlannedRow


class EvaluationPlan:
    def __init__(self, plan: CohortPlan, fitted: FitPlan, external: ExternalPlan, entries: list[Entry]) -> None:
        self._plan = plan
        self._fitted = fitted
        self._external = external
        self.entries = {entry.stem: entry for entry in entries}
        unrepeated = (each for each in entries if FIRST_REPEAT in each.test_sets and "full" not in each.test_sets)
        self._with_unrepeated = {(entry.task, entry.dataset) for entry in unrepeated}
        self.datasets = list(dict.fromkeys(dataset for dataset, _ in plan.cells))

    def _measures(self, entry: Entry) -> Measures:
        """Each group that a split leaves out has its own figures. So has each period, for a model from elsewhere."""
        plan = self._plan
        chosen = plan.config.evaluation.model_dump(include=set(Measures.model_fields))
        groups = list(chosen["subgroups"])
        split = plan.tasks[entry.task].own_split
        if split.kind == "by":
            groups.append(split.column)
        if entry.is_external and plan.data.dataset(entry.dataset).has_true_dates:
            groups.append(PERIOD)
        return Measures.model_validate(chosen | {"subgroups": tuple(dict.fromkeys(groups))})

    @job
    def evaluate(self, model: str, method: str, task: str, trained_on: str, dataset: str) -> Job:
        plan = self._plan
        stem = f"{model}/{method}/{task}/{trained_on}/{dataset}"
        if stem not in self.entries:
            raise InputError(f"The config has no leaderboard row {stem}. Check 'models', 'tasks' and 'datasets'.")
        entry = self.entries[stem]
        return Job(
            "icubench.evaluation.evaluate.write_metrics",
            {"metrics": paths.METRICS},
            MetricsSpec(
                cohort=plan.cohort(dataset, task),
                test_sets=entry.test_sets,
                local_splits=entry.local_splits,
                examples=entry.examples,
                bootstrap=plan.config.bootstrap,
                seed=plan.config.seed,
                measures=self._measures(entry),
            ),
            needs={
                "predictions": entry.output,
                "samples": plan.data.cohort(dataset, task).each("samples", "split"),
                "draws": plan.small_test_set(dataset, task),
                "stays": plan.data.resample(dataset)["stays"],
            },
            resources=resources.of("evaluate", plan.size_mb([dataset])),
        )

    @job
    def importance(self, model: str, task: str, trained_on: str, dataset: str) -> Job:
        plan = self._plan
        fitted = self._fitted
        variables = fitted.variables(model, task, trained_on)
        return Job(
            "icubench.evaluation.importance.write_importance",
            {"result": paths.IMPORTANCE},
            ImportanceSpec(
                cohort=plan.cohort(dataset, task, variables),
                model=fitted.folder_for(model, task, trained_on, dataset),
                stays=plan.config.evaluation.importance_stays,
                seed=plan.config.seed,
            ),
            needs={
                "samples": plan.samples(dataset, task),
                "features": plan.features(dataset, task, variables),
                "models": fitted.models_for(model, task, trained_on, dataset),
            },
            code=fitted.code(model),
            variables=fitted.handed(model, variables),
            resources=fitted.resources(model, dataset, "predict"),
        )

    def _importance(self, entry: Entry) -> Output | None:
        """Of a fitted model, on each dataset that it was trained on."""
        model = self._plan.model(entry.model)
        if not isinstance(model, ModelSpec) or not model.declared.has_importance:
            return None
        if (
            self._plan.config.evaluation.importance_stays
            and entry.method == "supervised"
            and entry.dataset in entry.origins
        ):
            return self.importance(entry.model, entry.task, entry.trained_on, entry.dataset)["result"]
        return None

    def _has_seeds(self, entry: Entry) -> bool:
        if not self._fitted.can_refit(entry.task):
            return False
        return self._plan.config.seeds > 1 and entry.method == "supervised" and entry.trained_on == entry.dataset

    def _shown_test_sets(self, entry: Entry) -> tuple[str, ...]:
        """The first repeat has rows of its own only where some method is scored on no other."""
        if (entry.task, entry.dataset) in self._with_unrepeated:
            return entry.test_sets
        return tuple(name for name in entry.test_sets if name != FIRST_REPEAT)

    def _row(self, entry: Entry) -> PlannedRow:
        plan = self._plan
        dataset = self._plan.datasets[entry.dataset]
        task = self._plan.tasks[entry.task]
        importance = self._importance(entry)
        return PlannedRow(
            **entry.names,
            protocol=dataset.protocol,
            kind=task.kind,
            data=dataset.access,
            source=dataset.source,
            baseline=entry.baseline,
            metric=task.metric,
            type=task.type,
            horizons=tuple(task.horizons_hours),
            unit=task.unit,
            sets=tuple(plan.data.sets(entry.dataset)),
            split=task.own_split.description,
            sees_hour=entry.sees_hour,
            notes=hindsight.notes(task, plan.data.protocol(entry.dataset), entry.variables),
            test_sets=self._shown_test_sets(entry),
            metrics=paths.METRICS.format(**entry.names),
            importance=importance.path if importance else None,
            has_seeds=self._has_seeds(entry),
            is_external=entry.is_external,
        )

    @job
    def aggregate(self) -> Job:
        plan = self._plan
        fitted = self._fitted
        entries = self.entries.values()
        pairs = combinations(sorted(self.datasets), 2) if plan.transfers else []
        involved = [{*entry.origins, entry.dataset} for entry in entries]
        compared = sorted({name for names in involved if len(names) > 1 for name in names})
        curves = {run: fitted.day_zero(*run)["result"] for run in fitted.curves}
        curves |= {run: self._external.day_zero_external(*run)["result"] for run in self._external.curves}
        needs: dict[str, Needs] = {
            "metrics": [self.evaluate(*entry.names.values())["metrics"] for entry in entries],
            "importance": list(filter(None, map(self._importance, entries))),
            "seeds": [
                each
                for entry in entries
                if self._has_seeds(entry)
                for each in fitted.seeds(entry.model, entry.task, entry.dataset)
            ],
            "day_zero": list(curves.values()),
            "datasets": [plan.data.resample(name)["about"] for name in dict.fromkeys(each.dataset for each in entries)],
            "patients": [each for name in compared for each in plan.data.resample(name).each("stays", "hourly")],
        }
        return Job(
            "icubench.evaluation.aggregate.write_all",
            {"tables": paths.TABLES},
            AggregateSpec(
                rows=tuple(map(self._row, entries)),
                day_zero=tuple(
                    Curve(model=model, task=task, dataset=dataset, path=each.path)
                    for (model, task, dataset), each in curves.items()
                ),
                reference=plan.config.evaluation.reference,
                published={name: tuple(task.published) for name, task in plan.tasks.items() if task.published},
                sources={name: plan.datasets[name].source for name in self.datasets},
                same_files=tuple(pair for pair in pairs if plan.data.have_the_same_files(*pair)),
            ),
            needs=needs,
        )

    def aggregate_without(self, unfinished: Collection[str]) -> Job:
        """After a failure. The outputs of the `unfinished` jobs are missing or out of date."""
        whole = self.aggregate()
        assert isinstance(whole.spec, AggregateSpec)
        outputs = [each for name in whole.needs for each in whole.inputs(name)]
        stale = {each.path for each in outputs if each.job.name in unfinished}

        def checked(row: PlannedRow, entry: Entry) -> PlannedRow:
            changes: dict[str, object] = {"importance": None} if row.importance in stale else {}
            if row.metrics in stale:
                before = self.evaluate(*entry.names.values()).upstream()
                changes |= {"metrics": None, "logs": tuple(str(each.log) for each in before if each.name in unfinished)}
            seeds = paths.at(paths.SEED, **entry.names, offset="*", fold="*")
            if row.has_seeds and any(Path(path).match(str(seeds)) for path in stale):
                changes["has_seeds"] = False
            return row.model_copy(update=changes)

        rows = tuple(map(checked, whole.spec.rows, self.entries.values()))
        curves = tuple(each for each in whole.spec.day_zero if each.path not in stale)
        needs = {name: [each for each in whole.inputs(name) if each.path not in stale] for name in whole.needs}
        spec = whole.spec.model_copy(update={"rows": rows, "day_zero": curves})
        return replace(whole, spec=spec, needs=needs, settings="after a failure")
