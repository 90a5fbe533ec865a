"""The jobs that turn predictions into the leaderboard and the report.

After a failure the same specs are made without the jobs that are `unfinished`, whose outputs are out of date.
"""

from functools import cache
from itertools import combinations
from typing import TYPE_CHECKING

from icubench import bundled
from icubench.config.evaluation import Measures
from icubench.config.models import ModelSpec
from icubench.config.variables import choose
from icubench.planning import fingerprint, hindsight
from icubench.planning.entry import Entry, job_of_log
from icubench.specs.base import JobSpec
from icubench.specs.evaluation import AggregateSpec, Curve, ImportanceSpec, MetricsSpec, PagesSpec, PlannedRow, Stored

if TYPE_CHECKING:
    from icubench.planning.plan import Plan

Unfinished = frozenset[str]
_DESCRIBING_A_DATASET = ("dataset.json", "stays.parquet", "quality.csv", "coverage.csv")
_DESCRIBING_A_COHORT = ("attrition.csv", "split.json")


class EvaluationPlan:
    def __init__(self, plan: "Plan", entries: list[Entry]) -> None:
        self._plan = plan
        self.entries = {entry.stem: entry for entry in entries}
        self._datasets = list(dict.fromkeys(dataset for dataset, _ in plan.cells))

    def metrics_spec(self, model: str, method: str, task: str, trained_on: str, dataset: str) -> MetricsSpec:
        return self._metrics_spec(self.entries[f"{model}/{method}/{task}/{trained_on}/{dataset}"])

    @cache
    def _metrics_spec(self, entry: Entry) -> MetricsSpec:
        plan = self._plan
        data = plan.cohort_key(entry.dataset, entry.task), plan.data.dataset_key(entry.dataset)
        return MetricsSpec(
            cohort=plan.cohort(entry.dataset, entry.task),
            test_sets=entry.test_sets,
            local_splits=entry.local_splits,
            examples=entry.examples,
            bootstrap=plan.config.bootstrap,
            seed=plan.config.seed,
            measures=Measures(**plan.config.evaluation.model_dump(include=set(Measures.model_fields))),
            upstream=fingerprint.digest(entry.key, *data),
            code=fingerprint.code(fingerprint.script("evaluate")),
        )

    @cache
    def importance_spec(self, model: str, task: str, trained_on: str, dataset: str) -> ImportanceSpec:
        plan, variables = self._plan, self._plan.fitted.variables(model, task, trained_on)
        fitted = plan.fitted.local_model(model, task, trained_on, dataset)[1]
        return ImportanceSpec(
            cohort=plan.cohort(dataset, task, variables),
            stays=plan.config.evaluation.importance_stays,
            seed=plan.config.seed,
            upstream=fingerprint.digest(fitted, plan.samples_key(dataset, task, variables)),
            code=plan.fitted.code(model, "importance"),
        )

    def _importance(self, entry: Entry, unfinished: Unfinished) -> Stored | None:
        """Of a model that reads variables, on each dataset that it was trained on."""
        plan, run = self._plan, (entry.model, entry.task, entry.trained_on, entry.dataset)
        model = plan.model(entry.model)
        # A tuned LLM would need hours for a pass with each variable swapped.
        if not isinstance(model, ModelSpec) or model.kind in ("prevalence", "clock", "lora"):
            return None
        if (
            not plan.config.evaluation.importance_stays
            or entry.method != "supervised"
            or entry.dataset not in entry.origins
        ):
            return None
        return _stored("importance", "importance", "/".join(run), self.importance_spec(*run), unfinished)

    def _row(self, entry: Entry, unfinished: Unfinished) -> PlannedRow:
        plan, dataset = self._plan, self._plan.datasets[entry.dataset]
        local_fit = entry.method == "supervised" and entry.trained_on == entry.dataset
        run = (entry.model, entry.task, entry.dataset)
        jobs = (*self._jobs_before(entry), f"evaluate/{entry.stem}")
        return PlannedRow(
            task=entry.task,
            dataset=entry.dataset,
            protocol=dataset.protocol,
            trained_on=entry.trained_on,
            model=entry.model,
            method=entry.method,
            kind=plan.tasks[entry.task].kind,
            data=dataset.access,
            source=dataset.source,
            baseline=entry.baseline,
            metric=plan.tasks[entry.task].metric,
            sets=tuple(plan.data.sets(entry.dataset)),
            split=plan.tasks[entry.task].own_split.description,
            sees_hour=entry.sees_hour,
            notes=hindsight.notes(plan, entry),
            test_sets=entry.test_sets,
            logs=tuple(f"results/logs/{job}.log" for job in jobs if job in unfinished),
            metrics=_stored("evaluate", "metrics", entry.stem, self._metrics_spec(entry), unfinished),
            importance=self._importance(entry, unfinished),
            seeds=tuple(
                _stored("seed", "seeds", f"{'/'.join(run)}/{offset}", plan.fitted.seed_spec(*run, offset), unfinished)
                for offset in range(1, plan.config.seeds if local_fit else 1)
            ),
        )

    def _curve(self, model: str, task: str, dataset: str, unfinished: Unfinished) -> Curve:
        spec = self._plan.fitted.day_zero_spec(model, task, dataset)
        stored = _stored("day_zero", "day_zero", f"{model}/{task}/{dataset}", spec, unfinished)
        return Curve(model=model, task=task, dataset=dataset, **stored.model_dump())

    def _jobs_before(self, entry: Entry) -> list[str]:
        plan = self._plan
        datasets, model = dict.fromkeys((*entry.origins, entry.dataset)), plan.model(entry.model)
        if isinstance(model, ModelSpec):
            reading = plan.fitted.reading(entry.model, entry.task, entry.trained_on)
            data = [job for name in datasets for job in reading.jobs(name)]
        else:
            available = plan.data.available(entry.dataset)
            variables = choose(getattr(model, "variables", None) or ["pulse"], entry.model, available)
            data = [job for name in datasets for job in plan.data_jobs(name, entry.task, variables)]
        return [*data, *map(job_of_log, entry.logs)]

    @cache
    def aggregate_spec(self, unfinished: Unfinished = frozenset()) -> AggregateSpec:
        """What the leaderboard is made of: each result's path, and the key that a current one carries."""
        plan, entries = self._plan, self.entries.values()
        jobs = [job for entry in entries for job in self._jobs_before(entry)]
        jobs += [f"day_zero/{'/'.join(run)}" for run in plan.fitted.day_zero]
        moves = plan.config.transfer or plan.config.day_zero.adapt
        llms = map(plan.llm.model, plan.llms)
        moves = moves or any(spec.hybrid_trained_on != "same" or spec.examples_from != "same" for spec in llms)
        pairs = combinations(sorted(self._datasets), 2) if moves else []
        return AggregateSpec(
            code=fingerprint.code(fingerprint.script("aggregate")),
            rows=tuple(self._row(entry, unfinished) for entry in entries),
            day_zero=tuple(self._curve(*run, unfinished) for run in plan.fitted.day_zero),
            published={name: tuple(task.published) for name, task in plan.tasks.items() if task.published},
            sources={name: plan.datasets[name].source for name in self._datasets},
            same_files=tuple(pair for pair in pairs if plan.data.have_the_same_files(*pair)),
            jobs=tuple(job for job in dict.fromkeys(jobs) if job not in unfinished),
        )

    def aggregate_files(self) -> list[str]:
        spec, entries = self.aggregate_spec(), self.entries.values()
        results = [*(result for row in spec.rows for result in (row.metrics, *row.seeds)), *spec.day_zero]
        results += [row.importance for row in spec.rows if row.importance]
        involved = [{*entry.origins, entry.dataset} for entry in entries]
        moved = sorted({name for names in involved if len(names) > 1 for name in names})
        return [
            *(result.path for result in results),
            *(f"results/data/{name}/dataset.json" for name in dict.fromkeys(entry.dataset for entry in entries)),
            *(f"results/data/{name}/{table}.parquet" for name in moved for table in ("stays", "hourly")),
        ]

    def leaderboard_spec(self) -> JobSpec:
        upstream = fingerprint.digest(self.aggregate_spec().key, self._plan.config.report.enabled)
        return JobSpec(upstream=upstream, code=fingerprint.code(fingerprint.script("leaderboard")))

    def report_files(self) -> list[str]:
        files = [f"results/data/{dataset}/{name}" for dataset in self._datasets for name in _DESCRIBING_A_DATASET]
        for dataset, task in self._plan.cells:
            pool = ["pool.parquet"] * (self._plan.tasks[task].kind == "dos")
            files += [
                f"results/data/{dataset}/{task}/{name}" for name in ("samples.parquet", *_DESCRIBING_A_COHORT, *pool)
            ]
        return files

    def _pages_spec(self, script: str, unfinished: Unfinished) -> PagesSpec:
        plan = self._plan
        assets = sorted(path for path in (bundled.PACKAGE / "report" / "assets").iterdir() if path.is_file())
        cells = [cell for cell in plan.cells if not {f"resample/{cell[0]}", "cohort/{}/{}".format(*cell)} & unfinished]
        return PagesSpec(
            **plan.config.report.model_dump(exclude={"enabled"}),
            cells=tuple(plan.cohort(*cell) for cell in cells),
            datasets={name: plan.datasets[name].model_dump(include={"access", "protocol"}) for name in self._datasets},
            seed=plan.config.seed,
            upstream=fingerprint.digest(
                self.aggregate_spec(unfinished).key,
                [(plan.data.dataset_key(dataset), plan.data.task_key(dataset, task)) for dataset, task in cells],
            ),
            code=fingerprint.code(fingerprint.script(script), *assets),
        )

    def report_spec(self, unfinished: Unfinished = frozenset()) -> PagesSpec:
        return self._pages_spec("report", unfinished)

    def papers_spec(self) -> PagesSpec:
        return self._pages_spec("papers", frozenset())


def _stored(rule: str, folder: str, stem: str, spec: JobSpec, unfinished: Unfinished) -> Stored:
    return Stored(path=f"results/{folder}/{stem}.json", key=None if f"{rule}/{stem}" in unfinished else spec.key)
