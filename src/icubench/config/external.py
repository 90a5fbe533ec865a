"""Files in config/models/ for a model that was made elsewhere and is run here: a pack, or a published formula."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from icubench.config.reading import Name, Place, Settings


class ExternalSpec(Settings):
    trained_on: Name | None = None  # for the leaderboard. A pack says it itself
    accept_missing: bool | list[Name] = False  # variables that the site may lack, however much the model relies on them
    tasks: list[Name] | None = None
    datasets: list[Name] | None = None


class PretrainedSpec(ExternalSpec):
    kind: Literal["pretrained"]
    path: Place = Field(min_length=1)  # a pack, or a model's folder
    run_its_code: bool = False  # lets a folder name a class that is not bundled

    @property
    def location(self) -> Path:
        return Path(self.path).expanduser()


class FormulaSpec(ExternalSpec):
    """Log-odds from each variable's latest value."""

    kind: Literal["formula"]
    intercept: FiniteFloat
    coefficients: dict[Name, FiniteFloat] = Field(min_length=1)
    impute: dict[Name, FiniteFloat] = {}
    threshold: float = Field(default=0.5, ge=0, le=1)

    @model_validator(mode="after")
    def _imputes_its_own(self) -> Self:
        if unused := self.impute.keys() - self.coefficients.keys():
            raise ValueError(f"'impute.{min(unused)}' has no coefficient. Add one, or remove it.")
        return self
