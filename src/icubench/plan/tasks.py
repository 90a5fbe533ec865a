"""Which dataset serves which task, and the jobs that make each task's samples."""

import re
from pathlib import Path

from icubench.config.datasets import DatasetSpec
from icubench.config.sources import DATABASES, lineage
from icubench.config.tables import DATASET
from icubench.config.tasks import CLINICAL_KINDS, TaskSpec
from icubench.config.variables import VARIABLES, Handed, with_needs
from icubench.core import paths
from icubench.core.errors import InputError, nearest
from icubench.core.queries import words_of
from icubench.core.variables import STATIC
from icubench.plan import binding, named_files, resources, split_files, task_sql
from icubench.plan.variables import VariablePlan
from icubench.run import fingerprint
from icubench.run.job import Job, Needs, job
from icubench.sources.files import yaib_cohorts
from icubench.specs.tasks import DosSpec, SamplesSpec

_LENGTHS = {"los_hours", "los_minutes"}
_FIXED_IN_YAIB = {"horizon_hours", "min_age", "last_hour", "stage"}


def _origin(task: str) -> str:
    return f"config/tasks/{task}.yaml"


def module_of(task: TaskSpec, source: str) -> str:
    """The module whose `build` makes the task's samples."""
    if source == "yaib" and task.kind in CLINICAL_KINDS:
        return "icubench.tasks.labels.from_yaib"
    if task.has_label_rows:
        return "icubench.tasks.labels.from_rows"
    if task.onset or task.label or task.events:
        return "icubench.tasks.labels.from_sql"
    return f"icubench.tasks.labels.{task.kind}"


def _files(task: TaskSpec) -> dict[str, Path]:
    """The user's files that it reads, by their keys."""
    named = {"file": task.file, "dos.locked_ids": task.dos.locked_ids}
    named |= {f"tables.{name}": str(table.path) for name, table in task.tables.items()}
    return {key: Path(path) for key, path in named.items() if path}


