"""The jobs of fitted models."""

from dataclasses import dataclass
from typing import Any

from icubench.config.reading import Settings
from icubench.config.traits import TaskType
from icubench.specs.cohort import CohortSpec


@dataclass(frozen=True)
class Recipe:
    kind: str  # bundled, or the dotted path of a user's class
    params: dict[str, Any]
    search: dict[str, dict[str, Any]]
    trials: int
    history: int | str | None
    max_train_rows: int | None
    max_epochs: int | None
    seed: int
    balanced: bool = False  # training and test hold as many positives as negatives, so the threshold is 0.5
    scale: bool | None = None
    metric: str | None = None  # the task's
    utility_weights: bool = False  # samples are weighted by what that metric pays for them
    sees: str | None = None  # the leaderboard's `history`, for a kind that does not read its window
    type: TaskType = "binary"  # this and the following are the task's
    horizons: tuple[int, ...] = ()
    variable: str | None = None
    unit: str | None = None


class FitSpec(Settings):
    cohorts: tuple[CohortSpec, ...]  # several, where they are pooled
    recipe: Recipe
    fold: int | None = None
    repeat: int | None = None  # of a split that has several


class MemberSpec(FitSpec):
    part: int  # the inner fold that it holds out
    inner_folds: dict[str, int]  # the ensemble's `params`


class SeedSpec(FitSpec):
    offset: int


class DayZeroSpec(Settings):
    cohort: CohortSpec
    recipe: Recipe
    first: int
    repeats: int
    bootstrap: int
    last: int | None
    origins: tuple[str, ...]  # the datasets whose models are adapted
    variables: tuple[str, ...]  # of a model from scratch. The cohort has those of the transferred ones too


class PredictSpec(Settings):
    cohort: CohortSpec
    model: str = ""  # the folder of the model, or of the folds' models
    test_set: str | None = None  # by default the widest of the split's


class OutsideSpec(Settings):
    cohort: CohortSpec
    threshold: float
    test_set: str | None = None  # by default the widest of the split's
