"""The jobs of LLMs: one for each model file, so that a model loads once for all its methods, tasks and datasets."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any

from icubench import bundled
from icubench.config import llm_catalog, llm_methods
from icubench.config.llm import BACKEND_MODULES, LlmSpec
from icubench.config.llm_catalog import MethodSpec
from icubench.config.llm_methods import Framing
from icubench.config.reading import find_file, read_yaml
from icubench.config.variables import choose
from icubench.core import paths
from icubench.core.errors import InputError
from icubench.core.kinds import module_of
from icubench.core.variables import PULSE
from icubench.plan import named_files, privacy, prompts, retired
from icubench.plan.cohorts import CohortPlan, for_prompts
from icubench.plan.entry import ON_VALIDATION, UNTRAINED, Entry
from icubench.plan.fits import FitPlan
from icubench.run import fingerprint
from icubench.run.job import Job, Needs, Output, Resources
from icubench.run.job import job as job_record
from icubench.specs.llm import LlmJobSpec, VllmSpec, WeightsSpec, WorkSpec

_FUNCTION = "icubench.solvers.runner.answer_all"
_MEM_MB = {"api": 2000, "transformers": 4000, "vllm": 32000}
# The settings that can change a prediction. A budget, a port or a rate limit cannot.
_SHAPING = {"model", "revision", "quantization", "dtype", "context_tokens", "params", "price"}
_SHAPING |= {"structured_output", "max_text_chars", "system_role", "send_seed", "ask_again"}

Seats = dict[str, list[str]]  # model files by role


@dataclass
class LlmJob:
    name: str
    entries: list[Entry] = field(default_factory=list)
    work: list[WorkSpec] = field(default_factory=list)
    models: dict[str, LlmSpec] = field(default_factory=dict)
    parts: list[Job] = field(default_factory=list)  # the record of each entry
    runtime: int = 0
    unanswered: str | None = None  # what `unanswered_note` held when the run was planned

    def add(self, entry: Entry, work: WorkSpec, alone: Job) -> None:
        self.entries.append(entry)
        self.parts.append(alone)
        self.work.append(work.model_copy(update={"stem": entry.stem, "key": alone.key}))

    @property
    def unanswered_note(self) -> Path:
        """A run that leaves samples to a server's fault writes a new word here, so the next run's spec differs."""
        return Path(paths.RESULTS, "predictions", self.name, ".unanswered")

    @property
    def uses_cpu(self) -> bool:
        return any(spec.backend == "transformers" for spec in self.models.values())

    @property
    def gpus(self) -> int:
        return sum(spec.vllm.tensor_parallel for spec in self.models.values() if spec.backend == "vllm")

    @property
    def threads(self) -> int:
        return 8 if self.uses_cpu else 1 + 2 * self.gpus

    @property
    def mem_mb(self) -> int:
        return sum(spec.mem_mb or _MEM_MB[spec.backend] for spec in self.models.values()) or _MEM_MB["api"]


class LlmPlan:
    def __init__(self, plan: CohortPlan, fitted: FitPlan) -> None:
        self._plan = plan
        self._fitted = fitted
        self.settings = plan.config.llm
        for name in self.settings.overrides:
            find_file("models", name, "'llm.overrides'")
        self.jobs = {name: job for name in plan.llms if (job := self._job(name)).entries}
        asked = (entry for job in self.jobs.values() for entry in job.entries)
        self.entries = [entry for entry in asked if not entry.method.endswith(ON_VALIDATION)]
        models = {name: spec for job in self.jobs.values() for name, spec in job.models.items()}
        plan.notes += filter(None, (retired.note(name, spec, date.today()) for name, spec in models.items()))
        self._note_shared_answers(models)

    def _note_shared_answers(self, models: dict[str, LlmSpec]) -> None:
        for (name, spec), (other, other_spec) in combinations(models.items(), 2):
            if spec.identity == other_spec.identity and spec.endpoint != other_spec.endpoint:
                self._plan.notes.append(
                    f"{name} and {other} name one model at two addresses, and share its cached answers. "
                    "If their weights differ, give each a 'revision'"
                )

    @cache
    def model(self, name: str) -> LlmSpec:
        return prompts.llm_file(self._plan, name)

    @cache
    def framing(self, dataset: str, task: str) -> Framing:
        return prompts.framing(self._plan, dataset, task)

    @cache
    def method(self, name: str) -> MethodSpec:
        return llm_catalog.load_method(name)

    def _job(self, name: str) -> LlmJob:
        plan = self._plan
        spec = self.model(name)
        job = LlmJob(name, runtime=spec.runtime_minutes)
        with suppress(OSError):
            job.unanswered = job.unanswered_note.read_text(errors="replace")[:32]
        cells = [
            (dataset, task)
            for dataset, task in plan.cells
            if task in (spec.tasks or [task]) and dataset in (spec.datasets or [dataset])
        ]
        if not cells:
            self._plan.notes.append(f"{name} is left out: its 'tasks' and 'datasets' match nothing in the config")
            return job
        for task in dict.fromkeys(task for _, task in cells if not prompts.has_words(plan, task)):
            self._plan.notes.append(f"{name} on {task} is left out: config/tasks/{task}.yaml has no 'question' to ask")
        cells = [(dataset, task) for dataset, task in cells if prompts.has_words(plan, task)]
        listed = [each for method in spec.methods for each in (method, self.method(method).also) if each]
        for method in dict.fromkeys(listed if cells else ()):
            reads_series = self.method(method).data == "hourly"
            suited = [(dataset, task) for dataset, task in cells if plan.tasks[task].traits.has_series == reads_series]
            if not suited:
                needs = "a task with hourly series" if reads_series else "MIMIC-DOS"
                self._plan.notes.append(f"{method} of {name} is left out: it needs {needs}")
            for dataset, task in suited:
                if plan.tasks[task].type == "number" and not self.method(method).for_numbers:
                    plan.notes.append(f"{method} of {name} on {task} is left out: it cannot ask for a number")
                    continue
                for trained_on in self._training_sets(name, spec, method, task, dataset):
                    self._add(job, spec, method, task, trained_on, dataset)
        for task in dict.fromkeys(task for _, task in cells):
            if all(entry.task != task for entry in job.entries):
                self._plan.notes.append(f"{name} on {task} is left out: none of its methods reads that task")
        return job

    def _training_sets(self, name: str, spec: LlmSpec, method: str, task: str, dataset: str) -> list[str]:
        retrieves = self.method(method).retrieves
        if not (retrieves or self.method(method).needs_model):
            return [UNTRAINED]
        if not retrieves and self._fitted.model(spec.hybrid_model).kind != "xgboost":
            raise InputError(f"config/models/{name}.yaml, 'hybrid_model': name a model file of kind xgboost.")
        if (chosen := spec.examples_from if retrieves else spec.hybrid_trained_on) == "same":
            return [dataset]
        serving = [each for each, served in self._plan.cells if served == task]
        wanted = serving if chosen == "all" else list(dict.fromkeys(chosen))
        for each in wanted:
            self._plan.require(each)
            if each not in serving:
                self._plan.notes.append(f"{method} of {name} trained on {each} is left out: {each} has no {task}")
        same_patients = [
            each for each in wanted if each in serving and self._plan.data.have_the_same_files(each, dataset)
        ]
        self._plan.notes += [
            f"{method} of {name} from {each} to {dataset} is left out: they share patients" for each in same_patients
        ]
        return [each for each in wanted if each in serving and each not in same_patients]

    def _seats(self, name: str, spec: LlmSpec, method: str) -> Seats:
        local = spec.roles.local or (name if spec.model else None)
        offered: dict[str, list[Any]] = {
            "local": [local],
            "remote": [spec.roles.remote],
            "agents": spec.roles.agents or [local] * 3,
        }
        for role in self.method(method).roles:
            if None in offered[role]:
                raise InputError(f"config/models/{name}.yaml: {method} needs 'roles.{role}'. Name a model file there.")
            for seated in offered[role]:
                if self.model(seated).model is None:
                    raise InputError(
                        f"config/models/{name}.yaml, 'roles.{role}': {seated} only names roles. "
                        "Name a file that has 'model'."
                    )
        return {role: offered[role] for role in self.method(method).roles}

    def _check_privacy(self, method: MethodSpec, seats: Seats, datasets: list[str]) -> None:
        restricted = [name for name in datasets if self._plan.datasets[name].access not in ("open", "synthetic")]
        for dataset in restricted:
            for role, names in seats.items():
                level: privacy.Level = "metadata" if role == "remote" and method.sends_only_metadata else "values"
                for name in names:
                    privacy.require_permission(name, self.model(name), dataset, level, self.settings)

    def _users_code(self, name: str) -> list[str]:
        method = self.method(name)
        return [] if method.is_bundled_code else fingerprint.of_kind(method.solver, llm_catalog.origin_of(name))

    @cache
    def _templates(self, name: str) -> dict[str, Path]:
        sources = [path for path in map(fingerprint.module_file, self._users_code(name)) if path]
        return llm_catalog.templates_of(self.method(name), sources, llm_catalog.origin_of(name))

    @cache
    def _code(self, name: str, backends: frozenset[str], has_question: bool) -> list[str | Path]:
        method = self.method(name)
        llm_methods.load_wording("aki", has_question)  # a fault in these files is to stop the plan, not a job
        for settings in method.settings:
            llm_catalog.load_settings(settings, name)
        if method.is_bundled_code and not fingerprint.module_file(module_of(method.solver)):
            raise InputError(f"{llm_catalog.origin_of(name)}: icubench has no {method.solver}. Correct 'kind'.")
        return [
            *([module_of(method.solver)] if method.is_bundled_code else self._users_code(name)),
            *(["icubench.solvers.care.remote"] if "remote" in method.roles else []),
            *sorted(BACKEND_MODULES[backend] for backend in backends),
            *self._templates(name).values(),
            *llm_catalog.method_files(name),
            *([llm_methods.wording_file(has_question)] if method.data == "hourly" else []),
        ]

    def _variables(self, file: str, name: str, dataset: str) -> tuple[str, ...]:
        method = self.method(name)
        available = self._plan.data.available(dataset)
        if method.variables:
            return choose(method.variables, llm_catalog.origin_of(name), available)
        if method.data == "dos":
            return PULSE
        return choose(self.model(file).variables, f"config/models/{file}.yaml", available)

    def _add(self, job: LlmJob, spec: LlmSpec, name: str, task: str, trained_on: str, dataset: str) -> None:
        plan = self._plan
        method = self.method(name)
        fitted = self.method(name).needs_model
        seats = self._seats(job.name, spec, name)
        variables = self._variables(job.name, name, dataset)
        # Examples are another dataset's patients, and a fitted model's scores derive from them, so its rules hold too.
        self._check_privacy(method, seats, [dataset] if trained_on == UNTRAINED else [dataset, trained_on])
        models = {seated: self.model(seated) for names in seats.values() for seated in names}
        if method.needs_logprobs and not all(each.gives_logprobs for each in models.values()):
            self._plan.notes.append(f"{name} of {job.name} is left out: its API gives no log-probabilities")
            return
        traits = plan.tasks[task].traits
        test_sets: tuple[str, ...] = (traits.small_test_set,)
        if spec.test_set == "full":
            test_sets = (traits.widest_test_set, traits.small_test_set)
        source = plan.cohort(trained_on, task, variables) if method.retrieves and trained_on != dataset else None
        work = WorkSpec(
            method=name,
            cohort=plan.cohort(dataset, task, variables),
            framing=self.framing(dataset, task),
            test_set=test_sets[0],
            roles=seats,
            model=self._fitted.folder_for(spec.hybrid_model, task, trained_on, dataset) if fitted else None,
            examples_from=source,
            templates=None if method.is_bundled_code else sorted(self._templates(name)),
        )
        of_the_model = self._fitted.variables(spec.hybrid_model, task, trained_on) if fitted else ()
        cases = self.case_inputs(dataset, task, (*variables, *of_the_model))
        if source:
            cases += self.case_inputs(trained_on, task, variables)
        # As a job of its own, it would have this record. Its key then tells whether stored answers are still current.
        alone = Job(
            _FUNCTION,
            {},
            work,
            needs={
                "cases": cases,
                "models": self._fitted.models_for(spec.hybrid_model, task, trained_on, dataset) if fitted else [],
            },
            code=self._code(name, frozenset(each.backend for each in models.values()), bool(work.framing.question)),
            files=[] if method.is_bundled_code else named_files.among(method.params, llm_catalog.origin_of(name)),
            settings=({seated: each.model_dump(include=_SHAPING) for seated, each in models.items()}, plan.config.seed),
            variables=for_prompts(plan, (*variables, *of_the_model)),
        )
        entry = Entry(
            *(job.name, name, task, trained_on, dataset, test_sets, partial(self.llm, job.name)),
            variables=(*variables, *of_the_model),
            baseline=spec.hybrid_model if fitted else None,
            examples=0 if method.retrieves else method.examples,
            sees_hour=self._sees_hour(name),
            learns_from=("train",) if method.retrieves else ("train", "val"),  # retrieval may draw on any label there
        )
        job.add(entry, work, alone)
        if job.name in plan.config.recalibrate.models:
            work = work.model_copy(update={"test_set": plan.config.recalibrate.test_set})
            job.add(replace(entry, method=name + ON_VALIDATION), work, replace(alone, spec=work))
        job.models |= models

    @cache
    def _sees_hour(self, name: str) -> bool | None:
        """Every bundled prompt of an hourly task names the hours that it shows. What a user's own shows is unknown."""
        method = self.method(name)
        own = Path("config/prompts")
        is_changed = own.is_dir() and not own.samefile(bundled.CONFIG / "prompts")
        return method.data == "hourly" if method.is_bundled_code and not is_changed else None

    def case_inputs(self, dataset: str, task: str, variables: tuple[str, ...] = PULSE) -> list[Output]:
        """All that is read to show a task's samples."""
        plan = self._plan
        return [
            plan.samples(dataset, task),
            *plan.features(dataset, task, variables),
            *plan.small_test_set(dataset, task),
        ]

    @job_record
    def llm(self, model: str) -> Job:
        job = self.jobs[model]
        needs: dict[str, Needs] = {
            name: list(dict.fromkeys(each for part in job.parts for each in part.listed(name)))
            for name in ("cases", "models")
        }
        return Job(
            _FUNCTION,
            {
                "predictions": [each.predictions for each in job.entries],
                "transcripts": [each.transcripts for each in job.entries],
            },
            LlmJobSpec(
                name=job.name,
                seed=self._plan.config.seed,
                cache=self.settings.cache,
                vllm_command=self.settings.vllm_command or [paths.VLLM],
                models=job.models,
                entries=job.work,
                unanswered=job.unanswered,
                unanswered_note=str(job.unanswered_note),
            ),
            needs=needs,
            code=list(dict.fromkeys(each for part in job.parts for each in part.code)),
            files=list(dict.fromkeys(each for part in job.parts for each in part.files)),
            variables=for_prompts(
                self._plan, tuple(dict.fromkeys(name for each in job.entries for name in each.variables))
            ),
            resources=Resources(job.threads, job.mem_mb, minutes=job.runtime, gpus=job.gpus),
        )

    def environment(self, job: LlmJob) -> list[str]:
        """vLLM's own environment, if the job starts a server and the config names no other."""
        return [paths.VLLM] if job.gpus and not self.settings.vllm_command else []

    @job_record
    def install_vllm(self) -> Job:
        listed = read_yaml(bundled.ROOT / "envs" / "vllm.yaml")["dependencies"]
        spec = VllmSpec(packages=[package for entry in listed if isinstance(entry, dict) for package in entry["pip"]])
        return Job("icubench.llm.installing.install_vllm", {"program": paths.VLLM}, spec, tracks_code=False)

    @job_record
    def download_llm(self, model: str) -> Job:
        weights = LlmSpec(**self.model(model).model_dump(include={"kind", "model", "revision"}))
        spec = WeightsSpec(name=model, model=weights)
        return Job("icubench.llm.installing.download_weights", {"note": paths.LLM_WEIGHTS}, spec, tracks_code=False)

    def downloads(self) -> list[str]:
        """Targets that fetch all that the jobs would otherwise fetch themselves."""
        jobs = self.jobs.values()
        local = {name for job in jobs for name, spec in job.models.items() if spec.backend != "api"}
        weights = [paths.LLM_WEIGHTS.format(model=name) for name in local | self._fitted.tuned_llms]
        return sorted({*weights, *(path for job in jobs for path in self.environment(job))})
