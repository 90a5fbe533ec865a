"""Any binary model as one of a time to an event: it is fitted to the hazards of those at risk in each interval."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from icubench.core.errors import InputError
from icubench.core.files import read_json, write_json
from icubench.inputs.encoding import Encoder, Features, Rows
from icubench.methods.calibration import log_odds, logistic
from icubench.methods.model import Context, Model
from icubench.methods.thinning import weights_of_kept

FEWEST_CASES = 2
ROWS_FOR_LEVEL = 5_000


def mean_hazards(labels: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Of each step. 0 where no sample is at risk."""
    assert weights is not None
    return np.asarray((labels * weights).sum(0) / np.maximum(weights.sum(0), 1e-12))


@dataclass(frozen=True)
class _WithIntervals(Encoder):
    intervals: int = 1

    @property
    def columns(self) -> list[tuple[str, str]]:
        return super().columns + [("interval", f"past_{number}") for number in range(1, self.intervals)]


@dataclass(frozen=True)
class _InIntervals(Features):
    """A flag for each horizon that a row's interval lies past serves trees and linear models alike."""

    interval: Any = None  # of each row

    def rows(self, at: Rows) -> np.ndarray:
        assert isinstance(self.encoder, _WithIntervals)
        flags = self.interval[at, None] >= np.arange(1, self.encoder.intervals)
        return np.concatenate([super().rows(at), flags], axis=1, dtype=np.float32)


def _in_intervals(features: Features, intervals: int, interval: np.ndarray | int) -> Features:
    if intervals == 1:
        return features
    encoder = _WithIntervals(**vars(features.encoder), intervals=intervals)
    return _InIntervals(features.samples, encoder, features.weights, np.broadcast_to(interval, len(features)))


class ByStep(Model):
    """One fit for the event and one for what competes with it, or else one for each step."""

    fits_all_steps = True

    def __init__(self, build: Callable[[Context], Model], unfitted: Model) -> None:
        super().__init__(unfitted.params, unfitted.context)
        self._build = build
        self._unfitted = unfitted
        self.max_train_rows = unfitted.max_train_rows
        self.packages = unfitted.packages
        self.cannot_overfit = unfitted.cannot_overfit
        self.takes_weights = unfitted.takes_weights
        self.takes_missing = unfitted.takes_missing
        steps = list(range(self.context.steps))
        groups = [steps[::2], steps[1::2]] if unfitted.reads_only_the_matrix else [[step] for step in steps]
        self.groups = [group for group in groups if group]
        self.models: dict[int, Model] = {}  # by group. One with too few cases has none, and its mean hazards

    def _built(self, group: int) -> Model:
        folder = self.context.checkpoints
        return self._build(replace(self.context, checkpoints=folder and folder / str(group)))

    def _stacked(
        self, features: Features, labels: np.ndarray, steps: list[int], is_thinned: bool
    ) -> tuple[Features, np.ndarray]:
        """A row for each sample and step in which it is at risk."""
        assert features.weights is not None
        weights = features.weights[:, steps]
        labels = labels[:, steps]
        at_risk = weights > 0
        if is_thinned and self.takes_weights:  # the rarer class stays whole, so more horizons cost no more time
            weights[at_risk] *= weights_of_kept(labels[at_risk] == 1, len(features), self.context.seed)
        elif is_thinned and self.max_train_rows:
            one_class = np.zeros(at_risk.sum(), bool)
            weights[at_risk] *= weights_of_kept(one_class, max(self.max_train_rows, len(features)), self.context.seed)
        at = np.nonzero(weights)
        rows = Features(features.samples.take(at[0]), features.encoder, weights[at] if self.takes_weights else None)
        return _in_intervals(rows, len(steps), at[1]), labels[at]

    def _of_step(self, features: Features, group: int, interval: int) -> np.ndarray:
        rows = _in_intervals(features, len(self.groups[group]), interval)
        return np.asarray(self.models[group].predict(rows), dtype=np.float64)

    def _level(self, train: Features, group: int) -> None:
        """A kind that takes no weights has not allowed for censoring, so its hazards are brought to the right mean."""
        assert train.weights is not None
        for interval, step in enumerate(self.groups[group]):
            at = np.flatnonzero(train.weights[:, step])
            at = at[:: len(at) // ROWS_FOR_LEVEL + 1]
            if self.means[step]:
                given = self._of_step(Features(train.samples.take(at), train.encoder), group, interval).mean()
                self.offsets[step] = log_odds(self.means[step]) - log_odds(given)

    def fit(self, train: Features, labels: np.ndarray, val: Features, val_labels: np.ndarray) -> None:
        self.means = mean_hazards(labels, train.weights)
        self.offsets = np.zeros(self.context.steps)
        for group, steps in enumerate(self.groups):
            rows, targets = self._stacked(train, labels, steps, is_thinned=True)
            if min(targets.sum(), len(targets) - targets.sum()) < FEWEST_CASES:
                continue
            self.models[group] = self._built(group)
            self.models[group].fit(rows, targets, *self._stacked(val, val_labels, steps, is_thinned=False))
            if not self.takes_weights:
                self._level(train, group)
        self.notes = tuple(dict.fromkeys(note for model in self.models.values() for note in model.notes))

    def predict(self, features: Features) -> np.ndarray:
        hazards = np.tile(self.means, (len(features), 1))
        for group in self.models:
            for interval, step in enumerate(self.groups[group]):
                own = self._of_step(features, group, interval)
                if own.shape != (len(features),) or not ((own >= 0) & (own <= 1)).all():
                    raise InputError(f"{type(self._unfitted).__name__}.predict must return one probability a sample.")
                hazards[:, step] = logistic(log_odds(own) + self.offsets[step])
        return hazards

    def contributions(self, features: Features) -> np.ndarray:
        """To the event's hazard in the first interval."""
        model: Any = self.models[0]
        shares = model.contributions(_in_intervals(features, len(self.groups[0]), 0))
        return np.asarray(shares[:, : len(features.encoder.columns)])

    def importance(self) -> np.ndarray:
        """For the event's hazard."""
        model: Any = self.models[0]
        shares = model.importance()
        return np.asarray(shares[: len(shares) - len(self.groups[0]) + 1])

    def feature_names(self, encoder: Encoder) -> list[str]:
        return self._unfitted.feature_names(_WithIntervals(**vars(encoder), intervals=len(self.groups[0])))

    def notes_on(self, features: Features) -> list[str]:
        return list(dict.fromkeys(note for model in self.models.values() for note in model.notes_on(features)))

    def save(self, folder: Path) -> None:
        content = {"fitted": list(self.models), "means": self.means.tolist(), "offsets": self.offsets.tolist()}
        write_json(folder / "hazards.json", content)
        for group, model in self.models.items():
            (folder / "hazards" / str(group)).mkdir(parents=True)
            model.save(folder / "hazards" / str(group))

    def load(self, folder: Path) -> None:
        stored = read_json(folder / "hazards.json")
        self.means = np.array(stored["means"])
        self.offsets = np.array(stored["offsets"])
        for group in map(int, stored["fitted"]):
            self.models[group] = self._built(group)
            self.models[group].load(folder / "hazards" / str(group))
