"""A file in config/models/ for a model that is fitted to labels, here or elsewhere."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from icubench.config.model_kinds import KINDS, Kind, kind_named
from icubench.config.reading import Name, Place, Settings
from icubench.config.variables import Choice
from icubench.core.errors import nearest
from icubench.core.kinds import DOTTED

_OTHER_KINDS = ("llm", "predictions", "pretrained", "formula")
_MEMBERS_KEYS = {"variables", "search", "history", "weights", "max_train_rows", "max_epochs", "inputs", "network"}


def _as_member(given: Any) -> Any:
    return {"model": given} if isinstance(given, str) else given


class Range(Settings):
    """What the search may try for one parameter: `choices`, or the numbers from `low` to `high`."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    choices: list[Any] | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.choices is None and (self.low is None or self.high is None or self.low > self.high):
            raise ValueError("give 'choices', or 'low' and a 'high' that is no smaller.")
        if self.log and (self.low or 0) <= 0:
            raise ValueError("'log' needs a 'low' above 0.")
        return self


class Member(Settings):
    """Of an ensemble, for the tasks that predict once or for those that predict every hour."""

    model: Name
    when: Literal["once", "hourly"] | None = None


class ModelSpec(Settings):
    kind: str
    module: str | None = Field(default=None, pattern=f"^{DOTTED.pattern}$")  # kind torch: the nn.Module's dotted path
    params: dict[str, Any] = {}
    variables: Choice = ["pulse"]
    scale: bool | None = None  # for scikit-learn; by default, unless the classifier is indifferent to scale
    search: dict[str, Range] = {}
    history: PositiveInt | Literal["stay", "trends", "missingness", "events"] | None = None
    members: list[
        Annotated[Member, BeforeValidator(_as_member)]
    ] = []  # kind ensemble: the model files that it combines
    weights: Literal["task"] | None = None  # samples weigh what the task's metric pays for them
    max_train_rows: PositiveInt | None = None
    max_epochs: PositiveInt | None = None  # in place of the config's
    sees_hour: bool | None = None  # for the leaderboard; by default, what its kind and history imply
    inputs: list[str] = []  # files and folders that its code reads: a change to one refits it
    network: bool | None = None  # whether `gpus` and `max_epochs` apply; by default, if its code imports torch
    tasks: list[Name] | None = None
    datasets: list[Name] | None = None

    @field_validator("kind")
    @classmethod
    def _is_known(cls, kind: str) -> str:
        if kind not in KINDS and not DOTTED.fullmatch(kind):
            raise ValueError(
                f"'{kind}' is neither a kind nor a class's dotted path. {nearest(kind, [*KINDS, *_OTHER_KINDS])}"
            )
        return kind

    @model_validator(mode="after")
    def _history_suits_kind(self) -> Self:
        named = self.history if isinstance(self.history, str) else None
        if self.is_net and named not in self.declared.named_histories:
            raise ValueError(
                "'causal_gru' and 'causal_tcn' need 'history: stay', and 'event_set' needs 'history: events'. "
                "Any other network takes a number of hours, and one of kind torch also events."
            )
        if named == "events" and self.kind in KINDS and not self.is_net:
            raise ValueError(f"a model of kind {self.kind} cannot read events. Write 'history: trends'.")
        return self

    @model_validator(mode="after")
    def _keys_suit_kind(self) -> Self:
        if (self.kind == "torch") != (self.module is not None):
            raise ValueError("the kind torch, and no other, needs 'module': the dotted path of your nn.Module.")
        if (self.kind == "ensemble") != bool(self.members):
            raise ValueError("the kind ensemble, and no other, needs 'members': the names of model files.")
        if len({each.model for each in self.members}) < len(self.members):
            raise ValueError("'members' repeats a name. List each once.")
        if self.members:
            self._check_ensemble()
        if self.is_tuned_llm and (keys := self.model_fields_set & {"variables", "history"}):
            raise ValueError(f"a tuned LLM sees what the prompt of 'params.method' shows. Remove '{min(keys)}'.")
        if self.scale is not None and self.kind in KINDS:
            raise ValueError(f"'scale' is only for a scikit-learn classifier's path, not for {self.kind}. Remove it.")
        return self

    def _check_ensemble(self) -> None:
        if keys := self.model_fields_set & _MEMBERS_KEYS:
            raise ValueError(f"an ensemble's members each have their own '{min(keys)}'. Set it in their files.")
        for key, value in self.params.items():
            if key not in ("folds", "max_rows") or not isinstance(value, int) or value < 2:
                raise ValueError(f"'params.{key}': an ensemble has only 'folds' and 'max_rows', each 2 or more.")

    @property
    def declared(self) -> Kind:
        return kind_named(self.kind)

    @property
    def is_tuned_llm(self) -> bool:
        return self.kind == "lora"

    @property
    def is_net(self) -> bool:
        return self.declared.is_net


class PredictionsSpec(Settings):
    """A model file for predictions that were made elsewhere."""

    kind: Literal["predictions"]
    file: Place  # may hold {task} and {dataset}
    threshold: float = Field(default=0.5, ge=0, le=1)
    sees_hour: bool | None = None
    tasks: list[Name] | None = None
    datasets: list[Name] | None = None
