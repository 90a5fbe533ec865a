"""The record of one job. Its rule's inputs, its key, its log and what its failure spoils all follow from it."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, ParamSpec

from pydantic import BaseModel

from icubench.config.variables import Handed
from icubench.core import paths
from icubench.core.digests import digest
from icubench.core.files import read_json
from icubench.run import fingerprint

Wildcards = ParamSpec("Wildcards")


@dataclass(frozen=True)
class Resources:
    """What a first attempt asks for."""

    threads: int = 1
    mem_mb: int = 2000
    mem_mb_per_thread: int = 0
    minutes: int = 30
    gpus: int = 0


@dataclass(frozen=True)
class Output:
    job: "Job"
    path: str


@dataclass(frozen=True, eq=False)
class EachFold:
    """One output for each fold, where only the cohorts can tell how many folds there are."""

    cohorts: Sequence["Job"]
    of_fold: Callable[[int], Output]

    @property
    def outputs(self) -> list[Output]:
        """Until the cohorts are made, there are none."""
        described = [Path(str(cohort.outputs["split"])) for cohort in self.cohorts]
        folds = {fold for path in described if path.exists() for fold in read_json(path).get("folds", [])}
        return list(map(self.of_fold, sorted(folds)))


Needs = Output | Sequence[Output | EachFold]


@dataclass(frozen=True, eq=False)
class Job:
    """`function` is a dotted path. It is given the inputs and outputs that its parameters name, and so too `spec`,
    `places`, `threads`, `key`, `code`, and `needs`, which are the names of the jobs that it needs."""

    function: str
    outputs: Mapping[str, str | list[str]]
    spec: BaseModel | None = None
    needs: Mapping[str, Needs] = field(default_factory=dict)
    code: Sequence[str | Path] = ()  # modules that it loads by name, templates and YAML files
    files: Sequence[Path] = ()  # the user's files and folders. Their content is in the key, and their place is not
    settings: Any = None  # what it takes from settings files that it opens itself
    opens: Sequence[Path] = ()  # those files, which must not change while it waits or runs
    variables: Handed = field(default_factory=Handed)
    places: Callable[[], dict[str, Any]] = dict  # reach the job, but are no part of its key
    resources: Resources = Resources()
    tracks_code: bool = True  # false for a download, which no change to our code should repeat
    name: str = ""

    def __getitem__(self, output: str) -> Output:
        return Output(self, str(self.outputs[output]))

    def each(self, *outputs: str) -> list[Output]:
        return [self[name] for name in outputs]

    @property
    def log(self) -> Path:
        return paths.at(paths.LOG, job=self.name)

    @property
    def output_paths(self) -> list[str]:
        return [path for each in self.outputs.values() for path in ([each] if isinstance(each, str) else each)]

    def listed(self, name: str) -> Sequence[Output | EachFold]:
        needed = self.needs.get(name, ())
        return [needed] if isinstance(needed, Output) else needed

    def waits_for(self, name: str) -> list["Job"]:
        """The cohorts that must be made before this input's files are known."""
        return [cohort for each in self.listed(name) if isinstance(each, EachFold) for cohort in each.cohorts]

    def inputs(self, name: str) -> list[Output]:
        found: list[Output] = []
        for each in self.listed(name):
            found += each.outputs if isinstance(each, EachFold) else [each]
        return found

    @property
    def input_paths(self) -> dict[str, str | list[str]]:
        return {
            name: needed.path if isinstance(needed, Output) else [each.path for each in self.inputs(name)]
            for name, needed in self.needs.items()
        }

    @property
    def needed_jobs(self) -> list["Job"]:
        direct = [job for name in self.needs for job in self.waits_for(name)]
        return list(dict.fromkeys([*direct, *(each.job for name in self.needs for each in self.inputs(name))]))

    def upstream(self, seen: set["Job"] | None = None) -> Iterator["Job"]:
        """All that it rests on and then itself, each after what that needs."""
        seen = set() if seen is None else seen
        seen.add(self)
        for job in self.needed_jobs:
            if job not in seen:
                yield from job.upstream(seen)
        yield self

    @property
    def sources(self) -> tuple[str | Path, ...]:
        return (self.function.rpartition(".")[0], *self.code)

    @cached_property
    def code_digest(self) -> str:
        return fingerprint.code(*self.sources) if self.tracks_code else ""

    @cached_property
    def spec_content(self) -> Any:
        return self.spec and json.loads(json.dumps(self.spec.model_dump(), default=str))

    @cached_property
    def key(self) -> str:
        """A digest of all that can change its outputs. All folds are made alike, so the first stands for them."""
        needed = {
            name: [(each.of_fold(0) if isinstance(each, EachFold) else each).job.key for each in self.listed(name)]
            for name in self.needs
        }
        read = self.settings, self.variables.digest, fingerprint.contents(self.files)
        return digest(self.spec_content, self.tracks_code and self.function, self.code_digest, read, needed)


def job(plan_it: Callable[Wildcards, Job]) -> Callable[Wildcards, Job]:
    """For a planner's method whose parameters are a rule's wildcards. They name the job and fill in its outputs."""
    _, *wildcards = inspect.signature(plan_it).parameters

    @wraps(plan_it)
    def planned(planner: Any, *values: object) -> Job:
        name = "/".join([plan_it.__name__, *map(str, values)])
        jobs = vars(planner).setdefault("_jobs", {})
        if name not in jobs:
            made = plan_it(planner, *values)  # type: ignore[arg-type, call-arg]
            names = dict(zip(wildcards, values, strict=True))
            outputs = {
                key: each.format(**names) if isinstance(each, str) else each for key, each in made.outputs.items()
            }
            jobs[name] = replace(made, name=name, outputs=outputs)
        return jobs[name]

    return planned  # type: ignore[return-value]
