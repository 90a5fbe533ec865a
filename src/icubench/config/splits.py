"""The `split` of a task or of the config, written out or as the name of a file in config/splits/."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from icubench.config.reading import Name, Place, Settings, read_named
from icubench.core.errors import nearest
from icubench.core.kinds import DOTTED

_KEYS = {
    "protocol": (),
    "folds": ("k", "repeats"),
    "by": ("column", "k"),
    "file": ("path", "repeats"),
    "values": ("column", "train", "test"),
}
_OF_A_FUNCTION = ("k", "params")
USUAL_FOLDS = 5
MOST_REPEATS = 100


class SplitSpec(Settings):
    kind: str = "protocol"
    seed: int = Field(default=0, ge=0, lt=2**30)
    k: int | None = Field(default=None, ge=2, le=1000)
    repeats: int | None = Field(default=None, ge=1, le=MOST_REPEATS)  # the planner counts those of a file
    column: str | None = None
    train: list[str | int] | None = None  # values of `column`
    test: list[str | int] | None = None
    path: Place | None = None
    params: dict[str, Any] | None = None

    @field_validator("kind")
    @classmethod
    def _is_known(cls, kind: str) -> str:
        if kind not in _KEYS and not DOTTED.fullmatch(kind):
            raise ValueError(
                f"'{kind}' is neither a kind of split nor a function's dotted path. {nearest(kind, _KEYS)}"
            )
        return kind

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        used = _KEYS.get(self.kind, _OF_A_FUNCTION)
        for key in ("k", "repeats", "column", "train", "test", "path", "params"):
            if getattr(self, key) is not None and key not in used:
                raise ValueError(f"a split of kind {self.kind} has no '{key}'. Remove it, or set 'kind'.")
            if getattr(self, key) is None and key in used and key not in (*_OF_A_FUNCTION, "repeats"):
                raise ValueError(f"a split of kind {self.kind} needs '{key}'.")
        if in_both := {*map(str, self.train or ())} & {*map(str, self.test or ())}:
            raise ValueError(f"'{min(in_both)}' is in both 'train' and 'test'. Keep it in one.")
        return self

    @property
    def is_function(self) -> bool:
        return self.kind not in _KEYS

    @property
    def has_folds(self) -> bool:
        return self.kind in ("folds", "by") or self.k is not None

    @property
    def is_repeated(self) -> bool:
        return (self.repeats or 1) > 1

    @property
    def fits_per_repeat(self) -> int:
        """Unless a column's values set the number of folds."""
        return (self.k or USUAL_FOLDS) if self.has_folds else 1

    @property
    def is_the_users(self) -> bool:
        """Such a split promises only that no stay is in two parts."""
        return self.kind in ("file", "values") or self.is_function

    @property
    def description(self) -> str:
        if self.kind == "values":
            return " to ".join("+".join(map(str, values or [])) for values in (self.train, self.test))
        if self.kind == "file" and self.is_repeated:
            return f"{self.repeats} splits in {Path(str(self.path)).name}"
        return f"{self.k or USUAL_FOLDS} folds" if self.kind == "folds" else self.kind

    def file(self, dataset: str) -> Path:
        return Path(str(self.path).replace("{dataset}", dataset)).expanduser()


def _name_or_settings(given: Any) -> Any:
    """Not left to the union, whose error would list every way in which the value is neither."""
    if isinstance(given, dict) and isinstance(given.get("extends"), str):
        changes = {key: value for key, value in given.items() if key != "extends"}
        given = read_named("splits", given["extends"], "'split'")[0] | changes
    return given if given is None or isinstance(given, str) else SplitSpec.model_validate(given)


SplitChoice = Annotated[SplitSpec | Name | None, BeforeValidator(_name_or_settings)]
