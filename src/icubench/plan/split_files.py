"""Which split a task has, what it depends on, and where it cannot be made."""

from pathlib import Path

from icubench.config.datasets import DatasetSpec
from icubench.config.reading import load_named
from icubench.config.splits import SplitSpec
from icubench.config.tasks import TaskSpec
from icubench.core.errors import InputError
from icubench.plan import named_files
from icubench.run import fingerprint

_ONE_HOSPITAL = ("mimic_iv", "mimic_iii", "hirid")


def with_split(name: str, task: TaskSpec, of_the_config: SplitSpec | str | None) -> TaskSpec:
    """A task's own split comes before the config's, unless its kind brings one."""
    if task.traits.has_own_split and task.split:
        raise InputError(f"config/tasks/{name}.yaml: this kind has its locked set, so no 'split'. Remove it.")
    split = task.split or (None if task.traits.has_own_split else of_the_config)
    if isinstance(split, str):
        split = load_named(SplitSpec, "splits", split, f"task {name}, 'split'")
    return task.model_copy(update={"split": split}) if split else task


def why_not(dataset: DatasetSpec, task: TaskSpec) -> str | None:
    if task.own_split.column == "hospital" and dataset.source in _ONE_HOSPITAL:
        return "its split is by hospital, and this database has one"
    return None


def code_of(name: str, split: SplitSpec) -> list[str]:
    return fingerprint.of_kind(split.kind, f"task {name}, 'split'") if split.is_function else []


def files_of(dataset: str, name: str, split: SplitSpec) -> list[Path]:
    where = f"task {name}, 'split'"
    return [named_files.existing(split.file(dataset), where)] if split.path else named_files.among(split.params, where)


def with_repeats(name: str, task: TaskSpec, datasets: list[str]) -> TaskSpec:
    """Each repeat of a split file is a job, so they are counted beforehand."""
    split = task.own_split
    if split.kind != "file" or not datasets:
        return task
    from icubench.sources.readers.split_file import read_split  # only this planning needs Polars

    files = {files_of(dataset, name, split)[0] for dataset in datasets}
    counts = {read_split(path)["repeat"].n_unique() for path in files}
    if len(counts) > 1 or split.repeats not in (None, *counts):
        found = " and ".join(map(str, sorted(counts)))
        raise InputError(f"task {name}, 'split': {split.path} has {found} repeats. Give every dataset as many.")
    if counts == {1}:
        return task
    return task.model_copy(update={"split": split.model_copy(update={"repeats": counts.pop()})})
