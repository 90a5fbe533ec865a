"""The class that a new kind of fitted model derives from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from icubench.config.traits import TaskType
from icubench.core.variables import PULSE
from icubench.inputs.arrays import hourly_of
from icubench.inputs.encoding import Encoder, Features
from icubench.inputs.labelled import Labelled


@dataclass(frozen=True)
class Context:
    seed: int = 0
    threads: int = 1
    max_epochs: int | None = None
    checkpoints: Path | None = None  # survives a kill, and is removed after a finished fit
    variables: tuple[str, ...] = PULSE
    hours: int = 1  # in a window
    scale: bool | None = None
    metric: str | None = None  # the task's
    members: tuple[Path, ...] = ()  # of an ensemble, where jobs of their own have fitted them
    type: TaskType = "binary"  # this and the following are the task's
    horizons: tuple[int, ...] = ()
    variable: str | None = None  # of which the number is a later value
    reads_events: bool = False  # whether its model file says `history: events`

    @property
    def steps(self) -> int:
        """Of a time to an event: how many hazards a sample has. `FollowUp.steps` says what they are."""
        return 2 * len(self.horizons) - 1

    @property
    def channels(self) -> int:
        """Each variable's value, then a missing flag for each one that is measured over time."""
        return len(self.variables) + len(hourly_of(self.variables))


class TooFewCases(Exception):
    """Raised by `fit`, with what it would need. The row then has that as its status, and no score."""


class Model(ABC):
    """Write `fit` and `predict`. Attributes that `fit` sets are stored and restored.

    Where `context.type` is "number", so are the labels. A time to an event is fitted as several binary tasks.
    """

    # More training rows than this are thinned at random, for kinds that need their whole matrix in memory.
    max_train_rows: int | None = None
    packages: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what `fit` has to say beside the score. They are published, so they hold no counts
    takes_weights = False  # whether `fit` heeds `Features.weights`
    takes_missing = False  # true to be given NaN for a trend that is not known, in place of its median
    has_warm_start = False  # whether `fit` heeds `start`
    start: Any = None  # a fitted model of the same kind and parameters, to go on from
    cannot_overfit = False  # true for a kind so simple that it needs no calibration and no held-out patients
    balances_classes = False  # whether `fit` gives both classes the same weight in its loss
    wants_standard_labels = False  # true to be given a number's labels centred and scaled
    reads_only_the_matrix = False  # then one fit serves all intervals of a time to an event, told apart by columns
    fits_all_steps = False  # true if it takes labels and weights, and predicts hazards, as [sample, step]

    def __init__(self, params: dict[str, Any], context: Context) -> None:
        self.params = params
        self.context = context

    @abstractmethod
    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None: ...

    @abstractmethod
    def predict(self, features: Features) -> np.ndarray:
        """One probability for each sample, or one number."""

    def learn(self, train: Labelled, val: Labelled, encoder: Encoder) -> tuple[Labelled, np.ndarray] | None:
        """A kind that learns from the validation samples too returns those that it held out, with its output."""
        if self.context.type == "time_to_event":
            train = train.steps(self.context.horizons)
            val = val.steps(self.context.horizons)
        self.fit(
            Features(train.samples, encoder, train.weights),
            train.labels,
            Features(val.samples, encoder, val.weights),
            val.labels,
        )
        return None

    def feature_names(self, encoder: Encoder) -> list[str]:
        """Of what it is given, in order."""
        return encoder.names

    def notes_on(self, features: Features) -> list[str]:
        """What it has to say of the dataset that it scores."""
        return []

    def save(self, folder: Path) -> None:
        from icubench.methods.state import save_state

        save_state(folder, {name: value for name, value in vars(self).items() if name not in ("params", "context")})

    def load(self, folder: Path) -> None:
        from icubench.methods.state import load_state

        vars(self).update(load_state(folder, self.trusted_packages))

    @property
    def trusted_packages(self) -> tuple[str, ...]:
        """Packages, beside NumPy, SciPy and scikit-learn, whose classes the stored state may hold."""
        return (type(self).__module__.partition(".")[0],)


def predict_in_batches(features: Features, predict: Any) -> np.ndarray:
    return np.concatenate([np.empty(0), *(predict(batch) for _, batch in features.batches())])