class TaskPlan(VariablePlan):
    def __init__(
        self, datasets: list[DatasetSpec], tasks: dict[str, TaskSpec], seed: int, shares_models: bool = False
    ) -> None:
        """`shares_models` says that some model learns from one dataset and is tested on another."""
        super().__init__(datasets)
        self._shares_models = shares_models
        self.tasks = tasks
        self.seed = seed
        self.task_notes: list[str] = []
        for name in tasks:
            self._check(name)
            tasks[name] = split_files.with_repeats(name, tasks[name], self._serving(name))

    def _serving(self, task: str) -> list[str]:
        return [dataset for dataset in self._datasets if not self.why_not(dataset, task)]

    def _check(self, name: str) -> None:
        task = self.tasks[name]
        origin = _origin(name)
        serving = self._serving(name)
        for word in set(task.datasets or ()) - set(self._datasets):
            self.task_notes.append(f"{origin}, 'datasets': the config has no '{word}'. {nearest(word, self._datasets)}")
        by_id = {key: str(path) for key, path in _files(task).items()} | {"split.path": task.own_split.path or DATASET}
        for key, written in by_id.items():
            is_for_all = DATASET not in written and not task.datasets and Path(written).expanduser().exists()
            if is_for_all and self.are_distinct(serving):
                raise InputError(binding.whose_ids(origin, key, serving[0]))
        if task.variable and (task.variable not in VARIABLES or task.variable in STATIC):
            hint = nearest(task.variable, set(VARIABLES).difference(STATIC))
            raise InputError(f"{origin}, 'variable': no variable '{task.variable}' is measured over time. {hint}")
        if task.is_code:
            fingerprint.of_kind(task.kind, origin)
        for each in {str(_files(each)): each for each in map(task.for_samples, serving)}.values():
            for key, path in _files(each).items():
                if not (path.is_file() or (key == "file" and path.is_dir())):
                    raise InputError(f"{origin}: {path} does not exist. Correct '{key}'.")
            if each.sql:
                task_sql.check(each, origin)

    def why_not(self, dataset: str, task: str) -> str | None:
        data = self._datasets[dataset]
        spec = self.tasks[task]
        if dataset not in (spec.datasets or [dataset]):
            return "the task's 'datasets' does not list it"
        if spec.sources and set(spec.sources).isdisjoint(lineage(data.spec.source)):
            return f"it is defined on {' and '.join(spec.sources)} only"
        if data.own and spec.kind in data.own.lacks:
            return f"{data.spec.source} does not record what its label needs"
        if data.own and not (data.own.whole_stays or spec.sources) and _LENGTHS & words_of(" ".join(spec.sql)):
            return f"the records of {data.spec.source} end before their stays, whose length is not known"
        if spec.kind == "dos":
            return None if data.spec.source == "mimic_iv" else "MIMIC-DOS is defined on MIMIC-IV only"
        if reason := split_files.why_not(data.spec, spec):
            return reason
        if spec.window_hours - 1 > data.protocol.max_hours:
            return f"its window outlasts the hourly table, which ends at hour {data.protocol.max_hours} ('max_hours')"
        if data.spec.source == "yaib" and (spec.onset or spec.label or spec.rows or spec.events):
            return "a YAIB cohort's records end where its own tasks do, so they cannot show another label"
        if spec.kind not in CLINICAL_KINDS:
            return None
        if data.mapping:
            return data.mapping.lacks(spec.kind, spec.death, spec.death_within_hours is not None)
        if data.spec.source == "hirid" and spec.death == "hospital":
            return "HiRID records only deaths in the ICU"
        if data.spec.source == "yaib":
            if spec.kind not in yaib_cohorts(data.spec):
                return f"{data.spec.path} has no {spec.kind} cohort named {data.spec.cohort}"
            fixed = _FIXED_IN_YAIB | ({"window_hours", "death"} if spec.kind == "mortality" else set())
            if spec.model_dump(include=fixed) != TaskSpec(kind=spec.kind).model_dump(include=fixed):
                return "a YAIB cohort's labels are fixed, and this task's settings differ from theirs"
        return None

    def _can_be_linked(self, dataset: str) -> bool:
        """Whether its stays have the ids of their patients, and times that order them."""
        data = self._datasets[dataset]
        if data.mapping:
            return not data.mapping.stays or bool(data.mapping.stays.patient_id)
        return data.own.true_dates if data.own else data.spec.source in DATABASES and bool(data.spec.path)

    def linked(self, dataset: str, task: str) -> list[str]:
        """The other datasets that may be other periods of its hospital, where a model passes between them."""
        source = self._datasets[dataset].spec.source
        if not (self._shares_models and self._can_be_linked(dataset)) or self.tasks[task].traits.has_own_split:
            return []
        others = [each for each in self._serving(task) if each != dataset and self._can_be_linked(each)]
        sources = {each: {source, self._datasets[each].spec.source} for each in others}
        # Two public databases have no ids in common, and neither has one with a hospital's own data.
        alike = [each for each in others if len(sources[each]) == 1 or sources[each].isdisjoint(DATABASES)]
        return [each for each in alike if not self.have_the_same_files(dataset, each)]

    def split_seed(self, task: str) -> int:
        """A task with a `split` keeps it, and its small test sets, when the fit's seed changes."""
        return self.tasks[task].own_split.seed if self.tasks[task].split else self.seed

    def task(self, name: str) -> TaskSpec:
        if name not in self.tasks:
            raise InputError(f"The config has no task '{name}'. {nearest(name, self.tasks)}")
        return self.tasks[name]

    @job
    def cohort(self, dataset: str, task: str) -> Job:
        data = self.dataset(dataset)
        spec = self.task(task).for_samples(dataset)
        if reason := self.why_not(dataset, task):
            raise InputError(f"dataset {dataset} cannot serve the task {task}: {reason}.")
        own = self._named_variables(dataset, task)
        linked = self.linked(dataset, task)
        outputs = {"samples": paths.SAMPLES, "attrition": paths.ATTRITION, "split": paths.SPLIT}
        needs: dict[str, Needs] = {
            "staged": self.extract(dataset)["staged"],
            "dataset": self.resample(dataset).each("stays", "events", "hourly", "about"),
            "variables": [each for name in own for each in self.variable_outputs(dataset, name)],
        }
        files = [*_files(spec).values(), *named_files.among(spec.params, _origin(task))]
        variables = data.for_events(data.variables) | Handed.of(with_needs(own), "hindsight", "tables")
        sized = resources.of("shards", data.size_mb, data.shard_threads)
        if spec.kind == "dos":
            return Job(
                "icubench.tasks.dos.jobs.cohort",
                outputs | {"pool": paths.POOL, "by_hour": paths.LABEL_BY_HOUR},
                DosSpec(task=spec, seed=self.seed, user_variables=own),
                needs=needs | {"sofa": self.sofa(dataset)["sofa"]},
                files=files,
                variables=variables,
                resources=sized,
            )
        module = module_of(spec, data.spec.source)
        users_code = fingerprint.of_kind(spec.kind, _origin(task)) if spec.is_code else []
        return Job(
            "icubench.tasks.jobs.cohort",
            outputs,
            SamplesSpec(
                task=spec,
                seed=self.split_seed(task),
                user_variables=own,
                protocol=data.protocol,
                linked=linked,
                module=module,
            ),
            needs=needs
            | {"linked": [each for other in linked for each in self.resample(other).each("stays", "about")]},
            code=[module, *users_code, *split_files.code_of(task, spec.own_split)],
            files=[*files, *split_files.files_of(dataset, task, spec.own_split)],
            variables=variables,
            resources=sized,
        )

    def _named_variables(self, dataset: str, task: str) -> list[str]:
        """The user's own that the task's SQL, or its function's module, names."""
        spec = self.tasks[task]
        users = fingerprint.of_kind(spec.kind, _origin(task)) if spec.is_code else []
        sources = [path.read_text("utf-8", "replace") for path in map(fingerprint.module_file, users) if path]
        in_code = set(re.findall(r"\w+", " ".join([*sources, *map(str, spec.params.values())]).lower()))
        named = self._stored_apart(dataset, [name for name in VARIABLES if name in in_code])
        return sorted({*self.user_variables(dataset, spec.sql), *named})

    @job
    def export_meds(self, dataset: str, task: str) -> Job:
        data = self.dataset(dataset)
        return Job(
            "icubench.tasks.export.export_job",
            {"folder": paths.MEDS},
            needs={
                "stays": self.resample(dataset)["stays"],
                "dataset": self.resample(dataset).each("events", "about"),
                "samples": self.cohort(dataset, task)["samples"],
            },
            variables=Handed.of(data.variables, "label", "unit"),
            resources=resources.of("shards", data.size_mb),
        )
