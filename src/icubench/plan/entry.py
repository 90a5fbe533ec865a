"""One line of the plan: a method of a model, scored on one task of one dataset."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from icubench.core import paths
from icubench.run.job import Job, Output

UNTRAINED = "none"
OUTSIDE = "outside"  # the method of predictions made elsewhere
# What follows a method's name, for those predictions of it.
ON_VALIDATION = "+validation"
ON_VALIDATION_SPLIT = "+validation_split"  # all of it, which a fitted model can afford
RECALIBRATED = "+recalibrated"
ADAPTED = "adapted"  # the method of a model from elsewhere that has gone on to learn from local labels
POOL = "+"  # joins the datasets that one model is trained on


@dataclass(frozen=True)
class Entry:
    model: str
    method: str
    task: str
    trained_on: str  # UNTRAINED for a method that uses no labels
    dataset: str
    test_sets: tuple[str, ...]  # of full, small, all, locked, pool: those that the predictions cover
    made_by: Callable[[], Job] = field(compare=False)
    variables: tuple[str, ...] = ()  # that it is given, or the fitted model that it builds on
    baseline: str | None = None  # a fitted model that this entry builds on and is compared with
    examples: int = 0  # labelled cases of `dataset` that its prompts show
    sees_hour: bool | None = None  # since admission, which alone predicts some outcomes well
    learns_from: tuple[str, ...] = ("train", "val")  # the splits of `trained_on`
    is_external: bool = False  # it was made elsewhere, and is run here

    @property
    def names(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("model", "method", "task", "trained_on", "dataset")}

    @property
    def stem(self) -> str:
        return "/".join(self.names.values())

    @property
    def local_splits(self) -> tuple[str, ...] | None:
        """The splits of `dataset` whose labels it learnt from, where that is known."""
        if (method := self.method.removesuffix(RECALIBRATED)) in ("recalibrated", OUTSIDE):
            return None if method == OUTSIDE else ("val",)
        return self.learns_from if self.dataset in self.origins or method == ADAPTED else ()

    @property
    def origins(self) -> list[str]:
        """The config's datasets that it was trained on."""
        return [] if self.trained_on == UNTRAINED or self.is_external else self.trained_on.split(POOL)

    @property
    def predictions(self) -> str:
        return paths.PREDICTIONS.format(**self.names)

    @property
    def transcripts(self) -> str:
        return paths.TRANSCRIPTS.format(**self.names)

    @property
    def output(self) -> Output:
        return Output(self.made_by(), self.predictions)
