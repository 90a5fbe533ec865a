"""The workflow's config: the bundled defaults, overlaid by the user's files and by `--config`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, NonNegativeInt, PositiveInt, TypeAdapter, field_validator, model_validator

from icubench import bundled
from icubench.config.datasets import DatasetSpec
from icubench.config.evaluation import Evaluation, ReportedMetric
from icubench.config.llm import LlmSettings
from icubench.config.reading import Described, Name, Settings, overlay, read_yaml, validate
from icubench.config.splits import SplitChoice
from icubench.core.errors import InputError, nearest
from icubench.core.variables import VALIDATION_DRAW

LOCAL = Path("config/config.yaml")
_DATASET_FOLDERS = {"tables", "events", "arrays", "columns", "variables"}  # beside the tasks' folders
_FREE = ("params", "overrides")  # keys under which anything may stand


class SmallTestSet(Described):
    draws: int = Field(default=5, ge=1, le=100)
    """How many draws make up the [small test set](results.md#the-small-test-set). All but `yaib` merge them."""
    stays: PositiveInt = 100
    """The test stays in each draw."""
    windows: PositiveInt = 10
    """The most samples that a draw takes from one stay."""


class DayZero(Described):
    models: list[Name] = []
    """The fitted models that get a [day-zero curve](splits.md#a-new-hospital)."""
    repeats: int = Field(default=3, ge=1, le=100)
    """How often each of its fits is made, each time on other stays."""
    first: int = Field(default=25, ge=5)
    """The fewest labelled stays on the curve."""
    last: int | None = Field(default=None, ge=5)
    """The most, which by default is all training stays."""
    adapt: bool = False
    """Whether to add each model from another dataset, continued on the local stays."""


class Recalibrate(Described):
    models: list[Name] = []
    """The models whose rows get a [recalibrated row](splits.md#recalibration)."""
    samples: int = Field(default=1000, ge=2)
    """How many validation samples that takes."""

    @property
    def test_set(self) -> str:
        return f"{VALIDATION_DRAW}{self.samples}"


class Transfer(Settings):
    test_on: Literal["test", "all"] = "test"  # "all" adds rows for the whole other cohort


class Report(Described):
    enabled: bool = True
    """Whether the site is built with the leaderboard."""
    title: str = "icubench"
    """The site's title."""
    min_group: PositiveInt = 11
    """The site hides counts under this, and the figures of such groups."""
    umap: bool = True
    """Whether the site gets a map of the datasets' samples, which is slow to make."""
    papers: list[Literal["pulse", "care"]] = []
    """The papers whose figures and tables the site sets beside ours."""
    columns: list[ReportedMetric] = []
    """The metrics in each task's table of results, beside the one that ranks. By default they suit the task's type."""


class Config(Described):
    datasets: list[DatasetSpec] = Field(min_length=1)
    """Each has a `name`, a `source`, and a `path`, `demo: true` or `synthetic`. See [your data](data.md)."""
    tasks: list[Name] = Field(min_length=1)
    """What to predict: the names of [files in `config/tasks/`](tasks.md)."""
    models: list[Name]
    """The names of files in `config/models/`, for [fitted models](models.md) and [LLMs](llms.md)."""
    seed: int = Field(default=0, ge=0, lt=2**30)
    """Seeds the fits, the draws and the intervals."""
    seeds: int = Field(default=1, ge=1, le=100)
    """More than 1 fits each model again under further seeds, and reports the spread."""
    tuning_trials: NonNegativeInt = 0
    """Optuna's trials on the validation split, for the models whose files have a `search`."""
    max_epochs: PositiveInt | Literal["auto"] | None = "auto"
    """The most epochs for a network. `null` leaves it to each model's file, and so does `auto` on real data."""
    overrides: dict[Name, dict[str, Any]] = {}
    """For a fitted model's name, keys that change those of its file in this run."""
    gpus: int = Field(default=0, ge=0, le=1)
    """With 1, XGBoost and each network get a GPU, on a cluster too. Networks use a local GPU even with 0."""
    bootstrap: int = Field(default=1000, ge=20, le=100_000)
    """How many resamples of the test patients lie behind each interval."""
    evaluation: Evaluation = Evaluation()
    small_test_set: SmallTestSet = SmallTestSet()
    split: SplitChoice = None
    """[How patients are split](splits.md), for tasks that do not say. By default it is the protocol's way."""
    splits: dict[Name, SplitChoice] = {}
    """For a task's name, a split that goes before the task's own."""
    transfer: Transfer | None = None
    """`true` scores each fitted model on the other datasets too, and `{test_on: all}` on all their stays."""
    pooled: list[Annotated[list[Name], Field(min_length=2)]] = []
    """Lists of datasets, such as `[[mimic, eicu]]`, on which each model is also fitted together."""
    day_zero: DayZero = DayZero()
    recalibrate: Recalibrate = Recalibrate()
    report: Report = Report()
    skip_llms: bool = False
    """Whether to leave out every LLM that `models` lists."""
    llm: LlmSettings = LlmSettings()

    @property
    def tests_on_all(self) -> bool:
        return self.transfer is not None and self.transfer.test_on == "all"

    @field_validator("transfer", mode="before")
    @classmethod
    def _may_be_a_switch(cls, given: Any) -> Any:
        return (
            given
            if given is None or isinstance(given, dict)
            else {}
            if TypeAdapter(bool).validate_python(given)
            else None
        )

    @model_validator(mode="after")
    def _pools_name_datasets(self) -> Self:
        names = [dataset.name for dataset in self.datasets]
        for members in self.pooled:
            for name in members:
                if name not in names:
                    raise ValueError(f"'pooled': the config has no dataset '{name}'. {nearest(name, names)}")
            if len(set(members)) < len(members) or [set(each) for each in self.pooled].count(set(members)) > 1:
                raise ValueError(f"'pooled' repeats {members}, or a dataset in it. List each once.")
        return self

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        datasets = [dataset.name for dataset in self.datasets]
        for key, names in {"datasets": datasets, "tasks": self.tasks, "models": self.models}.items():
            for name, count in Counter(name.lower() for name in names).items():
                if count > 1:
                    raise ValueError(f"'{key}' lists '{name}' {count} times. Give each entry its own name.")
        if "none" in datasets:
            raise ValueError("'none' marks methods that are trained on no dataset. Give the dataset another name.")
        for name in self.tasks:
            if name.lower() in _DATASET_FOLDERS:
                raise ValueError(f"'{name}' is a folder of every dataset's results. Give the task another name.")
        return self


def read_assignments(words: Sequence[str]) -> dict[str, Any]:
    """The words after `--config`, each a key and a YAML value."""
    content: dict[str, Any] = {}
    for word in words:
        key, equals, value = word.partition("=")
        try:
            if not (key and equals):
                raise yaml.YAMLError
            content = overlay(content, {key: yaml.safe_load(value)})
        except yaml.YAMLError:
            raise InputError(f"--config: {word!r} is not KEY=VALUE in YAML. Write it like 'models=[gru]'.") from None
    return content


def _typed(given: Any, known: Any, is_free: bool = False) -> Any:
    """Snakemake hands on what is nested in `--config` as text. Where no schema will convert it, YAML does."""
    if isinstance(given, dict):
        inner = known if isinstance(known, dict) else {}
        return {key: _typed(value, inner.get(key), is_free or key in _FREE) for key, value in given.items()}
    if given == known:
        return given
    if isinstance(given, list):
        return [_typed(value, None, is_free) for value in given]
    if isinstance(given, str) and (is_free or given == "null"):
        with suppress(yaml.YAMLError):
            return read if not isinstance(read := yaml.safe_load(given), dict | list | date) else given
    return given


def load_config(files: Sequence[Path], overrides: dict[str, Any] | None = None) -> tuple[Config, dict[str, str]]:
    """The config, and for each top-level key the file that set it."""
    content: dict[str, Any] = {}
    origins: dict[str, str] = {}
    paths = [bundled.CONFIG / "config.yaml", *([LOCAL] if LOCAL.exists() else []), *files]
    for path in paths:
        layer = read_yaml(path)
        content = overlay(content, layer)
        origins |= dict.fromkeys(map(str, layer), str(path))
    merged = overlay(content, _typed(overrides or {}, content))
    origins |= {str(key): "--config" for key in merged if key not in content or merged[key] != content[key]}
    return validate(Config, merged, paths[-1], origins), origins
