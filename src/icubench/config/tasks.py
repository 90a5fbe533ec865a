"""A file in config/tasks/."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    JsonValue,
    SerializerFunctionWrapHandler,
    StringConstraints,
    field_validator,
    model_serializer,
    model_validator,
)

from icubench.config.discordance import DosSettings
from icubench.config.protocols import MOST_HOURS
from icubench.config.reading import Name, Place, Settings
from icubench.config.splits import SplitChoice, SplitSpec
from icubench.config.tables import DATASET, OwnTables, of_dataset
from icubench.config.traits import TaskType, Traits, traits_of
from icubench.core import queries, record_views
from icubench.core.errors import nearest
from icubench.core.kinds import DOTTED

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Named = Annotated[dict[Text, Text], Field(min_length=1, max_length=1)]  # a condition under its name
Metric = Literal["auroc", "auprc", "mcc", "utility", "min_se_ppv"]
_CODE = "a dotted path"
CLINICAL_KINDS = ("mortality", "aki", "sepsis")
_TIME = "time_to_event"
_KINDS = (*CLINICAL_KINDS, "dos", "onset", "outcome", "labels", _TIME)
MOST_HORIZONS = 24
_DEFAULTS: dict[str, dict[str, Any]] = {
    "mortality": {"window_hours": 24},
    "outcome": {"window_hours": 24},
    _TIME: {"window_hours": 24, "type": _TIME},
    "dos": {"window_hours": 1, "horizon_hours": 12},
}
_REQUIRED = {"onset": "onset", "outcome": "label", "labels": "file", _TIME: "events"}
_KINDS_OF_A_KEY = {
    "death": ("mortality",),
    "dos": ("dos",),
    "params": (_CODE,),
    **{key: (kind,) for kind, key in _REQUIRED.items()},
    "rows": ("labels",),
    "first_hour": ("labels", _CODE),
    "stage": ("aki",),
    **dict.fromkeys(("unit", "variable"), ("outcome", "labels", _CODE)),
    **dict.fromkeys(("event", "horizons_hours", "every_hour"), (_TIME,)),
    "last_hour": ("aki", "sepsis", "onset", "labels", _TIME, _CODE),
    "horizon_hours": (*CLINICAL_KINDS, "dos", "onset", "labels", _CODE),
    **dict.fromkeys(
        ("exclusions", "min_age", "question", "metric"), (*CLINICAL_KINDS, "onset", "outcome", "labels", _TIME, _CODE)
    ),
}


class Beside(Settings):
    """Which of our rows were made as a published score was."""

    split: str = "*"  # such as "5 folds" or "a to *"
    sets: list[str] | None = None  # that the tested dataset is limited to; [] for one that is whole
    transferred: bool = False
    test_set: str = "full"
    model: Name | None = None


class Published(Settings):
    """A score from elsewhere, to stand beside the best of our rows that are like it."""

    by: Text
    metric: Literal["auroc", "auprc", "utility", "min_se_ppv"]
    value: float
    setting: Text
    comparable: Text  # in words: how far it is
    beside: Beside = Beside()


class TaskSpec(Settings):
    kind: str
    type: TaskType = "binary"
    unit: Text | None = None  # of a number
    variable: Name | None = None  # of which the number is a later value
    events: Text | None = None
    event: Text | None = None  # any other competes with it
    horizons_hours: Annotated[list[Annotated[int, Field(ge=1, le=MOST_HOURS)]], Field(max_length=MOST_HORIZONS)] = []
    every_hour: bool = False
    stage: Literal[1, 2, 3] = 1  # KDIGO's, or a higher one
    horizon_hours: int = Field(default=6, ge=1, le=MOST_HOURS)  # but see `horizon`
    window_hours: int = Field(default=6, ge=1, le=MOST_HOURS)
    first_hour: int | None = Field(default=None, ge=0)  # by default, the first with a whole window
    last_hour: int | None = Field(default=None, ge=0)  # by default, that of the dataset's hourly table
    min_age: float = Field(default=18, ge=0, le=130)
    exclusions: bool = True  # false drops the protocol's and `min_age`, for a cohort that was defined elsewhere
    where: list[Text | Named] = []
    hindsight: bool = False  # true lets `where` use later data, and says so on each row
    tables: OwnTables = {}
    datasets: Annotated[list[Name], Field(min_length=1)] | None = None
    sources: Annotated[list[Name], Field(min_length=1)] | None = None
    metric: Metric | None = None  # that picks the threshold and ranks the rows
    published: list[Published] = []
    question: Text | None = None
    onset: Text | None = None
    label: Text | None = None
    file: Annotated[Place, Field(min_length=1)] | None = None
    rows: Text | None = None
    params: dict[str, JsonValue] = {}
    death: Literal["icu", "hospital"] = "icu"
    dos: DosSettings = DosSettings()
    split: SplitChoice = None

    @property
    def traits(self) -> Traits:
        return traits_of(self.kind, self.type)

    @property
    def own_split(self) -> SplitSpec:
        """The planner puts the config's split, or a named file's, in `split`."""
        return self.split if isinstance(self.split, SplitSpec) else SplitSpec()

    @property
    def clock(self) -> Literal["once", "hourly"]:
        """Whether a stay gives one sample, or one for each of its hours that qualifies."""
        if self.kind == _TIME:
            return "hourly" if self.every_hour else "once"
        return "once" if self.kind in ("mortality", "outcome") else "hourly"

    @property
    def is_code(self) -> bool:
        return self.kind not in _KINDS

    @property
    def has_label_rows(self) -> bool:
        """Whether its samples come row by row, from a file or from the user's code."""
        return self.kind == "labels" or self.is_code

    @property
    def horizon(self) -> int | None:
        """None for a label that has no horizon unless the file sets one."""
        is_optional = self.clock == "once" or self.has_label_rows or self.kind == _TIME
        return None if is_optional and "horizon_hours" not in self.model_fields_set else self.horizon_hours

    @property
    def death_within_hours(self) -> int | None:
        """The mortality label's horizon. None where any death in the ICU or hospital counts."""
        return self.horizon if self.kind == "mortality" else None

    @property
    def conditions(self) -> dict[str, str]:
        """Each `where` by the name of its step. Names are published, so ours hold none of the SQL."""
        named: dict[str, str] = {}
        for number, each in enumerate(self.where, 1):
            name = "the task's `where`" if len(self.where) == 1 else f"the task's `where`, condition {number}"
            named |= each if isinstance(each, dict) else {name: each}
        return named

    @property
    def cohort_sql(self) -> list[str]:
        return list(map(record_views.stays_where, self.conditions.values()))

    @property
    def sql(self) -> list[str]:
        """Its queries."""
        return [text for text in (self.onset, self.label, self.rows, self.events, *self.cohort_sql) if text]

    def for_samples(self, dataset: str) -> Self:
        """With one dataset's paths, and without the keys that shape no sample, so that editing those refits nothing."""
        unused = {"question", "datasets", "sources", "metric", "published", "unit", "variable"}
        if self.has_label_rows:
            unused.add("horizon_hours")
        content = self.model_dump(exclude=unused)
        content["tables"] = of_dataset(self.tables, dataset)
        return self.model_validate(content | ({"file": self.file.replace(DATASET, dataset)} if self.file else {}))

    def _suits(self, key: str) -> bool:
        return key not in _KINDS_OF_A_KEY or (_CODE if self.is_code else self.kind) in _KINDS_OF_A_KEY[key]

    @model_serializer(mode="wrap")
    def _only_the_keys_that_apply(self, dump: SerializerFunctionWrapHandler) -> Any:
        """Jobs rebuild a task from its dump, which must not give mortality a horizon or hold a key that is refused."""
        content = {key: value for key, value in dump(self).items() if self._suits(key)}
        if self.horizon is None:
            content.pop("horizon_hours", None)
        return content

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_kind(cls, content: Any) -> Any:
        return {**_DEFAULTS.get(str(content.get("kind")), {}), **content} if isinstance(content, dict) else content

    @field_validator("kind")
    @classmethod
    def _is_a_kind(cls, kind: str) -> str:
        if kind not in _KINDS and not DOTTED.fullmatch(kind):
            raise ValueError(
                f"there is no kind '{kind[:80]}'. {nearest(kind, _KINDS)} Or give a function's dotted path."
            )
        return kind

    @field_validator("where", mode="before")
    @classmethod
    def _one_or_several(cls, where: Any) -> Any:
        return [where] if isinstance(where, str | dict) else where

    @model_validator(mode="after")
    def _settings_suit_the_kind(self) -> Self:
        for key in sorted(self.model_fields_set):
            if not self._suits(key):
                raise ValueError(f"'{key}' applies only to kind {', '.join(_KINDS_OF_A_KEY[key])}. Remove it.")
        if len(self.conditions) < len(self.where):
            raise ValueError("two conditions under 'where' have the same name. Rename one.")
        if self.file and self.rows:
            raise ValueError("give only one of 'file' and 'rows'. 'rows: null' drops an inherited one.")
        if self.metric == "utility" and (self.clock == "once" or not self.traits.has_series):
            raise ValueError("'utility' pays for the hour of an alarm, so it needs a task that predicts every hour.")
        if not self.exclusions and self.min_age != type(self).model_fields["min_age"].default:
            raise ValueError("'exclusions: false' keeps every age. Use 'where: age >= ...' in place of 'min_age'.")
        if self.kind in _REQUIRED and not (self.rows or getattr(self, _REQUIRED[self.kind])):
            raise ValueError(f"'{_REQUIRED[self.kind]}' is missing. A task of kind {self.kind} needs it.")
        if self.kind == "dos" and self.window_hours != 1:
            raise ValueError("MIMIC-DOS has a window of one hour. Remove 'window_hours'.")
        if self.has_label_rows and self.horizon and not self.question:
            raise ValueError("given labels use 'horizon_hours' only to word their 'question'. Add one, or remove it.")
        if self.last_hour is not None and self.last_hour < self.window_hours - 1:
            raise ValueError(f"'last_hour' lies before the first sample, at hour {self.window_hours - 1}. Raise it.")
        return self

    @field_validator("horizons_hours")
    @classmethod
    def _in_order(cls, horizons: list[int]) -> list[int]:
        return sorted(set(horizons))

    @model_validator(mode="after")
    def _settings_suit_the_type(self) -> Self:
        if (self.type == _TIME) != (self.kind == _TIME):
            raise ValueError("a time to an event has 'kind: time_to_event', and needs no 'type'. Remove 'type'.")
        if self.type == "number":
            if not self._suits("unit"):
                raise ValueError("'type: number' applies only to kind outcome, labels or a dotted path. Remove it.")
            if self.metric or self.published:
                raise ValueError("a number is ranked by its mean absolute error. Remove 'metric' and 'published'.")
        elif self.unit or self.variable:
            raise ValueError("'unit' and 'variable' describe a number. Add 'type: number', or remove them.")
        if self.kind == _TIME:
            if not self.event:
                raise ValueError("'event' is missing. Name the one to predict, as 'events' spells it.")
            if not self.horizons_hours:
                raise ValueError("'horizons_hours' is missing. List the hours to predict for, such as [24, 72].")
            if self.metric == "utility" or self.published:
                raise ValueError("'metric: utility' and 'published' are for a task of yes or no. Remove them.")
            if self.last_hour is not None and not self.every_hour:
                raise ValueError("'last_hour' limits a task that predicts in each hour. Add 'every_hour: true'.")
        return self

    @model_validator(mode="after")
    def _tables_are_used(self) -> Self:
        for name in self.tables:
            if not self.is_code and not any(name in queries.words_of(text) for text in self.sql):
                raise ValueError(f"'tables.{name}' is named by none of the task's SQL. Use it, or remove it.")
        return self
